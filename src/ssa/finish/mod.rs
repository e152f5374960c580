//! The end of the construction: which phis stay, and their operands.
//!
//! Every block counts as sealed now, and edges from unreachable blocks count for nothing.
//!
//! 1. [`gather`] finds the operands of the phis that instructions use, and of the phis among those.
//!    No other phi is looked at, so the result is *pruned*.
//! 2. [`minimize`] removes those that merge only one value, so the result is *minimal*.
//! 3. [`undefined`] finds the reads that may precede every write.
//! 4. [`outcome`] names what is left in the IR's own values.
//!
//! The first step meets phis that no read has returned. Most prove redundant, so the IR does not
//! hear of them yet: they get *stand-in* values, numbered after the IR's own.

mod gather;
mod minimize;
mod numbering;
mod outcome;
mod regions;
mod undefined;

use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;

use hashbrown::HashMap;

use super::engine::{Engine, Ir};
use super::ids::{Block, PhiId, Value, Variable};
use super::phis::Fate;
use super::snapshots::Snapshot;
use crate::graph::ValueFlow;
use crate::table::{LeanVec, Table};

pub(crate) use undefined::Evidence;

use regions::Regions;

/// The function would need more phis and operands than it may have.
pub(crate) struct TooLarge;

/// A phi that something needs, with its operands found.
#[derive(Clone, Copy)]
struct Needed {
    id: PhiId,
    value: Value,
    first_operand: u32,
    block: Block,
}

impl Needed {
    const BLANK: Self = Self { id: PhiId(0), value: Value(0), first_operand: 0, block: Block(0) };
}

/// The tables of the last steps, kept for reuse.
#[derive(Clone, Default)]
pub(crate) struct Finisher {
    /// How many values the IR had, and how many of them were phis. Later ones are stand-ins.
    ir_value_count: usize,
    ir_phi_count: usize,
    /// The stand-in for each unwritten value that the IR has made since.
    unwritten: HashMap<Value, Value>,
    is_used: Table<Value, bool>,
    /// The needed phis whose operands are still to be found.
    to_gather: LeanVec<PhiId>,
    /// How many more phis and operands there may be.
    room: usize,

    /// For a block with phis, where `ends` has the snapshots of its reachable predecessors.
    end_ranges: Table<Block, Range<u32>>,
    ends: LeanVec<Snapshot>,
    /// Each phi's operands begin here in `operands`, one for each of its block's `ends`.
    first_operand: Table<PhiId, u32>,
    operands: LeanVec<Value>,
    /// Found only if looking at each predecessor proves too slow.
    regions: Option<Box<Regions>>,
    has_regions: bool,
    steps: usize,
    allowance: usize,

    /// The needed phis by the order of their blocks, and after minimizing, those that stay.
    sorted: LeanVec<Needed>,
    positions: LeanVec<u32>,
    undecided: LeanVec<Needed>,
    flow: ValueFlow,
    /// The IR's value for each value or stand-in.
    finals: Table<Value, Value>,
}

impl Finisher {
    /// Decides which phis stay, after [`start`](Self::start) and [`note_uses`](Self::note_uses).
    /// There is `room` for so many phis and operands. After this the engine is good only for the
    /// methods here, unless it is [put back](Self::undo).
    pub(crate) fn solve(
        &mut self,
        engine: &mut Engine,
        ir: &mut dyn Ir,
        room: usize,
    ) -> Result<(), TooLarge> {
        self.room = room;
        self.gather_used(engine, ir)?;
        self.minimize(engine);
        self.gather_watched(engine)
    }

    /// Notes the values that instructions use. Those past the IR's count are ignored.
    #[inline]
    pub(crate) fn note_uses(&mut self, used: impl Iterator<Item = Value>) {
        if self.ir_phi_count == 0 {
            return;
        }
        let is_used = self.is_used.items_mut();
        used.for_each(|value| {
            if let Some(is_used) = is_used.get_mut(value.0 as usize) {
                *is_used = true;
            }
        });
    }

    /// Begins on a function with this many values.
    pub(crate) fn start(&mut self, engine: &mut Engine, value_count: usize) {
        engine.store_current();
        (self.ir_value_count, self.ir_phi_count) = (value_count, engine.phis.phis.len());
        (self.has_regions, self.steps, self.allowance) = (false, 0, engine.gather_allowance());
        self.unwritten.clear();
        self.to_gather.clear();
        self.ends.clear();
        self.operands.clear();
        self.sorted.clear();
        self.finals.clear();
        if self.ir_phi_count > 0 {
            engine.phis.fates.truncate(value_count);
            engine.phis.fates.extend_to(value_count, Fate::STAYS);
            self.is_used.refill(value_count, false);
            self.end_ranges.refill(engine.cfg.block_count(), 0..0);
            self.first_operand.refill(self.ir_phi_count, 0);
        }
    }

    /// Takes the stand-ins out of `engine` again, so that it can go on answering reads.
    #[cold]
    pub(crate) fn undo(&self, engine: &mut Engine) {
        let real: HashMap<Value, Value> = self.unwritten.iter().map(|(&a, &b)| (b, a)).collect();
        let variables = (0..engine.variable_count() as u32).map(Variable);
        let unwritten: Vec<_> = variables
            .filter_map(|variable| {
                let value = engine.recall(engine.cfg.entry(), variable)?;
                let value = real.get(&value).copied().or(self.as_real(value))?;
                Some((variable, value))
            })
            .collect();
        engine.phis.go_back_to(self.ir_phi_count);
        engine.forget_memos(&unwritten);
    }

    /// `value`, unless it is a stand-in.
    fn as_real(&self, value: Value) -> Option<Value> {
        Some(value).filter(|it| (it.0 as usize) < self.ir_value_count)
    }

    #[inline(always)]
    fn operands_of(&self, phi: Needed) -> &[Value] {
        &self.operands[phi.first_operand as usize..][..self.end_ranges[phi.block].len()]
    }
}
