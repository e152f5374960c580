//! Forgetting ghosts: blocks move down the tree, or out of it. No use loses a dominator by that.

use alloc::vec;

use super::Tree;
use super::subgraph::Subgraph;
use crate::ir::{Block, Dialect, Function};

impl Tree {
    /// Tries to show that `a` dominates `b` by looking only between them.
    pub(super) fn tighten<D: Dialect>(
        &mut self,
        function: &Function<D>,
        a: Block,
        b: Block,
    ) -> bool {
        self.drop_unreachable(function);
        // Past this many edges, rebuilding is cheaper.
        let mut budget = function.edge_bound();
        while !self.shows(a, b) {
            if !self.contains(a) || budget == 0 {
                return false;
            }
            let fork = self.common_ancestor(a, b);
            let Some(below) = self.child_towards(fork, b) else {
                return false;
            };
            let above = self.child_towards(fork, a);
            let siblings = self.siblings_leading_to(function, below, above, &mut budget);
            for (block, parent) in siblings.parents() {
                match parent {
                    Some(_) => self.set_parent(block, parent),
                    None => self.drop_subtree(function, block),
                }
            }
            if self.parent(below) == Some(fork) {
                return false;
            }
        }
        true
    }

    /// The paths from the parent of `last` to it, in which each sibling stands for its subtree.
    /// How `first` is reached does not matter.
    fn siblings_leading_to<D: Dialect>(
        &mut self,
        function: &Function<D>,
        last: Block,
        first: Option<Block>,
        budget: &mut usize,
    ) -> Subgraph {
        let parent = self.parent(last).expect("`last` is a child");
        let mut graph = Subgraph::new(parent);
        let mut next = graph.add(last) as usize;
        while let Some(&sibling) = graph.blocks().get(next) {
            next += 1;
            if Some(sibling) == first {
                graph.add_edge(parent, sibling);
                continue;
            }
            for source in function.predecessors(sibling) {
                *budget = budget.saturating_sub(1);
                if self.contains(source) {
                    let from = self.child_towards(parent, source);
                    graph.add_edge(from.unwrap_or(parent), sibling);
                }
            }
        }
        graph
    }

    /// Drops each block that has lost its last edge from outside its own subtree.
    ///
    /// That finds all unreachable code, except for loops that had several entries.
    pub(in crate::edit) fn drop_unreachable<D: Dialect>(&mut self, function: &Function<D>) {
        while !self.haunted.is_empty() {
            let mut blocks = core::mem::take(&mut self.haunted);
            blocks.sort_unstable();
            blocks.dedup();
            for block in blocks {
                if self.contains(block)
                    && function.predecessors(block).all(|it| self.shows(block, it))
                {
                    self.drop_subtree(function, block);
                }
            }
        }
    }

    pub(super) fn drop_subtree<D: Dialect>(&mut self, function: &Function<D>, top: Block) {
        let (mut blocks, mut next) = (vec![top], 0);
        while let Some(&block) = blocks.get(next) {
            next += 1;
            blocks.extend(self.children(block));
        }
        for &block in blocks.iter().rev() {
            self.set_parent(block, None);
        }
        for successor in blocks.into_iter().flat_map(|it| function.successors(it)) {
            self.remove_edge_into(successor);
        }
    }
}
