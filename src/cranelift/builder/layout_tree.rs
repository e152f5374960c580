//! A dominator tree from one pass over the layout, for the usual layout in which every edge goes
//! forwards or closes a loop.
//!
//! In such a layout, a block's immediate dominator is the nearest common dominator of the earlier
//! blocks that branch to it. On any other layout this module gives up, and says so.

use alloc::vec::Vec;

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::Block;

use super::flow::Flow;
use crate::graph::dominators::JumpTree;

/// The blocks that one block dominates, as a range in the tree's preorder. That block is the first.
#[derive(Clone, Copy, Default)]
pub(super) struct Subtree {
    first: u32,
    size: u32,
}

impl Subtree {
    #[inline]
    pub(super) fn contains(self, other: Self) -> bool {
        other.first.wrapping_sub(self.first) < self.size
    }
}

#[derive(Default)]
pub(super) struct LayoutTree {
    /// The nodes are positions in the layout.
    tree: JumpTree,
    /// The position of each block that is known to be reachable, or else [`UNREACHED`].
    reached: Vec<u32>,
    /// The edges whose source was not reached when their target had its turn.
    late_edges: Vec<(Block, Block)>,
    sizes: Vec<u32>,
    subtrees: Vec<Subtree>,
}

const UNREACHED: u32 = u32::MAX;

impl LayoutTree {
    /// Finds the tree of the blocks in `layout`, and returns whether it is right.
    pub(super) fn find(&mut self, flow: &Flow, layout: &[Block]) -> bool {
        self.find_parents(flow, layout);
        self.find_subtrees(flow, layout);
        let is_reached = |block: Block| self.reached[block.index()] != UNREACHED;
        self.late_edges.iter().all(|&(source, target)| {
            !is_reached(source) || is_reached(target) && self.of(target).contains(self.of(source))
        })
    }

    /// A block that is not in the layout dominates nothing.
    #[inline]
    pub(super) fn of(&self, block: Block) -> Subtree {
        self.subtrees[block.index()]
    }

    /// Whether `block` is in the layout, and is not its first.
    #[inline]
    pub(super) fn is_below_entry(&self, block: Block) -> bool {
        self.subtrees.get(block.index()).is_some_and(|subtree| subtree.first != 0)
    }

    fn find_parents(&mut self, flow: &Flow, layout: &[Block]) {
        self.tree.reset();
        self.late_edges.clear();
        self.reached.clear();
        self.reached.resize(flow.block_count(), UNREACHED);
        self.reached[layout[0].index()] = 0;
        for (position, &block) in (1..).zip(&layout[1..]) {
            let mut parent = UNREACHED;
            for (source, _) in flow.incoming(block) {
                match (self.reached[source.index()], parent) {
                    (UNREACHED, _) => self.late_edges.push((source, block)),
                    (source, UNREACHED) => parent = source,
                    (source, _) => parent = self.tree.nearest_common_ancestor(parent, source),
                }
            }
            // Everything dominates an unreachable block, so any parent will do for that.
            if parent == UNREACHED {
                self.tree.push(position - 1);
            } else {
                self.tree.push(parent);
                self.reached[block.index()] = position;
            }
        }
    }

    fn find_subtrees(&mut self, flow: &Flow, layout: &[Block]) {
        self.sizes.clear();
        self.sizes.resize(layout.len(), 1);
        let sizes = &mut self.sizes[..];
        for position in (1..layout.len()).rev() {
            sizes[self.tree.parent(position as u32) as usize] += sizes[position];
        }
        self.subtrees.clear();
        self.subtrees.resize(flow.block_count(), Subtree::default());
        self.subtrees[layout[0].index()].size = sizes[0];
        // Once a block has had its turn, its size gives way to the end of its range that is free.
        for (position, &block) in layout.iter().enumerate().skip(1) {
            let (parent, size) = (self.tree.parent(position as u32) as usize, sizes[position]);
            let end = sizes[parent];
            (sizes[parent], sizes[position]) = (end - size, end);
            self.subtrees[block.index()] = Subtree { first: end - size, size };
        }
    }
}
