//! The control-flow graph as far as it is known: edges, seals and reachability.

use alloc::vec::Vec;
use core::iter::successors;
use core::ops::{Index, IndexMut, Range};

use super::growth::make_room;
use crate::graph::dominators::NONE;

#[derive(Clone, Default)]
pub(super) struct Graph {
    pub(super) entry: u32,
    /// Whether any block that has branched is dead. Known once all are sealed.
    pub(super) has_dead_blocks: bool,
    blocks: Vec<Block>,
    edges: Vec<Edge>,
    /// The sources of each sealed block's edges, side by side and in order.
    sources: Vec<u32>,
    pending: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    /// The block's number among the regions, or 0 until it is begun.
    pub(super) number: u32,
    pub(super) edge_count: u32,
    /// The count of edges at which the block seals itself.
    pub(super) expected_edges: u32,
    /// The head of a list of phis that wait for the seal.
    pub(super) incomplete: u32,
    last_incoming: u32,
    last_outgoing: u32,
    first_source: u32,
    pub(super) is_sealed: bool,
    pub(super) is_reachable: bool,
    /// Known to stay unreachable, whatever edges follow.
    pub(super) is_dead: bool,
    /// Known to be the block in focus, or an ancestor of it.
    pub(super) is_marked: bool,
}

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    previous_incoming: u32,
    previous_outgoing: u32,
}

impl Block {
    const NEW: Self = Self {
        number: 0,
        edge_count: 0,
        expected_edges: NONE,
        incomplete: NONE,
        last_incoming: NONE,
        last_outgoing: NONE,
        first_source: 0,
        is_sealed: false,
        is_reachable: false,
        is_dead: false,
        is_marked: false,
    };

    #[inline]
    pub(super) fn has_branched(&self) -> bool {
        self.last_outgoing != NONE
    }

    /// Where a sealed block's predecessors stand, for [`Graph::source`].
    #[inline]
    pub(super) fn source_slots(&self) -> Range<u32> {
        self.first_source..self.first_source + self.edge_count
    }
}

impl Graph {
    pub(super) fn reset(&mut self, entry: u32) {
        self.entry = entry;
        self.blocks.clear();
        self.edges.clear();
        self.sources.clear();
        self.include(entry);
        (self[entry].is_sealed, self[entry].is_reachable) = (true, true);
    }

    #[inline]
    pub(super) fn include(&mut self, block: u32) {
        while self.blocks.len() <= block as usize {
            make_room(&mut self.blocks, 1);
            self.blocks.push(Block::NEW);
        }
    }

    #[inline]
    pub(super) fn is_marked(&self, block: u32) -> bool {
        self.blocks
            .get(block as usize)
            .is_some_and(|block| block.is_marked)
    }

    pub(super) fn blocks(&self) -> Range<u32> {
        0..self.blocks.len() as u32
    }

    #[inline(always)]
    pub(super) fn add_edge(&mut self, from: u32, to: u32) {
        let edge = self.edges.len() as u32;
        let previous_outgoing = core::mem::replace(&mut self[from].last_outgoing, edge);
        let is_from_reachable = self[from].is_reachable;
        let target = &mut self[to];
        let previous_incoming = core::mem::replace(&mut target.last_incoming, edge);
        target.edge_count += 1;
        let revives_more = is_from_reachable & !target.is_reachable & target.has_branched();
        target.is_reachable |= is_from_reachable;
        self.edges.push(Edge {
            from,
            to,
            previous_incoming,
            previous_outgoing,
        });
        if revives_more {
            self.revive_below(to);
        }
    }

    #[cold]
    fn revive_below(&mut self, block: u32) {
        self.pending.push(block);
        while let Some(block) = self.pending.pop() {
            let mut next = self[block].last_outgoing;
            while let Some(&Edge {
                to,
                previous_outgoing,
                ..
            }) = self.edges.get(next as usize)
            {
                if !core::mem::replace(&mut self[to].is_reachable, true) {
                    self.pending.push(to);
                }
                next = previous_outgoing;
            }
        }
    }

    #[inline]
    pub(super) fn seal(&mut self, block: u32) {
        let first = self.sources.len();
        let Block {
            edge_count,
            last_incoming: mut next,
            ..
        } = self[block];
        let mut is_dead = true;
        if edge_count == 1 {
            let from = self.edges[next as usize].from;
            is_dead = self[from].is_dead;
            self.sources.push(from);
        } else {
            self.sources.resize(first + edge_count as usize, NONE);
            for source in self.sources[first..].iter_mut().rev() {
                let edge = &self.edges[next as usize];
                (*source, next) = (edge.from, edge.previous_incoming);
                is_dead &= self.blocks[edge.from as usize].is_dead;
            }
        }
        let block = &mut self[block];
        (block.first_source, block.is_sealed, block.is_dead) = (first as u32, true, is_dead);
    }

    /// Declares the graph complete, so that whatever is unreachable is dead.
    pub(super) fn seal_all(&mut self) {
        self.has_dead_blocks = false;
        for block in self.blocks() {
            if !self[block].is_sealed {
                self.seal(block);
            }
            self[block].is_dead = !self[block].is_reachable;
            self.has_dead_blocks |= self[block].is_dead && self[block].has_branched();
        }
    }

    #[inline]
    pub(super) fn source(&self, slot: u32) -> u32 {
        self.sources[slot as usize]
    }

    /// A sealed block's predecessors, in the order of their edges.
    #[inline]
    pub(super) fn sources(&self, block: u32) -> &[u32] {
        let slots = self[block].source_slots();
        &self.sources[slots.start as usize..slots.end as usize]
    }

    /// The source of a sealed block's one edge, unless it has more or is dead.
    #[inline]
    pub(super) fn only_predecessor(&self, block: u32) -> Option<u32> {
        let block = &self[block];
        (block.is_sealed & (block.edge_count == 1) & !block.is_dead)
            .then(|| self.source(block.first_source))
    }

    /// Any block's predecessors so far, latest first.
    #[inline]
    pub(super) fn predecessors(&self, block: u32) -> impl Iterator<Item = u32> {
        let edge = |index: u32| self.edges.get(index as usize);
        successors(edge(self[block].last_incoming), move |it| {
            edge(it.previous_incoming)
        })
        .map(|it| it.from)
    }

    /// A block's successors so far, latest first.
    pub(super) fn successors(&self, block: u32) -> impl Iterator<Item = u32> {
        let edge = |index: u32| self.edges.get(index as usize);
        successors(edge(self[block].last_outgoing), move |it| {
            edge(it.previous_outgoing)
        })
        .map(|it| it.to)
    }
}

impl Index<u32> for Graph {
    type Output = Block;

    #[inline]
    fn index(&self, block: u32) -> &Block {
        &self.blocks[block as usize]
    }
}

impl IndexMut<u32> for Graph {
    #[inline]
    fn index_mut(&mut self, block: u32) -> &mut Block {
        &mut self.blocks[block as usize]
    }
}
