//! The two forms of a function's instructions.
//!
//! A builder nearly always fills one block at a time, from its start to its end. So instructions
//! are *packed*: a block is a range of them, and each one's operands end where the next
//! one's begin. The first change that does not fit that form *links* the function, which gives each
//! instruction its neighbours and lists of its own. That takes one pass, and is never undone.
//!
//! Packing saves time, and memory too: linking every function from the start would take a fifth more
//! peak heap to build SQLite's functions.

use alloc::boxed::Box;

use cranelift_entity::EntityRef;

use super::pool::List;
use super::skeleton::{Ends, Source, ValueData};
use super::{Block, Inst, Link, Permutation, Skeleton, Value, Values};
use crate::table::Table;

#[derive(Clone)]
pub(super) struct Links {
    /// Each block's first and last instruction.
    pub(super) blocks: Table<Block, Ends<Inst>>,
    pub(super) insts: Table<Inst, InstLinks>,
    /// Each block's [instruction list](super::inst_lists).
    pub(super) lists: Permutation,
}

#[derive(Clone)]
pub(super) struct InstLinks {
    pub(super) neighbours: Ends<Inst>,
    pub(super) operands: List,
    /// None unless the instruction is a terminator.
    pub(super) edges: Option<List>,
    pub(super) result_count: u32,
}

/// The end of the range of the block that is being appended to, so that appending need not move it.
pub(super) const OPEN_END: u32 = u32::MAX;

impl Skeleton {
    #[inline]
    pub(super) fn links_mut(&mut self) -> &mut Links {
        if self.links.is_none() {
            self.link();
        }
        self.links.as_mut().expect("the function is linked")
    }

    #[cold]
    fn link(&mut self) {
        let unlinked = |inst| InstLinks {
            neighbours: Ends::NONE,
            operands: self.operand_list(inst),
            edges: self.edge_list(inst),
            result_count: self.result_count(inst),
        };
        let mut links = Links {
            blocks: Table::from_iter(self.blocks.ids().map(|block| self.inst_ends(block))),
            insts: Table::from_iter(self.insts.ids().map(unlinked)),
            lists: Permutation::default(),
        };
        for ends in links.blocks.items() {
            for index in ends.front.raw()..ends.back.raw() {
                let (inst, next) = (Inst::new(index as usize), Inst::new(index as usize + 1));
                links.insts[inst].neighbours.back = next.into();
                links.insts[next].neighbours.front = inst.into();
            }
        }
        self.links = Some(Box::new(links));
    }

    /// The first and last instruction of `block`.
    #[inline]
    pub(super) fn inst_ends(&self, block: Block) -> Ends<Inst> {
        if let Some(links) = &self.links {
            return links.blocks[block];
        }
        let range = &self.blocks[block].insts;
        let end = self.insts.len().min(range.end as usize);
        if (range.start as usize) < end {
            Ends { front: Inst::new(range.start as usize).into(), back: Inst::new(end - 1).into() }
        } else {
            Ends::NONE
        }
    }

    /// The instructions before and after `inst` in its block.
    #[inline]
    pub(super) fn inst_neighbours(&self, inst: Inst) -> Ends<Inst> {
        if let Some(links) = &self.links {
            return links.insts[inst].neighbours;
        }
        let block = self.insts[inst].block;
        let if_in_block = |index: usize| {
            let other = self.insts.items().get(index);
            let is_in_block = block.is_some() && other.is_some_and(|it| it.block == block);
            Link::from(is_in_block.then(|| Inst::new(index)))
        };
        Ends {
            front: if_in_block(inst.index().wrapping_sub(1)),
            back: if_in_block(inst.index() + 1),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn operand_list(&self, inst: Inst) -> List {
        if let Some(links) = &self.links {
            return links.insts[inst].operands;
        }
        let next = self.insts.items().get(inst.index() + 1);
        let end = next.map_or(self.operands.len(), |it| it.first_operand);
        List::between(self.insts[inst].first_operand, end)
    }

    /// The edges of `inst`, or `None` if it is not a terminator.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn edge_list(&self, inst: Inst) -> Option<List> {
        if let Some(links) = &self.links {
            return links.insts[inst].edges;
        }
        self.packed_edges(inst)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn operands_of(&self, inst: Inst) -> &[Value] {
        self.operands.get(self.operand_list(inst))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn results_of(&self, inst: Inst) -> Values {
        let first = self.insts[inst].first_result;
        let owner = self.ownership.of::<Value>(first);
        Values::new(first, self.result_count(inst), owner)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn result_count(&self, inst: Inst) -> u32 {
        if let Some(links) = &self.links {
            return links.insts[inst].result_count;
        }
        let is_own = |it: &ValueData| (it.detail == inst.index) & (it.is(Source::Result));
        match &self.values.items()[self.insts[inst].first_result as usize..] {
            // Most instructions have at most one result. The processor predicts that well, but not
            // whether there is one at all, so this arm counts the first without a branch.
            [first, second, ..] if !is_own(second) => is_own(first).into(),
            later => later.iter().take_while(|it| is_own(it)).count() as u32,
        }
    }
}
