//! Stack maps for a finished function. A reference that lives across a call is stored in a stack
//! slot where it is defined, listed at that call, and loaded again at each use.

mod ranges;

use alloc::{boxed::Box, collections::BinaryHeap, format, vec::Vec};
use core::cmp::Reverse;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::ir::{
    AliasRegion, AliasRegionSet, BlockArg, BlockCall, Function, Inst, InstBuilder, MemFlagsData,
    StackSlot, StackSlotData, StackSlotKind, Type, UserStackMapEntry, Value, ValueDef,
};
use hashbrown::HashMap;

use super::survey::{Fault, contexts, fault};
use super::{FunctionBuilder, Variable};
use crate::ErrorKind;
use ranges::Range;

type Slots = SecondaryMap<Value, Option<StackSlot>>;

pub(super) type MakeRegion =
    Box<dyn Fn(&mut AliasRegionSet, Type, StackSlot, u32) -> Option<AliasRegion> + Send + Sync>;

/// Stack maps, for a garbage collector.
impl FunctionBuilder<'_> {
    /// Lists `val` in the stack map of each call that it lives across. It is kept in a stack slot
    /// and loaded at each use, so a collector may move what it refers to.
    #[track_caller]
    pub fn declare_value_needs_stack_map(&mut self, val: Value) {
        if self.check_value(val) && self.check_reference_type(self.func.dfg.value_type(val)) {
            self.context.variables.references.push(val);
        }
    }

    /// Does the same for every value of `var`, which must not have been read or written yet.
    #[track_caller]
    pub fn declare_var_needs_stack_map(&mut self, var: Variable) {
        if let Some(declaration) = self.unused_declaration(var) {
            declaration.is_reference = true;
            let ty = declaration.ty;
            self.check_reference_type(ty);
        }
    }

    /// Has `make_alias_region` choose the alias region of each store and load of such a stack slot.
    /// It gets the function's regions, the reference's type, the slot and the offset in that.
    pub fn make_stack_map_alias_region(&mut self, make_alias_region: MakeRegion) {
        self.make_region = Some(make_alias_region);
    }

    #[track_caller]
    fn check_reference_type(&mut self, ty: Type) -> bool {
        let fits = (1..=16).contains(&ty.bytes());
        if !fits {
            let message = format_args!("a stack map cannot hold a value of type {ty}");
            self.fail(ErrorKind::TypeMismatch, message);
        }
        fits
    }
}

/// A reference that is in `slot`, and in the stack map, at each of `calls`.
pub(in crate::cranelift) struct Root {
    pub(in crate::cranelift) value: Value,
    pub(in crate::cranelift) slot: StackSlot,
    pub(in crate::cranelift) calls: Vec<Inst>,
}

/// How the references' slots are stored to and loaded from.
struct Spills<'a> {
    pointer_type: Type,
    make_region: Option<&'a MakeRegion>,
}

impl Spills<'_> {
    /// The flags and the address for an access to `slot`.
    fn place(&self, at: &mut FuncCursor<'_>, ty: Type, slot: StackSlot) -> (MemFlagsData, Value) {
        let (mut flags, regions) = (MemFlagsData::trusted(), &mut at.func.dfg.alias_regions);
        flags.set_alias_region(self.make_region.and_then(|make| make(regions, ty, slot, 0)));
        (flags, at.ins().stack_addr(self.pointer_type, slot, 0))
    }
}

pub(super) fn insert(
    func: &mut Function,
    marked: &[Value],
    pointer_type: Type,
    make_region: Option<&MakeRegion>,
) -> Result<Vec<Root>, Fault> {
    let spills = Spills { pointer_type, make_region };
    let mut references = EntitySet::new();
    for &value in marked {
        references.insert(func.dfg.resolve_aliases(value));
    }
    for inst in all_insts(func) {
        resolve_operands(func, inst);
        if let Some(table) = func.dfg.insts[inst].exception_table() {
            // The unwinder reads a context during the call, from a place that no stack map lists.
            if let Some(value) = contexts(func, table).find(|&it| references.contains(it)) {
                let message =
                    format!("{value} needs a stack map, so it cannot be a `try_call`'s context");
                return fault(ErrorKind::Misuse, message, Some(inst));
            }
            split_edges(func, inst, &references);
        }
    }
    let mut ranges = ranges::across_calls(func, &references);
    let slots = assign_slots(func, &mut ranges);
    load_at_uses(func, &slots, &spills);
    let mut roots = Vec::with_capacity(ranges.len());
    for Range { value, calls, .. } in ranges {
        let slot = slots[value].expect("each range has a slot");
        let ty = func.dfg.value_type(value);
        for &call in &calls {
            let offset = 0;
            let entry = UserStackMapEntry { ty, slot, offset };
            func.dfg.append_user_stack_map_entry(call, entry);
        }
        let mut at = match func.dfg.value_def(value) {
            ValueDef::Param(block, _) => FuncCursor::new(func).at_first_insertion_point(block),
            result => FuncCursor::new(func).after_inst(result.unwrap_inst()),
        };
        let (flags, address) = spills.place(&mut at, ty, slot);
        at.ins().store(flags, value, address, 0);
        roots.push(Root { value, slot, calls });
    }
    Ok(roots)
}

fn all_insts(func: &Function) -> Vec<Inst> {
    let blocks = func.layout.blocks();
    blocks.flat_map(|it| func.layout.block_insts(it)).collect()
}

/// Cranelift's `resolve_all_aliases` would also destroy the aliases, which callers may still hold.
fn resolve_operands(func: &mut Function, inst: Inst) {
    let dfg = &mut func.dfg;
    if dfg.inst_values(inst).any(|value| dfg.value_is_alias(value)) {
        let resolved = Vec::from_iter(dfg.inst_values(inst).map(|it| dfg.resolve_aliases(it)));
        dfg.overwrite_inst_values(inst, resolved.into_iter());
    }
}

/// A `try_call` passes its edges' arguments after the callee has run, and perhaps moved them. So an
/// edge that passes a reference gets a block in which to load it.
fn split_edges(func: &mut Function, call: Inst, references: &EntitySet<Value>) {
    let table = func.dfg.insts[call].exception_table().expect("a try_call");
    let source = func.layout.inst_block(call).expect("it is in the layout");
    for position in 0..func.dfg.exception_tables[table].all_branches().len() {
        let edge = func.dfg.exception_tables[table].all_branches()[position];
        let target = edge.block(&func.dfg.value_lists);
        let mut args: Vec<BlockArg> = edge.args(&func.dfg.value_lists).collect();
        let mut values = args.iter().filter_map(BlockArg::as_value);
        if !values.any(|value| references.contains(value)) {
            continue;
        }
        let between = func.dfg.make_block();
        func.layout.insert_block_after(between, source);
        let mut from_callee = Vec::new();
        let types: Vec<Type> = func.dfg.block_param_types(target).collect();
        for (arg, ty) in args.iter_mut().zip(types) {
            if arg.as_value().is_none() {
                from_callee.push(*arg);
                *arg = func.dfg.append_block_param(between, ty).into();
            }
        }
        let mut at = FuncCursor::new(func).at_bottom(between);
        at.ins().jump(target, &args);
        let edge = BlockCall::new(between, from_callee, &mut func.dfg.value_lists);
        func.dfg.exception_tables[table].all_branches_mut()[position] = edge;
    }
}

/// References of one size share a slot if their ranges do not overlap.
fn assign_slots(func: &mut Function, ranges: &mut [Range]) -> Slots {
    ranges.sort_by_key(|range| range.first);
    let mut slots = Slots::new();
    let mut by_size = HashMap::<u32, BinaryHeap<Reverse<(u32, StackSlot)>>>::new();
    for range in ranges {
        let size = func.dfg.value_type(range.value).bytes();
        let taken_until = by_size.entry(size).or_default();
        let slot = match taken_until.peek() {
            Some(&Reverse((last, slot))) if last < range.first => {
                taken_until.pop();
                slot
            }
            _ => {
                let alignment = size.clamp(1, 16).ilog2() as u8;
                let data = StackSlotData::new(StackSlotKind::ExplicitSlot, size, alignment);
                func.create_sized_stack_slot(data)
            }
        };
        taken_until.push(Reverse((range.last, slot)));
        slots[range.value] = Some(slot);
    }
    slots
}

fn load_at_uses(func: &mut Function, slots: &Slots, spills: &Spills<'_>) {
    let mut values = Vec::new();
    for inst in all_insts(func) {
        values.clear();
        values.extend(func.dfg.inst_values(inst));
        let mut at = FuncCursor::new(func).at_inst(inst);
        at.use_srcloc(inst);
        let mut loaded = HashMap::new();
        for &value in &values {
            if let Some(slot) = slots[value] {
                let ty = at.func.dfg.value_type(value);
                loaded.entry(value).or_insert_with(|| {
                    let (flags, address) = spills.place(&mut at, ty, slot);
                    at.ins().load(ty, flags, address, 0)
                });
            }
        }
        if !loaded.is_empty() {
            // Copies of a `BlockCall` share its list, and another branch may hold one.
            let dfg = &mut func.stencil.dfg;
            let data = &mut dfg.insts[inst];
            for call in data.branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)
            {
                *call = call.deep_clone(&mut dfg.value_lists);
            }
            let reloaded = |value| loaded.get(&value).copied().unwrap_or(value);
            func.dfg.map_inst_values(inst, reloaded);
        }
    }
}
