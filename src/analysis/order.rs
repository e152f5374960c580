//! The order of blocks that a depth-first search gives.

use alloc::vec::Vec;

use crate::graph::DepthFirst;
use crate::ir::{Block, Dialect, Function};

impl<D: Dialect> Function<D> {
    /// The reachable blocks, each ahead of its successors except along an edge that closes a loop.
    ///
    /// ```
    #[doc = super::example!()]
    /// assert_eq!(function.reverse_postorder(), [entry, head, body, exit]);
    /// ```
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = postorder(self);
        order.reverse();
        order
    }
}

/// The reachable blocks as a search from the entry leaves them, taking a block's last edge first.
pub(super) fn postorder<D: Dialect>(function: &Function<D>) -> Vec<Block> {
    let mut search = DepthFirst::new();
    search.extend(function.entry(), |block| {
        let edges = function.outgoing(block).iter().rev();
        edges.map(|&edge| function.target(edge))
    });
    search.postorder
}
