//! The dominance check on a graph that grows, for any IR.

use alloc::vec::Vec;
use core::{fmt, marker::PhantomData};

use cranelift_entity::EntityRef;

use super::dynamic::{DynamicTree, Program};
use super::pairs::{Pair, Pairs};
use super::{Graph, path_avoiding};

/// Checks that definitions dominate uses, as each use and each edge is added.
///
/// It sees only blocks: order within one is the caller's to keep. A use in an unreachable block
/// is checked once an edge reaches it. `Use` is whatever the caller wants back in an error.
///
/// ```
/// use sealant::dominators::DominanceChecker;
///
/// #[derive(Clone, Copy, PartialEq, Eq, Debug)]
/// struct Block(u32);
/// sealant::entity::entity_impl!(Block);
///
/// let [entry, arm, join] = [Block(0), Block(1), Block(2)];
/// let mut checker = DominanceChecker::new(entry);
/// checker.add_edge(entry, arm).unwrap();
/// checker.add_edge(arm, join).unwrap();
/// checker.add_use(arm, join, "x").unwrap();
///
/// let violation = checker.add_edge(entry, join).unwrap_err();
/// assert_eq!((violation.usage, violation.path), ("x", vec![entry, join]));
/// ```
#[derive(Clone)]
pub struct DominanceChecker<Block, Use> {
    record: Record<Block, Use>,
    tree: DynamicTree,
    is_stale: bool,
    broken: Vec<u32>,
}

/// A use that its definition would not dominate. The call that found it has changed nothing.
#[derive(Clone, Debug)]
pub struct Violation<Block, Use> {
    /// What the use was added with.
    pub usage: Use,
    /// The block of the definition.
    pub definition: Block,
    /// A path from the entry to the use that avoids the definition.
    pub path: Vec<Block>,
}

impl<Block: fmt::Debug, Use: fmt::Debug> fmt::Display for Violation<Block, Use> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { usage, definition, path } = self;
        write!(f, "the path {path:?} reaches {usage:?} without its definition in {definition:?}")
    }
}

impl<Block: fmt::Debug, Use: fmt::Debug> core::error::Error for Violation<Block, Use> {}

#[derive(Clone)]
struct Record<Block, Use> {
    entry: u32,
    edges: Pairs,
    /// From each definition's block to the use's.
    uses: Pairs,
    tags: Vec<Use>,
    block: PhantomData<Block>,
}

impl<Block: EntityRef, Use: Clone> DominanceChecker<Block, Use> {
    /// Begins with `entry` alone. Blocks need no declaration, but their indices must be dense.
    pub fn new(entry: Block) -> Self {
        let (edges, uses) = (Pairs::default(), Pairs::default());
        let record =
            Record { entry: raw(entry), edges, uses, tags: Vec::new(), block: PhantomData };
        Self { record, tree: DynamicTree::default(), is_stale: true, broken: Vec::new() }
    }

    /// Begins another graph, and keeps the memory.
    pub fn restart(&mut self, entry: Block) {
        self.record.entry = raw(entry);
        self.record.edges.clear();
        self.record.uses.clear();
        self.record.tags.clear();
        self.is_stale = true;
    }

    /// Adds a use in `block` of something that `definition` defines. A phi's input is used in the
    /// predecessor that supplies it.
    pub fn add_use(
        &mut self,
        definition: Block,
        block: Block,
        usage: Use,
    ) -> Result<(), Violation<Block, Use>> {
        match self.try_use(definition, block, usage.clone()) {
            true => Ok(()),
            false => Err(self.violation(raw(definition), raw(block), usage)),
        }
    }

    /// Adds an edge, unless that breaks an earlier use.
    pub fn add_edge(&mut self, from: Block, to: Block) -> Result<(), Violation<Block, Use>> {
        let Err(index) = self.propose_edges(from, &[to], |_| None) else {
            return Ok(());
        };
        let Pair { first, second, .. } = self.record.uses.pairs[index];
        let violation = self.violation(first, second, self.record.tags[index].clone());
        self.withdraw_edges(1);
        Err(violation)
    }

    /// Whether every path so far from the entry to `b` includes `a`.
    pub fn dominates(&mut self, a: Block, b: Block) -> bool {
        self.refresh();
        self.tree.dominates(raw(a), raw(b))
    }

    pub(crate) fn try_use(&mut self, definition: Block, block: Block, usage: Use) -> bool {
        let is_valid = self.dominates(definition, block);
        if is_valid {
            self.assume_use(definition, block, usage);
        }
        is_valid
    }

    /// Adds all the edges or none. A use that they would break gets a second chance, if `relocate`
    /// knows of another block that now holds its definition.
    pub(crate) fn try_edges(
        &mut self,
        from: Block,
        targets: &[Block],
        relocate: impl FnMut(&Use) -> Option<Block>,
    ) -> Result<(), Use> {
        self.propose_edges(from, targets, relocate).map_err(|index| {
            self.withdraw_edges(targets.len());
            self.record.tags[index].clone()
        })
    }

    /// Adds a use that is known to be valid.
    pub(crate) fn assume_use(&mut self, definition: Block, block: Block, usage: Use) {
        if definition != block && raw(definition) != self.record.entry {
            self.record.uses.push(raw(definition), raw(block));
            self.record.tags.push(usage);
        }
    }

    /// Adds an edge that is known to break nothing.
    pub(crate) fn assume_edge(&mut self, from: Block, to: Block) {
        self.record.edges.push(raw(from), raw(to));
        self.is_stale = true;
    }

    /// Adds the edges whatever they break, and returns the index of the earliest broken use.
    fn propose_edges(
        &mut self,
        from: Block,
        targets: &[Block],
        mut relocate: impl FnMut(&Use) -> Option<Block>,
    ) -> Result<(), usize> {
        self.refresh();
        let targets = targets.iter().map(|&target| raw(target));
        targets.clone().for_each(|target| self.record.edges.push(raw(from), target));
        self.broken.clear();
        self.tree.add_edges(&self.record, raw(from), targets, &mut self.broken);
        self.broken.sort_unstable();
        for &index in &self.broken {
            let block = self.record.uses.pairs[index as usize].second;
            match relocate(&self.record.tags[index as usize]).map(raw) {
                Some(home) if self.tree.dominates(home, block) => {
                    self.record.uses.set_first(index, home)
                }
                _ => return Err(index as usize),
            }
        }
        Ok(())
    }

    /// Takes back the proposed edges. They broke a use, so their source is reachable.
    fn withdraw_edges(&mut self, count: usize) {
        (0..count).for_each(|_| self.record.edges.pop());
        self.tree.undo_edges();
    }

    fn refresh(&mut self) {
        if core::mem::take(&mut self.is_stale) {
            self.tree.rebuild(self.record.entry, &self.record);
        }
    }

    fn violation(&self, definition: u32, block: u32, usage: Use) -> Violation<Block, Use> {
        let (definition, block) = (Block::new(definition as usize), Block::new(block as usize));
        let path = path_avoiding(&self.record, block, |it| it == definition).unwrap_or_default();
        Violation { usage, definition, path }
    }
}

fn raw(block: impl EntityRef) -> u32 {
    block.index() as u32
}

impl<Block, Use> Program for Record<Block, Use> {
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

impl<Block: EntityRef, Use> Graph for Record<Block, Use> {
    type Node = Block;

    fn entry(&self) -> Block {
        Block::new(self.entry as usize)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        Program::successors(self, raw(block)).map(|target| Block::new(target as usize))
    }
}
