//! Putting values back on the operand stack.
//!
//! No instruction moves, so effects and traps keep their order. Each block is walked backwards
//! with a stack of the operands that later instructions still want. A result that is on top of
//! that stack when its definition is reached can travel on the operand stack. Any other goes
//! through a local.

use std::ops::Range;

use sealant::entity::{EntitySet, SecondaryMap};
use sealant::{Block, Definition, Function, Inst, Value};

use crate::dialect::Wasm;

/// One WebAssembly instruction, with values in place of locals.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    Run(Inst),
    Get(Value),
    Set(Value),
    Tee(Value),
    Drop,
}

/// The stack code of every block.
#[derive(Default)]
pub(crate) struct Schedule {
    /// Each block's actions, last first.
    actions: Vec<Action>,
    ranges: SecondaryMap<Block, Range<usize>>,
    without_local: EntitySet<Value>,
}

impl Schedule {
    pub(crate) fn new(function: &Function<Wasm<'_>>) -> Self {
        let mut scheduler = Scheduler {
            function,
            use_counts: count_uses(function),
            wanted: Vec::new(),
            times_wanted: SecondaryMap::new(),
            schedule: Self::default(),
        };
        function.blocks().for_each(|block| scheduler.block(block));
        scheduler.schedule
    }

    /// The block's code, which ends by running its terminator.
    pub(crate) fn actions(&self, block: Block) -> impl Iterator<Item = Action> {
        self.actions[self.ranges[block].clone()].iter().rev().copied()
    }

    pub(crate) fn needs_local(&self, value: Value) -> bool {
        !self.without_local.contains(value)
    }
}

struct Scheduler<'a, 'b> {
    function: &'b Function<Wasm<'a>>,
    use_counts: SecondaryMap<Value, u32>,
    /// What must be on the operand stack at the current place.
    wanted: Vec<Value>,
    times_wanted: SecondaryMap<Value, u32>,
    schedule: Schedule,
}

impl Scheduler<'_, '_> {
    fn block(&mut self, block: Block) {
        let start = self.schedule.actions.len();
        for inst in self.function.insts(block).rev() {
            while self.wanted.last().is_some_and(|&top| !self.can_stay(top, inst)) {
                self.get_top();
            }
            self.place_results(inst);
            self.schedule.actions.push(Action::Run(inst));
            for &operand in self.function.operands(inst) {
                self.wanted.push(operand);
                self.times_wanted[operand] += 1;
            }
        }
        while !self.wanted.is_empty() {
            self.get_top();
        }
        self.schedule.ranges[block] = start..self.schedule.actions.len();
    }

    /// Whether `top` can be on the operand stack already when `inst` has run.
    fn can_stay(&self, top: Value, inst: Inst) -> bool {
        let Some(Definition::Result(source, _)) = self.function.definition(top) else {
            return false;
        };
        if source == inst {
            return self.leaves_results(inst);
        }
        // It would lie beneath all of `inst`, whose own results must then leave the stack.
        self.use_counts[top] == 1
            && self.function.inst_block(source) == self.function.inst_block(inst)
            && self.function.results(inst).all(|result| self.times_wanted[result] == 0)
    }

    /// Whether the results of `inst` are wanted just where it leaves them.
    fn leaves_results(&self, inst: Inst) -> bool {
        let results = self.function.results(inst);
        let mut wanted = self.wanted.iter().rev();
        // `local.tee` reaches only the last result.
        results.rev().enumerate().all(|(depth, result)| {
            wanted.next() == Some(&result)
                && self.times_wanted[result] == 1
                && (depth == 0 || self.use_counts[result] == 1)
        })
    }

    fn place_results(&mut self, inst: Inst) {
        let stays = self.leaves_results(inst);
        for result in self.function.results(inst) {
            let uses_by_local = self.use_counts[result] - u32::from(stays);
            self.schedule.actions.extend(match (stays, uses_by_local) {
                (true, 0) => None,
                (true, _) => Some(Action::Tee(result)),
                (false, 0) => Some(Action::Drop),
                (false, _) => Some(Action::Set(result)),
            });
            if uses_by_local == 0 {
                self.schedule.without_local.insert(result);
            }
            if stays {
                self.pop_wanted();
            }
        }
    }

    fn get_top(&mut self) {
        let value = self.pop_wanted();
        self.schedule.actions.push(Action::Get(value));
    }

    fn pop_wanted(&mut self) -> Value {
        let value = self.wanted.pop().expect("a value is wanted");
        self.times_wanted[value] -= 1;
        value
    }
}

fn count_uses(function: &Function<Wasm<'_>>) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::new();
    for block in function.blocks() {
        let operands = function.insts(block).flat_map(|inst| function.operands(inst));
        let args = function.outgoing(block).iter().flat_map(|&edge| function.args(edge));
        operands.chain(args).for_each(|&value| counts[value] += 1);
    }
    counts
}
