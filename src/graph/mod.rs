//! Graphs of bare indices, and their loops. This module knows nothing of functions.

pub mod dominators;
mod groups;
mod nest;

use alloc::{vec, vec::Vec};
use core::ops::Range;

pub(crate) use groups::Groups;
pub(crate) use nest::Nest;

/// Stands for no node, edge or position.
pub(crate) const NONE: usize = usize::MAX;

/// A directed graph whose entry is node 0.
pub(crate) struct Graph {
    /// The edges that leave each node.
    edges: Vec<Range<usize>>,
    /// The node that each edge enters.
    pub(crate) targets: Vec<usize>,
}

impl Graph {
    pub(crate) fn new(node_count: usize) -> Self {
        Self {
            edges: vec![0..0; node_count],
            targets: Vec::new(),
        }
    }

    pub(crate) fn node_count(&self) -> usize {
        self.edges.len()
    }

    pub(crate) fn add_node(&mut self) -> usize {
        self.edges.push(0..0);
        self.edges.len() - 1
    }

    pub(crate) fn connect(&mut self, node: usize, targets: impl IntoIterator<Item = usize>) {
        let first = self.targets.len();
        self.targets.extend(targets);
        self.edges[node] = first..self.targets.len();
    }

    pub(crate) fn edges(&self, node: usize) -> Range<usize> {
        self.edges[node].clone()
    }

    pub(crate) fn successors(&self, node: usize) -> &[usize] {
        &self.targets[self.edges(node)]
    }
}

/// Follows `links` from `member` to the one that links to itself, and halves the way.
pub(crate) fn find_root(links: &mut [usize], mut member: usize) -> usize {
    while links[member] != member {
        links[member] = links[links[member]];
        member = links[member];
    }
    member
}
