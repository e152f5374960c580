//! Graphs of bare indices, their loops, and the order to write their nodes in.

mod groups;
mod nest;
mod order;

use alloc::{vec, vec::Vec};
use core::ops::Range;

pub(super) use groups::Groups;
pub(super) use nest::Nest;
pub(super) use order::Order;

/// Stands for no node, edge or position.
pub(super) const NONE: usize = usize::MAX;

/// A directed graph whose entry is node 0.
pub(super) struct Graph {
    /// The edges that leave each node.
    edges: Vec<Range<usize>>,
    /// The node that each edge enters.
    pub(super) targets: Vec<usize>,
}

impl Graph {
    pub(super) fn new(node_count: usize) -> Self {
        Self {
            edges: vec![0..0; node_count],
            targets: Vec::new(),
        }
    }

    pub(super) fn node_count(&self) -> usize {
        self.edges.len()
    }

    pub(super) fn add_node(&mut self) -> usize {
        self.edges.push(0..0);
        self.edges.len() - 1
    }

    pub(super) fn connect(&mut self, node: usize, targets: impl IntoIterator<Item = usize>) {
        let first = self.targets.len();
        self.targets.extend(targets);
        self.edges[node] = first..self.targets.len();
    }

    pub(super) fn edges(&self, node: usize) -> Range<usize> {
        self.edges[node].clone()
    }

    pub(super) fn successors(&self, node: usize) -> &[usize] {
        &self.targets[self.edges(node)]
    }
}

/// Follows `links` from `member` to the one that links to itself, and halves the way.
pub(super) fn find_root(links: &mut [usize], mut member: usize) -> usize {
    while links[member] != member {
        links[member] = links[links[member]];
        member = links[member];
    }
    member
}
