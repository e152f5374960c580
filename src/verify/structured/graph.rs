//! A function's structural edges, forwards and backwards.

use alloc::vec::Vec;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::graph::dominators::Graph;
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

/// The structural edges reversed, from one more node that follows every block without successors.
pub(super) struct Reversed {
    exit: Block,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

impl Reversed {
    pub(super) fn new<D: Dialect>(function: &Function<D>, blocks: &[Block]) -> Self {
        let (graph, exit) = (Structural(function), Block::new(function.block_bound()));
        let mut predecessors = SecondaryMap::<Block, SmallVec<_>>::new();
        for &block in blocks {
            if graph.successors(block).next().is_none() {
                predecessors[exit].push(block);
            }
            graph
                .successors(block)
                .for_each(|next| predecessors[next].push(block));
        }
        Self { exit, predecessors }
    }
}

impl Graph for Reversed {
    type Node = Block;

    fn entry(&self) -> Block {
        self.exit
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors[block].iter().copied()
    }
}

/// The edges by which a depth-first search returns to a block that it has not yet left.
pub(super) fn retreating_edges(graph: &impl Graph<Node = Block>) -> Vec<(Block, Block)> {
    #[derive(Clone, Copy, Default)]
    enum State {
        #[default]
        Unseen,
        Open,
        Left,
    }
    let (mut states, mut edges) = (SecondaryMap::<Block, State>::new(), Vec::new());
    let mut stack = Vec::from([(graph.entry(), graph.successors(graph.entry()))]);
    states[graph.entry()] = State::Open;
    while let Some((block, successors)) = stack.last_mut() {
        let Some(next) = successors.next() else {
            states[*block] = State::Left;
            stack.pop();
            continue;
        };
        match states[next] {
            State::Unseen => {
                states[next] = State::Open;
                stack.push((next, graph.successors(next)));
            }
            State::Open => edges.push((*block, next)),
            State::Left => {}
        }
    }
    edges
}
