//! A function's structural edges, forwards and backwards.

use crate::graph::{Graph, Reversed};
use crate::ir::{Block, Dialect, Function};

pub(super) struct Structural<'a, D: Dialect>(pub(super) &'a Function<D>);

impl<D: Dialect> Graph for Structural<'_, D> {
    type Node = Block;

    fn entry(&self) -> Block {
        self.0.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let declared = self.0.merge(block).into_iter();
        let declared =
            declared.flat_map(|merge| merge.continue_target.into_iter().chain([merge.block]));
        self.0.successors(block).chain(declared)
    }
}

impl<D: Dialect> Structural<'_, D> {
    /// The edges of `blocks` turned round. Every block without successors is an exit.
    pub(super) fn reversed(&self, blocks: &[Block]) -> Reversed<Block> {
        let outside = self.0.handle(self.0.block_bound());
        Reversed::new(self, blocks, outside, |it| self.successors(it).next().is_none())
    }
}
