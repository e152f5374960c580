//! The marks of a function that is being built, which wait for the instructions that follow them.

use alloc::{vec, vec::Vec};
use core::iter::successors;

use cranelift_entity::EntityRef;

use super::{Anchor, SourceVar};
use crate::ir::{Block, Inst, Link, Skeleton, Value};

#[derive(Clone, Default)]
pub(super) struct Pending {
    marks: Vec<PendingMark>,
    /// For each of the builder's variables that is tracked, its source variable.
    tracked: Vec<Option<SourceVar>>,
    /// The ops that make variables' defaults are inserted at the front of the entry. This is the
    /// last of them in the layout, so the entry's marks go after it.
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
        let Pending { marks, last_default, .. } = core::mem::take(&mut self.debug_mut().pending);
        // Each mark of a block waits for a later instruction than the mark before it. So one cursor
        // for each block finds them all, and never moves back.
        let mut cursors = vec![Link::NONE; self.block_bound()];
        for block in self.blocks() {
            cursors[block.index()] = self.insts(block).next().into();
        }
        if let Some(default) = last_default.get() {
            cursors[self.entry().index()] = self.next_inst(default).into();
        }
        let (writes, tops) =
            (marks.iter().filter(|it| it.is_write), marks.iter().filter(|it| !it.is_write));
        for mark in tops.chain(writes) {
            let cursor = &mut cursors[mark.block.raw() as usize];
            *cursor = self.first_inst_since(mark, *cursor);
            if let Some(inst) = cursor.get() {
                let mut list = self.mark_list(Anchor::Inst(inst));
                self.push_mark(&mut list, mark.var, mark.value.get());
                self.anchor_marks(Anchor::Inst(inst), list);
            }
        }
    }

    /// The first instruction of the mark's block, from `start` on, that was made after the mark.
    #[inline]
    fn first_inst_since(&self, mark: &PendingMark, start: Link<Inst>) -> Link<Inst> {
        let next_made = Inst::new(mark.inst_count as usize);
        // Outside the entry, instructions are only appended. So if the next instruction to be made
        // lies in the mark's block, it is the one that follows the mark, and no search is needed.
        if mark.is_write
            && mark.block.raw() != 0
            && self.insts.get(next_made).is_some_and(|it| it.block == mark.block)
        {
            return next_made.into();
        }
        let mut insts = successors(start.get(), |&inst| self.next_inst(inst));
        insts.find(|inst| inst.index >= mark.inst_count).into()
    }
}
