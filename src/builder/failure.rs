//! Keeping the first error, so that a front-end needs no `?` after each call.

use alloc::format;
use core::panic::Location;

use super::{Builder, Closures, Control};
use crate::draft::{Caller, Draft, SlowFlags};
use crate::ir::Dialect;
use crate::ir::error::{Error, ErrorKind};

pub(super) struct Status {
    error: Option<Error>,
    panics_on_error: bool,
}

impl<D: Dialect> Builder<D> {
    /// The error of the first rejected call, if there has been one.
    pub fn error(&self) -> Option<&Error> {
        self.status.error.as_ref()
    }

    /// Takes the error, so that building goes on as if the rejected call had not been made.
    ///
    /// The calls since then have done nothing either, and the handles that they returned are
    /// placeholders, which every call rejects. That goes for `end_` calls too, so take the error
    /// before ending the construct or closure in which it arose.
    ///
    /// One kind of error is final: a fault that [`finish`](Self::finish) or
    /// [`end_closure`](Self::end_closure) finds once the phis are placed, which is one of inferred
    /// types or one that checks would have caught while they were off. Later calls then fail until
    /// [`restart`](Self::restart).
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
        self.status.take_error(&mut self.body.draft)
    }

    /// Makes a rejected call panic with its error, which gives a backtrace of the front-end.
    pub fn set_panic_on_error(&mut self, on: bool) {
        self.status.panics_on_error = on;
    }

    /// Runs one public call, unless the builder has halted. The call must check before it changes
    /// anything.
    #[inline(always)]
    #[track_caller]
    pub(super) fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Option<T> {
        self.attempt_at(Location::caller(), call)
    }

    /// Like [`attempt`](Self::attempt), for the call at `line`.
    #[inline(always)]
    pub(super) fn attempt_at<T>(
        &mut self,
        line: Caller,
        call: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Option<T> {
        self.body.draft.begin_call(line);
        if self.body.draft.has_flag(SlowFlags::OF_ANY_CALL) {
            self.fail(None);
            return None;
        }
        match call(self) {
            Ok(result) => Some(result),
            Err(error) => {
                self.fail(Some(error));
                None
            }
        }
    }

    /// Keeps the error of a rejected call. Given `None`, it keeps the reason why the builder
    /// accepts no call at all.
    #[cold]
    #[inline(never)]
    fn fail(&mut self, error: Option<Error>) {
        self.status.fail(error, &mut self.body.draft, &self.control, &self.closures);
    }
}

impl Status {
    pub(super) fn new() -> Self {
        Self { error: None, panics_on_error: false }
    }

    pub(super) fn reset(&mut self) {
        self.error = None;
    }

    /// The error of the call that has just failed.
    #[cold]
    pub(super) fn failure(&self) -> Error {
        self.error.clone().expect("a call fails only with an error")
    }

    fn take_error(&mut self, draft: &mut Draft<'_>) -> Option<Error> {
        draft.set_flag(SlowFlags::HALTED, draft.is_finished());
        self.error.take()
    }

    fn fail(
        &mut self,
        error: Option<Error>,
        draft: &mut Draft<'_>,
        control: &Control,
        closures: &Closures,
    ) {
        if self.error.is_some() {
            return;
        }
        let error = control.explain(error.unwrap_or_else(|| refusal(draft)));
        let mut error = closures.advise(error).at(Some(draft.line()));
        if !draft.is_finished() {
            error = error.with_span(draft.span()).in_block(draft.current());
        }
        assert!(!self.panics_on_error, "{error}");
        draft.forget_rejected_call();
        draft.set_flag(SlowFlags::HALTED, true);
        self.error = Some(error);
    }
}

/// Why a builder that has no error yet takes no call.
fn refusal(draft: &Draft<'_>) -> Error {
    let state = match (draft.is_finished(), draft.is_handed_over()) {
        (false, _) => return draft.too_large(),
        (true, true) => "is finished",
        (true, false) => "has failed its last checks",
    };
    Error::new(ErrorKind::Misuse, format!("the function {state}; call `restart` to begin another"))
}
