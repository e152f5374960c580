//! Removing the needed phis that merge only one value.
//!
//! Two phis must stay although they look removable. One is `phi(v, undefined)`, because `v` need
//! not dominate it. The other is any phi judged by dominance before the end, since a later edge can
//! undo that. So the only test here is which values flow where.

use core::hint::select_unpredictable as select;

use super::gather::Operands;
use crate::graph::ValueFlow;
use crate::ssa::engine::Engine;
use crate::ssa::ids::{Block, PhiId, Value};
use crate::ssa::phis::{Fate, Phi};
use crate::table::LeanVec;

/// A phi that something needs, with its operands found.
#[derive(Clone, Copy)]
pub(super) struct Needed {
    pub(super) id: PhiId,
    pub(super) value: Value,
    pub(super) first_operand: u32,
    pub(super) block: Block,
}

impl Needed {
    const BLANK: Self = Self { id: PhiId(0), value: Value(0), first_operand: 0, block: Block(0) };

    #[inline(always)]
    fn operands(self, operands: &Operands) -> &[Value] {
        &operands.values[self.first_operand as usize..][..operands.count_in(self.block)]
    }
}

#[derive(Clone, Default)]
pub(super) struct Minimizer {
    /// The needed phis by the order of their blocks, and after minimizing, those that stay.
    pub(super) sorted: LeanVec<Needed>,
    /// For each block's rank, where its next phi goes in `sorted`.
    positions: LeanVec<u32>,
    undecided: LeanVec<Needed>,
    flow: ValueFlow,
}

impl Minimizer {
    pub(super) fn start(&mut self) {
        self.sorted.clear();
    }

    /// Leaves the phis that stay in `sorted`.
    pub(super) fn minimize(&mut self, engine: &mut Engine, operands: &Operands) {
        self.sort_by_block(engine, operands);
        // In that order most phis come after their operands. A loop header's come before those on
        // its back edges, and the second sweep settles most of them.
        self.undecided.clear();
        for &phi in self.sorted.iter() {
            if !decide_at_a_glance(engine, phi, operands) {
                self.undecided.push(phi);
            }
        }
        self.undecided.retain(|&phi| !decide_at_a_glance(engine, phi, operands));
        if !self.undecided.is_empty() {
            self.decide_cycles(engine, operands);
        }
        self.sorted.retain(|phi| engine.phis.fates[phi.value] == Fate::STAYS);
    }

    /// Sorts the needed phis by the order in which their blocks were begun, and then by their own.
    fn sort_by_block(&mut self, engine: &Engine, operands: &Operands) {
        let phis = &engine.phis;
        let needed = (0..).map(PhiId).zip(phis.phis.items());
        let needed = needed.filter(|(_, phi)| phis.fates[phi.value] == Fate::UNDECIDED);
        let rank = |block: Block| engine.cfg[block].rank() as usize;

        self.positions.refill(engine.cfg.begun().len() + 1, 0);
        needed.clone().for_each(|(_, phi)| self.positions[rank(phi.block)] += 1);
        let mut total = 0;
        for position in self.positions.iter_mut() {
            total += core::mem::replace(position, total);
        }
        self.sorted.refill(total as usize, Needed::BLANK);
        for (id, &Phi { value, block, .. }) in needed {
            let position = &mut self.positions[rank(block)];
            let first_operand = operands.first[id];
            self.sorted[*position as usize] = Needed { id, value, first_operand, block };
            *position += 1;
        }
    }

    /// Phis that feed each other can be redundant together, though none is trivial alone.
    #[inline(never)]
    fn decide_cycles(&mut self, engine: &mut Engine, operands: &Operands) {
        self.flow.reset(engine.phis.fates.len());
        for &phi in self.undecided.iter() {
            for &operand in phi.operands(operands) {
                let operand = engine.phis.resolve(operand);
                if engine.phis.fates[operand] == Fate::STAYS {
                    self.flow.add_source(operand.0);
                }
                self.flow.add_flow(operand.0, phi.value.0);
            }
        }
        // The search gives no verdict on a phi that no value reaches, which only unchecked code can
        // have. So every phi stays unless the search finds its replacement.
        for phi in self.undecided.iter() {
            engine.phis.fates[phi.value] = Fate::STAYS;
        }
        for (value, replacement) in self.flow.solve() {
            if let Some(replacement) = replacement {
                engine.phis.fates[Value(value)] = Fate::replaced_by(Value(replacement));
            }
        }
    }
}

/// Removes a trivial phi, and keeps one with two different operands that surely stay. Returns
/// whether it was either.
#[inline(always)]
fn decide_at_a_glance(engine: &mut Engine, phi: Needed, operands: &Operands) -> bool {
    let itself = phi.value;
    let phis = &mut engine.phis;
    // Which operands differ is hard to predict, so this keeps ranges and does not branch.
    let mut others = Spread::EMPTY;
    let mut sure = Spread::EMPTY;
    for &operand in phi.operands(operands) {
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
