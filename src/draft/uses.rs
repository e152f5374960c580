//! Checking the values that a call is given: their function, their dominance and their types.

use alloc::{format, vec::Vec};
use core::fmt::{Debug, Display};

use cranelift_entity::EntityRef;

use super::dominance::{Purpose, RemoteUse};
use super::{Draft, Provisional, Var};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Skeleton, Ty, Value};
use crate::ssa::{Origin, ids};
use crate::verify::dominance::{BrokenUse, Role};
use crate::verify::rules;
use crate::verify::types::{self, Receiver};

/// The home of a value that exists only on the edges of its instruction.
const NOWHERE: ids::Block = ids::Block(u32::MAX);

impl Draft<'_> {
    /// Checks that `value` is this function's, and returns its type.
    #[inline(always)]
    pub(crate) fn check_value(&self, value: Value) -> Result<Ty, Error> {
        (self.function.type_if_made(value)).ok_or_else(|| self.foreign_value(value))
    }

    /// Checks that `value` is available here, and returns its type.
    ///
    /// No later edge may break the use, unless this call is [rejected](Self::forget_rejected_call).
    #[inline(always)]
    pub(crate) fn check_use(&mut self, value: Value, purpose: Purpose) -> Result<Ty, Error> {
        match self.function.type_if_available(value, self.current()) {
            Some(ty) => Ok(ty),
            None => self.check_remote_use(value, purpose),
        }
    }

    #[inline(never)]
    fn check_remote_use(&mut self, value: Value, purpose: Purpose) -> Result<Ty, Error> {
        let ty = self.check_value(value)?;
        // Once control has left, the use will be in a block that nothing can reach, so it needs no
        // check of dominance.
        if !self.has_left() {
            self.check_use_in(self.current(), value, purpose)?;
        }
        Ok(ty)
    }

    /// Like [`check_use`](Self::check_use), at the end of any begun block, for a checked value.
    pub(crate) fn check_use_in(
        &mut self,
        block: Block,
        value: Value,
        purpose: Purpose,
    ) -> Result<(), Error> {
        let home = self.function.home(value);
        if !self.is_checking || home == Some(block) || home == Some(self.function.entry()) {
            return Ok(());
        }
        let mut usage = RemoteUse {
            value: value.into(),
            home: home.map_or(NOWHERE, Into::into),
            block: block.into(),
            purpose,
            made_at: self.line,
            inst_count: self.function.inst_bound() as u32,
        };
        if home.is_some() && self.dominance.add_use(self.engine.cfg(), usage) {
            return Ok(());
        }
        if let Some(home) = true_home(&self.function, &mut self.engine, usage.value) {
            usage.home = home;
            if self.dominance.add_use(self.engine.cfg(), usage) {
                return Ok(());
            }
        }
        Err(self.broken(usage, &[]))
    }

    /// Forgets the uses that a rejected call had checked before its fault.
    pub(crate) fn forget_rejected_call(&mut self) {
        self.dominance.forget_uses_at(self.function.inst_bound());
        // The types that the rejected call has named stay in the function's table, and count
        // towards its size.
        self.audit();
    }

    /// Checks that edges from the current block to `targets` break no use, and then counts on them
    /// being made.
    #[inline(never)]
    pub(super) fn accept_late_edges(&mut self, targets: &[ids::Block]) -> Result<(), Error> {
        if !self.is_checking {
            return Ok(());
        }
        let source = self.engine.current_block();
        let Some(general) = self.dominance.checker_for(self.engine.cfg(), source, targets) else {
            return Ok(());
        };
        let (function, engine) = (&self.function, &mut self.engine);
        let relocate = |value| true_home(function, engine, value);
        let accepted = general.add_edges(source, targets, function.inst_bound(), relocate);
        accepted.map_err(|usage| self.broken(usage, targets))
    }

    /// Notes that `value` is available in the current block, whatever edges follow.
    #[inline]
    pub(crate) fn note_available(&mut self, value: Value) {
        self.function.set_seen_in(value, self.current());
    }

    /// Whether `above` dominates the current block whatever edges follow.
    pub(crate) fn surely_dominates(&mut self, above: Block) -> bool {
        let below = self.engine.current_block();
        above == self.function.entry()
            || !self.has_left()
                && self.dominance.surely_dominates(&self.engine, above.into(), below)
    }

    /// The error for a use that is broken as it is made, or else by edges to `new_targets`.
    #[cold]
    fn broken(&mut self, usage: RemoteUse, new_targets: &[ids::Block]) -> Error {
        let origin = self.engine.origin(usage.value);
        let value = self.engine.value_of_origin(origin);
        let value = value.unwrap_or_else(|| self.engine.resolve(usage.value));
        let variable;
        let role = match usage.purpose {
            Purpose::Operand => Role::Operand,
            Purpose::Argument(target) => Role::Argument(self.block(target)),
            Purpose::Write(var) => {
                variable = format!("{}", self.show_var(Var::new(var.index())));
                Role::Write(&variable)
            }
        };
        let targets: Vec<_> = new_targets.iter().map(|&it| self.block(it)).collect();
        let new_edges = Some((self.current(), &targets[..]));
        let broken = BrokenUse {
            value: self.value(value),
            block: self.block(usage.block),
            role,
            made_at: (!new_targets.is_empty()).then_some(usage.made_at),
        };
        broken.next_error(&self.function, new_edges, &mut self.dominance.rejections)
    }

    /// Checks that `value` is this function's, and may go into `destination`, which has type `ty`.
    #[inline]
    pub(crate) fn check_stored(
        &self,
        value: Value,
        ty: Ty,
        destination: &dyn Display,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        self.check_value(value)?;
        let verdict = types::check_assignment(self.any_function(), value, ty, destination);
        self.unless_excused(&[value], verdict, provisional)
    }

    /// Checks the number and types of checked values that go to a block, a callee or a return.
    #[inline]
    pub(super) fn check_passed(
        &self,
        receiver: Receiver<'_>,
        values: &[Value],
        expected: impl ExactSizeIterator<Item = Ty> + Clone,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        types::check_count(&self.function, receiver, values.len(), expected.len())?;
        if values.iter().map(|&it| self.function.type_of(it)).eq(expected.clone()) {
            return Ok(());
        }
        let mismatch = types::mismatches(self.any_function(), receiver, values, expected).next();
        self.unless_excused(values, mismatch.map_or(Ok(()), Err), provisional)
    }

    /// A verdict on the types of `values`, unless checks are off or those types may still narrow.
    #[inline(always)]
    pub(super) fn unless_excused(
        &self,
        values: &[Value],
        verdict: Result<(), Error>,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        let is_excused = || !self.is_checking || values.iter().any(|&it| provisional.contains(it));
        verdict.or_else(|error| if is_excused() { Ok(()) } else { Err(error) })
    }

    /// Gives a phi the type that has been inferred for it so far.
    pub(crate) fn set_phi_type(&mut self, phi: Value, ty: Ty) {
        self.function.set_type(phi, ty);
    }

    #[cold]
    #[inline(never)]
    fn foreign_value(&self, value: Value) -> Error {
        self.foreign("value", value.index, &{ value })
    }

    #[cold]
    #[inline(never)]
    pub(super) fn foreign_block(&self, block: Block) -> Error {
        self.foreign("block", block.index, &{ block })
    }

    /// The error for a handle that this function did not make. `noun` says what it is.
    #[cold]
    pub(crate) fn foreign(&self, noun: &str, index: u32, handle: &dyn Debug) -> Error {
        /// Placeholders count down from the largest index.
        const FIRST_PLACEHOLDER: u32 = 1 << 31;
        if index < FIRST_PLACEHOLDER {
            return rules::foreign(format_args!("{noun} {handle:?}"), self.function.name());
        }
        let message = format!("this {noun} is a placeholder, returned by a call that failed");
        Error::new(ErrorKind::ForeignHandle, message)
    }
}

/// The block of the definition that `value` is known to equal, which for a redundant phi lies above
/// its own.
fn true_home(
    function: &Skeleton,
    engine: &mut crate::ssa::Engine,
    value: ids::Value,
) -> Option<ids::Block> {
    match engine.origin(value) {
        Origin::Value(value) => function.home(Value::new(value.index())).map(Into::into),
        Origin::TopOf(block, _) => Some(block),
    }
}
