//! The marks of a function that is being built, which wait for the instructions that follow them.

use alloc::vec::Vec;

use super::{Anchor, MarkList, SourceVar};
use crate::ir::{Block, Inst, Link, Skeleton, Value};

#[derive(Clone, Default)]
pub(super) struct Pending {
    marks: Vec<PendingMark>,
    /// For each of the builder's variables that is tracked, its source variable.
    tracked: Vec<Option<SourceVar>>,
    /// Ops that make a variable's default join the entry in front. This is the last of those that
    /// have, so the entry's marks go behind it.
    last_default: Link<Inst>,
}

#[derive(Clone)]
struct PendingMark {
    block: Link<Block>,
    /// How many instructions had been made, or zero for a mark at the top of its block.
    inst_count: u32,
    /// A write at the very start of the entry has no instruction before it either, but comes later.
    is_write: bool,
    var: SourceVar,
    value: Link<Value>,
}

impl Pending {
    pub(super) fn len(&self) -> usize {
        self.marks.len()
    }
}

impl Skeleton {
    /// The source variable of the builder's variable with this index.
    #[inline]
    pub(crate) fn tracked(&self, index: usize) -> Option<SourceVar> {
        *self.debug.as_ref()?.pending.tracked.get(index)?
    }

    pub(crate) fn set_tracked(&mut self, index: usize, var: SourceVar) {
        let tracked = &mut self.debug_mut().pending.tracked;
        tracked.resize(tracked.len().max(index + 1), None);
        tracked[index] = Some(var);
    }

    /// Marks `var` in front of the next instruction that `block` gets.
    pub(crate) fn mark_next(&mut self, block: Block, var: SourceVar, value: Option<Value>) {
        let inst_count = self.insts.len() as u32;
        self.debug_mut().pending.marks.push(PendingMark {
            block: block.into(),
            inst_count,
            is_write: true,
            var,
            value: value.into(),
        });
    }

    /// Marks the builder's variable with this index at the top of `block`, if it is tracked.
    pub(crate) fn mark_top(&mut self, block: Block, index: usize, value: Value) {
        if let Some(var) = self.tracked(index) {
            self.debug_mut().pending.marks.push(PendingMark {
                block: block.into(),
                inst_count: 0,
                is_write: false,
                var,
                value: value.into(),
            });
        }
    }

    /// Notes that `inst` has been put in front of all the entry's instructions.
    pub(crate) fn note_default(&mut self, inst: Inst) {
        if let Some(debug) = &mut self.debug
            && !debug.pending.last_default.is_some()
        {
            debug.pending.last_default = inst.into();
        }
    }

    /// Anchors the marks that wait. Those that no instruction follows are dropped.
    pub(crate) fn anchor_pending_marks(&mut self) {
        let mut pending = core::mem::take(&mut self.debug_mut().pending);
        (pending.marks).sort_by_key(|it| (it.block.raw(), it.inst_count, it.is_write));
        for marks in pending.marks.chunk_by(|a, b| a.block == b.block) {
            let block = self.handle(marks[0].block.raw() as usize);
            let mut next = match pending.last_default.get() {
                Some(default) if block == self.entry() => self.next_inst(default),
                _ => self.insts(block).next(),
            };
            let mut marks = marks.iter().peekable();
            while let Some(inst) = next.filter(|_| marks.peek().is_some()) {
                let mut list = MarkList::default();
                while let Some(mark) = marks.next_if(|it| it.inst_count <= inst.index) {
                    self.push_mark(&mut list, mark.var, mark.value.get());
                }
                self.anchor_marks(Anchor::Inst(inst), list);
                next = self.next_inst(inst);
            }
        }
    }
}
