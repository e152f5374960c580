//! Regions, which let a look-up jump over code that does not write its variable.
//!
//! Blocks are numbered from 1 as they are begun. A block's `parent` is the nearest common ancestor
//! of the predecessors that it had then, or else the root 0. Its *region* is every block on a path
//! from the parent to it. It is *closed* if that region can never change, is entered only through
//! the parent, and is numbered within `(parent, last]`.

use alloc::vec::Vec;

use super::graph::Graph;
use crate::graph::dominators::{JumpTree, NONE};

#[derive(Clone, Default)]
pub(super) struct Regions {
    pub(super) tree: JumpTree,
    /// Indexed by number.
    pub(super) nodes: Vec<Node>,
    /// The largest number in any closed region.
    horizon: u32,
    /// The `enclosing` links as a tree, which exists only after renumbering.
    pub(super) enclosing_tree: Option<JumpTree>,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) block: u32,
    /// No block of the region has a larger number. `NONE` unless the block is closed.
    pub(super) last: u32,
    /// An ancestor, such that those in between are closed and have no larger `last`.
    pub(super) enclosing: u32,
    /// A shortcut along `enclosing` links. A block that is not closed has its own number.
    pub(super) top: u32,
    /// How many edges the block had when it was begun.
    pub(super) early_edges: u32,
    /// Whether the block is closed and its parent is its only predecessor.
    pub(super) follows_parent: bool,
}

impl Node {
    fn open(number: u32, block: u32, early_edges: u32) -> Self {
        Self {
            block,
            last: NONE,
            enclosing: 0,
            top: number,
            early_edges,
            follows_parent: false,
        }
    }
}

impl Regions {
    pub(super) fn reset(&mut self) {
        self.tree.reset();
        self.nodes.clear();
        self.nodes.push(Node::open(0, NONE, 0));
        self.horizon = 0;
        self.enclosing_tree = None;
    }

    #[inline]
    pub(super) fn node(&self, number: u32) -> &Node {
        &self.nodes[number as usize]
    }

    /// Gives `block` the next number, under `parent`.
    #[inline(always)]
    pub(super) fn add(&mut self, graph: &mut Graph, block: u32, parent: u32) {
        graph[block].number = self.nodes.len() as u32;
        self.nodes.push(Node::open(
            graph[block].number,
            block,
            graph[block].edge_count,
        ));
        self.tree.push(parent);
    }

    /// Numbers `block`, finds its parent, and closes it if it can be.
    #[inline]
    pub(super) fn begin(&mut self, graph: &mut Graph, block: u32) {
        match graph.only_predecessor(block) {
            Some(only) => self.begin_below(graph, block, only),
            None => self.begin_join(graph, block),
        }
    }

    /// Begins a sealed block with one live predecessor, which needs no tests to close.
    #[inline(always)]
    pub(super) fn begin_below(&mut self, graph: &mut Graph, block: u32, predecessor: u32) {
        let (number, parent) = (self.nodes.len() as u32, graph[predecessor].number);
        let top = self.top(parent);
        (graph[block].number, self.horizon) = (number, number);
        let (last, enclosing, early_edges) = (number, top, 1);
        self.nodes.push(Node {
            block,
            last,
            enclosing,
            top,
            early_edges,
            follows_parent: true,
        });
        self.tree.push(parent);
    }

    fn begin_join(&mut self, graph: &mut Graph, block: u32) {
        let parent = graph
            .predecessors(block)
            .filter(|&from| !graph[from].is_dead)
            .map(|from| graph[from].number)
            .reduce(|a, b| self.tree.nearest_common_ancestor(a, b));
        self.add(graph, block, parent.unwrap_or(0));
        if graph[block].is_sealed {
            self.try_to_close(graph, block);
        }
    }

    /// Closes `block`, which is begun and sealed, if it qualifies. There is no second chance.
    pub(super) fn try_to_close(&mut self, graph: &Graph, block: u32) {
        let number = graph[block].number;
        let (parent, early_edges) = (self.tree.parent(number), self.node(number).early_edges);
        if parent == 0 {
            return;
        }
        let (mut last, mut live_edges) = (number, 0);
        for (&from, position) in graph.sources(block).iter().zip(0..) {
            if graph[from].is_dead {
                continue;
            }
            let from = graph[from].number;
            // An early edge must come through closed blocks from the parent, and a late one from
            // the block itself, as a loop's back edge does.
            let is_inside = match position < early_edges {
                true => self.top(from) <= parent,
                false => self.top(from) == number,
            };
            if !is_inside {
                return;
            }
            (last, live_edges) = (last.max(from), live_edges + 1);
        }
        // The horizon only grows, so the closed ancestors that `enclosing` passes end no later.
        self.horizon = self.horizon.max(last);
        let enclosing = self.top(parent);
        let node = &mut self.nodes[number as usize];
        (node.last, node.enclosing, node.top) = (self.horizon, enclosing, enclosing);
        node.follows_parent = live_edges == 1;
    }

    /// The nearest of `number` and its ancestors that is not closed.
    #[inline]
    pub(super) fn top(&mut self, number: u32) -> u32 {
        let above = self.node(number).top;
        if self.node(above).top == above {
            above
        } else {
            self.distant_top(number)
        }
    }

    fn distant_top(&mut self, mut number: u32) -> u32 {
        let mut top = number;
        while self.node(top).top != top {
            top = self.node(top).top;
        }
        while number != top {
            number = core::mem::replace(&mut self.nodes[number as usize].top, top);
        }
        top
    }

    /// Climbs from `number` past closed regions that end before `next_write`. It stops early at or
    /// above `last_write`, or when `fuel` runs out.
    #[inline(always)]
    pub(super) fn skip(
        &self,
        mut number: u32,
        last_write: u32,
        next_write: u32,
        fuel: &mut i64,
    ) -> u32 {
        let can_skip = |number: u32| number > last_write && self.node(number).last < next_write;
        while can_skip(number) {
            if let Some(tree) = &self.enclosing_tree {
                return tree.first_failing(number, can_skip);
            }
            number = self.node(number).enclosing;
            *fuel -= 1;
            if *fuel < 0 {
                break;
            }
        }
        number
    }
}
