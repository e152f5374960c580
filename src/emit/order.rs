//! The order to write nodes in: only edges to loop headers go back, and no edge passes a header
//! into its loop unless the graph is irreducible.
//!
//! Of the nodes that may come next, the one that dominates the fewest goes first. So an early
//! return stands beside its test, even inside a loop, and the bulk of the code stays unnested.

use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::{cmp::Reverse, ops::Range};

use crate::graph::dominators::SemiNca;
use crate::graph::{Adjacency, Nest};

/// The position of a node that is not in the order. It lies after every other.
pub(super) const UNPLACED: usize = usize::MAX;

pub(super) struct Order {
    /// The reachable nodes.
    pub(super) nodes: Vec<usize>,
    /// Each node's position in `nodes`.
    pub(super) positions: Vec<usize>,
    /// The positions that each loop spans, by their ends, and inner loops first.
    pub(super) loops: Vec<Range<usize>>,
}

/// A loop whose header is placed but not yet all of its nodes, or else the whole graph.
struct Open {
    header: Option<usize>,
    start: usize,
    /// Nodes that may come next, by weight, and then the one that has waited least.
    ready: BinaryHeap<(Reverse<u32>, usize, Reverse<usize>)>,
}

impl Order {
    pub(super) fn new(graph: &Adjacency, nest: &Nest) -> Self {
        let count = graph.node_count();
        let weights = dominated_counts(graph, nest);
        // What is not yet placed: each node's predecessors, and each loop's own nodes.
        let (mut awaited, mut members) = (vec![0_u32; count], vec![0_u32; count]);
        for &node in &nest.postorder {
            nest.forward(graph, node).for_each(|to| awaited[to] += 1);
            if let Some(header) = nest.parent(node) {
                members[header] += 1;
            }
        }
        let mut first_sources = vec![UNPLACED; count];
        let mut levels = vec![0; count];
        let mut order = Self {
            nodes: Vec::with_capacity(nest.postorder.len()),
            positions: vec![UNPLACED; count],
            loops: Vec::new(),
        };
        let mut open = vec![Open::new(None, 0)];
        open[0].ready.push((Reverse(0), 0, Reverse(0)));

        while let Some((_, _, Reverse(node))) = open.last_mut().and_then(|top| top.ready.pop()) {
            let position = order.nodes.len();
            order.positions[node] = position;
            order.nodes.push(node);
            if let Some(header) = nest.parent(node) {
                members[header] -= 1;
            }
            if nest.is_header[node] {
                levels[node] = open.len();
                open.push(Open::new(Some(node), position));
            }
            for next in nest.forward(graph, node) {
                first_sources[next] = first_sources[next].min(position);
                awaited[next] -= 1;
                if awaited[next] == 0 {
                    // It may stand in any loop that holds all its predecessors.
                    let level = open.partition_point(|it| it.start <= first_sources[next]) - 1;
                    let key = (Reverse(weights[next]), position, Reverse(next));
                    open[level].ready.push(key);
                }
            }
            while let Some(done) = open.pop_if(|top| top.header.is_some_and(|it| members[it] == 0))
            {
                order.loops.push(done.start..position + 1);
                for key @ (_, _, Reverse(left)) in done.ready {
                    let level = nest.parent(left).map_or(0, |header| levels[header]);
                    open[level].ready.push(key);
                }
            }
        }
        order
    }
}

impl Open {
    fn new(header: Option<usize>, start: usize) -> Self {
        Self {
            header,
            start,
            ready: BinaryHeap::new(),
        }
    }
}

/// How many nodes each node dominates, if every loop were entered by its header.
fn dominated_counts(graph: &Adjacency, nest: &Nest) -> Vec<u32> {
    let mut dominators = SemiNca::default();
    dominators.run(0, |node| {
        nest.forward(graph, node as usize).map(|next| next as u32)
    });
    let mut counts = vec![1; graph.node_count()];
    for (node, parent) in dominators.parents().rev() {
        counts[parent as usize] += counts[node as usize];
    }
    counts
}
