//! Dominators of a function that loses edges as well as gaining them.
//!
//! The tree holds every reachable block, and keeps one rule: if it holds an edge's source, then the
//! parent of the edge's target is that source or one of its ancestors. Every ancestor of a block
//! therefore dominates it.
//!
//! Deleting an edge cannot break the rule, so the tree stays as it is, as if the edge were still
//! there. With the edges 0→1, 1→2 and 0→2, the parent of 2 is 0. Once 0→2 is deleted, 1 dominates 2,
//! but the tree does not show it. So a deleted edge can hide dominance, and can never invent it. When
//! a check needs what is hidden, the tree is *tightened* near that place, and rebuilt only if that
//! settles nothing.

mod crowds;
mod nodes;
mod program;
mod subgraph;
mod tighten;

use alloc::vec::Vec;

use crate::graph::dominators::{DynamicTree, NONE};
use crate::ir::{Block, Skeleton, Use};
use nodes::{Nodes, ROOT, TreeNode};
pub(super) use program::EditorView;
use program::NodeProgram;
use tighten::Tightening;

#[derive(Default)]
pub(super) struct Tree {
    inner: DynamicTree,
    nodes: Nodes,
    /// The blocks that have lost an incoming edge, and have not been looked at since.
    lost_an_edge: Vec<Block>,
    /// The blocks that were looked at and still have an edge from outside their subtrees. That does
    /// not prove them reachable, since the edge may come from an unreachable loop.
    maybe_unreachable: Vec<Block>,
    /// Whether the tree may hide dominance. If not, it is the exact dominator tree.
    has_deleted_edges: bool,
}

impl Tree {
    pub(super) fn new(view: &EditorView<'_>) -> Self {
        let mut tree = Self::default();
        tree.rebuild(view);
        tree
    }

    fn rebuild(&mut self, view: &EditorView<'_>) {
        let nodes = &self.nodes;
        self.inner.rebuild(ROOT, &NodeProgram { view, nodes });
        self.lost_an_edge.clear();
        self.maybe_unreachable.clear();
        self.has_deleted_edges = false;
    }

    /// Whether `block` may be reachable.
    pub(super) fn contains(&self, block: Block) -> bool {
        self.holds(self.nodes.of(block))
    }

    /// Whether `a` dominates `b`. If so, the tree shows it from now on.
    pub(super) fn prove_dominates(&mut self, view: &EditorView<'_>, a: Block, b: Block) -> bool {
        let (a, b) = (self.nodes.of(a), self.nodes.of(b));
        if self.shows(a, b) {
            return true;
        }
        if self.has_deleted_edges {
            match self.tighten(view.function, a, b) {
                Tightening::Shown => {}
                Tightening::Bypassed if self.holds_only_reachable(view.function) => {}
                Tightening::Bypassed | Tightening::TooFar => self.rebuild(view),
            }
        }
        self.shows(a, b)
    }

    /// Whether no path reaches `block`. If so, the tree no longer holds it.
    pub(super) fn prove_unreachable(&mut self, view: &EditorView<'_>, block: Block) -> bool {
        self.drop_unreachable(view.function);
        if self.contains(block) && !self.holds_only_reachable(view.function) {
            self.rebuild(view);
        }
        !self.contains(block)
    }

    /// The highest ancestor of `block` that has none of `others` in its subtree, or else `block`.
    pub(super) fn highest_without(
        &mut self,
        function: &Skeleton,
        block: Block,
        others: &[Block],
    ) -> Block {
        let node = self.nodes.of(block);
        let mut limit = ROOT;
        for &other in others {
            let common = self.common_ancestor(node, self.nodes.of(other));
            if self.shows(limit, common) {
                limit = common;
            }
        }
        let highest = self.child_towards(limit, node).unwrap_or(node);
        self.nodes.block(function, highest)
    }

    /// Takes in new edges out of one block. Returns the uses that the tree no longer vouches for.
    pub(super) fn add_edges(
        &mut self,
        view: &EditorView<'_>,
        source: Block,
        targets: impl Iterator<Item = Block> + Clone,
    ) -> Vec<Use> {
        if !self.contains(source) {
            return Vec::new();
        }
        let mut broken = self.disperse_crowds(view, source, targets.clone());
        let nodes = &self.nodes;
        let program = NodeProgram { view, nodes };
        let targets = targets.map(|it| nodes.of(it));
        self.inner.add_edges(&program, nodes.of(source), targets, &mut broken);
        // Unreachable code is never checked, so a use there may even precede its definition in the
        // same block. The tree cannot see that, so every use in a revived block is checked again.
        let revived = self.inner.revived();
        let revived = revived.flat_map(|it| view.function.uses_in(nodes.block(view.function, it)));
        broken.into_iter().flatten().chain(revived.map(|(place, _)| place)).collect()
    }

    pub(super) fn remove_edge_into(&mut self, target: Block) {
        self.has_deleted_edges = true;
        if self.contains(target) && self.lost_an_edge.last() != Some(&target) {
            self.lost_an_edge.push(target);
        }
    }

    /// Notes that `tail` has taken over the edges of `head`, which will jump to it.
    pub(super) fn split(&mut self, head: Block, tail: Block) {
        let (head, tail) = (self.nodes.of(head), self.nodes.of(tail));
        if !self.holds(head) {
            return;
        }
        self.inner.forest.include(tail);
        if let Some(parent) = self.parent(head) {
            self.set_parent(tail, Some(parent));
            self.set_parent(head, Some(tail));
            self.nodes.trade(head, tail);
        } else {
            let children = self.children(head).collect();
            self.set_parent(tail, Some(head));
            self.adopt(tail, children);
        }
    }

    /// Notes that `head` is about to take over the edges of `tail`, which only it led to.
    pub(super) fn join(&mut self, function: &Skeleton, head: Block, tail: Block) {
        let (head_node, tail_node) = (self.nodes.of(head), self.nodes.of(tail));
        if !self.holds(tail_node) {
            return;
        }
        if self.shows(tail_node, head_node) {
            return self.drop_subtree(function, tail_node);
        }
        self.set_parent(tail_node, Some(head_node));
        self.hand_children_up(tail_node);
        self.set_parent(self.nodes.of(tail), None);
        // The tail may have been listed as maybe unreachable. It is about to be deleted, so the
        // head is listed in its place.
        self.maybe_unreachable.push(head);
    }
}

/// The inner tree.
impl Tree {
    fn holds(&self, node: TreeNode) -> bool {
        self.inner.is_reachable(node)
    }

    fn shows(&mut self, a: TreeNode, b: TreeNode) -> bool {
        self.inner.dominates(a, b)
    }

    fn parent(&self, child: TreeNode) -> Option<TreeNode> {
        Some(self.inner.forest.parent(child)).filter(|&it| it != NONE)
    }

    fn children(&self, parent: TreeNode) -> impl Iterator<Item = TreeNode> {
        self.inner.forest.children(parent)
    }

    fn set_parent(&mut self, child: TreeNode, parent: Option<TreeNode>) {
        self.inner.forest.set_parent(child, parent.unwrap_or(NONE));
    }

    fn adopt(&mut self, parent: TreeNode, children: Vec<TreeNode>) {
        for child in children {
            self.set_parent(child, Some(parent));
        }
    }

    fn common_ancestor(&mut self, a: TreeNode, b: TreeNode) -> TreeNode {
        self.inner.forest.nearest_common_ancestor(a, b)
    }

    /// The next node on the way down from `ancestor` to `end`, unless they are the same.
    fn child_towards(&mut self, ancestor: TreeNode, end: TreeNode) -> Option<TreeNode> {
        (ancestor != end).then(|| self.inner.forest.child_towards(ancestor, end))
    }
}
