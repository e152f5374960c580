//! Which node of the tree stands for each block.
//!
//! Two blocks can trade nodes. That hands all the children of one to the other at once.

use alloc::vec::Vec;

use crate::ir::{Block, Dialect, Function};

pub(super) type Node = u32;

/// The entry's node, which is never traded.
pub(super) const ROOT: Node = 0;

/// Past the end of the tables, a block's node is its index.
#[derive(Default)]
pub(super) struct Nodes {
    by_block: Vec<Node>,
    blocks: Vec<u32>,
}

impl Nodes {
    pub(super) fn of(&self, block: Block) -> Node {
        *self
            .by_block
            .get(block.index as usize)
            .unwrap_or(&block.index)
    }

    pub(super) fn block<D: Dialect>(&self, function: &Function<D>, node: Node) -> Block {
        function.handle(*self.blocks.get(node as usize).unwrap_or(&node) as usize)
    }

    pub(super) fn trade(&mut self, a: Node, b: Node) {
        let added = self.blocks.len() as u32..=a.max(b);
        self.by_block.extend(added.clone());
        self.blocks.extend(added);
        self.blocks.swap(a as usize, b as usize);
        for node in [a, b] {
            self.by_block[self.blocks[node as usize] as usize] = node;
        }
    }
}
