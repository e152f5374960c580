//! Dominators of a function that loses edges as well as gaining them.
//!
//! The tree holds every reachable block, and keeps one rule: if it holds an edge's source, then the
//! parent of the edge's target is that source or one of its ancestors. Every ancestor of a block
//! therefore dominates it.
//!
//! Deleting an edge cannot break the rule, so the tree stays as it is, as if the edge remained as
//! a *ghost*. A ghost can only hide dominance. When a check needs what it hides, the tree is
//! tightened near that place, and rebuilt only if that fails.

mod program;
mod subgraph;
mod tighten;

use alloc::vec::Vec;

use crate::graph::dominators::{DynamicTree, NONE};
use crate::ir::{Block, Dialect, Function, Use};
pub(super) use program::View;
use program::block;

#[derive(Default)]
pub(super) struct Tree {
    inner: DynamicTree,
    /// Blocks that have lost an edge, and so may be unreachable.
    haunted: Vec<Block>,
    has_ghosts: bool,
}

impl Tree {
    pub(super) fn rebuild<D: Dialect>(&mut self, view: &View<'_, D>) {
        self.inner.rebuild(view.function.entry().index, view);
        self.haunted.clear();
        self.has_ghosts = false;
    }

    /// Whether `block` may be reachable.
    pub(super) fn contains(&self, block: Block) -> bool {
        self.inner.is_reachable(block.index)
    }

    /// Whether `a` dominates `b`. If so, the tree shows it from now on.
    pub(super) fn prove_dominates<D: Dialect>(
        &mut self,
        view: &View<'_, D>,
        a: Block,
        b: Block,
    ) -> bool {
        if self.shows(a, b) {
            return true;
        }
        if self.has_ghosts && !self.tighten(view.function, a, b) {
            self.rebuild(view);
        }
        self.shows(a, b)
    }

    /// Whether no path reaches `block`. If so, the tree no longer holds it.
    pub(super) fn prove_unreachable<D: Dialect>(
        &mut self,
        view: &View<'_, D>,
        block: Block,
    ) -> bool {
        self.drop_unreachable(view.function);
        if self.contains(block) && self.has_ghosts {
            self.rebuild(view);
        }
        !self.contains(block)
    }

    /// The highest ancestor of `block` that has none of `others` in its subtree, or else `block`.
    pub(super) fn highest_without(&mut self, block: Block, others: &[Block]) -> Block {
        let mut limit = program::block(0);
        for &other in others {
            let common = self.common_ancestor(block, other);
            if self.shows(limit, common) {
                limit = common;
            }
        }
        self.child_towards(limit, block).unwrap_or(block)
    }

    /// Takes in new edges out of one block. Returns the uses that the tree no longer vouches for.
    pub(super) fn add_edges<D: Dialect>(
        &mut self,
        view: &View<'_, D>,
        source: Block,
        targets: impl Iterator<Item = Block> + Clone,
    ) -> Vec<Use> {
        if !self.contains(source) {
            return Vec::new();
        }
        let mut broken = Vec::new();
        self.inner
            .add_edges(view, source.index, targets.map(|it| it.index), &mut broken);
        // In a block that was unreachable, a use may also precede its definition.
        let revived = self
            .inner
            .revived()
            .flat_map(|it| view.function.uses_in(block(it)));
        broken
            .into_iter()
            .flatten()
            .chain(revived.map(|(place, _)| place))
            .collect()
    }

    pub(super) fn remove_edge_into(&mut self, target: Block) {
        self.has_ghosts = true;
        if self.contains(target) && self.haunted.last() != Some(&target) {
            self.haunted.push(target);
        }
    }

    /// Notes that `tail` has taken over the edges of `head`, which will jump to it.
    pub(super) fn split(&mut self, head: Block, tail: Block) {
        if self.contains(head) {
            let children = self.children(head);
            self.inner.forest.include(tail.index);
            self.set_parent(tail, Some(head));
            self.adopt(tail, children);
        }
    }

    /// Notes that `head` is about to take over the edges of `tail`, which only it led to.
    pub(super) fn join<D: Dialect>(&mut self, function: &Function<D>, head: Block, tail: Block) {
        if self.contains(tail) && self.shows(tail, head) {
            self.drop_subtree(function, tail);
        } else if self.contains(tail) {
            self.adopt(head, self.children(tail));
            self.set_parent(tail, None);
        }
    }

    fn adopt(&mut self, parent: Block, children: Vec<Block>) {
        for child in children {
            self.set_parent(child, Some(parent));
        }
    }
}

/// The inner tree, in terms of blocks.
impl Tree {
    fn shows(&mut self, a: Block, b: Block) -> bool {
        self.inner.dominates(a.index, b.index)
    }

    fn parent(&self, child: Block) -> Option<Block> {
        Some(self.inner.forest.parent(child.index))
            .filter(|&it| it != NONE)
            .map(block)
    }

    fn children(&self, parent: Block) -> Vec<Block> {
        self.inner
            .forest
            .children(parent.index)
            .map(block)
            .collect()
    }

    fn set_parent(&mut self, child: Block, parent: Option<Block>) {
        self.inner
            .forest
            .set_parent(child.index, parent.map_or(NONE, |it| it.index));
    }

    fn common_ancestor(&mut self, a: Block, b: Block) -> Block {
        block(self.inner.forest.nearest_common_ancestor(a.index, b.index))
    }

    /// The next block on the way down from `ancestor` to `end`, unless they are the same.
    fn child_towards(&mut self, ancestor: Block, end: Block) -> Option<Block> {
        (ancestor != end).then(|| block(self.inner.forest.child_towards(ancestor.index, end.index)))
    }
}
