//! Stack maps for a finished function. A reference that lives across a call is stored in a stack
//! slot where it is defined, listed at that call, and loaded again at each use.

mod ranges;

use alloc::{collections::BinaryHeap, vec::Vec};
use core::cmp::Reverse;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    BlockArg, BlockCall, Function, Inst, InstBuilder, StackSlot, StackSlotData, StackSlotKind,
    Type, UserStackMapEntry, Value, ValueDef,
};
use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashMap;

use ranges::Range;

type Slots = SecondaryMap<Value, Option<StackSlot>>;

pub(super) fn insert(func: &mut Function, marked: &[Value], pointer_type: Type) {
    let mut references = EntitySet::new();
    for &value in marked {
        references.insert(func.dfg.resolve_aliases(value));
    }
    func.dfg.resolve_all_aliases();
    for inst in all_insts(func) {
        if func.dfg.insts[inst].exception_table().is_some() {
            split_edges(func, inst, &references);
        }
    }
    let mut ranges = ranges::across_calls(func, &references);
    let slots = assign_slots(func, &mut ranges);
    load_at_uses(func, &slots, pointer_type);
    for Range { value, calls, .. } in ranges {
        let slot = slots[value].expect("each range has a slot");
        let ty = func.dfg.value_type(value);
        for call in calls {
            let offset = 0;
            let entry = UserStackMapEntry { ty, slot, offset };
            func.dfg.append_user_stack_map_entry(call, entry);
        }
        let mut at = match func.dfg.value_def(value) {
            ValueDef::Param(block, _) => FuncCursor::new(func).at_first_insertion_point(block),
            result => FuncCursor::new(func).after_inst(result.unwrap_inst()),
        };
        at.ins().stack_store(pointer_type, value, slot, 0);
    }
}

fn all_insts(func: &Function) -> Vec<Inst> {
    let blocks = func.layout.blocks();
    blocks.flat_map(|it| func.layout.block_insts(it)).collect()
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

fn load_at_uses(func: &mut Function, slots: &Slots, pointer_type: Type) {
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
                let load = || at.ins().stack_load(pointer_type, ty, slot, 0);
                loaded.entry(value).or_insert_with(load);
            }
        }
        if !loaded.is_empty() {
            let reloaded = |value| loaded.get(&value).copied().unwrap_or(value);
            func.dfg.map_inst_values(inst, reloaded);
        }
    }
}
