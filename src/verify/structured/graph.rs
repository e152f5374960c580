//! A function's structural edges, forwards and backwards.

use alloc::vec::Vec;

use crate::graph::{DepthFirst, Graph, Reversed};
use crate::ir::{Block, Skeleton};

pub(super) struct Structural<'a>(pub(super) &'a Skeleton);

impl Graph for Structural<'_> {
    type Node = Block;

    fn entry(&self) -> Block {
        self.0.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0.successors(block).chain(self.declared(block))
    }
}

impl Structural<'_> {
    /// The search takes a header's merge first and its continue target second, so in the reversed
    /// order the rest of the construct comes ahead of both.
    pub(super) fn reverse_postorder(&self) -> Vec<Block> {
        let (function, mut search) = (self.0, DepthFirst::new());
        search.extend(function.entry(), |block| {
            let targets = function.outgoing(block).iter().map(|&edge| function.target(edge));
            targets.chain(self.declared(block)).rev()
        });
        search.postorder.reverse();
        search.postorder
    }

    fn declared(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + use<> {
        let merge = self.0.merge(block).into_iter();
        merge.flat_map(|merge| merge.continue_target.into_iter().chain([merge.block]))
    }

    /// The edges of `blocks` turned round. Every block without successors is an exit.
    pub(super) fn reversed(&self, blocks: &[Block]) -> Reversed<Block> {
        let outside = self.0.handle(self.0.block_bound());
        Reversed::new(self, blocks, outside, |it| self.successors(it).next().is_none())
    }
}
