//! Dominators and post-dominators of a function's blocks.

use super::Subject;
use super::order::postorder;
use crate::graph::Reversed;
use crate::graph::dominators::DominatorTree;
use crate::ir::{Block, Dialect, Function, Label, Skeleton, StoredKind};

impl<D: Dialect> Function<D> {
    /// Which blocks lie on every path from the entry to another.
    ///
    /// ```
    #[doc = super::example!()]
    /// let dominators = function.dominators();
    /// assert!(dominators.dominates(head, exit));
    /// assert_eq!(dominators.parent(body), Some(head));
    /// ```
    pub fn dominators(&self) -> Dominators<'_> {
        Dominators::new(self)
    }

    /// Which blocks lie on every path from another to an exit.
    ///
    /// An exit is a block with no edges, or a throw that no handler is sure to catch. A loop that
    /// reaches no exit counts as leaving from one of its blocks that go round again.
    ///
    /// ```
    #[doc = super::example!()]
    /// let post_dominators = function.post_dominators();
    /// assert!(post_dominators.post_dominates(exit, body));
    /// assert_eq!(post_dominators.parent(body), Some(head));
    /// ```
    pub fn post_dominators(&self) -> PostDominators<'_> {
        PostDominators::new(self)
    }
}

/// The result of [`Function::dominators`].
pub struct Dominators<'f> {
    tree: DominatorTree<Block>,
    subject: Subject<'f>,
}

impl<'f> Dominators<'f> {
    fn new(function: &'f Skeleton) -> Self {
        Self { tree: DominatorTree::new(function), subject: Subject::of(function) }
    }

    /// Whether a path leads from the entry to `block`.
    #[track_caller]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.tree.is_reachable(self.subject.block(block))
    }

    /// Whether every path from the entry to `b` includes `a`.
    ///
    /// A block dominates itself, and every block dominates an unreachable one.
    #[track_caller]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.tree.dominates(self.subject.block(a), self.subject.block(b))
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[track_caller]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.tree.parent(self.subject.block(block))
    }

    /// The blocks whose immediate dominator is `block`.
    #[track_caller]
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.tree.children(self.subject.block(block))
    }

    /// The number of other blocks that dominate a reachable block.
    #[track_caller]
    pub fn depth(&self, block: Block) -> Option<usize> {
        self.tree.depth(self.subject.block(block))
    }

    /// The reachable blocks, each followed at once by all those that it dominates.
    pub fn preorder(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + '_ {
        self.tree.preorder()
    }
}

/// The result of [`Function::post_dominators`]. It covers the blocks that the entry reaches.
pub struct PostDominators<'f> {
    tree: DominatorTree<Block>,
    outside: Block,
    subject: Subject<'f>,
}

impl<'f> PostDominators<'f> {
    fn new(function: &'f Skeleton) -> Self {
        let blocks = postorder(function);
        let outside = function.handle(function.block_bound());
        let mut reversed = Reversed::new(function, &blocks, outside, |it| is_exit(function, it));
        reversed.add_exits_of_endless_loops(&blocks);
        Self { tree: DominatorTree::new(&reversed), outside, subject: Subject::of(function) }
    }

    /// Whether every path from `b` to an exit includes `a`.
    ///
    /// A block post-dominates itself, and every block post-dominates an unreachable one.
    #[track_caller]
    pub fn post_dominates(&self, a: Block, b: Block) -> bool {
        self.tree.dominates(self.subject.block(a), self.subject.block(b))
    }

    /// The nearest other block that post-dominates `block`, if there is one.
    #[track_caller]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.tree.parent(self.subject.block(block)).filter(|&it| it != self.outside)
    }
}

fn is_exit(function: &Skeleton, block: Block) -> bool {
    let mut labels = function.outgoing(block).iter().map(|&it| function.label(it));
    match function.terminator(block).map(|it| function.stored_kind(it)) {
        Some(StoredKind::Throw) => labels.all(|label| label != Label::CatchAll),
        _ => labels.len() == 0,
    }
}
