//! The statements that shapes are written in.

use std::ops::Range;

use crate::trace::{BlockId, Call, Slot, Trace, VarId};

/// Holds the function's parameter, which every branch tests.
pub(super) const PARAM: Slot = 0;
/// Holds the result of the last statement.
pub(super) const RESULT: Slot = 1;
const OPERAND: Slot = 2;
/// This slot and the later ones are the shape's own.
pub(super) const FIRST_FREE: Slot = 3;

pub(super) struct Sketch {
    pub(super) trace: Trace,
    pub(super) n: u32,
    /// The n/10 variables that the entry writes.
    pub(super) invariants: Range<VarId>,
    /// While this is a list, seals collect in it and are not made.
    pub(super) withheld_seals: Option<Vec<BlockId>>,
}

impl Sketch {
    pub(super) fn new(n: u32) -> Self {
        let mut sketch = Self { trace: Trace::new(1), n, invariants: 0..0, withheld_seals: None };
        sketch.trace.push(Call::Param(PARAM));
        sketch.invariants = sketch.written_vars(n.div_ceil(10));
        sketch
    }

    pub(super) fn finish(mut self) -> Trace {
        if self.withheld_seals.is_some() {
            self.trace.push(Call::SealRest);
        }
        self.trace
    }

    /// The invariants, over and over.
    pub(super) fn invariant(&self, position: u32) -> VarId {
        position % self.invariants.end
    }

    pub(super) fn vars(&mut self, count: u32) -> Range<VarId> {
        self.trace.vars += count;
        self.trace.vars - count..self.trace.vars
    }

    pub(super) fn written_vars(&mut self, count: u32) -> Range<VarId> {
        let vars = self.vars(count);
        vars.clone().for_each(|var| self.assign(var));
        vars
    }

    pub(super) fn written_var(&mut self) -> VarId {
        self.written_vars(1).start
    }

    /// Writes a constant that no other statement has.
    pub(super) fn assign(&mut self, var: VarId) {
        self.trace.push(Call::Const(RESULT, self.trace.calls.len() as u32));
        self.trace.push(Call::Write(var, RESULT));
    }

    /// Uses every one of `vars` in an op.
    pub(super) fn consume(&mut self, vars: impl IntoIterator<Item = VarId>) {
        self.trace.push(Call::Const(RESULT, 1));
        for var in vars {
            self.trace.push(Call::Read(OPERAND, var));
            self.trace.push(Call::Subtract(RESULT, OPERAND));
        }
    }

    /// Writes `var` with a new value that depends on its old one.
    pub(super) fn update(&mut self, var: VarId) {
        self.consume([var]);
        self.trace.push(Call::Write(var, RESULT));
    }

    /// Returns a value that depends on the invariants and on `others`.
    pub(super) fn ret(&mut self, others: impl IntoIterator<Item = VarId>) {
        self.consume(self.invariants.clone().chain(others));
        self.trace.push(Call::Return(RESULT));
    }

    pub(super) fn blocks<const N: usize>(&mut self) -> [BlockId; N] {
        [(); N].map(|()| self.trace.block())
    }

    /// N new blocks for each repeat.
    pub(super) fn rows<const N: usize>(&mut self) -> Vec<[BlockId; N]> {
        (0..self.n).map(|_| self.blocks()).collect()
    }

    pub(super) fn switch_to(&mut self, block: BlockId) {
        self.trace.push(Call::SwitchTo(block));
    }

    pub(super) fn seal(&mut self, block: BlockId) {
        match &mut self.withheld_seals {
            Some(seals) => seals.push(block),
            None => self.trace.push(Call::Seal(block)),
        }
    }

    pub(super) fn enter(&mut self, block: BlockId) {
        self.seal(block);
        self.switch_to(block);
    }

    pub(super) fn jump(&mut self, target: BlockId) {
        self.trace.push(Call::Jump(target));
    }

    pub(super) fn branch(&mut self, then: BlockId, otherwise: BlockId) {
        self.trace.branch(PARAM, then, otherwise);
    }

    /// Jumps to a new block and stays there, without sealing it.
    pub(super) fn begin_header(&mut self) -> BlockId {
        let header = self.trace.block();
        self.jump(header);
        self.switch_to(header);
        header
    }

    /// Branches to `target`, and goes on in a new block if the branch is not taken.
    pub(super) fn maybe_jump(&mut self, target: BlockId) {
        let next = self.trace.block();
        self.branch(target, next);
        self.enter(next);
    }

    /// An if/else with `arm` on both sides.
    pub(super) fn diamond(&mut self, mut arm: impl FnMut(&mut Self)) {
        let [then, otherwise, join] = self.blocks();
        self.branch(then, otherwise);
        for block in [then, otherwise] {
            self.enter(block);
            arm(self);
            self.jump(join);
        }
        self.enter(join);
    }

    /// Begins the body of a while loop, and returns its header and exit.
    pub(super) fn begin_while(&mut self) -> [BlockId; 2] {
        let (header, exit) = (self.begin_header(), self.trace.block());
        self.maybe_jump(exit);
        [header, exit]
    }

    pub(super) fn end_while(&mut self, [header, exit]: [BlockId; 2]) {
        self.jump(header);
        self.seal(header);
        self.enter(exit);
    }
}
