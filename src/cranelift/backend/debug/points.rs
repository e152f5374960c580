//! What [`variable_ranges`](super::variable_ranges) needs to find in the compiled code: a label for
//! each part of each value that holds a variable, and *points*.
//!
//! A point is a `sequence_point`, which makes no code and keeps its place among the instructions
//! with effects. Its tags name an instruction of the source, whose locations hold until the next
//! point. There is one at the top of each block, and one wherever a location changes. A point in
//! front of a call also lists the stack slot of each reference.

use alloc::{vec, vec::Vec};

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, DebugTag, InstBuilder, Opcode, StackSlot, ValueLabel};
use cranelift_entity::EntityRef;
use hashbrown::HashSet;

use super::super::values::Parts;
use super::attach;
use crate::cranelift::builder::Root;
use crate::{Dialect, Function, Inst, Value};

/// The labels of values start here, above those of variables.
const FIRST_LABEL: usize = 1 << 31;
/// Stands for the instruction of a block that only the stack maps have made.
const NO_INST: u32 = u32::MAX;

/// How a function's points and labels are written.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    /// The first tag of each point. It tells them from a hook's tags, and from another function's.
    stamp: u32,
    value_bound: usize,
}

/// One part of a value, as the value's index and the part's position.
pub(super) type Part = (usize, usize);

/// What a point's tags say.
pub(super) struct Point {
    pub(super) inst: Option<usize>,
    pub(super) slots: Vec<(Part, StackSlot)>,
}

impl Encoding {
    pub(super) fn new<D: Dialect>(function: &Function<D>) -> Self {
        let sizes = [function.inst_bound(), function.value_bound()].map(|it| it as u32);
        let words = function.name().bytes().map(u32::from).chain(sizes);
        let stamp = words.fold(0x811c_9dc5, |hash, it| (hash ^ it).wrapping_mul(0x0100_0193));
        Self { stamp, value_bound: function.value_bound().max(1) }
    }

    fn label(self, (value, position): Part) -> Option<ValueLabel> {
        let number = position.checked_mul(self.value_bound)?.checked_add(FIRST_LABEL + value)?;
        u32::try_from(number).ok().filter(|&it| it != u32::MAX).map(ValueLabel::from_u32)
    }

    pub(super) fn part(self, label: u32) -> Option<Part> {
        let number = (label as usize).checked_sub(FIRST_LABEL)?;
        Some((number % self.value_bound, number / self.value_bound))
    }

    fn emit(self, at: &mut FuncCursor<'_>, inst: Option<Inst>, slots: &[(ValueLabel, StackSlot)]) {
        let inst = inst.map_or(NO_INST, |it| it.index() as u32);
        let mut tags = vec![DebugTag::User(self.stamp), DebugTag::User(inst)];
        for &(label, slot) in slots {
            tags.extend([DebugTag::User(label.as_u32()), DebugTag::StackSlot(slot)]);
        }
        let point = at.ins().sequence_point();
        at.func.debug_tags.set(point, tags);
    }

    pub(super) fn point(self, tags: &[DebugTag]) -> Option<Point> {
        let [DebugTag::User(stamp), DebugTag::User(inst), slots @ ..] = tags else {
            return None;
        };
        let slots = slots.chunks(2).filter_map(|pair| match *pair {
            [DebugTag::User(label), DebugTag::StackSlot(slot)] => Some((self.part(label)?, slot)),
            _ => None,
        });
        let inst = (*inst != NO_INST).then_some(*inst as usize);
        (*stamp == self.stamp).then(|| Point { inst, slots: slots.collect() })
    }
}

pub(super) struct Points {
    encoding: Encoding,
    /// Each instruction of the source, with the number of the first one that is made for it.
    starts: Vec<(usize, Inst)>,
    /// How many instructions the translation has made, once it is done.
    end: usize,
    labels: HashSet<(ir::Value, ValueLabel)>,
}

impl Points {
    pub(super) fn new<D: Dialect>(function: &Function<D>) -> Self {
        let encoding = Encoding::new(function);
        Self { encoding, starts: Vec::new(), end: 0, labels: HashSet::new() }
    }

    pub(super) fn begin(&mut self, func: &ir::Function, inst: Inst) {
        self.starts.push((func.dfg.num_insts(), inst));
    }

    pub(super) fn end(&mut self, func: &ir::Function) {
        self.end = func.dfg.num_insts();
    }

    /// Labels the present parts of `value`.
    pub(super) fn follow(&mut self, value: Value, parts: &Parts) {
        for (position, &part) in parts.get(value).unwrap_or_default().iter().enumerate() {
            let label = self.encoding.label((value.index(), position));
            self.labels.extend(label.map(|label| (part, label)));
        }
    }

    pub(super) fn emit(&self, at: &mut FuncCursor<'_>, inst: Inst) {
        self.encoding.emit(at, Some(inst), &[]);
    }

    /// The instruction of the source for which `made` was made.
    fn source(&self, made: ir::Inst) -> Option<Inst> {
        let number = Some(made.as_u32() as usize).filter(|&it| it < self.end)?;
        Some(self.starts[..self.starts.partition_point(|it| it.0 <= number)].last()?.1)
    }

    pub(super) fn finish(&mut self, func: &mut ir::Function, roots: &[Root]) {
        let labels = self.labels.iter().map(|&(it, label)| (func.dfg.resolve_aliases(it), label));
        let mut labels: Vec<_> = labels.collect();
        labels.sort_unstable_by_key(|&(value, label)| (value, label.as_u32()));
        attach(func, &labels);

        for block in func.layout.blocks().collect::<Vec<_>>() {
            let inst = func.layout.block_insts(block).find_map(|made| self.source(made));
            self.encoding.emit(
                &mut FuncCursor::new(func).at_first_insertion_point(block),
                inst,
                &[],
            );
        }
        let mut slots = Vec::new();
        for Root { value, slot, calls } in roots {
            let own = &labels[labels.partition_point(|it| it.0 < *value)..];
            for &(_, label) in own.iter().take_while(|it| it.0 == *value) {
                slots.extend(calls.iter().map(|&call| (call, (label, *slot))));
            }
        }
        slots.sort_by_key(|it| it.0);
        for at_call in slots.chunk_by(|a, b| a.0 == b.0) {
            let slots: Vec<_> = at_call.iter().map(|it| it.1).collect();
            self.list_slots(func, at_call[0].0, &slots);
        }
    }

    /// A slot may go to another reference soon after the call, so a second point ends the list.
    fn list_slots(
        &self,
        func: &mut ir::Function,
        call: ir::Inst,
        slots: &[(ValueLabel, StackSlot)],
    ) {
        let inst = self.source(call);
        self.encoding.emit(&mut FuncCursor::new(func).at_inst(call), inst, slots);
        if !matches!(func.dfg.insts[call].opcode(), Opcode::TryCall | Opcode::TryCallIndirect) {
            self.encoding.emit(&mut FuncCursor::new(func).after_inst(call), inst, &[]);
        }
    }
}
