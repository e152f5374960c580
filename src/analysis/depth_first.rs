//! Depth-first search, and the order of blocks that it gives.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntitySet;

use crate::ir::{Block, Dialect, Function};

impl<D: Dialect> Function<D> {
    /// The reachable blocks, each ahead of its successors except along an edge that closes a loop.
    ///
    /// ```
    #[doc = super::example!()]
    /// assert_eq!(function.reverse_postorder(), [entry, head, body, exit]);
    /// ```
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = DepthFirst::of(self).postorder;
        order.reverse();
        order
    }
}

/// The record of a search.
#[derive(Default)]
pub(super) struct DepthFirst {
    pub(super) postorder: Vec<Block>,
    met: EntitySet<Block>,
}

impl DepthFirst {
    /// Searches from the entry, taking a block's last edge first.
    pub(super) fn of<D: Dialect>(function: &Function<D>) -> Self {
        let mut search = Self::default();
        search.extend(function.entry(), |block| {
            let edges = function.outgoing(block).iter().rev();
            edges.map(|&edge| function.target(edge))
        });
        search
    }

    /// Visits all that `root` reaches, and that no earlier search has met.
    pub(super) fn extend<I: Iterator<Item = Block>>(
        &mut self,
        root: Block,
        next: impl Fn(Block) -> I,
    ) {
        if !self.met.insert(root) {
            return;
        }
        let mut stack = vec![(root, next(root))];
        while let Some((block, rest)) = stack.last_mut() {
            if let Some(child) = rest.find(|&it| !self.has_met(it)) {
                self.met.insert(child);
                stack.push((child, next(child)));
            } else {
                self.postorder.push(*block);
                stack.pop();
            }
        }
    }

    pub(super) fn has_met(&self, block: Block) -> bool {
        self.met.contains(block)
    }
}
