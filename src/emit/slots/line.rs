//! A function's reachable blocks, laid out in a line.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntityRef;

use crate::emit::order::{Order, UNPLACED};
use crate::graph::Nest;
use crate::ir::{Block, Edge, Skeleton};

pub(super) struct Line<'a> {
    pub(super) function: &'a Skeleton,
    /// The blocks, each after those that dominate it.
    pub(super) blocks: Vec<Block>,
    positions: Vec<usize>,
    loop_depths: Vec<usize>,
    has_all_blocks: bool,
}

impl<'a> Line<'a> {
    pub(super) fn new(function: &'a Skeleton) -> Self {
        if function.block_bound() == 1 {
            return Self {
                function,
                blocks: vec![function.entry()],
                positions: vec![0],
                loop_depths: vec![0],
                has_all_blocks: true,
            };
        }
        let graph = function.block_graph();
        let nest = Nest::new(&graph);
        let order = Order::new(&graph, &nest);
        let blocks = order.nodes.iter().map(|&node| function.handle(node));
        Self {
            function,
            has_all_blocks: blocks.len() == function.blocks().count(),
            blocks: blocks.collect(),
            positions: order.positions,
            loop_depths: nest.depths,
        }
    }

    pub(super) fn position(&self, block: Block) -> usize {
        self.positions[block.index()]
    }

    /// The edges that enter `block` from reachable blocks.
    pub(super) fn incoming(&self, block: Block) -> impl Iterator<Item = Edge> {
        let is_reachable = |edge| self.position(self.function.source(edge)) != UNPLACED;
        let edges = self.function.incoming(block);
        edges.filter(move |&edge| self.has_all_blocks || is_reachable(edge))
    }

    /// A guess at what a copy on `edge` costs. It runs more often in a loop, and beside another
    /// edge it needs a jump of its own.
    pub(super) fn copy_cost(&self, edge: Edge) -> u64 {
        let source = self.function.source(edge);
        let target = self.function.target(edge);
        let depth = self.loop_depths[source.index()].min(self.loop_depths[target.index()]);
        let needs_jump = self.function.outgoing(source).len() > 1;
        (1 + u64::from(needs_jump)) << (2 * depth.min(8))
    }
}
