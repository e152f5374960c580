//! The dominance check on a graph that grows, for any IR.

use alloc::vec::Vec;
use core::{fmt, marker::PhantomData};

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::raw_checker::RawChecker;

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
    checker: RawChecker,
    /// What each use in the record was added with.
    tags: Vec<Use>,
    block: PhantomData<Block>,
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

impl<Block: EntityRef, Use: Clone> DominanceChecker<Block, Use> {
    /// Begins with `entry` alone. Blocks need no declaration, but their indices must be dense.
    pub fn new(entry: Block) -> Self {
        Self { checker: RawChecker::new(raw(entry)), tags: Vec::new(), block: PhantomData }
    }

    /// Begins another graph, and keeps the memory.
    pub fn restart(&mut self, entry: Block) {
        self.checker.restart(raw(entry));
        self.tags.clear();
    }

    /// Adds a use in `block` of something that `definition` defines. A phi's input is used in the
    /// predecessor that supplies it.
    pub fn add_use(
        &mut self,
        definition: Block,
        block: Block,
        usage: Use,
    ) -> Result<(), Violation<Block, Use>> {
        if self.try_use(definition, block, usage.clone()) {
            Ok(())
        } else {
            Err(self.violation(raw(definition), raw(block), usage))
        }
    }

    /// Adds an edge, unless that breaks an earlier use.
    pub fn add_edge(&mut self, from: Block, to: Block) -> Result<(), Violation<Block, Use>> {
        let Err(index) = self.checker.propose_edges(raw(from), &[raw(to)], &mut |_| None) else {
            return Ok(());
        };
        let (definition, block) = self.checker.use_at(index);
        let violation = self.violation(definition, block, self.tags[index].clone());
        self.checker.withdraw_edges(1);
        Err(violation)
    }

    /// Whether every path so far from the entry to `b` includes `a`.
    pub fn dominates(&mut self, a: Block, b: Block) -> bool {
        self.checker.dominates(raw(a), raw(b))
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
        mut relocate: impl FnMut(&Use) -> Option<Block>,
    ) -> Result<(), Use> {
        let targets: SmallVec<[u32; 4]> = targets.iter().map(|&it| raw(it)).collect();
        let relocate = &mut |index: usize| relocate(&self.tags[index]).map(raw);
        self.checker.propose_edges(raw(from), &targets, relocate).map_err(|index| {
            self.checker.withdraw_edges(targets.len());
            self.tags[index].clone()
        })
    }

    /// Adds a use that is known to be valid.
    pub(crate) fn assume_use(&mut self, definition: Block, block: Block, usage: Use) {
        if self.checker.record_use(raw(definition), raw(block)) {
            self.tags.push(usage);
        }
    }

    /// Adds an edge that is known to break nothing.
    pub(crate) fn assume_edge(&mut self, from: Block, to: Block) {
        self.checker.assume_edge(raw(from), raw(to));
    }

    fn violation(&self, definition: u32, block: u32, usage: Use) -> Violation<Block, Use> {
        let path = self.checker.path_avoiding(definition, block);
        let path = path.into_iter().map(|it| Block::new(it.index())).collect();
        Violation { usage, definition: Block::new(definition as usize), path }
    }
}

fn raw(block: impl EntityRef) -> u32 {
    block.index() as u32
}
