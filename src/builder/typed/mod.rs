//! The builder's part in [`types`](crate::types): what it does only for a dialect that asks.
//!
//! The rest of the builder knows only `Dialect`. So a method that needs a further trait installs
//! function pointers here, and the ordinary calls turn aside only while this state exists.
//! Going through pointers also keeps this code out of other front-ends, where its second use of the
//! builder's hot helpers would stop those from being inlined.

mod branches;
mod constraints;
mod folding;
mod narrowing;
mod untyped;

use alloc::{boxed::Box, vec::Vec};
use core::any::Any;

use super::{Builder, Caller};
use crate::ir::error::Error;
use crate::ir::{Dialect, Inst, Kind, Signature, StoredKind, Value, Values};
use crate::verify::report::locate;
use crate::verify::types::{self, Receiver};

use folding::Folding;
use untyped::Inference;

type OpHook<D> = fn(
    &mut Builder<D>,
    <D as Dialect>::Op,
    &[Value],
    Option<usize>,
    Caller,
) -> Result<Values, Error>;

pub(super) struct Typed<D: Dialect> {
    pub(super) op: OpHook<D>,
    /// The last step of `finish`, once phis are complete and dead blocks are gone. It returns
    /// whether types may have changed.
    pub(super) finish: fn(&mut Builder<D>) -> Result<bool, Error>,

    inference: Option<Inference<D>>,
    folding: Option<Folding<D>>,
    /// The calls made since this state was, in order. A function does not keep callees' types.
    calls: Vec<(Inst, Vec<D::Type>)>,
    /// The stated constraints, whose type only a `Ladder` can name.
    ledger: Option<Box<dyn Any + Send + Sync>>,
}

impl<D: Dialect> Typed<D> {
    pub(super) fn reset(&mut self) {
        let enabled = self.inference.as_ref().filter(|it| it.is_enabled);
        (self.inference, self.ledger) = (enabled.map(Inference::fresh), None);
        self.folding.iter_mut().for_each(Folding::reset);
        self.calls.clear();
    }

    /// The types that `call` must pass, unless it was made before they were kept.
    fn params_of(&self, call: Inst) -> Option<&[D::Type]> {
        let position = self.calls.binary_search_by_key(&call, |it| it.0).ok()?;
        Some(&self.calls[position].1)
    }
}

impl<D: Dialect> Builder<D> {
    fn typed(&mut self) -> &mut Typed<D> {
        self.typed.get_or_insert_with(|| {
            Box::new(Typed {
                op: Self::typed_op,
                finish: Self::finish_typed,
                inference: None,
                folding: None,
                calls: Vec::new(),
                ledger: None,
            })
        })
    }

    /// Folds and infers types if `outer`, the builder of an enclosing function, does.
    pub(super) fn type_like(&mut self, outer: &Self) {
        if let Some(typed) = &outer.typed {
            self.typed = Some(Box::new(Typed {
                inference: typed.inference.as_ref().map(Inference::fresh),
                folding: None,
                calls: Vec::new(),
                ledger: None,
                ..**typed
            }));
            self.fold_like(outer);
        }
    }

    /// Checks, folds and appends an op whose operands are checked.
    fn typed_op(
        &mut self,
        op: D::Op,
        operands: &[Value],
        result_count: Option<usize>,
        at: Caller,
    ) -> Result<Values, Error> {
        let is_provisional = self.any_provisional(operands);
        let is_valid = match self.check_op(&op, operands) {
            Ok(()) => true,
            Err(_) if is_provisional => false,
            Err(error) => return Err(error),
        };
        if !is_valid {
            self.guess_results(&op);
        }
        if let Some(count) = result_count {
            self.expect_results(&op, count)?;
        }
        // An op that may prove invalid must stay, to be reported.
        if is_valid && let Some(results) = self.fold(&op, operands, at)? {
            return Ok(results);
        }
        let inst = self.next_inst();
        let results = self.append(StoredKind::Op(op), operands, at)?;
        self.offer_for_sharing(inst);
        self.mark_results(results.clone(), operands);
        Ok(results)
    }

    /// Keeps the types that the call just appended must pass.
    #[cold]
    #[inline(never)]
    pub(super) fn note_call(&mut self, callee: &Signature<D::Type>) {
        let mut latest = (0..self.function.inst_bound())
            .rev()
            .map(|it| self.function.handle(it));
        let call = latest.find(|&inst| matches!(self.function.kind(inst), Kind::Call(_)));
        if let Some((typed, call)) = self.typed.as_mut().zip(call) {
            typed.calls.push((call, callee.params.clone()));
        }
    }

    fn next_inst(&self) -> Inst {
        self.function.handle(self.function.inst_bound())
    }

    fn finish_typed(&mut self) -> Result<bool, Error> {
        self.restore_constructs();
        let Some(finish) = self.typed().inference.as_ref().map(|it| it.finish) else {
            return Ok(false);
        };
        finish(self)?;
        if self.wants_checks {
            self.check_calls()?;
        }
        Ok(true)
    }

    /// Checks the arguments of calls against their final types.
    fn check_calls(&self) -> Result<(), Error> {
        let function = &self.function;
        for &(call, ref params) in self.typed.iter().flat_map(|it| &it.calls) {
            if function.contains(call)
                && let Kind::Call(callee) = function.kind(call)
            {
                let (args, params) = (function.operands(call), params.iter().copied());
                let mut errors =
                    types::mismatches(function, Receiver::Callee(callee), args, params);
                errors
                    .next()
                    .map_or(Ok(()), |error| Err(locate(function, call, error)))?;
            }
        }
        Ok(())
    }
}
