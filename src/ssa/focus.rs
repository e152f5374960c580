//! The block that is being filled, with a mark on its ancestors, so that testing for one is a load.

use alloc::vec::Vec;

use super::graph::Graph;
use super::regions::Regions;

/// Bounds the cost of switching between distant blocks. Higher ancestors then go unmarked.
const MOST_ANCESTORS_MARKED: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Focus {
    pub(super) block: u32,
    /// Only closed regions lie between the block and its ancestors from this number on.
    pub(super) top: u32,
    /// The marked blocks: a path down the tree, to the one in focus.
    marked: Vec<u32>,
    path: Vec<u32>,
}

impl Focus {
    /// Starts again at the entry, in a graph where nothing is marked.
    pub(super) fn reset(&mut self, graph: &mut Graph) {
        (self.block, self.top) = (graph.entry, 1);
        self.marked.clear();
        self.mark(graph, self.block);
    }

    pub(super) fn unmark_all(&mut self, graph: &mut Graph) {
        self.unmark_below(graph, crate::graph::dominators::NONE);
    }

    /// Moves to a block that has been begun.
    pub(super) fn move_to(&mut self, graph: &mut Graph, regions: &mut Regions, block: u32) {
        let number = graph[block].number;
        let mut above = regions.tree.parent(number);
        while above != 0
            && !graph[regions.node(above).block].is_marked
            && self.path.len() < MOST_ANCESTORS_MARKED
        {
            self.path.push(regions.node(above).block);
            above = regions.tree.parent(above);
        }
        self.unmark_below(graph, regions.node(above).block);
        while let Some(ancestor) = self.path.pop() {
            self.mark(graph, ancestor);
        }
        self.mark(graph, block);
        (self.block, self.top) = (block, regions.top(number));
    }

    /// Moves to a closed child of the block in focus.
    #[inline]
    pub(super) fn descend(&mut self, graph: &mut Graph, child: u32) {
        self.block = child;
        self.mark(graph, child);
    }

    #[inline]
    fn mark(&mut self, graph: &mut Graph, block: u32) {
        graph[block].is_marked = true;
        self.marked.push(block);
    }

    /// Unmarks all if `kept` is not marked.
    #[inline]
    fn unmark_below(&mut self, graph: &mut Graph, kept: u32) {
        while let Some(block) = self.marked.pop_if(|&mut block| block != kept) {
            graph[block].is_marked = false;
        }
    }
}
