//! Braun's algorithm, on ids that the caller has checked.
//!
//! | Step | File | In short |
//! |---|---|---|
//! | write | `variables` | Note the value in the current block's snapshot. |
//! | read | `variables` | Look in that snapshot. If it says "as at the top of block B", answer with B's phi for the variable, made on first need. |
//! | begin a block | `blocks` | If it is sealed, start from what its predecessors agree on. If not, start from "as at my top", so that its phis are *incomplete*. |
//! | seal | `blocks` | Compare the predecessors after all, and remove the incomplete phis that prove *trivial*. |
//! | finish | [`finish`](super::finish) | Find the operands of the phis that are used, and remove the *redundant* ones. |
//!
//! The paper finds a variable's value by walking back through predecessors at each read. Here that
//! walk is done for all variables at once, when a block is begun, so a read never searches.
//!
//! What keeps rare graphs linear and exact stands apart, in [`rare`](super::rare).

mod blocks;
mod unwritten;
mod variables;

use alloc::boxed::Box;

use super::cfg::Cfg;
use super::ids::{Block, Value, Variable};
use super::phis::PhiTable;
use super::rare::Verdicts;
use super::snapshots::{Mark, Memos, Snapshot, Snapshots};
use crate::table::{LeanVec, Table};

pub(crate) use unwritten::Tracer;
pub(crate) use variables::WatchedRead;

use variables::Watch;

/// What the engine asks of the IR that it works for.
pub(crate) trait Ir {
    /// Makes a phi for `variable` at the top of `block`, without operands so far.
    fn new_phi(&mut self, block: Block, variable: Variable) -> Value;
    /// What `variable` holds before any write.
    fn unwritten(&mut self, variable: Variable) -> Value;
}

/// A phi that no read has asked for costs as much as finding this many operands.
pub(super) const STEPS_OF_A_NEW_PHI: usize = 16;

/// The work that each short cut has done in this function.
#[derive(Clone, Copy, Default)]
struct Spent {
    meeting: usize,
    patching: usize,
    completing: usize,
    previewing: usize,
}

#[derive(Clone)]
pub(crate) struct Engine {
    pub(super) cfg: Cfg,
    pub(super) snapshots: Snapshots,
    pub(super) memos: Memos,
    pub(super) phis: PhiTable,

    /// The block that is being filled, and its variables so far.
    block: Block,
    current: Snapshot,
    /// The nodes made since then belong to `current` alone.
    private: Mark,

    watches: Table<Variable, Watch>,
    /// The reads that found no write at once, and so may prove to precede every write.
    pub(super) watched_reads: LeanVec<WatchedRead>,
    /// Every write, for the two searches that snapshots cannot serve.
    pub(super) writes: LeanVec<(Variable, Block)>,

    /// Each block that was sealed after it was begun, with the number of begun blocks then.
    pub(super) late_seals: LeanVec<(Block, u32)>,
    /// What the search for [origins](Self::origin) has found. Few functions ever start one.
    pub(super) verdicts: Option<Box<Verdicts>>,
    spent: Spent,
}

impl Engine {
    /// It must be [reset](Self::reset) before use.
    #[inline]
    pub(crate) fn new() -> Self {
        let snapshots = Snapshots::default();
        let block = Block(0);
        Self {
            cfg: Cfg::new(),
            private: snapshots.now(),
            snapshots,
            memos: Memos::default(),
            phis: PhiTable::default(),
            block,
            current: Snapshot::top_of(block),
            watches: Table::default(),
            watched_reads: LeanVec::new(),
            writes: LeanVec::new(),
            late_seals: LeanVec::new(),
            verdicts: None,
            spent: Spent::default(),
        }
    }

    /// Begins another function, in its entry.
    pub(crate) fn reset(&mut self, entry: Block) {
        self.cfg.reset(entry);
        self.snapshots.reset();
        self.memos.reset();
        self.phis.reset();
        self.block = entry;
        self.current = Snapshot::top_of(entry);
        self.private = self.snapshots.now();
        self.watches.clear();
        self.watched_reads.clear();
        self.writes.clear();
        self.late_seals.clear();
        self.verdicts = None;
        self.spent = Spent::default();
    }

    #[inline(always)]
    pub(crate) fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// Each block that was sealed after it was begun, with the number of begun blocks then.
    pub(crate) fn late_seals(&self) -> &[(Block, u32)] {
        &self.late_seals
    }

    /// How many items the tables hold that neither blocks, edges nor values account for.
    pub(crate) fn size(&self) -> usize {
        // A node is as large as several instructions' worth of other items.
        const NODE: usize = 2;
        let nodes = self.snapshots.node_count() + self.memos.node_count();
        self.watches.len() + self.writes.len() + self.watched_reads.len() + NODE * nodes
    }

    /// The value that stands for `value`, which differs if that is a phi that has been removed.
    #[inline]
    pub(crate) fn resolve(&mut self, value: Value) -> Value {
        self.phis.resolve(value)
    }

    /// Like [`resolve`](Self::resolve), without shortening the way for next time.
    #[inline]
    pub(crate) fn peek_resolved(&self, value: Value) -> Value {
        self.phis.peek_resolved(value)
    }

    /// The variable that `value` is a phi of, unless it is none or has been removed.
    #[inline]
    pub(crate) fn variable_of(&self, value: Value) -> Option<Variable> {
        self.phis.pending(value).map(|phi| phi.variable)
    }

    /// The value, block and variable of a phi, by the order of their making.
    pub(crate) fn phi(&self, position: usize) -> Option<(Value, Block, Variable)> {
        let phi = self.phis.phis.items().get(position)?;
        Some((phi.value, phi.block, phi.variable))
    }
}
