//! Facts derived from a function.

use crate::dominators::Graph;
use crate::ir::{Block, Dialect, Function};

impl<D: Dialect> Graph for Function<D> {
    type Node = Block;

    fn entry(&self) -> Block {
        Function::entry(self)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        Function::successors(self, block)
    }
}
