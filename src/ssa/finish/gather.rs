//! Finding the operands of the phis that are needed.

use core::ops::Range;

use super::TooLarge;
use super::stand_ins::StandIns;
use crate::ssa::engine::{Engine, Ir, STEPS_OF_A_NEW_PHI};
use crate::ssa::ids::{Block, PhiId, Value, Variable};
use crate::ssa::phis::{Fate, Phi};
use crate::ssa::rare::{Origin, RegionSkipper};
use crate::ssa::snapshots::{Holding, Snapshot};
use crate::table::{LeanVec, Table};

/// The IR, or none if the operands are only being explored, and no value should be made for them.
type MaybeIr<'a, 'b> = Option<&'a mut (dyn Ir + 'b)>;

/// The operands of the needed phis.
#[derive(Clone, Default)]
pub(super) struct Operands {
    /// Each phi's operands begin here in `values`, one for each of its block's `ends`.
    pub(super) first: Table<PhiId, u32>,
    pub(super) values: LeanVec<Value>,
    /// For a block with phis, where `ends` has the snapshots of its reachable predecessors.
    end_ranges: Table<Block, Range<u32>>,
    ends: LeanVec<Snapshot>,
}

impl Operands {
    /// How many operands each phi of `block` has.
    #[inline(always)]
    pub(super) fn count_in(&self, block: Block) -> usize {
        self.end_ranges[block].len()
    }

    /// Where the snapshots at the ends of the block's reachable predecessors are, in edge order.
    #[inline(always)]
    fn ends_of(&mut self, engine: &Engine, block: Block) -> Range<u32> {
        if self.end_ranges[block].is_empty() {
            let first = self.ends.len();
            for source in engine.cfg.sources(block).map(|it| &engine.cfg[it]) {
                if source.is_reachable() {
                    self.ends.push(source.snapshots.end);
                }
            }
            self.ends[first..].reverse();
            self.end_ranges[block] = first as u32..self.ends.len() as u32;
        }
        self.end_ranges[block].clone()
    }
}

#[derive(Clone, Default)]
pub(super) struct Gatherer {
    /// Whether an instruction uses each of the IR's values.
    pub(super) is_used: Table<Value, bool>,
    /// The needed phis whose operands are still to be found.
    to_gather: LeanVec<PhiId>,
    pub(super) operands: Operands,
    pub(super) stand_ins: StandIns,
    pub(super) skipper: RegionSkipper,
}

impl Gatherer {
    pub(super) fn start(&mut self, engine: &mut Engine, value_count: usize) {
        self.stand_ins.start(engine, value_count);
        self.skipper.reset(engine.gather_budget());
        self.to_gather.clear();
        self.operands.ends.clear();
        self.operands.values.clear();
        if self.stand_ins.ir_phi_count > 0 {
            self.is_used.refill(value_count, false);
            self.operands.end_ranges.refill(engine.cfg.block_count(), 0..0);
            self.operands.first.refill(self.stand_ins.ir_phi_count, 0);
        }
    }

    pub(super) fn gather_used(
        &mut self,
        engine: &mut Engine,
        ir: &mut dyn Ir,
        size_limit: usize,
    ) -> Result<(), TooLarge> {
        for phi in (0..self.stand_ins.ir_phi_count as u32).map(PhiId) {
            let value = engine.phis.phis[phi].value;
            if self.is_used[value] {
                self.need(engine, value);
            }
        }
        self.gather(engine, &mut Some(ir), size_limit)
    }

    /// Follows the watched reads that nothing uses too, so that each variable which may be read
    /// unwritten [has been](Engine::has_been_unwritten).
    pub(super) fn gather_watched(
        &mut self,
        engine: &mut Engine,
        size_limit: usize,
    ) -> Result<(), TooLarge> {
        for position in 0..engine.watched_reads.len() {
            let read = engine.watched_reads[position];
            if engine.cfg[read.block].is_reachable() && !engine.is_exempt(read.variable) {
                self.need(engine, read.value);
            }
        }
        self.gather(engine, &mut None, size_limit)
    }

    /// Marks what stands for `value` as needed, and returns that.
    #[inline(always)]
    fn need(&mut self, engine: &mut Engine, value: Value) -> Value {
        if engine.phis.fates[value].is_known_and_present() {
            return value;
        }
        let value = engine.phis.resolve(value);
        if let Some(phi) = engine.phis.fates[value].as_pending() {
            engine.phis.fates[value] = Fate::UNDECIDED;
            self.to_gather.push(phi);
        }
        value
    }

    fn gather(
        &mut self,
        engine: &mut Engine,
        ir: &mut MaybeIr<'_, '_>,
        size_limit: usize,
    ) -> Result<(), TooLarge> {
        // Taking the phis in the order that they were found keeps those of one block together, so
        // the snapshots of its predecessors stay in the cache.
        let mut done = 0;
        while let Some(&id) = self.to_gather.get(done) {
            done += 1;
            let phi = engine.phis.phis[id];
            if !self.replace_at_once(engine, ir, phi) {
                self.add_operands(engine, ir, id);
            }
            if self.to_gather.len() + self.operands.values.len() > size_limit {
                return Err(TooLarge);
            }
        }
        self.to_gather.clear();
        Ok(())
    }

    /// Removes `phi` if it is known to be trivial without a look at each predecessor.
    #[inline(always)]
    fn replace_at_once(&mut self, engine: &mut Engine, ir: &mut MaybeIr<'_, '_>, phi: Phi) -> bool {
        let (holding, variable) = if engine.cfg[phi.block].is_reachable() {
            match self.skipper.known_at_top(engine, phi.block, phi.variable) {
                Some(holding) => (holding, phi.variable),
                None => return false,
            }
        } else {
            unreachable_origin(engine, phi)
        };
        let same = self.need_holding(engine, ir, holding, variable);
        if same != phi.value {
            engine.phis.fates[phi.value] = Fate::replaced_by(same);
        }
        same != phi.value
    }

    #[inline(always)]
    fn add_operands(&mut self, engine: &mut Engine, ir: &mut MaybeIr<'_, '_>, id: PhiId) {
        let Phi { block, variable, .. } = engine.phis.phis[id];
        let ends = self.operands.ends_of(engine, block);
        self.operands.first[id] = self.operands.values.len() as u32;
        self.skipper.count_steps(ends.len());
        for position in ends {
            let holding = engine.snapshots.get(self.operands.ends[position as usize], variable);
            let operand = self.need_holding(engine, ir, holding, variable);
            self.operands.values.push(operand);
        }
    }

    #[inline(always)]
    fn need_holding(
        &mut self,
        engine: &mut Engine,
        ir: &mut MaybeIr<'_, '_>,
        holding: Holding,
        variable: Variable,
    ) -> Value {
        let value = match holding {
            Holding::Written(value) => value,
            Holding::TopOf(block) => match engine.recall(block, variable) {
                Some(value) => value,
                None => self.make_stand_in(engine, ir, block, variable),
            },
        };
        self.need(engine, value)
    }

    #[inline(never)]
    fn make_stand_in(
        &mut self,
        engine: &mut Engine,
        ir: &mut MaybeIr<'_, '_>,
        block: Block,
        variable: Variable,
    ) -> Value {
        engine.answer(block, variable, |engine, block| {
            if block == engine.cfg.entry() {
                return match ir {
                    Some(ir) => self.stand_ins.for_unwritten(engine, *ir, variable),
                    None => engine.phis.fates.push(Fate::UNDECIDED),
                };
            }
            self.skipper.count_steps(STEPS_OF_A_NEW_PHI);
            let value = engine.phis.fates.push(Fate::UNDECIDED);
            self.operands.first.push(0);
            self.to_gather.push(engine.phis.phis.push(Phi {
                value,
                block,
                variable,
                older_incomplete: PhiId::END,
            }));
            value
        })
    }
}

/// What stands for a used phi of an unreachable block. Reachable code may use one that is known to
/// equal a value from elsewhere. Any other is only used where nothing runs.
#[cold]
fn unreachable_origin(engine: &mut Engine, phi: Phi) -> (Holding, Variable) {
    match engine.known_origin(phi.block, phi.variable) {
        Origin::Value(value) => (Holding::Written(value), phi.variable),
        Origin::TopOf(block, variable) if engine.cfg[block].is_reachable() => {
            (Holding::TopOf(block), variable)
        }
        Origin::TopOf(..) => (Holding::TopOf(engine.cfg.entry()), phi.variable),
    }
}
