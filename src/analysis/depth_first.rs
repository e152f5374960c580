//! Depth-first search, and the orders of blocks that it gives.

use alloc::{vec, vec::Vec};

use cranelift_entity::SecondaryMap;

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

/// The record of a search. A block's *number* is its position in `preorder`.
#[derive(Default)]
pub(super) struct DepthFirst {
    pub(super) preorder: Vec<Block>,
    pub(super) postorder: Vec<Block>,
    /// For each block that was met, its number and the number after its last descendant.
    subtrees: SecondaryMap<Block, (u32, u32)>,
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
        if self.has_met(root) {
            return;
        }
        self.enter(root);
        let mut stack = vec![(root, next(root))];
        while let Some((block, rest)) = stack.last_mut() {
            if let Some(child) = rest.find(|&it| !self.has_met(it)) {
                self.enter(child);
                stack.push((child, next(child)));
            } else {
                self.subtrees[*block].1 = self.preorder.len() as u32;
                self.postorder.push(*block);
                stack.pop();
            }
        }
    }

    fn enter(&mut self, block: Block) {
        self.subtrees[block] = (self.preorder.len() as u32, u32::MAX);
        self.preorder.push(block);
    }

    pub(super) fn has_met(&self, block: Block) -> bool {
        self.subtrees[block].1 != 0
    }

    /// The numbers of `block` and its descendants.
    pub(super) fn subtree(&self, block: Block) -> core::ops::Range<u32> {
        let (start, end) = self.subtrees[block];
        start..end
    }

    pub(super) fn number(&self, block: Block) -> u32 {
        self.subtrees[block].0
    }
}
