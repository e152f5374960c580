//! Removing the needed phis that merge only one value.
//!
//! Two phis must stay although they look removable. One is `phi(v, undefined)`, because `v` need
//! not dominate it. The other is any phi judged by dominance before the end, since a later edge can
//! undo that. So the only test here is which values flow where.

use super::Finisher;
use crate::ssa::engine::Engine;
use crate::ssa::ids::{PhiId, Value};
use crate::ssa::phis::Fate;
use crate::table::Gently;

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
        for &phi in &self.sorted {
            if !self.decide_at_a_glance(engine, phi) {
                undecided.push_gently(phi);
            }
        }
        undecided.retain(|&phi| !self.decide_at_a_glance(engine, phi));
        if !undecided.is_empty() {
            self.decide_cycles(engine, &undecided);
        }
        self.undecided = undecided;
        let phis = &engine.phis;
        (self.sorted).retain(|&phi| phis.fates[phis.phis[phi].value] == Fate::STAYS);
    }

    /// Sorts the needed phis by the order in which their blocks were begun, and then by their own.
    fn sort_by_block(&mut self, engine: &Engine) {
        let phis = &engine.phis;
        let needed = (0..).map(PhiId).zip(phis.phis.items());
        let needed = needed.filter(|(_, phi)| phis.fates[phi.value] == Fate::UNDECIDED);
        let ranked = needed.map(|(id, phi)| (id, engine.cfg[phi.block].rank() as usize));

        self.positions.refill(engine.cfg.begun().len() + 1, 0);
        (ranked.clone()).for_each(|(_, rank)| self.positions[rank] += 1);
        let mut total = 0;
        for position in &mut self.positions {
            total += core::mem::replace(position, total);
        }
        self.sorted.refill(total as usize, PhiId::END);
        for (phi, rank) in ranked {
            self.sorted[self.positions[rank] as usize] = phi;
            self.positions[rank] += 1;
        }
    }

    /// Removes a trivial phi, and keeps one with two different operands that surely stay. Returns
    /// whether it was either.
    #[inline(always)]
    fn decide_at_a_glance(&self, engine: &mut Engine, id: PhiId) -> bool {
        let itself = engine.phis.phis[id].value;
        let (mut only, mut is_trivial, mut sure) = (itself, true, itself);
        for &operand in &self.operands[self.operand_range(engine, id)] {
            let operand = engine.phis.resolve(operand);
            if engine.phis.fates[operand] == Fate::STAYS {
                if sure != itself && sure != operand {
                    engine.phis.fates[itself] = Fate::STAYS;
                    return true;
                }
                sure = operand;
            }
            is_trivial &= (operand == only) | (operand == itself) | (only == itself);
            only = core::hint::select_unpredictable(only == itself, operand, only);
        }
        let is_trivial = is_trivial && only != itself;
        if is_trivial {
            engine.phis.fates[itself] = Fate::replaced_by(only);
        }
        is_trivial
    }

    /// Phis that feed each other can be redundant together, though none is trivial alone.
    #[inline(never)]
    fn decide_cycles(&mut self, engine: &mut Engine, undecided: &[PhiId]) {
        self.flow.reset(engine.phis.fates.len());
        for &id in undecided {
            for position in self.operand_range(engine, id) {
                let operand = engine.phis.resolve(self.operands[position]);
                if engine.phis.fates[operand] == Fate::STAYS {
                    self.flow.add_source(operand.0);
                }
                self.flow.add_flow(operand.0, engine.phis.phis[id].value.0);
            }
        }
        // Only unchecked code can have phis that no value reaches. They stay as they are.
        for &id in undecided {
            engine.phis.fates[engine.phis.phis[id].value] = Fate::STAYS;
        }
        for (value, replacement) in self.flow.solve() {
            if let Some(replacement) = replacement {
                engine.phis.fates[Value(value)] = Fate::replaced_by(Value(replacement));
            }
        }
    }
}
