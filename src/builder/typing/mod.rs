//! The builder's part in [`types`](crate::types): what it does only for a dialect that asks.
//!
//! The rest of the builder knows only `Dialect`. So a method that needs a further trait installs a
//! small table of function pointers here, and calls leave the plain path only while this state
//! exists. Boxed trait objects would do too, but only for dialects that borrow nothing.

mod branches;
mod constraints;
mod copies;
mod exits;
mod folding;
mod narrowing;
mod untyped;

use alloc::boxed::Box;
use core::any::Any;

use crate::draft::{Draft, NewEdge};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, StoredKind, Value, Values};

pub use exits::ExitState;

use exits::Guards;
use folding::Folding;
use untyped::Inference;

pub(super) struct Typing<D: Dialect> {
    inference: Option<Inference<D>>,
    folding: Option<Folding<D>>,
    guards: Guards<D::Type>,
    /// The stated constraints, whose type only a `Ladder` can name.
    ledger: Option<Box<dyn Any + Send + Sync>>,
}

impl<D: Dialect> Typing<D> {
    pub(super) fn new() -> Self {
        Self {
            inference: None,
            folding: None,
            guards: Guards::new(),
            ledger: None,
        }
    }

    /// Begins another function. Returns whether any feature carries over to it.
    pub(super) fn reset(&mut self) -> bool {
        let enabled = self.inference.as_ref().filter(|it| it.is_enabled);
        (self.inference, self.ledger) = (enabled.map(Inference::fresh), None);
        self.guards = Guards::new();
        self.folding.take_if(|folding| !folding.is_on);
        self.folding.iter_mut().for_each(Folding::reset);
        self.inference.is_some() || self.folding.is_some()
    }

    /// The state for a nested function, which folds and infers types if this one does.
    pub(super) fn nested(&self) -> Self {
        Self {
            inference: self.inference.as_ref().map(Inference::fresh),
            folding: self.active_folding().map(Folding::fresh),
            guards: Guards::new(),
            ledger: None,
        }
    }

    pub(super) fn infers_types(&self) -> bool {
        self.inference.is_some()
    }

    fn active_folding(&self) -> Option<&Folding<D>> {
        self.folding.as_ref().filter(|it| it.is_on)
    }

    /// Checks an op. Returns the values that stand for its results, if it need not be appended.
    pub(super) fn check_and_fold(
        &mut self,
        draft: &mut Draft<D>,
        op: &D::Op,
        operands: &[Value],
        result_count: Option<usize>,
    ) -> Result<Option<Values>, Error> {
        draft.check_operands(operands)?;
        let verdict = draft.check_op_types(op, operands);
        let is_valid = verdict.is_ok();
        match &self.inference {
            Some(inference) if !is_valid && draft.any_provisional(operands) => {
                inference.guess_results(draft, op);
            }
            _ => verdict?,
        }
        draft.check_result_count(op, result_count)?;

        draft.open();
        // An op that may prove invalid must stay, to be reported.
        let Some(folding) = self.active_folding().filter(|_| is_valid) else {
            return Ok(None);
        };
        let folded = (folding.hooks.fold)(self, draft, op, operands)?;
        if folded.is_some() {
            draft.accept_uses();
        }
        Ok(folded)
    }

    /// Notes the op that has just been appended.
    pub(super) fn note_op(&mut self, draft: &mut Draft<D>, results: Values, operands: &[Value]) {
        if let Some(folding) = &mut self.folding {
            folding.offer_for_sharing(draft);
        }
        if let Some(inference) = &mut self.inference {
            inference.mark_results(draft, results, operands);
        }
    }

    /// Ends the block with a jump if `operand` decides which edge is taken, and returns whether it
    /// did. The other targets are checked all the same.
    pub(super) fn fold_fork(
        &mut self,
        draft: &mut Draft<D>,
        kind: &StoredKind<D::Op, D::Type>,
        operand: Value,
        edges: &[NewEdge<'_, D::Type>],
    ) -> Result<bool, Error> {
        match self.folding.as_mut().filter(|it| it.is_on) {
            Some(folding) => folding.jump_if_constant(draft, kind, operand, edges),
            None => Ok(false),
        }
    }

    /// How many edges into `block` folding has left out.
    pub(super) fn edges_left_out(&self, block: Block) -> usize {
        (self.folding.as_ref()).map_or(0, |it| it.branches.edges_left_out(block))
    }

    /// Places the phis, and gives the function its final shape and types.
    pub(super) fn finish(&mut self, draft: &mut Draft<D>) -> Result<(), Error> {
        let inference = &mut self.inference;
        draft.place_phis(|phi, var| inference.iter_mut().for_each(|it| it.note_phi(phi, var)));
        if let Some(folding) = &self.folding {
            folding.branches.restore_constructs(draft.placed_function());
        }
        self.inference
            .as_ref()
            .map_or(Ok(()), |it| it.finish(draft))
    }
}
