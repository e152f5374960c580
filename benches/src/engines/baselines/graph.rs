//! The baselines' own copy of the control-flow graph, laid out for look-ups.
//!
//! All the edges from one block to another share a *link*, so a phi has one operand for them.

use std::ops::Range;

use super::{NONE, refill};
use crate::trace::BlockId;

#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    links: Vec<Link>,
    /// The link of each of the IR's edges.
    edge_links: Vec<u32>,
    predecessors: Vec<BlockId>,
    postorder: Vec<BlockId>,
    path: Vec<(BlockId, Range<u32>)>,
}

#[derive(Clone)]
struct Node {
    is_reachable: bool,
    last_incoming: u32,
    predecessor_count: u32,
    /// A position in `predecessors`, or `NONE` until the block is sealed.
    first_predecessor: u32,
    outgoing: Range<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) source: BlockId,
    pub(super) target: BlockId,
    /// The source's position among the target's predecessors.
    pub(super) position: u32,
    previous_incoming: u32,
}

impl Graph {
    pub(super) fn restart(&mut self, blocks: u32) {
        let node = Node {
            is_reachable: false,
            last_incoming: NONE,
            predecessor_count: 0,
            first_predecessor: NONE,
            outgoing: 0..0,
        };
        refill(&mut self.nodes, blocks as usize, node);
        self.links.clear();
        self.edge_links.clear();
        self.predecessors.clear();
        self.seal(0);
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Adds an edge. Those of one source must come together.
    #[inline]
    pub(super) fn add_edge(&mut self, source: BlockId, target: BlockId) {
        let node = &mut self.nodes[target as usize];
        let last = self.links.get(node.last_incoming as usize);
        if last.is_some_and(|link| link.source == source) {
            return self.edge_links.push(node.last_incoming);
        }
        let index = self.links.len() as u32;
        self.edge_links.push(index);
        self.links.push(Link {
            source,
            target,
            position: node.predecessor_count,
            previous_incoming: node.last_incoming,
        });
        node.last_incoming = index;
        node.predecessor_count += 1;
        let outgoing = &mut self.nodes[source as usize].outgoing;
        *outgoing = index - outgoing.len() as u32..index + 1;
    }

    #[inline]
    pub(super) fn seal(&mut self, block: BlockId) {
        let (node, first) = (&mut self.nodes[block as usize], self.predecessors.len());
        node.first_predecessor = first as u32;
        let mut next = node.last_incoming;
        while let Some(link) = self.links.get(next as usize) {
            self.predecessors.push(link.source);
            next = link.previous_incoming;
        }
        self.predecessors[first..].reverse();
    }

    #[inline]
    pub(super) fn is_sealed(&self, block: BlockId) -> bool {
        self.nodes[block as usize].first_predecessor != NONE
    }

    /// The predecessors of a sealed block.
    #[inline]
    pub(super) fn predecessors(&self, block: BlockId) -> &[BlockId] {
        let node = &self.nodes[block as usize];
        &self.predecessors[node.first_predecessor as usize..][..node.predecessor_count as usize]
    }

    #[inline]
    pub(super) fn outgoing(&self, block: BlockId) -> &[Link] {
        let Range { start, end } = self.nodes[block as usize].outgoing;
        &self.links[start as usize..end as usize]
    }

    /// The link of each of the IR's edges, in their order.
    pub(super) fn edges(&self) -> impl Iterator<Item = Link> {
        self.edge_links.iter().map(|&link| self.links[link as usize])
    }

    /// Finds the reachable blocks, which the methods below then know.
    pub(super) fn search(&mut self) {
        self.postorder.clear();
        self.visit(0);
        while let Some((block, outgoing)) = self.path.last_mut() {
            match outgoing.next() {
                Some(link) => self.visit(self.links[link as usize].target),
                None => {
                    self.postorder.push(*block);
                    self.path.pop();
                }
            }
        }
    }

    #[inline]
    fn visit(&mut self, block: BlockId) {
        let node = &mut self.nodes[block as usize];
        if !std::mem::replace(&mut node.is_reachable, true) {
            self.path.push((block, node.outgoing.clone()));
        }
    }

    pub(super) fn postorder(&self) -> &[BlockId] {
        &self.postorder
    }

    #[inline]
    pub(super) fn is_reachable(&self, block: BlockId) -> bool {
        self.nodes[block as usize].is_reachable
    }

    pub(super) fn has_dead_blocks(&self) -> bool {
        self.postorder.len() < self.nodes.len()
    }
}
