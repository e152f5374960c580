//! Which of the caller's lines made each instruction and parameter, for errors found at the end.

use alloc::vec::Vec;

use cranelift_codegen::ir::{Block, Inst, Value};

use super::errors::Caller;

#[derive(Default)]
pub(super) struct Lines {
    /// In the order of their instructions.
    calls: Vec<Call>,
    params: Vec<(Value, Caller)>,
    /// Each call that has led a branch to a new target, oldest first.
    moves: Vec<(Inst, Block, Caller)>,
}

struct Call {
    at: Caller,
    first: Inst,
    /// A cursor makes any number of instructions unseen, so it answers for all up to the next call.
    is_cursor: bool,
}

impl Lines {
    pub(super) fn clear(&mut self) {
        self.calls.clear();
        self.params.clear();
        self.moves.clear();
    }

    pub(super) fn reserve(&mut self, insts: usize) {
        self.calls.reserve(insts);
    }

    #[inline]
    pub(super) fn add_inst(&mut self, inst: Inst, at: Caller) {
        self.calls.push(Call { at, first: inst, is_cursor: false });
    }

    /// Notes a cursor, whose first instruction would be `first`.
    #[inline]
    pub(super) fn add_cursor(&mut self, first: Inst, at: Caller) {
        self.calls.push(Call { at, first, is_cursor: true });
    }

    #[inline]
    pub(super) fn add_param(&mut self, param: Value, at: Caller) {
        self.params.push((param, at));
    }

    pub(super) fn add_move(&mut self, branch: Inst, target: Block, at: Caller) {
        self.moves.push((branch, target, at));
    }

    /// The last call that has led a branch to a target for which `is_wanted` holds.
    pub(super) fn of_move(&self, is_wanted: impl Fn(Inst, Block) -> bool) -> Option<Caller> {
        self.moves.iter().rfind(|it| is_wanted(it.0, it.1)).map(|it| it.2)
    }

    /// An instruction that was made directly in the function has no line.
    pub(super) fn of_inst(&self, inst: Inst) -> Option<Caller> {
        let call = self.calls[..self.calls.partition_point(|call| call.first <= inst)].last()?;
        (call.is_cursor || call.first == inst).then_some(call.at)
    }

    pub(super) fn of_param(&self, param: Value) -> Option<Caller> {
        self.params.iter().find(|it| it.0 == param).map(|it| it.1)
    }
}
