//! Which node of the tree stands for each block.
//!
//! Two blocks can trade nodes. That hands all the children of one to the other at once.

use crate::ir::{Block, Permutation, Skeleton};

pub(super) type TreeNode = u32;

/// The entry's node, which is never traded, since the inner tree keeps its root.
pub(super) const ROOT: TreeNode = 0;

#[derive(Default)]
pub(super) struct Nodes(Permutation);

impl Nodes {
    pub(super) fn of(&self, block: Block) -> TreeNode {
        self.0.image(block.index)
    }

    pub(super) fn block(&self, function: &Skeleton, node: TreeNode) -> Block {
        function.handle(self.0.origin(node) as usize)
    }

    pub(super) fn trade(&mut self, a: TreeNode, b: TreeNode) {
        self.0.trade(a, b);
    }
}
