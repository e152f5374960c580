//! The work of [`DominanceChecker`](super::DominanceChecker), on bare indices.
//!
//! Nothing here is generic, so the searches are compiled once and not in each user's crate.

use alloc::vec::Vec;

use cranelift_entity::entity_impl;

use super::dynamic::{DynamicTree, Program};
use super::pairs::Pairs;
use super::{Graph, path_avoiding};

#[derive(Clone)]
pub(super) struct RawChecker {
    record: Record,
    tree: DynamicTree,
    /// Whether the record has edges that the tree has not been told of.
    is_stale: bool,
    broken: Vec<u32>,
}

#[derive(Clone)]
struct Record {
    entry: u32,
    edges: Pairs,
    /// From each definition's block to the use's.
    uses: Pairs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RawBlock(u32);
entity_impl!(RawBlock);

impl RawChecker {
    pub(super) fn new(entry: u32) -> Self {
        let record = Record { entry, edges: Pairs::default(), uses: Pairs::default() };
        Self { record, tree: DynamicTree::default(), is_stale: true, broken: Vec::new() }
    }

    pub(super) fn restart(&mut self, entry: u32) {
        self.record.entry = entry;
        self.record.edges.clear();
        self.record.uses.clear();
        self.is_stale = true;
    }

    pub(super) fn dominates(&mut self, a: u32, b: u32) -> bool {
        self.refresh();
        self.tree.dominates(a, b)
    }

    /// Gives a valid use the next index, unless no edge could break it. Returns whether it did.
    pub(super) fn record_use(&mut self, definition: u32, block: u32) -> bool {
        let can_break = definition != block && definition != self.record.entry;
        if can_break {
            self.record.uses.push(definition, block);
        }
        can_break
    }

    /// The block of the definition and the block of the use.
    pub(super) fn use_at(&self, index: usize) -> (u32, u32) {
        let pair = self.record.uses.pairs[index];
        (pair.first, pair.second)
    }

    pub(super) fn assume_edge(&mut self, from: u32, to: u32) {
        self.record.edges.push(from, to);
        self.is_stale = true;
    }

    /// Adds the edges whatever they break, and returns the index of the earliest broken use.
    pub(super) fn propose_edges(
        &mut self,
        from: u32,
        targets: &[u32],
        relocate: &mut dyn FnMut(usize) -> Option<u32>,
    ) -> Result<(), usize> {
        self.refresh();
        for &target in targets {
            self.record.edges.push(from, target);
        }
        self.broken.clear();
        self.tree.add_edges(&self.record, from, targets.iter().copied(), &mut self.broken);
        self.broken.sort_unstable();
        for &index in &self.broken {
            let (_, block) = self.use_at(index as usize);
            match relocate(index as usize) {
                Some(home) if self.tree.dominates(home, block) => {
                    self.record.uses.set_first(index, home)
                }
                _ => return Err(index as usize),
            }
        }
        Ok(())
    }

    /// Takes back the proposed edges. They broke a use, so their source is reachable.
    pub(super) fn withdraw_edges(&mut self, count: usize) {
        (0..count).for_each(|_| self.record.edges.pop());
        self.tree.undo_edges();
    }

    /// A path from the entry to `block` that does not pass `avoided`.
    pub(super) fn path_avoiding(&self, avoided: u32, block: u32) -> Vec<RawBlock> {
        path_avoiding(&self.record, RawBlock(block), |it| it.0 == avoided).unwrap_or_default()
    }

    fn refresh(&mut self) {
        if core::mem::take(&mut self.is_stale) {
            self.tree.rebuild(self.record.entry, &self.record);
        }
    }
}

impl Program for Record {
    type Use = u32;

    fn successors(&self, node: u32) -> impl Iterator<Item = u32> {
        self.edges.with_first(node).map(|(_, target)| target)
    }

    fn predecessors(&self, node: u32) -> impl Iterator<Item = u32> {
        self.edges.with_second(node).map(|(_, source)| source)
    }

    fn uses_in(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        self.uses.with_second(node)
    }

    fn uses_of(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        self.uses.with_first(node)
    }
}

impl Graph for Record {
    type Node = RawBlock;

    fn entry(&self) -> RawBlock {
        RawBlock(self.entry)
    }

    fn successors(&self, block: RawBlock) -> impl Iterator<Item = RawBlock> {
        Program::successors(self, block.0).map(RawBlock)
    }
}
