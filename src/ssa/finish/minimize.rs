//! Removing the needed phis that merge only one value.
//!
//! Two phis must stay although they look removable. One is `phi(v, undefined)`, because `v` need
//! not dominate it. The other is any phi judged by dominance before the end, since a later edge can
//! undo that. So the only test here is which values flow where.

use core::hint::select_unpredictable as select;

use super::{Finisher, Needed};
use crate::ssa::engine::Engine;
use crate::ssa::ids::{Block, PhiId, Value};
use crate::ssa::phis::{Fate, Phi};

impl Finisher {
    /// Leaves the phis that stay in `sorted`.
    pub(super) fn minimize(&mut self, engine: &mut Engine) {
        if self.ir_phi_count == 0 {
            return;
        }
        self.sort_by_block(engine);
        // In that order most phis come after their operands. A loop header's come before those on
        // its back edges, and the second sweep settles most of them.
        let mut undecided = core::mem::take(&mut self.undecided);
        undecided.clear();
        for &phi in self.sorted.iter() {
            if !self.decide_at_a_glance(engine, phi) {
                undecided.push(phi);
            }
        }
        undecided.retain(|&phi| !self.decide_at_a_glance(engine, phi));
        if !undecided.is_empty() {
            self.decide_cycles(engine, &undecided);
        }
        self.undecided = undecided;
        (self.sorted).retain(|phi| engine.phis.fates[phi.value] == Fate::STAYS);
    }

    /// Sorts the needed phis by the order in which their blocks were begun, and then by their own.
    fn sort_by_block(&mut self, engine: &Engine) {
        let phis = &engine.phis;
        let needed = (0..).map(PhiId).zip(phis.phis.items());
        let needed = needed.filter(|(_, phi)| phis.fates[phi.value] == Fate::UNDECIDED);
        let rank = |block: Block| engine.cfg[block].rank() as usize;

        self.positions.refill(engine.cfg.begun().len() + 1, 0);
        (needed.clone()).for_each(|(_, phi)| self.positions[rank(phi.block)] += 1);
        let mut total = 0;
        for position in self.positions.iter_mut() {
            total += core::mem::replace(position, total);
        }
        self.sorted.refill(total as usize, Needed::BLANK);
        for (id, &Phi { value, block, .. }) in needed {
            let (position, first_operand) =
                (&mut self.positions[rank(block)], self.first_operand[id]);
            self.sorted[*position as usize] = Needed { id, value, first_operand, block };
            *position += 1;
        }
    }

    /// Removes a trivial phi, and keeps one with two different operands that surely stay. Returns
    /// whether it was either.
    #[inline(always)]
    fn decide_at_a_glance(&self, engine: &mut Engine, phi: Needed) -> bool {
        let (itself, phis) = (phi.value, &mut engine.phis);
        // Which operands differ is hard to predict, so this keeps ranges and does not branch.
        let (mut others, mut sure) = (Spread::EMPTY, Spread::EMPTY);
        for &operand in self.operands_of(phi) {
            let operand = phis.resolve(operand);
            others.include_if(operand != itself, operand);
            sure.include_if(phis.fates[operand] == Fate::STAYS, operand);
            if sure.has_several() {
                phis.fates[itself] = Fate::STAYS;
                return true;
            }
        }
        let only = others.only();
        only.inspect(|&it| phis.fates[itself] = Fate::replaced_by(it)).is_some()
    }

    /// Phis that feed each other can be redundant together, though none is trivial alone.
    #[inline(never)]
    fn decide_cycles(&mut self, engine: &mut Engine, undecided: &[Needed]) {
        self.flow.reset(engine.phis.fates.len());
        let mut flow = core::mem::take(&mut self.flow);
        for &phi in undecided {
            for &operand in self.operands_of(phi) {
                let operand = engine.phis.resolve(operand);
                if engine.phis.fates[operand] == Fate::STAYS {
                    flow.add_source(operand.0);
                }
                flow.add_flow(operand.0, phi.value.0);
            }
        }
        self.flow = flow;
        // Only unchecked code can have phis that no value reaches. They stay as they are.
        for phi in undecided {
            engine.phis.fates[phi.value] = Fate::STAYS;
        }
        for (value, replacement) in self.flow.solve() {
            if let Some(replacement) = replacement {
                engine.phis.fates[Value(value)] = Fate::replaced_by(Value(replacement));
            }
        }
    }
}

/// The least and the greatest of some values.
#[derive(Clone, Copy)]
struct Spread(u32, u32);

impl Spread {
    const EMPTY: Self = Self(u32::MAX, 0);

    #[inline(always)]
    fn include_if(&mut self, counts: bool, value: Value) {
        self.0 = self.0.min(select(counts, value.0, u32::MAX));
        self.1 = self.1.max(select(counts, value.0, 0));
    }

    #[inline(always)]
    fn has_several(self) -> bool {
        self.0 < self.1
    }

    #[inline(always)]
    fn only(self) -> Option<Value> {
        (self.0 == self.1).then_some(Value(self.0))
    }
}
