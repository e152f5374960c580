//! The loops of any graph, and the loop that each edge enters.
//!
//! A loop's header is the first of its nodes that a depth-first search meets, taking each node's
//! last edge first (Havlak). An edge that enters loops from the side comes when the search has left
//! them. It is listed at the outermost one, so it is followed once however many it enters.

use alloc::{vec, vec::Vec};
use core::{mem::replace, ops::Range};

use smallvec::SmallVec;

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
        let nodes = graph.node_count();
        let edges = graph.targets.len();
        let unmet = Visit { stage: Stage::Unmet, incoming: NONE };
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
            nodes: vec![unmet; nodes],
            edges: vec![Listed { source: 0, next: NONE }; edges],
            members: SmallVec::new(),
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

    /// Whether each loop is entered only by its header.
    pub(crate) fn is_reducible(&self, graph: &Adjacency) -> bool {
        let mut edges = graph.targets.iter().zip(&self.entries);
        edges.all(|(&target, &entry)| entry == NONE || entry as usize == target)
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
    nodes: Vec<Visit>,
    edges: Vec<Listed>,
    members: SmallVec<[u32; 32]>,
}

#[derive(Clone, Copy)]
struct Visit {
    stage: Stage,
    /// The first of the edges known to enter the node, or the loop that it heads. While the node is
    /// on the path, these are the edges that go back to it.
    incoming: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unmet,
    OnPath,
    Left,
}

/// An edge in such a list.
#[derive(Clone, Copy)]
struct Listed {
    source: u32,
    next: u32,
}

impl Search<'_> {
    fn run(&mut self) {
        let mut path = Vec::with_capacity(self.graph.node_count());
        let mut node = 0;
        let mut edges = self.graph.edges(0);
        self.nodes[0].stage = Stage::OnPath;
        loop {
            let Some(edge) = edges.next_back() else {
                self.leave(node);
                let Some(above) = path.pop() else { return };
                let child = node;
                (node, edges) = above;
                self.enter(edges.end, node, child);
                continue;
            };
            let target = self.graph.targets[edge];
            match self.nodes[target].stage {
                Stage::Unmet => {
                    path.push((node, edges));
                    node = target;
                    edges = self.graph.edges(target);
                    self.nodes[node].stage = Stage::OnPath;
                }
                Stage::OnPath => self.list(edge, node, target),
                Stage::Left => {
                    let entry = self.find(target);
                    self.enter(edge, node, entry);
                }
            }
        }
    }

    fn enter(&mut self, edge: usize, source: usize, entry: usize) {
        self.nest.entries[edge] = entry as u32;
        self.list(edge, source, entry);
    }

    fn list(&mut self, edge: usize, source: usize, target: usize) {
        self.edges[edge] = Listed {
            source: source as u32,
            next: replace(&mut self.nodes[target].incoming, edge as u32),
        };
    }

    fn leave(&mut self, node: usize) {
        self.nest.postorder.push(node);
        self.nodes[node].stage = Stage::Left;
        if self.nodes[node].incoming != NONE {
            self.gather_loop(node);
        }
    }

    /// Walks backwards from the sources of the edges that go back to `header`.
    fn gather_loop(&mut self, header: usize) {
        self.nest.is_header[header] = true;
        self.take_sources(header);
        while let Some(member) = self.members.pop() {
            let member = self.find(member as usize);
            if member != header {
                self.outermost[member] = header;
                self.nest.parents[member] = header as u32;
                self.take_sources(member);
            }
        }
    }

    fn take_sources(&mut self, node: usize) {
        let mut next = replace(&mut self.nodes[node].incoming, NONE);
        while let Some(edge) = index(next) {
            self.members.push(self.edges[edge].source);
            next = self.edges[edge].next;
        }
    }

    fn find(&mut self, node: usize) -> usize {
        super::find_root(&mut self.outermost, node)
    }
}
