//! Dominators among a few blocks, at a cost that does not depend on the function's size.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::graph::dominators::SemiNca;
use crate::ir::Block;

pub(super) struct Subgraph {
    /// The root, and then the ends of edges as they were first seen.
    blocks: Vec<Block>,
    numbers: HashMap<Block, u32>,
    successors: Vec<SmallVec<[u32; 4]>>,
}

impl Subgraph {
    pub(super) fn new(root: Block) -> Self {
        Self {
            blocks: vec![root],
            numbers: HashMap::from([(root, 0)]),
            successors: vec![SmallVec::new()],
        }
    }

    pub(super) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub(super) fn add(&mut self, block: Block) -> u32 {
        *self.numbers.entry(block).or_insert_with(|| {
            self.blocks.push(block);
            self.successors.push(SmallVec::new());
            self.blocks.len() as u32 - 1
        })
    }

    pub(super) fn add_edge(&mut self, from: Block, to: Block) {
        let (from, to) = (self.add(from), self.add(to));
        self.successors[from as usize].push(to);
    }

    /// Each block but the root, after its immediate dominator. An unreachable one has none.
    pub(super) fn parents(&self) -> Vec<(Block, Option<Block>)> {
        let mut semi_nca = SemiNca::default();
        semi_nca.run(0, |node| self.successors[node as usize].iter().copied());
        let block = |node: u32| self.blocks[node as usize];
        let reachable = semi_nca.parents();
        let unreachable = (0..self.blocks.len() as u32).filter(|&it| !semi_nca.is_reachable(it));
        reachable
            .map(|(node, parent)| (block(node), Some(block(parent))))
            .chain(unreachable.map(|node| (block(node), None)))
            .collect()
    }
}
