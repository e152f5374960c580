//! Numbers that order the instructions of a block, with gaps for insertion.

use core::iter::successors;

use cranelift_entity::SecondaryMap;

use crate::ir::{Definition, Dialect, Function, Inst, Value};

/// A block's parameters have position 0, and its instructions higher ones.
pub(super) struct Positions(SecondaryMap<Inst, u64>);

const GAP: u64 = 1 << 28;

impl Positions {
    pub(super) fn new<D: Dialect>(function: &Function<D>) -> Self {
        let mut positions = SecondaryMap::new();
        for block in function.blocks() {
            for (inst, count) in function.insts(block).zip(1..) {
                positions[inst] = count * GAP;
            }
        }
        Self(positions)
    }

    pub(super) fn of(&self, inst: Inst) -> u64 {
        self.0[inst]
    }

    pub(super) fn of_definition<D: Dialect>(&self, function: &Function<D>, value: Value) -> u64 {
        match function.definition(value) {
            Some(Definition::Result(inst, _)) => self.of(inst),
            _ => 0,
        }
    }

    /// Numbers an instruction that has just been placed.
    ///
    /// As Dietz and Sleator (1987) do, this spreads out the shortest run of n instructions that has
    /// more than n² of room. Any series of insertions then costs logarithmic time for each.
    pub(super) fn insert<D: Dialect>(&mut self, function: &Function<D>, inst: Inst) {
        let base = function.previous_inst(inst).map_or(0, |it| self.of(it));
        let run = successors(Some(inst), |&it| function.next_inst(it));
        let mut ends = run.clone().skip(1).zip(2_u64..);
        let (count, step) = ends
            .find(|&(end, gaps)| self.of(end) - base >= gaps * gaps)
            .map_or((usize::MAX, GAP), |(end, gaps)| {
                (gaps as usize - 1, (self.of(end) - base) / gaps)
            });
        for (member, steps) in run.take(count).zip(1..) {
            self.0[member] = base + steps * step;
        }
    }
}
