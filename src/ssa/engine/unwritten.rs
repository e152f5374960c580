//! Variables that become unwritten again, and following a variable back through the graph.
//!
//! The entry's tag already means "unwritten", so nothing else in the engine knows of this.

use super::{Engine, Watch, WatchedRead};
use crate::ssa::ids::{Block, Value, Variable};
use crate::ssa::rare::RegionSkipper;
use crate::ssa::snapshots::Holding;

impl Engine {
    /// Makes `variable` hold what it held at the top of `block`, which is the entry or the current
    /// block. No look-up skips this point, since it counts as a write.
    pub(crate) fn revert(&mut self, variable: Variable, block: Block) {
        self.current = self.snapshots.set_tag(self.current, self.private, variable, block);
        self.writes.push((variable, self.block));
        self.store_current();
    }

    pub(crate) fn writes(&self) -> impl Iterator<Item = (Variable, Block)> {
        self.writes.iter().copied()
    }

    /// Stops counting some points as writes. They must have left their variables as they were.
    pub(crate) fn forget_writes(&mut self, is_idle: impl Fn(Variable, Block) -> bool) {
        let mut kept = 0;
        for position in 0..self.writes.len() {
            let (variable, block) = self.writes[position];
            self.writes[kept] = (variable, block);
            kept += usize::from(!is_idle(variable, block));
        }
        self.writes.truncate(kept);
    }

    /// Watches the reads of `variable` although the entry writes it. Returns whether some earlier
    /// reads may have gone unwatched.
    pub(crate) fn keep_watching(&mut self, variable: Variable) -> bool {
        let before = self.watches[variable];
        if before != Watch::Exempt {
            self.watches[variable] = Watch::Always;
        }
        before == Watch::WrittenInEntry
    }

    /// Watches a past read in `block`, which gave the phi `value` of the block `top_of`.
    pub(crate) fn watch_read(
        &mut self,
        variable: Variable,
        value: Value,
        [block, top_of]: [Block; 2],
    ) {
        self.watched_reads.push(WatchedRead { variable, block, top_of, value });
    }

    /// The variable of a watched read, its block, and the block at whose top it found its value.
    pub(crate) fn watched_read(&self, position: usize) -> (Variable, [Block; 2]) {
        let read = self.watched_reads[position];
        (read.variable, [read.block, read.top_of])
    }

    /// Makes [`unwritten_since`](Self::unwritten_since) right for the current block too.
    pub(crate) fn update_current_end(&mut self) {
        self.store_current();
    }

    /// Removes edges, each given as its target and its source, once the graph has stopped growing.
    /// A snapshot that has met the removed edge only says less than it could.
    pub(crate) fn remove_edges(
        &mut self,
        edges: &mut [(Block, Block)],
        stays_reachable: &dyn Fn(Block) -> bool,
    ) {
        self.cfg.remove_edges(edges, stays_reachable);
    }
}

/// Skips the code that leaves a variable alone, in a graph that has stopped changing.
pub(crate) struct Tracer(RegionSkipper);

impl Tracer {
    pub(crate) fn new(engine: &Engine) -> Self {
        let mut skipper = RegionSkipper::default();
        skipper.reset(engine.gather_budget());
        Self(skipper)
    }

    /// Like [`Engine::unwritten_since`], for the top of a reachable block. The answer is that block
    /// itself if only its predecessors can tell.
    pub(crate) fn unwritten_since_top(
        &mut self,
        engine: &Engine,
        block: Block,
        variable: Variable,
    ) -> Option<Block> {
        match self.0.known_at_top(engine, block, variable) {
            Some(Holding::Written(_)) => None,
            Some(Holding::TopOf(above)) => Some(above),
            None => {
                self.0.count_steps(engine.cfg.sources(block).count());
                Some(block)
            }
        }
    }
}
