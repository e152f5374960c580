//! Finding the reads that some path reaches before any write, and such a path.
//!
//! This follows tags and never values. A variable that is given another's unwritten value has been
//! written all the same.

use alloc::{vec, vec::Vec};

use super::Finisher;
use crate::graph::Groups;
use crate::graph::dominators::{Graph, path_avoiding};
use crate::ssa::engine::{Engine, WatchedRead};
use crate::ssa::ids::{Block, Variable};
use crate::ssa::snapshots::Holding;
use crate::table::Table;

/// A copy of the graph and of some variables' writes, in which to search for paths later.
pub(crate) struct Evidence {
    entry: Block,
    successors: Groups<Block>,
    /// Sorted.
    writes: Vec<(Variable, Block)>,
}

/// The latest variable for which a block's top has been seen, and for which it may be unwritten.
#[derive(Clone, Copy, Default)]
struct Visit {
    seen: Option<Variable>,
    unwritten: Option<Variable>,
}

impl Finisher {
    /// Each undefined read with its position among the watched reads, in that order.
    pub(crate) fn undefined_reads(&mut self, engine: &Engine) -> Vec<(usize, WatchedRead)> {
        let is_suspect = |read: &WatchedRead| {
            engine.has_been_unwritten(read.variable)
                && !engine.is_exempt(read.variable)
                && engine.cfg[read.block].is_reachable()
        };
        let watched = engine.watched_reads.iter().copied().enumerate();
        let mut suspects: Vec<_> = watched.filter(|(_, read)| is_suspect(read)).collect();
        if suspects.is_empty() {
            return suspects;
        }
        suspects.sort_by_key(|(_, read)| read.variable);
        let mut visits = Table::from(vec![Visit::default(); engine.cfg.block_count()]);
        let mut undefined = Vec::new();
        for reads in suspects.chunk_by(|a, b| a.1.variable == b.1.variable) {
            let variable = reads[0].1.variable;
            let tops = reads.iter().map(|it| it.1.top_of);
            self.mark_unwritten_tops(engine, variable, tops.collect(), &mut visits);
            let is_undefined = |read: &WatchedRead| visits[read.top_of].unwritten == Some(variable);
            undefined.extend(reads.iter().filter(|(_, read)| is_undefined(read)));
        }
        undefined.sort_unstable_by_key(|&(position, _)| position);
        undefined
    }

    /// Goes back from the tops of `blocks` as far as writes, then forwards again from the entry.
    fn mark_unwritten_tops(
        &mut self,
        engine: &Engine,
        variable: Variable,
        mut blocks: Vec<Block>,
        visits: &mut Table<Block, Visit>,
    ) {
        let cfg = &engine.cfg;
        let skipper = &mut self.gatherer.skipper;
        let mut flows = Vec::new();
        while let Some(block) = blocks.pop() {
            if visits[block].seen.replace(variable) == Some(variable) || block == cfg.entry() {
                continue;
            }
            let known = skipper.known_at_top(engine, block, variable);
            let sources = known.is_none().then(|| cfg.sources(block)).into_iter();
            let sources = sources.flatten().filter(|&it| cfg[it].is_reachable());
            for holding in sources.map(|it| engine.at_end(it, variable)).chain(known) {
                skipper.count_steps(1);
                if let Holding::TopOf(above) = holding {
                    flows.push((above, block));
                    blocks.push(above);
                }
            }
        }
        flows.sort_unstable();
        blocks.push(cfg.entry());
        while let Some(block) = blocks.pop() {
            if visits[block].unwritten.replace(variable) != Some(variable) {
                let onward = flows[flows.partition_point(|flow| flow.0 < block)..].iter();
                blocks.extend(onward.take_while(|it| it.0 == block).map(|flow| flow.1));
            }
        }
    }
}

impl Evidence {
    /// Keeps what it takes to explain reads of `variables`.
    pub(crate) fn new(engine: &Engine, mut variables: impl Iterator<Item = Variable>) -> Self {
        Self::of_variables(engine, &mut variables)
    }

    /// This is not generic, so that no caller's crate compiles it again.
    #[cold]
    fn of_variables(engine: &Engine, variables: &mut dyn Iterator<Item = Variable>) -> Self {
        let mut is_wanted = Table::from(vec![false; engine.variable_count()]);
        variables.for_each(|variable| is_wanted[variable] = true);
        let mut writes = engine.writes.to_vec();
        writes.retain(|&(variable, _)| is_wanted[variable]);
        writes.sort_unstable();

        let cfg = &engine.cfg;
        let blocks = (0..cfg.block_count() as u32).map(Block);
        let edges = blocks.flat_map(|to| cfg.sources(to).map(move |from| (from.0, to)));
        Self {
            entry: cfg.entry(),
            successors: Groups::new(cfg.block_count(), &edges.collect::<Vec<_>>()),
            writes,
        }
    }

    pub(crate) fn writes(&self, variable: Variable, block: Block) -> bool {
        self.writes.binary_search(&(variable, block)).is_ok()
    }

    /// A shortest path from the entry to `block`, on which no earlier block writes `variable`.
    pub(crate) fn path(&self, variable: Variable, block: Block) -> Vec<Block> {
        path_avoiding(self, block, |it| self.writes(variable, it)).unwrap_or_default()
    }
}

impl Graph for Evidence {
    type Node = Block;

    fn entry(&self) -> Block {
        self.entry
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors[block.0 as usize].iter().copied()
    }
}
