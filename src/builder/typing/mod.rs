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

use alloc::{boxed::Box, vec::Vec};
use core::any::Any;

use crate::draft::{Detours, Draft, NewEdge};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, StoredKind, Value, Values};
use crate::types::repeated::{ROUNDS, remove_repeated_guards};

pub use exits::ExitState;

use exits::Guards;
use folding::Folding;
use untyped::Inference;

/// A hash table keeps no more room than this between functions, since clearing it would
/// cost each small function as much as the largest.
const LARGEST_REUSED_TABLE: usize = 448;

pub(super) struct Typing<D: Dialect> {
    inference: Option<Box<Inference<D>>>,
    /// The memory of an earlier function's inference, while this one has not asked for any.
    spare_inference: Option<Box<Inference<D>>>,
    folding: Option<Folding<D>>,
    guards: Guards<D::Type>,
    /// The variables' phis, once they are placed.
    phis: Vec<Value>,
    /// The stated constraints, whose type only a `Ladder` can name.
    ledger: Option<Box<dyn Any + Send + Sync>>,
}

impl<D: Dialect> Typing<D> {
    pub(super) fn new() -> Self {
        Self {
            inference: None,
            spare_inference: None,
            folding: None,
            guards: Guards::new(),
            phis: Vec::new(),
            ledger: None,
        }
    }

    /// Begins the function that `draft` has just begun.
    pub(super) fn reset(&mut self, draft: &mut Draft<D>) {
        if let Some(inference) = &mut self.inference {
            inference.reset();
            if !inference.is_enabled {
                self.spare_inference = self.inference.take();
            }
        }
        self.folding.take_if(|folding| !folding.is_on);
        self.folding.iter_mut().for_each(Folding::reset);
        self.guards.reset();
        self.ledger = None;
        self.set_detours(draft);
    }

    /// Takes the calls that typing must see off the plain path.
    pub(super) fn set_detours(&self, draft: &mut Draft<D>) {
        draft.set_detour(Detours::WATCHED, self.inference.is_some());
        draft.set_detour(Detours::FOLDING, self.active_folding().is_some());
    }

    #[inline]
    pub(super) fn watches_ops(&self) -> bool {
        self.inference.is_some() || self.active_folding().is_some()
    }

    /// The state for a nested function, which folds and infers types if this one does.
    pub(super) fn nested(&self) -> Self {
        Self {
            inference: self.inference.as_ref().map(|it| it.fresh().into()),
            folding: self.active_folding().map(Folding::fresh),
            ..Self::new()
        }
    }

    pub(super) fn infers_types(&self) -> bool {
        self.inference.is_some()
    }

    fn active_folding(&self) -> Option<&Folding<D>> {
        self.folding.as_ref().filter(|it| it.is_on)
    }

    /// Checks an op. Returns the values that stand for its results, if it need not be appended.
    #[inline]
    pub(super) fn check_and_fold(
        &mut self,
        draft: &mut Draft<D>,
        op: &D::Op,
        operands: &[Value],
        result_count: Option<usize>,
    ) -> Result<Option<Values>, Error> {
        let mut is_valid = true;
        match &self.inference {
            Some(inference) if draft.any_provisional(operands) => {
                draft.check_operands(operands)?;
                is_valid = draft.try_op(op);
                if !is_valid {
                    inference.guess_results(draft, op);
                }
            }
            _ => draft.check_op(op, operands)?,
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
    #[inline]
    pub(super) fn note_op(&mut self, draft: &mut Draft<D>, results: Values, operands: &[Value]) {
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

    /// Whether a branch on `condition` would fold, if it is valid.
    #[inline]
    pub(super) fn folds_branch(&self, draft: &mut Draft<D>, condition: Value) -> bool {
        self.active_folding().is_some_and(|folding| {
            draft.function().made(condition)
                && folding.as_constant(draft, condition, &StoredKind::Branch).is_some()
        })
    }

    /// How many edges into `block` folding has left out.
    pub(super) fn edges_left_out(&self, block: Block) -> usize {
        (self.folding.as_ref()).map_or(0, |it| it.branches.edges_left_out(block))
    }

    /// Places the phis, and gives the function its final shape and types.
    pub(super) fn finish(&mut self, draft: &mut Draft<D>) -> Result<(), Error> {
        self.phis.clear();
        draft.place_phis(Some(&mut |phi, var| {
            self.phis.push(phi);
            self.inference.iter_mut().for_each(|it| it.note_phi(phi, var));
        }));
        if self.guards.may_repeat(draft.function()) {
            for _ in 0..ROUNDS {
                if !remove_repeated_guards(draft.placed_function()) {
                    break;
                }
                draft.simplify_phis(&self.phis);
            }
        }
        if let Some(folding) = &self.folding {
            folding.branches.restore_constructs(draft.placed_function());
        }
        self.inference.as_mut().map_or(Ok(()), |it| it.finish(draft))
    }
}
