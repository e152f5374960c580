//! Keeping the first error, so that a front-end needs no `?` after each call.

use alloc::format;
use core::{fmt::Debug, panic::Location};

use super::{Builder, Caller};
use crate::ir::Dialect;
use crate::ir::error::{Error, ErrorKind};

impl<D: Dialect> Builder<D> {
    /// The error of the first rejected call, if there has been one.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Takes the error, so that building goes on as if the rejected call had not been made.
    ///
    /// The calls since then have done nothing either, and the handles that they returned are
    /// placeholders, which every call rejects. That goes for `end_` calls too, so take the error
    /// before ending the construct or closure in which it arose.
    ///
    /// ```
    /// use sealant::basic::{Basic, Op};
    /// use sealant::{Builder, ErrorKind};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let yes = b.op(Op::Bool(true), []);
    /// b.op(Op::Add, [yes, yes]);
    /// assert_eq!(b.take_error().unwrap().kind(), ErrorKind::InvalidOp);
    /// b.ret([yes]);
    /// assert!(b.finish().is_ok());
    /// ```
    pub fn take_error(&mut self) -> Option<Error> {
        self.is_halted = self.is_finished;
        self.error.take()
    }

    /// Makes a rejected call panic with its error, which gives a backtrace of the front-end.
    pub fn set_panic_on_error(&mut self, on: bool) {
        self.panics_on_error = on;
    }

    /// Runs one public call, unless the builder has halted. The call must check before it changes
    /// anything.
    #[inline(always)]
    #[track_caller]
    pub(super) fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut Self, Caller) -> Result<T, Error>,
    ) -> Option<T> {
        if self.is_halted {
            self.note_ignored_call();
            return None;
        }
        match call(self, Location::caller()) {
            Ok(result) => Some(result),
            Err(error) => {
                self.fail(error);
                None
            }
        }
    }

    #[cold]
    #[track_caller]
    fn note_ignored_call(&mut self) {
        if self.error.is_none() {
            let message = "the function is finished; call `restart` to begin another";
            self.fail(Error::new(ErrorKind::Misuse, message));
        }
    }

    #[cold]
    #[track_caller]
    pub(super) fn fail(&mut self, error: Error) {
        let mut error = error.at_caller();
        if !self.is_finished {
            error = error
                .with_span(self.function.current_span())
                .in_block(self.current);
        }
        assert!(!self.panics_on_error, "{error}");
        self.dominance.forget_rejected_call();
        (self.error, self.is_halted) = (Some(error), true);
    }

    /// The error for a handle that this function did not make. `noun` says what it is.
    #[cold]
    pub(super) fn foreign(&self, noun: &str, index: u32, handle: &dyn Debug) -> Error {
        /// Placeholders count down from the largest index.
        const FIRST_PLACEHOLDER: u32 = 1 << 31;
        let message = if index >= FIRST_PLACEHOLDER {
            format!("this {noun} is a placeholder, returned by a call that failed")
        } else {
            format!(
                "{noun} {handle:?} belongs to another function, not to `{}`",
                self.function.name()
            )
        };
        let error = Error::new(ErrorKind::ForeignHandle, message);
        match noun == "value" && index < FIRST_PLACEHOLDER && self.closures.is_inside_one() {
            true => error.note("a closure captures only variables, so write the value to one"),
            false => error,
        }
    }
}
