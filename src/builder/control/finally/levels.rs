//! How far a search for [possible paths](super::paths) may skip.
//!
//! The search may go from a block straight to one that dominates it, if no write lies between. It
//! may not skip into the middle of a `finally`'s code, because it would then not know by which way
//! control leaves that code. So each block has a *level*, which is the innermost `finally` whose
//! code holds it, and a skip stays on its level.

use alloc::{vec, vec::Vec};

use cranelift_entity::SecondaryMap;

use super::steps::{Dispatch, Entrance};
use crate::graph::dominators::{DominatorTree, JumpTree};
use crate::ir::{Block, Skeleton};

/// The index of the dispatch that ends the code, or `None` outside all such code.
type Level = Option<u32>;

pub(in crate::builder::control) struct Levels {
    dominators: DominatorTree<Block>,
    /// Each block hangs under its nearest dominator on the same level, or else under the root.
    tree: JumpTree,
    nodes: SecondaryMap<Block, u32>,
    /// The block of each node but the root.
    blocks: Vec<Block>,
}

impl Levels {
    pub(in crate::builder::control) fn new(function: &Skeleton, dispatches: &[Dispatch]) -> Self {
        let dominators = DominatorTree::new(function);
        let (levels, outer_levels) = find_levels(function, &dominators, dispatches);
        let (mut tree, mut nodes) = (JumpTree::with_capacity(0), SecondaryMap::new());
        // For each level, the nearest dominator of its start on the level around it.
        let mut anchors: Vec<Option<Block>> = vec![None; dispatches.len()];
        let blocks: Vec<Block> = dominators.preorder().collect();
        for (&block, node) in blocks.iter().zip(1..) {
            let begun = levels[block].filter(|&it| dispatches[it as usize].start == block);
            let level = begun.map_or(levels[block], |it| outer_levels[it as usize]);
            let mut above = dominators.parent(block);
            while let Some(other) = above.map(|it| levels[it]).filter(|&it| it != level) {
                above = other.and_then(|it| anchors[it as usize]);
            }
            if let Some(begun) = begun {
                anchors[begun as usize] = above.take();
            }
            // A block just past the dispatch of its level is on the way onward to the next clause.
            // A search must see that dispatch, so it may not skip upwards from such a block.
            let end = level.map(|it| dispatches[it as usize].end);
            above.take_if(|_| dominators.parent(block) == end);
            tree.push(above.map_or(0, |it| nodes[it]));
            nodes[block] = node;
        }
        Self { dominators, tree, nodes, blocks }
    }

    /// The reachable blocks, each after its dominators.
    pub(super) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The highest dominator of a reachable `block` that is on its level, and not above `limit`.
    pub(in crate::builder::control) fn highest(&self, block: Block, limit: Block) -> Block {
        let block_of = |node: u32| self.blocks[node as usize - 1];
        let is_below = |node| node != 0 && self.dominators.dominates(limit, block_of(node));
        block_of(self.tree.highest(self.nodes[block], is_below))
    }
}

/// The level of each block, and the one around each level. Code inside other code ends first, so
/// going back from each dispatch in turn can step over the levels that it meets.
fn find_levels(
    function: &Skeleton,
    dominators: &DominatorTree<Block>,
    dispatches: &[Dispatch],
) -> (SecondaryMap<Block, Level>, Vec<Level>) {
    let (mut levels, mut outer_levels) = (SecondaryMap::new(), vec![None; dispatches.len()]);
    for &(block, entrance, _) in dispatches.iter().flat_map(|it| &it.gates) {
        // A gate on the way onward from an inner clause is shared by several exits. A search there
        // cannot tell which exit is being taken, just as in the inner clause's code. So the gate
        // belongs to the inner clause's level.
        if let Entrance::Onward(inner) = entrance {
            levels[block] = Some(inner as u32);
        }
    }
    let (mut met_by, mut to_visit) = (vec![None; dispatches.len()], Vec::new());
    for (dispatch, index) in dispatches.iter().zip(0..) {
        levels[dispatch.start] = Some(index);
        to_visit.push(dispatch.end);
        while let Some(block) = to_visit.pop() {
            let top = match levels[block] {
                _ if !dominators.is_reachable(block) => continue,
                None => {
                    levels[block] = Some(index);
                    block
                }
                Some(inner) if inner == index || met_by[inner as usize] == Some(index) => continue,
                Some(inner) => {
                    met_by[inner as usize] = Some(index);
                    outer_levels[inner as usize].get_or_insert(index);
                    dispatches[inner as usize].start
                }
            };
            to_visit.extend(function.predecessors(top));
        }
    }
    (levels, outer_levels)
}
