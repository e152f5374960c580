//! Beginning blocks, adding edges and sealing.

use core::hint::select_unpredictable as select;

use super::{Engine, Ir, STEPS_OF_A_NEW_PHI};
use crate::budgets::{MEET_STEPS, PATCH_STEPS};
use crate::ssa::cfg::Refusal;
use crate::ssa::ids::{Block, PhiId};
use crate::ssa::phis::Fate;
use crate::ssa::snapshots::{Holding, Mark, Meet, Snapshot};

impl Engine {
    #[inline(always)]
    pub(crate) fn add_block(&mut self) -> Block {
        self.cfg.add_block()
    }

    /// Makes `block` the one that writes, reads and edges apply to. Returns whether that begins it.
    #[inline(always)]
    pub(crate) fn switch_to(&mut self, block: Block) -> bool {
        self.store_current();
        self.block = block;
        self.private = self.snapshots.now();
        let is_new = !self.cfg[block].is_begun();
        self.current = if is_new { self.begin(block) } else { self.cfg[block].snapshots.end };
        is_new
    }

    #[inline(always)]
    pub(crate) fn current_block(&self) -> Block {
        self.block
    }

    #[inline(always)]
    pub(in crate::ssa) fn store_current(&mut self) {
        self.cfg[self.block].snapshots.end = self.current;
    }

    /// Returns what the variables hold at the top of `block`, as far as can be known now.
    #[inline(always)]
    fn begin(&mut self, block: Block) -> Snapshot {
        self.cfg.begin(block);
        if !self.cfg[block].is_sealed() {
            // Any edge may still come, so each variable may need a phi.
            self.cfg[block].snapshots.first_node = self.snapshots.now();
            return Snapshot::top_of(block);
        }
        match self.cfg.only_source(block) {
            Some(source) if !self.cfg.is_known_dead(source) => self.cfg[source].snapshots.end,
            _ => self.meet_predecessors(block, None),
        }
    }

    /// What all the edges into a sealed block agree on, starting from `first` if that is given.
    ///
    /// An edge from a dead block is never taken, so it must not make a variable look unwritten.
    #[inline(never)]
    fn meet_predecessors(&mut self, block: Block, first: Option<Block>) -> Snapshot {
        let earned = MEET_STEPS.get() * (self.cfg.edge_count() + self.writes.len());
        let mut meet =
            Meet::new(&mut self.snapshots, block, earned.saturating_sub(self.spent.meeting));
        let mut sources = self.cfg.live_sources(block);
        let Some(first) = first.or_else(|| sources.next()) else {
            drop(sources);
            self.cfg.set_dead(block, true);
            return Snapshot::top_of(block);
        };
        let mut agreed = self.cfg[first].snapshots.end;
        for source in sources.filter(|&source| source != first) {
            agreed = meet.of(agreed, self.cfg[source].snapshots.end);
        }
        self.spent.meeting = earned - meet.steps_left;
        agreed
    }

    /// Adds an edge from the current block, after its last write, to a block that accepts one more.
    #[inline(always)]
    pub(crate) fn add_edge(&mut self, ir: impl Ir, target: Block) {
        self.store_current();
        if self.cfg.add_edge(self.block, target) {
            core::hint::cold_path();
            self.after_seal(ir, target);
        }
    }

    /// Keeps the next edge into `target` from counting, if that was told how many to expect.
    pub(crate) fn expect_another_edge(&mut self, target: Block) {
        self.cfg.expect_another_edge(target);
    }

    /// Whether `count` edges into `target` would do nothing but join it: they neither seal it nor
    /// bring filled code to life. It must not be begun, unless `may_be_begun`.
    #[inline(always)]
    pub(crate) fn takes_plain_edges(
        &self,
        target: Block,
        count: usize,
        may_be_begun: impl Fn() -> bool,
    ) -> bool {
        let state = &self.cfg[target];
        state.accepts_edges(count + 1)
            && (!state.is_begun() || state.is_reachable() && may_be_begun())
    }

    /// Like [`add_edge`](Self::add_edge), for edges that are known to be plain.
    #[inline(always)]
    pub(crate) fn add_plain_edges(&mut self, targets: &[impl Into<Block> + Copy]) {
        self.store_current();
        self.cfg.add_plain_edges(self.block, targets);
    }

    /// Counts an edge that is left out, for a block that was told how many to expect.
    pub(crate) fn skip_edge(&mut self, ir: impl Ir, target: Block) {
        if self.cfg.skip_edge(target) {
            self.after_seal(ir, target);
        }
    }

    /// Declares that no more edges will enter `block`.
    #[inline(always)]
    pub(crate) fn seal(&mut self, ir: impl Ir, block: Block) -> Result<(), Refusal> {
        if self.cfg.allow_edges(block, 0)? {
            self.after_seal(ir, block);
        }
        Ok(())
    }

    /// Seals `block` as soon as it has `edge_count` incoming edges in all.
    pub(crate) fn seal_after(
        &mut self,
        ir: impl Ir,
        block: Block,
        edge_count: usize,
    ) -> Result<(), Refusal> {
        let missing = self.cfg.edges_missing(block, edge_count)?;
        if self.cfg.allow_edges(block, missing)? {
            self.after_seal(ir, block);
        }
        Ok(())
    }

    /// A block that is sealed before it is begun has no incomplete phi, so it needs no work here.
    #[inline(always)]
    fn after_seal(&mut self, ir: impl Ir, block: Block) {
        if self.cfg[block].is_begun() {
            self.complete(&mut { ir }, block);
        }
    }

    /// Learns what a block that was begun too early really starts with.
    #[inline(never)]
    fn complete(&mut self, ir: &mut dyn Ir, block: Block) {
        let nodes_with_tag = self.snapshots.now();
        // A back edge holds the block's own tag for the variables that its loop leaves alone. The meet
        // lets that tag agree with anything, except in the snapshot that it starts from. So it starts
        // from the oldest edge, which is the least likely to be a back edge.
        let top = self.meet_predecessors(block, self.cfg.live_sources(block).last());
        self.cfg[block].snapshots.top = top;
        self.private = self.snapshots.now();
        self.late_seals.push((block, self.cfg.begun().len() as u32));
        if top != Snapshot::top_of(block) {
            self.patch(block, top, nodes_with_tag);
        }
        self.remove_trivial_phis(ir, block);
    }

    /// Replaces the tag of `block` in the snapshots made since it was begun, if they are few. An
    /// enclosing loop can then see that a variable has come through this one unchanged.
    fn patch(&mut self, block: Block, top: Snapshot, until: Mark) {
        let state = self.cfg[block];
        let tag = Snapshot::top_of(block);
        let later_blocks = state.rank() as usize - 1..self.cfg.begun().len();
        let cost = self.snapshots.nodes_since(state.snapshots.first_node) + later_blocks.len();
        if self.spent.patching + cost > PATCH_STEPS.get() * self.cfg.edge_count() {
            return;
        }
        self.spent.patching += cost;
        self.snapshots.replace_tag(block, top, state.snapshots.first_node, until);
        self.current = select(self.current == tag, top, self.current);
        for position in later_blocks {
            let later = self.cfg.begun()[position];
            let end = &mut self.cfg[later].snapshots.end;
            *end = select(*end == tag, top, *end);
        }
    }

    /// A phi is *trivial* if its operands are all one value, or itself. That is so for each
    /// incomplete phi whose variable the predecessors agree on. The others stay, and get their
    /// operands at the end if anything uses them.
    fn remove_trivial_phis(&mut self, ir: &mut dyn Ir, block: Block) {
        let newest = &mut self.cfg[block].snapshots.newest_incomplete;
        let mut next = core::mem::replace(newest, PhiId::END);
        while let Some(&phi) = self.phis.phis.get(next) {
            next = phi.older_incomplete;
            let Some(holding) = self.known_at_top(block, phi.variable) else {
                continue;
            };
            // If blocks are sealed from the last to the first, each seal would hand all its phis on
            // to the block before. Past a budget they are left for the end.
            if matches!(holding, Holding::TopOf(above) if self.recall(above, phi.variable).is_none())
            {
                self.spent.completing += STEPS_OF_A_NEW_PHI;
                if self.spent.completing > self.gather_budget() {
                    continue;
                }
            }
            let same = self.value_of(ir, holding, phi.variable);
            // Two unreachable blocks in a cycle can each lead to the other's phi. Replacing a phi by
            // itself would make `resolve` loop for ever.
            if self.phis.resolve(same) != phi.value {
                self.phis.fates[phi.value] = Fate::replaced_by(same);
                self.remember(block, phi.variable, same);
            }
        }
    }
}
