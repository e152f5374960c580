//! The result, in the IR's own values.

use super::Finisher;
use super::minimize::Needed;
use crate::ssa::cfg::Cfg;
use crate::ssa::engine::{Engine, Ir};
use crate::ssa::ids::{Block, Value, Variable};
use crate::ssa::phis::Fate;

/// The final value of a phi that nothing needs.
const GONE: Value = Value(u32::MAX);

/// Which phis stay, with their operands, and what replaces the others.
pub(crate) struct Placement<'a> {
    finisher: &'a Finisher,
    engine: &'a Engine,
}

/// The phis that stay in one block, in the order that they were made.
pub(crate) struct BlockPhis<'a> {
    pub(crate) block: Block,
    phis: &'a [Needed],
    placement: &'a Placement<'a>,
}

impl Finisher {
    /// Has the IR make the phis that stay and that it does not know yet.
    pub(crate) fn conclude<'a>(
        &'a mut self,
        engine: &'a mut Engine,
        ir: &mut dyn Ir,
    ) -> Placement<'a> {
        if self.has_phis() {
            self.find_final_values(engine, ir);
        }
        Placement { finisher: self, engine }
    }

    /// What stands for `value` in the end, once that is [concluded](Self::conclude).
    pub(crate) fn final_value(&self, value: Value) -> Option<Value> {
        let value = self.finals.get(self.gatherer.stand_ins.as_real(value)?)?;
        Some(*value).filter(|&it| it != GONE)
    }

    fn find_final_values(&mut self, engine: &mut Engine, ir: &mut dyn Ir) {
        let phis = &mut engine.phis;
        let stand_ins = &self.gatherer.stand_ins;
        self.finals.refill_with((0..stand_ins.ir_value_count as u32).map(Value));
        self.finals.extend_to(phis.fates.len(), GONE);
        for (&value, &stand_in) in &stand_ins.unwritten {
            self.finals[stand_in] = value;
        }
        for phi in &phis.phis.items()[stand_ins.ir_phi_count..] {
            if phis.fates[phi.value] == Fate::STAYS {
                self.finals[phi.value] = ir.new_phi(phi.block, phi.variable);
            }
        }
        for id in phis.phis.ids() {
            let value = phis.phis[id].value;
            let resolved = phis.resolve(value);
            let stays = phis.fates[resolved] == Fate::STAYS;
            self.finals[value] = if stays { self.finals[resolved] } else { GONE };
        }
    }
}

impl<'a> Placement<'a> {
    /// Each phi that the IR has made and must remove, with what takes its place. That is never
    /// removed itself, and is missing only if the phi has no use.
    pub(crate) fn removed(&self) -> impl Iterator<Item = (Value, Option<Value>)> {
        let count = self.finisher.gatherer.stand_ins.ir_phi_count;
        let phis = self.engine.phis.phis.items()[..count].iter();
        let pairs = phis.map(|phi| (phi.value, self.finisher.finals[phi.value]));
        let removed = pairs.filter(|(value, replacement)| value != replacement);
        removed.map(|(value, replacement)| (value, Some(replacement).filter(|&it| it != GONE)))
    }

    pub(crate) fn cfg(&self) -> &'a Cfg {
        &self.engine.cfg
    }

    /// What stands for the IR's value with each index. A phi that is gone has none that is valid.
    pub(crate) fn final_values(&self) -> &'a [Value] {
        self.finisher.finals.items()
    }

    /// Whether an instruction uses `phi`, which the IR has made.
    pub(crate) fn is_used(&self, phi: Value) -> bool {
        self.finisher.gatherer.is_used[phi]
    }

    /// How many phis stay, and how many operands they have in all.
    pub(crate) fn counts(&self) -> (usize, usize) {
        let sorted = &self.finisher.minimizer.sorted;
        let operands = |phi: &Needed| self.finisher.gatherer.operands.count_in(phi.block);
        (sorted.len(), sorted.iter().map(operands).sum())
    }

    /// Each block that keeps a phi, once.
    pub(crate) fn blocks(&'a self) -> impl Iterator<Item = BlockPhis<'a>> {
        let groups = self.finisher.minimizer.sorted.chunk_by(|a, b| a.block == b.block);
        groups.map(|phis| BlockPhis { block: phis[0].block, phis, placement: self })
    }
}

impl BlockPhis<'_> {
    #[inline(always)]
    pub(crate) fn values(&self) -> impl ExactSizeIterator<Item = Value> {
        let finals = &self.placement.finisher.finals;
        self.phis.iter().map(|phi| finals[phi.value])
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = Variable> {
        let phis = &self.placement.engine.phis.phis;
        self.phis.iter().map(|phi| phis[phi.id].variable)
    }

    /// Each phi's operand on an edge. Those from reachable blocks are numbered, oldest first.
    #[inline(always)]
    pub(crate) fn operands(&self, edge: usize) -> impl ExactSizeIterator<Item = Value> {
        let finisher = self.placement.finisher;
        let operands = &finisher.gatherer.operands.values[edge..];
        let finals = finisher.finals.items();
        self.phis.iter().map(|phi| finals[operands[phi.first_operand as usize].0 as usize])
    }
}
