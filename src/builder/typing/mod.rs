//! The builder's part in [`types`](crate::types): inference, guards and constraints.
//!
//! Calls leave the fast path only in a function that infers types. The dialect's lattice is reached
//! through the draft's language, once a call that requires [`Lattice`](crate::types::Lattice) has
//! offered it.

mod constraints;
mod copies;
mod exits;
mod final_types;
mod narrowing;
mod untyped;

use alloc::boxed::Box;
use core::any::Any;

use cranelift_entity::EntitySet;

use crate::draft::{Draft, Provisional};
use crate::ir::error::Error;
use crate::ir::{OpId, Value, Values};
use crate::prune;
use crate::types::repeated::remove_repeated_guards;

pub use exits::ExitState;

use exits::Guards;
use untyped::Inference;

pub(super) struct Typing {
    /// The values whose types are only upper bounds so far, so that a mismatch proves nothing.
    provisional: Provisional,
    inference: Option<Box<Inference>>,
    /// The memory of an earlier function's inference, while this one has not asked for any.
    spare_inference: Option<Box<Inference>>,
    /// Whether each function infers types from its start.
    always_infers: bool,
    guards: Guards,
    /// The stated constraints, whose type only a `Ladder` can name.
    ledger: Option<Box<dyn Any + Send + Sync>>,
}

impl Typing {
    pub(super) fn new() -> Self {
        Self {
            provisional: Provisional::new(),
            inference: None,
            spare_inference: None,
            always_infers: false,
            guards: Guards::default(),
            ledger: None,
        }
    }

    /// Begins the function that `draft` has just begun.
    pub(super) fn reset(&mut self, draft: &mut Draft<'_>) {
        if self.inference.is_some() {
            self.spare_inference = self.inference.take();
            self.provisional.clear();
        }
        self.guards.reset();
        self.ledger = None;
        if self.always_infers {
            self.infer_types(draft);
        }
    }

    /// Makes a nested function infer types if the one around it does.
    pub(super) fn inherit(&mut self, outer: &Self, draft: &mut Draft<'_>) {
        self.always_infers = outer.always_infers;
        if outer.infers_types() {
            self.infer_types(draft);
        }
    }

    #[inline]
    pub(super) fn infers_types(&self) -> bool {
        self.inference.is_some()
    }

    #[inline]
    pub(super) fn provisional(&self) -> &Provisional {
        &self.provisional
    }

    /// Whether the type of any of `values` is only an upper bound so far.
    #[inline]
    pub(super) fn any_provisional(&self, values: &[Value]) -> bool {
        self.infers_types() && values.iter().any(|&it| self.provisional.contains(it))
    }

    /// Checks an op. Returns whether it is known to be valid: if the type of an operand may still
    /// narrow, a refusal is put off, and the results get the top type.
    #[inline]
    pub(super) fn check_op(
        &self,
        draft: &mut Draft<'_>,
        op: OpId,
        operands: &[Value],
    ) -> Result<bool, Error> {
        let Some(inference) = self.inference.as_ref().filter(|_| self.any_provisional(operands))
        else {
            return draft.check_op(op, operands).map(|()| true);
        };
        draft.check_operands(operands)?;
        let is_valid = draft.try_op(op).is_ok();
        if !is_valid {
            let count = draft.language_mut().lattice().result_count(op);
            draft.set_result_types(core::iter::repeat_n(inference.top, count));
        }
        Ok(is_valid)
    }

    /// Notes that `results` have types that follow from those of `operands`.
    #[inline]
    pub(super) fn note_results(&mut self, results: Values, operands: &[Value]) {
        if self.any_provisional(operands) {
            self.provisional.extend(results);
        }
    }

    /// Places the phis, and notes those that belong to untyped variables.
    pub(super) fn place_phis(&mut self, draft: &mut Draft<'_>) {
        match &mut self.inference {
            Some(inference) => draft.place_phis(Some(&mut |phi, var| inference.note_phi(phi, var))),
            None => draft.place_phis(None),
        }
    }

    #[inline]
    pub(super) fn has_several_guards(&self) -> bool {
        self.guards.count() > 1
    }

    /// Removes the guards that an equal one dominates, and the phis that only they needed.
    pub(super) fn remove_repeated_guards(
        &self,
        draft: &mut Draft<'_>,
        fixed: &EntitySet<Value>,
        kept: &[Value],
    ) {
        if self.guards.may_repeat(draft.function()) {
            let (function, terms) = draft.placed_function();
            if remove_repeated_guards(function, terms, fixed) {
                prune::remove_dead_phis(function, fixed, kept);
            }
        }
    }
}
