//! The control-flow graph as the builder has seen it made. This module sees no instruction.
//!
//! An edge may move until its target is sealed, and the engine can forget none. So an edge waits
//! here, and the engine is *told* of it only when its target is sealed or begun.

use alloc::vec::Vec;

use cranelift_codegen::ir::{Block, Inst};
use cranelift_codegen::packed_option::PackedOption;

use crate::graph::Graph;
use crate::ssa::Index;

/// Ends a list of edges. It is past the end of their table, so the bounds check is the test.
const END: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Flow {
    blocks: Vec<BlockState>,
    /// The edges that leave one block are adjacent, in the order of its terminator's destinations.
    edges: Vec<Edge>,
    /// Whether any block is to be sealed by a count of its branches.
    pub(super) has_counts: bool,
}

#[derive(Clone, Copy)]
pub(super) struct BlockState {
    pub(super) terminator: PackedOption<Inst>,
    first_outgoing: u32,
    /// The incoming edges form a list, in which those that have been told come first.
    oldest: u32,
    first_untold: u32,
    newest: u32,
    /// How many more branches seal it, or 0 if they are not counted.
    pub(super) awaited: u32,
    pub(super) is_sealed: bool,
}

#[derive(Clone, Copy)]
struct Edge {
    source: Block,
    target: Block,
    older: u32,
    newer: u32,
    is_told: bool,
}

impl BlockState {
    #[inline]
    fn new() -> Self {
        Self {
            terminator: None.into(),
            first_outgoing: END,
            oldest: END,
            first_untold: END,
            newest: END,
            awaited: 0,
            is_sealed: false,
        }
    }

    #[inline]
    pub(super) fn has_incoming_edge(&self) -> bool {
        self.newest != END
    }

    #[inline]
    pub(super) fn has_untold_edge(&self) -> bool {
        self.first_untold != END
    }
}

impl Flow {
    pub(super) fn clear(&mut self) {
        self.blocks.clear();
        self.edges.clear();
        self.has_counts = false;
    }

    pub(super) fn reserve(&mut self, blocks: usize, edges: usize) {
        self.blocks.reserve(blocks);
        self.edges.reserve(edges);
    }

    /// Adds blocks until there are `count`. Callers may make some without the builder.
    #[inline]
    pub(super) fn include(&mut self, count: usize) {
        while self.blocks.len() < count {
            self.blocks.push(BlockState::new());
        }
    }

    #[inline]
    pub(super) fn contains(&self, block: Block) -> bool {
        (block.as_u32() as usize) < self.blocks.len()
    }

    pub(super) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub(super) fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub(super) fn has_ended_all_blocks(&self) -> bool {
        self.blocks.iter().all(|state| state.terminator.is_some())
    }

    pub(super) fn seal_all(&mut self) {
        for state in &mut self.blocks {
            (state.is_sealed, state.awaited) = (true, 0);
        }
    }

    /// Notes the terminator of `block`, whose edges must be added next.
    #[inline]
    pub(super) fn end_block(&mut self, block: Block, terminator: Inst) {
        let first_outgoing = self.edges.len() as u32;
        let state = &mut self[block];
        (state.terminator, state.first_outgoing) = (terminator.into(), first_outgoing);
    }

    #[inline]
    pub(super) fn add_edge(&mut self, source: Block, target: Block) {
        let edge = self.link(self.edges.len() as u32, source, target);
        self.edges.push(edge);
    }

    /// Puts the edge with this index at the end of its target's list.
    #[inline]
    fn link(&mut self, index: u32, source: Block, target: Block) -> Edge {
        let state = &mut self.blocks[target.as_u32() as usize];
        let older = core::mem::replace(&mut state.newest, index);
        if state.first_untold == END {
            state.first_untold = index;
        }
        match self.edges.get_mut(older as usize) {
            Some(older) => older.newer = index,
            None => state.oldest = index,
        }
        Edge { source, target, older, newer: END, is_told: false }
    }

    /// Leads the edge at `position` among those of `source` to `target`. Returns whether the engine
    /// knows nothing to the contrary.
    pub(super) fn move_edge(&mut self, source: Block, position: usize, target: Block) -> bool {
        let index = (self[source].first_outgoing as usize).saturating_add(position);
        let Some(&edge) = self.edges.get(index).filter(|edge| edge.source == source) else {
            return false;
        };
        let state = &mut self.blocks[edge.target.as_u32() as usize];
        match self.edges.get_mut(edge.older as usize) {
            Some(older) => older.newer = edge.newer,
            None => state.oldest = edge.newer,
        }
        match self.edges.get_mut(edge.newer as usize) {
            Some(newer) => newer.older = edge.older,
            None => state.newest = edge.older,
        }
        if state.first_untold == index as u32 {
            state.first_untold = edge.newer;
        }
        self.edges[index] = self.link(index as u32, source, target);
        !edge.is_told
    }

    /// Gives `tell` the source of each new edge into `block`. It skips an edge that has the same
    /// source as the one before, since the variables are the same on both.
    #[inline]
    pub(super) fn tell_edges(&mut self, block: Block, mut tell: impl FnMut(Block)) {
        let mut next = core::mem::replace(&mut self[block].first_untold, END);
        while let Some(edge) = self.edges.get_mut(next as usize) {
            edge.is_told = true;
            let Edge { source, older, newer, .. } = *edge;
            if self.edges.get(older as usize).is_none_or(|older| older.source != source) {
                tell(source);
            }
            next = newer;
        }
    }

    /// The source of each edge into `block`, oldest first, with its position among that source's.
    #[inline]
    pub(super) fn incoming(&self, block: Block) -> impl Iterator<Item = (Block, usize)> {
        let mut next = self[block].oldest;
        core::iter::from_fn(move || {
            let edge = self.edges.get(next as usize)?;
            let index = core::mem::replace(&mut next, edge.newer);
            Some((edge.source, index.wrapping_sub(self[edge.source].first_outgoing) as usize))
        })
    }

    /// The target of each edge that leaves `block`.
    #[inline]
    pub(super) fn targets(&self, block: Block) -> impl Iterator<Item = Block> {
        let rest = self.edges.get(self[block].first_outgoing as usize..).unwrap_or_default();
        rest.iter().take_while(move |edge| edge.source == block).map(|edge| edge.target)
    }

    /// The graph for the algorithms of [`crate::graph`].
    pub(super) fn graph(&self, entry: Block) -> impl Graph<Node = Index> {
        Rooted { flow: self, entry }
    }
}

impl core::ops::Index<Block> for Flow {
    type Output = BlockState;

    #[inline]
    fn index(&self, block: Block) -> &BlockState {
        &self.blocks[block.as_u32() as usize]
    }
}

impl core::ops::IndexMut<Block> for Flow {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockState {
        &mut self.blocks[block.as_u32() as usize]
    }
}

struct Rooted<'a> {
    flow: &'a Flow,
    entry: Block,
}

impl Graph for Rooted<'_> {
    type Node = Index;

    fn entry(&self) -> Index {
        Index(self.entry.as_u32())
    }

    fn successors(&self, node: Index) -> impl Iterator<Item = Index> {
        self.flow.targets(Block::from_u32(node.0)).map(|target| Index(target.as_u32()))
    }
}
