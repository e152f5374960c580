//! A graph of bare indices, stored in two tables.

use alloc::vec::Vec;
use core::ops::Range;

/// The edges of a graph whose entry is node 0. Edges have indices too, and can be redirected.
pub(crate) struct Adjacency {
    /// The edges that leave each node.
    edges: Vec<Range<usize>>,
    /// The node that each edge enters.
    pub(crate) targets: Vec<usize>,
}

impl Adjacency {
    /// Nodes without edges, and capacity for this many more nodes and edges.
    pub(crate) fn new(node_count: usize, more_nodes: usize, edge_count: usize) -> Self {
        let mut edges = Vec::with_capacity(node_count + more_nodes);
        edges.resize(node_count, 0..0);
        let targets = Vec::with_capacity(edge_count);
        Self { edges, targets }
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

    #[inline]
    pub(crate) fn edges(&self, node: usize) -> Range<usize> {
        self.edges[node].clone()
    }

    #[inline]
    pub(crate) fn successors(&self, node: usize) -> &[usize] {
        &self.targets[self.edges(node)]
    }
}
