//! Numbers that order the instructions of a block, with gaps for insertion.

use core::iter::successors;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::budgets::POSITION_GAP;
use crate::ir::{Block, Definition, Inst, Skeleton, Value};

/// A value that exists from the start of its block, such as a parameter, has position 0. The
/// instructions have higher ones.
#[derive(Default)]
pub(super) struct Positions {
    numbers: SecondaryMap<Inst, u64>,
    /// The blocks whose instructions are numbered. A block is numbered when its order is first
    /// asked for.
    numbered: EntitySet<Block>,
}

impl Positions {
    pub(super) fn of(&mut self, function: &Skeleton, inst: Inst) -> u64 {
        let block = function.inst_block(inst);
        if self.numbered.insert(block) {
            for (member, count) in function.insts(block).zip(1..) {
                self.numbers[member] = count * POSITION_GAP.get() as u64;
            }
        }
        self.numbers[inst]
    }

    pub(super) fn of_definition(&mut self, function: &Skeleton, value: Value) -> u64 {
        match function.definition(value) {
            Some(Definition::Result(inst, _)) if !function.is_terminator(inst) => {
                self.of(function, inst)
            }
            _ => 0,
        }
    }

    /// Notes that all the instructions in `heir` have just come from `block`, in order.
    pub(super) fn inherit(&mut self, block: Block, heir: Block) {
        if self.numbered.contains(block) {
            self.numbered.insert(heir)
        } else {
            self.numbered.remove(heir)
        };
    }

    /// Numbers an instruction that has just been placed.
    ///
    /// As Dietz and Sleator (1987) do, this spreads out the shortest run of n instructions whose
    /// numbers span more than n². Any series of insertions then costs logarithmic time for each.
    pub(super) fn insert(&mut self, function: &Skeleton, inst: Inst) {
        if !self.numbered.contains(function.inst_block(inst)) {
            return;
        }
        let base = function.previous_inst(inst).map_or(0, |it| self.numbers[it]);
        let run = successors(Some(inst), |&it| function.next_inst(it));
        let mut ends = run.clone().skip(1).zip(2_u64..);
        let (count, step) = ends
            .find(|&(end, gaps)| self.numbers[end] - base >= gaps * gaps)
            .map_or((usize::MAX, POSITION_GAP.get() as u64), |(end, gaps)| {
                (gaps as usize - 1, (self.numbers[end] - base) / gaps)
            });
        for (member, steps) in run.take(count).zip(1..) {
            self.numbers[member] = base + steps * step;
        }
    }
}
