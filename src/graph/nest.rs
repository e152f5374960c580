//! The loops of any graph, and the loop that each edge enters.
//!
//! A loop's header is the first of its nodes that a depth-first search meets, taking each node's
//! last edge first (Havlak). An edge is set aside until the search finishes the nearest ancestor
//! of both its ends, so that it is followed once however many loops it enters (Ramalingam).

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{Adjacency, Groups, NONE};

pub(crate) struct Nest {
    /// The reachable nodes. A loop's header comes after its other nodes.
    pub(crate) postorder: Vec<usize>,
    /// The header of the innermost loop around each node, apart from a loop that it heads.
    parents: Vec<u32>,
    pub(crate) is_header: Vec<bool>,
    /// The number of loops that each node is in.
    pub(crate) depths: Vec<usize>,
    /// The [`entry`](Self::entry) of each edge.
    entries: Vec<u32>,
}

impl Nest {
    pub(crate) fn new(graph: &Adjacency) -> Self {
        let (nodes, edges) = (graph.node_count(), graph.targets.len());
        let mut search = Search {
            graph,
            nest: Self {
                postorder: Vec::with_capacity(nodes),
                parents: vec![NONE; nodes],
                is_header: vec![false; nodes],
                depths: vec![0; nodes],
                entries: vec![NONE; edges],
            },
            outermost: (0..nodes).collect(),
            set_aside: vec![NONE; nodes],
            incoming: vec![NONE; nodes],
            next: vec![NONE; edges],
            sources: vec![0; edges],
            members: Vec::new(),
        };
        search.run();
        let mut nest = search.nest;
        for &node in nest.postorder.iter().rev() {
            let around = nest.parent(node).map_or(0, |header| nest.depths[header]);
            nest.depths[node] = around + usize::from(nest.is_header[node]);
        }
        nest
    }

    pub(crate) fn parent(&self, node: usize) -> Option<usize> {
        index(self.parents[node])
    }

    /// The header of the outermost loop that `edge` enters, or else its target. An edge back to a
    /// header has none.
    pub(crate) fn entry(&self, edge: usize) -> Option<usize> {
        index(self.entries[edge])
    }

    /// The entries of the edges that leave `node`, apart from those that go back.
    pub(crate) fn forward(&self, graph: &Adjacency, node: usize) -> impl Iterator<Item = usize> {
        graph.edges(node).filter_map(|edge| self.entry(edge))
    }

    /// For each header, the other nodes and the inner loops of its loop that an edge enters from
    /// outside it. A loop that has any is irreducible.
    pub(crate) fn side_entries(&self, graph: &Adjacency) -> Groups<usize> {
        // The depth of the outermost loop that is entered on the way to a node, or into its loop.
        let mut entered = vec![usize::MAX; graph.node_count()];
        for (&target, &entry) in graph.targets.iter().zip(&self.entries) {
            if let Some(entry) = index(entry)
                && entry != target
            {
                entered[target] = entered[target].min(self.depths[entry]);
            }
        }
        let mut side_entries = Vec::new();
        for &node in &self.postorder {
            if let Some(header) = self.parent(node)
                && entered[node] <= self.depths[header]
            {
                entered[header] = entered[header].min(entered[node]);
                side_entries.push((header as u32, node));
            }
        }
        Groups::new(graph.node_count(), &side_entries)
    }

    /// Numbers the nodes so that each header is followed at once by the rest of its loop. Gives
    /// each node the numbers from its own to the end of any loop that it heads.
    pub(crate) fn numbers(&self) -> Vec<Range<u32>> {
        let mut sizes = vec![1; self.parents.len()];
        for &node in &self.postorder {
            if let Some(header) = self.parent(node) {
                sizes[header] += sizes[node];
            }
        }
        // Each range grows as the nodes of its loop are numbered.
        let (mut numbers, mut whole) = (vec![0..0; sizes.len()], 0..0);
        for &node in self.postorder.iter().rev() {
            let around = self.parent(node).map_or(&mut whole, |it| &mut numbers[it]);
            let own = around.end;
            around.end += sizes[node];
            numbers[node] = own..own + 1;
        }
        numbers
    }
}

fn index(raw: u32) -> Option<usize> {
    (raw != NONE).then_some(raw as usize)
}

struct Search<'a> {
    graph: &'a Adjacency,
    nest: Nest,
    /// Leads from each node to the header of the outermost loop found around it so far.
    outermost: Vec<usize>,
    /// The first of the edges that wait for each node to be finished.
    set_aside: Vec<u32>,
    /// The first of the edges known to enter each node, or the loop that it heads.
    incoming: Vec<u32>,
    /// The next edge in either kind of list.
    next: Vec<u32>,
    sources: Vec<usize>,
    members: Vec<usize>,
}

impl Search<'_> {
    fn run(&mut self) {
        let mut numbers = vec![NONE; self.graph.node_count()];
        let mut path = vec![(0, self.graph.edges(0))];
        let mut count = 0;
        numbers[0] = 0;
        while let Some((node, edges)) = path.last_mut() {
            let node = *node;
            let Some(edge) = edges.next_back() else {
                path.pop();
                self.finish(node);
                continue;
            };
            let target = self.graph.targets[edge];
            let mut ancestor = node;
            if numbers[target] == NONE {
                count += 1;
                numbers[target] = count;
                path.push((target, self.graph.edges(target)));
            } else {
                let above = path.partition_point(|(on, _)| numbers[*on] <= numbers[target]);
                ancestor = path[above - 1].0;
            }
            self.sources[edge] = node;
            self.next[edge] = core::mem::replace(&mut self.set_aside[ancestor], edge as u32);
        }
    }

    fn finish(&mut self, node: usize) {
        self.nest.postorder.push(node);
        let mut next = self.set_aside[node];
        while let Some(edge) = index(next) {
            let entry = self.find(self.graph.targets[edge]);
            next = self.next[edge];
            if entry == node {
                self.nest.is_header[node] = true;
                self.members.push(self.sources[edge]);
            } else {
                self.nest.entries[edge] = entry as u32;
                self.next[edge] = core::mem::replace(&mut self.incoming[entry], edge as u32);
            }
        }
        self.gather_loop(node);
    }

    /// Walks backwards from the sources of the edges that go back to `header`.
    fn gather_loop(&mut self, header: usize) {
        while let Some(member) = self.members.pop() {
            let member = self.find(member);
            if member == header {
                continue;
            }
            (self.outermost[member], self.nest.parents[member]) = (header, header as u32);
            let mut next = self.incoming[member];
            while let Some(edge) = index(next) {
                self.members.push(self.sources[edge]);
                next = self.next[edge];
            }
        }
    }

    fn find(&mut self, node: usize) -> usize {
        super::find_root(&mut self.outermost, node)
    }
}
