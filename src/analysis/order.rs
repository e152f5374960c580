//! The order of blocks that a depth-first search gives.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;

use crate::graph::DepthFirst;
use crate::ir::{Block, Dialect, Function, Skeleton};

impl<D: Dialect> Function<D> {
    /// The reachable blocks, each ahead of its successors except along an edge that closes a loop.
    ///
    /// ```
    #[doc = super::example!()]
    /// assert_eq!(function.reverse_postorder(), [entry, head, body, exit]);
    /// ```
    pub fn reverse_postorder(&self) -> Vec<Block> {
        self.skeleton.reverse_postorder()
    }

    /// The blocks that a path from the entry reaches. This costs half of what an order of them does.
    ///
    /// ```
    #[doc = super::example!()]
    /// assert!(function.reachable_blocks().contains(exit));
    /// ```
    pub fn reachable_blocks(&self) -> EntitySet<Block> {
        self.skeleton.reachable_blocks()
    }
}

/// The reachable blocks as a search from the entry leaves them, taking a block's last edge first.
pub(super) fn postorder(function: &Skeleton) -> Vec<Block> {
    let mut search = DepthFirst::new();
    search.extend(function.entry(), |block| {
        let edges = function.outgoing(block).iter().rev();
        edges.map(|&edge| function.target(edge))
    });
    search.postorder
}

impl Skeleton {
    pub(crate) fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = postorder(self);
        order.reverse();
        order
    }

    pub(crate) fn reachable_blocks(&self) -> EntitySet<Block> {
        let mut reached = EntitySet::new();
        let mut pending = Vec::with_capacity(16);
        reached.insert(self.entry());
        pending.push(self.entry());
        while let Some(block) = pending.pop() {
            for successor in self.successors(block) {
                if !reached.contains(successor) {
                    reached.insert(successor);
                    pending.push(successor);
                }
            }
        }
        reached
    }
}
