//! Finding the operands of the phis that are needed.

use core::ops::Range;

use super::{Finisher, TooLarge};
use crate::ssa::engine::{Engine, Ir, Origin, STEPS_OF_A_NEW_PHI};
use crate::ssa::ids::{Block, PhiId, Value, Variable};
use crate::ssa::phis::{Fate, Phi};
use crate::ssa::snapshots::Holding;

/// The IR, or none if the operands are only being explored, and no value should be made for them.
type MaybeIr<'a, 'b> = Option<&'a mut (dyn Ir + 'b)>;

impl Finisher {
    pub(super) fn gather_used(
        &mut self,
        engine: &mut Engine,
        ir: &mut dyn Ir,
    ) -> Result<(), TooLarge> {
        for phi in (0..self.ir_phi_count as u32).map(PhiId) {
            let value = engine.phis.phis[phi].value;
            if self.is_used[value] {
                self.need(engine, value);
            }
        }
        self.gather(engine, &mut Some(ir))
    }

    /// Follows the watched reads that nothing uses too, so that each variable which may be read
    /// unwritten [has been](Engine::has_been_unwritten).
    pub(super) fn gather_watched(&mut self, engine: &mut Engine) -> Result<(), TooLarge> {
        if self.ir_phi_count == 0 {
            return Ok(());
        }
        for position in 0..engine.watched_reads.len() {
            let read = engine.watched_reads[position];
            if engine.cfg[read.block].is_reachable() && !engine.is_exempt(read.variable) {
                self.need(engine, read.value);
            }
        }
        self.gather(engine, &mut None)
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

    fn gather(&mut self, engine: &mut Engine, ir: &mut MaybeIr<'_, '_>) -> Result<(), TooLarge> {
        // In the order that they were found, which keeps one block's phis together.
        let mut done = 0;
        while let Some(&id) = self.to_gather.get(done) {
            done += 1;
            let phi = engine.phis.phis[id];
            if !self.replace_at_once(engine, ir, phi) {
                self.add_operands(engine, ir, id);
            }
            if self.to_gather.len() + self.operands.len() > self.room {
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
            match self.short_cut(engine, phi.block, phi.variable) {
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

    /// What `variable` holds at the top of a reachable block, if it surely needs no phi there.
    #[inline(always)]
    pub(super) fn short_cut(
        &mut self,
        engine: &Engine,
        block: Block,
        variable: Variable,
    ) -> Option<Holding> {
        self.steps += 1;
        if self.steps > self.allowance {
            core::hint::cold_path();
            let regions = self.regions.get_or_insert_default();
            if !core::mem::replace(&mut self.has_regions, true) {
                regions.find(engine);
            }
            if let Some(holding) = regions.skip(engine, block, variable) {
                return Some(holding);
            }
        }
        engine.known_at_top(block, variable)
    }

    #[inline(always)]
    fn add_operands(&mut self, engine: &mut Engine, ir: &mut MaybeIr<'_, '_>, id: PhiId) {
        let Phi { block, variable, .. } = engine.phis.phis[id];
        let ends = self.ends_of(engine, block);
        self.first_operand[id] = self.operands.len() as u32;
        self.steps += ends.len();
        for position in ends {
            let holding = engine.snapshots.get(self.ends[position as usize], variable);
            let operand = self.need_holding(engine, ir, holding, variable);
            self.operands.push(operand);
        }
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
                return self.unwritten(engine, ir, variable);
            }
            self.steps += STEPS_OF_A_NEW_PHI;
            let value = engine.phis.fates.push(Fate::UNDECIDED);
            self.first_operand.push(0);
            self.to_gather.push(engine.phis.phis.push(Phi {
                value,
                block,
                variable,
                older_incomplete: PhiId::END,
            }));
            value
        })
    }

    /// Two variables may share one unwritten value, and a phi of the two is then trivial. So they
    /// must share their stand-in too.
    #[cold]
    fn unwritten(
        &mut self,
        engine: &mut Engine,
        ir: &mut MaybeIr<'_, '_>,
        variable: Variable,
    ) -> Value {
        let fates = &mut engine.phis.fates;
        let Some(ir) = ir else {
            return fates.push(Fate::UNDECIDED);
        };
        let value = ir.unwritten(variable);
        self.as_real(value).unwrap_or_else(|| {
            let stand_in = self.unwritten.entry(value);
            *stand_in.or_insert_with(|| fates.push(Fate::STAYS))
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
