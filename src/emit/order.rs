//! The order to write nodes in: only edges to loop headers go back, and no edge passes a header
//! into its loop unless the graph is irreducible.
//!
//! Of the nodes that may come next, the one that dominates the fewest goes first. So an early
//! return stands beside its test, even inside a loop, and the bulk of the code stays unnested.

use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::ops::Range;

use smallvec::SmallVec;

use crate::graph::dominators::JumpTree;
use crate::graph::{Adjacency, NONE, Nest};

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

/// What the order keeps for each node.
#[derive(Clone, Copy)]
struct Progress {
    /// How many nodes it dominates, if every loop were entered by its header.
    weight: u32,
    /// How many of the node's predecessors are not yet placed.
    awaited: u32,
    /// The position of the first predecessor that has been placed.
    first_source: u32,
    /// For a header, its loop's own nodes that are not yet placed.
    members: u32,
    /// For a header, the index of its loop among the open ones.
    level: u32,
}

/// A loop whose header is placed but not yet all of its nodes, or else the whole graph.
struct Open {
    header: Option<usize>,
    start: u32,
    ready: BinaryHeap<Ready>,
}

/// A node that may come next. The greatest is the lightest, and then the one that has waited least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ready(u128);

impl Ready {
    fn new(node: usize, weight: u32, since: u32) -> Self {
        Self(u128::from(!weight) << 64 | u128::from(since) << 32 | u128::from(!(node as u32)))
    }

    fn node(self) -> usize {
        !(self.0 as u32) as usize
    }
}

impl Order {
    pub(super) fn new(graph: &Adjacency, nest: &Nest) -> Self {
        let mut progress = Progress::at_start(graph, nest);
        let mut order = Self {
            nodes: Vec::with_capacity(nest.postorder.len()),
            positions: vec![UNPLACED; graph.node_count()],
            loops: Vec::new(),
        };
        let mut open = SmallVec::<[Open; 8]>::new();
        open.push(Open::new(None, 0));
        let mut chosen = Some(0);
        while let Some(node) = chosen {
            let position = order.nodes.len() as u32;
            order.positions[node] = order.nodes.len();
            order.nodes.push(node);
            if let Some(header) = nest.parent(node) {
                progress[header].members -= 1;
            }
            if nest.is_header[node] {
                progress[node].level = open.len() as u32;
                open.push(Open::new(Some(node), position));
            }
            let open_loops = &mut open[..];
            for next in nest.forward(graph, node) {
                let it = &mut progress[next];
                it.first_source = it.first_source.min(position);
                it.awaited -= 1;
                if it.awaited == 0 {
                    // The node is ready. It may be placed in any open loop that holds all its
                    // predecessors, so it waits in the innermost of those.
                    let level = open_loops.partition_point(|of| of.start <= it.first_source) - 1;
                    open_loops[level].ready.push(Ready::new(next, it.weight, position));
                }
            }
            while let Some(header) = open.last().and_then(|top| top.header)
                && progress[header].members == 0
                && let Some(done) = open.pop()
            {
                order.loops.push(done.start as usize..order.nodes.len());
                for left in done.ready {
                    let level = nest.parent(left.node()).map_or(0, |it| progress[it].level);
                    open[level as usize].ready.push(left);
                }
            }
            let best = open.last_mut().and_then(|top| top.ready.pop());
            chosen = best.map(Ready::node);
        }
        order
    }
}

impl Open {
    fn new(header: Option<usize>, start: u32) -> Self {
        Self { header, start, ready: BinaryHeap::new() }
    }
}

impl Progress {
    fn at_start(graph: &Adjacency, nest: &Nest) -> Vec<Self> {
        let untouched = Self { weight: 1, awaited: 0, first_source: NONE, members: 0, level: 0 };
        let mut progress = vec![untouched; graph.node_count()];
        // The forward edges form no cycle, so a node's dominator is the nearest common ancestor of
        // its predecessors. The tree numbers the nodes in reverse postorder.
        let mut tree = JumpTree::with_capacity(nest.postorder.len());
        let mut dominators = vec![NONE; graph.node_count()];
        for (number, &node) in (0..).zip(nest.postorder.iter().rev()) {
            if number > 0 {
                tree.push(dominators[node]);
            }
            if let Some(header) = nest.parent(node) {
                progress[header].members += 1;
            }
            for next in nest.forward(graph, node) {
                progress[next].awaited += 1;
                dominators[next] = match dominators[next] {
                    NONE => number,
                    other => tree.nearest_common_ancestor(other, number),
                };
            }
        }
        let entry = nest.postorder.len() - 1;
        for &node in &nest.postorder[..entry] {
            let dominator = nest.postorder[entry - dominators[node] as usize];
            progress[dominator].weight += progress[node].weight;
        }
        progress
    }
}
