//! A function as the algorithms on graphs see it.

use cranelift_entity::EntityRef;

use super::{Block, Dialect, Function, Skeleton};
use crate::graph::{Adjacency, Graph};

impl Graph for Skeleton {
    type Node = Block;

    fn entry(&self) -> Block {
        Skeleton::entry(self)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        Skeleton::successors(self, block)
    }
}

impl<D: Dialect> Graph for Function<D> {
    type Node = Block;

    fn entry(&self) -> Block {
        self.skeleton.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.skeleton.successors(block)
    }
}

impl Skeleton {
    /// The blocks and edges alone. Each block's node has its index.
    pub(crate) fn block_graph(&self) -> Adjacency {
        let mut graph = Adjacency::new(self.block_bound(), 0, self.edge_bound());
        for block in self.blocks() {
            graph.connect(block.index(), self.successors(block).map(Block::index));
        }
        graph
    }
}
