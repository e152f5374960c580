//! Making the tree forget deleted edges. Blocks only move down the tree or out of it, so no use
//! loses a dominator by that.
//!
//! The searches here go among siblings, each of which stands for its subtree. By the tree's rule,
//! a path from their parent enters a subtree only at its top.

use alloc::vec;

use hashbrown::HashSet;

use super::Tree;
use super::nodes::TreeNode;
use super::subgraph::Subgraph;
use crate::budgets::{LONG_SEARCH, REACHABILITY_STEPS, TIGHTEN_STEPS};
use crate::ir::Skeleton;

pub(super) enum Tightening {
    Shown,
    /// A path avoids the would-be dominator, unless the tree holds unreachable blocks.
    Bypassed,
    /// The search has given up, since rebuilding the tree is cheaper than searching on.
    TooFar,
}

impl Tree {
    /// Tries to show that `a` dominates `b` by looking only between them.
    pub(super) fn tighten(&mut self, function: &Skeleton, a: TreeNode, b: TreeNode) -> Tightening {
        self.drop_unreachable(function);
        let mut budget = TIGHTEN_STEPS.get() * function.edge_bound();
        while !self.shows(a, b) {
            if !self.holds(a) {
                return Tightening::Bypassed;
            }
            let fork = self.common_ancestor(a, b);
            let (Some(above), Some(below)) =
                (self.child_towards(fork, a), self.child_towards(fork, b))
            else {
                return Tightening::Bypassed;
            };
            if self.parent_leads_to(function, below, Some(above), &mut budget) {
                return Tightening::Bypassed;
            }
            if budget == 0 {
                return Tightening::TooFar;
            }
            // A block that may be unreachable can end up below `above`. The search for it would then
            // stop at `above` and take that for reachable, so `above` must be searched for too.
            if !self.maybe_unreachable.is_empty() || !self.lost_an_edge.is_empty() {
                self.maybe_unreachable.push(self.nodes.block(function, above));
            }
            self.nest_siblings(function, Some(above), below);
        }
        Tightening::Shown
    }

    /// Whether a path that skips the sibling `avoided` leads to `last` from its parent.
    fn parent_leads_to(
        &mut self,
        function: &Skeleton,
        last: TreeNode,
        avoided: Option<TreeNode>,
        budget: &mut usize,
    ) -> bool {
        let Some(parent) = self.parent(last) else {
            return true;
        };
        let mut seen: HashSet<TreeNode> = avoided.into_iter().chain([last]).collect();
        // The search is depth-first, so that at a join of many edges it usually follows only the
        // first.
        let mut stack = vec![function.predecessors(self.nodes.block(function, last))];
        while let Some(sources) = stack.last_mut() {
            let Some(source) = sources.next().map(|it| self.nodes.of(it)) else {
                stack.pop();
                continue;
            };
            *budget = budget.saturating_sub(1);
            if self.holds(source) {
                let Some(sibling) = self.child_towards(parent, source) else {
                    return true;
                };
                if seen.insert(sibling) {
                    stack.push(function.predecessors(self.nodes.block(function, sibling)));
                }
            }
        }
        false
    }

    /// Moves `last`, and the siblings on the paths to it, below those that dominate them.
    fn nest_siblings(&mut self, function: &Skeleton, first: Option<TreeNode>, last: TreeNode) {
        for (node, parent) in self.siblings_between(function, first, last).parents() {
            match parent {
                Some(_) => self.set_parent(node, parent),
                None => self.drop_subtree(function, node),
            }
        }
    }

    /// The paths to `last` from its parent and its siblings. How `first` is reached does not matter.
    fn siblings_between(
        &mut self,
        function: &Skeleton,
        first: Option<TreeNode>,
        last: TreeNode,
    ) -> Subgraph {
        let parent = self.parent(last).expect("`last` is a child");
        let mut graph = Subgraph::new(parent);
        let mut next = graph.add(last) as usize;
        while let Some(&sibling) = graph.nodes().get(next) {
            next += 1;
            if Some(sibling) == first {
                graph.add_edge(parent, sibling);
                continue;
            }
            for source in function.predecessors(self.nodes.block(function, sibling)) {
                if self.contains(source) {
                    let from = self.child_towards(parent, self.nodes.of(source));
                    graph.add_edge(from.unwrap_or(parent), sibling);
                }
            }
        }
        graph
    }

    /// Whether a short search shows every block in the tree to be reachable.
    ///
    /// Only the blocks that have lost an edge need a search. Any other block is still reached from
    /// its parent, either by its old path or through a sibling that has lost an edge.
    pub(super) fn holds_only_reachable(&mut self, function: &Skeleton) -> bool {
        let mut blocks = core::mem::take(&mut self.maybe_unreachable);
        blocks.append(&mut self.lost_an_edge);
        blocks.sort_unstable();
        blocks.dedup();
        let mut budget = REACHABILITY_STEPS.get() * function.edge_bound();
        let mut far = None;
        for block in blocks {
            let node = self.nodes.of(block);
            let before = budget;
            if budget == 0 || !self.parent_leads_to(function, node, None, &mut budget) {
                return false;
            }
            if before - budget > LONG_SEARCH.get() {
                far = Some(node);
            }
        }
        // A rejected edge is added and then deleted, so many of them flatten the tree, and searches
        // among siblings get long. Nesting those siblings again shortens the next search.
        if let Some(node) = far {
            self.nest_siblings(function, None, node);
        }
        true
    }

    /// Drops each block that has lost its last edge from outside its own subtree.
    ///
    /// That finds all unreachable code, except for loops that had several entries.
    pub(in crate::edit) fn drop_unreachable(&mut self, function: &Skeleton) {
        while !self.lost_an_edge.is_empty() {
            let mut blocks = core::mem::take(&mut self.lost_an_edge);
            blocks.sort_unstable();
            blocks.dedup();
            for block in blocks {
                let node = self.nodes.of(block);
                let mut sources = function.predecessors(block);
                if !self.holds(node) {
                    continue;
                }
                if sources.all(|it| self.shows(node, self.nodes.of(it))) {
                    self.drop_subtree(function, node)
                } else {
                    self.maybe_unreachable.push(block)
                }
            }
        }
    }

    pub(super) fn drop_subtree(&mut self, function: &Skeleton, top: TreeNode) {
        let mut dropped = vec![top];
        let mut next = 0;
        while let Some(&node) = dropped.get(next) {
            next += 1;
            dropped.extend(self.children(node));
        }
        for &node in dropped.iter().rev() {
            self.set_parent(node, None);
        }
        for node in dropped {
            for successor in function.successors(self.nodes.block(function, node)) {
                self.remove_edge_into(successor);
            }
        }
    }
}
