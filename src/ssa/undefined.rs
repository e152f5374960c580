//! Finding the reads that some path reaches before any write, and such a path.

use alloc::{vec, vec::Vec};
use core::panic::Location;

use cranelift_entity::EntityRef;

use super::def::{Def, Found};
use super::engine::Engine;
use super::graph::Graph;
use crate::graph::dominators::{self, path_avoiding};

/// A read that did not find a write at once.
#[derive(Clone, Copy)]
pub(crate) struct WatchedRead {
    pub(crate) variable: u32,
    pub(crate) block: u32,
    pub(crate) location: &'static Location<'static>,
    pub(crate) tag: u32,
    pub(super) def: Def,
}

/// A copy of the graph and of some variables' writes, in which to search for paths later.
pub(crate) struct Evidence {
    graph: Graph,
    /// Sorted pairs of a variable and a block that writes it.
    writes: Vec<(u32, u32)>,
}

impl Engine {
    /// The undefined reads in the order that they were made, after [`seal_all`](Self::seal_all).
    pub(crate) fn undefined_reads(&mut self) -> Option<(Vec<WatchedRead>, Evidence)> {
        let mut reads = core::mem::take(&mut self.watched_reads);
        reads.retain(|read| self.is_suspect(read.variable) && self.graph[read.block].is_reachable);
        if !reads.is_empty() {
            let may_be_unwritten = self.phis_that_may_be_unwritten();
            reads.retain(|read| match self.phis.settle(read.def).unpack() {
                Found::Phi(phi) => may_be_unwritten[phi as usize],
                found => matches!(found, Found::Unwritten(_)),
            });
        }
        let found = (!reads.is_empty()).then(|| (reads.clone(), self.evidence(&reads)));
        self.watched_reads = reads;
        found
    }

    fn is_suspect(&self, variable: u32) -> bool {
        self.variables[variable].needs_watching && self.variables[variable].has_reached_entry
    }

    fn phis_that_may_be_unwritten(&mut self) -> Vec<bool> {
        let (mut flows, mut pending) = (Vec::new(), Vec::new());
        for phi in self.phis.all() {
            if !self.phis.is_live(phi) || !self.is_suspect(self.phis[phi].variable) {
                continue;
            }
            for slot in self.input_slots(phi) {
                match self.current_input(slot).unpack() {
                    Found::Phi(input) => flows.push((input, phi)),
                    Found::Unwritten(_) => pending.push(phi),
                    Found::Written(_) | Found::Dead => {}
                }
            }
        }
        flows.sort_unstable();
        let mut may_be_unwritten = vec![false; self.phis.all().len()];
        while let Some(phi) = pending.pop() {
            if !core::mem::replace(&mut may_be_unwritten[phi as usize], true) {
                let users = flows[flows.partition_point(|flow| flow.0 < phi)..].iter();
                pending.extend(users.take_while(|flow| flow.0 == phi).map(|flow| flow.1));
            }
        }
        may_be_unwritten
    }

    fn evidence(&self, reads: &[WatchedRead]) -> Evidence {
        let mut variables: Vec<u32> = reads.iter().map(|read| read.variable).collect();
        variables.sort_unstable();
        variables.dedup();
        let mut writes = Vec::new();
        for variable in variables {
            let numbers = self.variables.writes(variable).map(|write| write.number);
            writes.extend(numbers.map(|number| (variable, self.regions.node(number).block)));
        }
        writes.sort_unstable();
        Evidence {
            graph: self.graph.clone(),
            writes,
        }
    }
}

impl Evidence {
    pub(crate) fn writes(&self, variable: u32, block: u32) -> bool {
        self.writes.binary_search(&(variable, block)).is_ok()
    }

    /// A shortest path from the entry to `block`, on which no earlier block writes `variable`.
    pub(crate) fn path(&self, variable: u32, block: u32) -> impl Iterator<Item = u32> + use<> {
        let writes = |node: Node| self.writes(variable, node.0);
        path_avoiding(self, Node(block), writes)
            .into_iter()
            .flatten()
            .map(|node| node.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Node(u32);

impl EntityRef for Node {
    fn new(index: usize) -> Self {
        Self(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

impl dominators::Graph for Evidence {
    type Node = Node;

    fn entry(&self) -> Node {
        Node(self.graph.entry)
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.graph.successors(node.0).map(Node)
    }
}
