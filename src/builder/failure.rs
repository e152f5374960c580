//! Keeping the first error, so that a front-end needs no `?` after each call.

use core::panic::Location;

use super::Builder;
use crate::draft::Detours;
use crate::ir::Dialect;
use crate::ir::error::{Error, ErrorKind};

pub(super) enum Status {
    Building,
    Failed(Error),
    Finished,
}

impl<D: Dialect> Builder<D> {
    /// The error of the first rejected call, if there has been one.
    pub fn error(&self) -> Option<&Error> {
        match &self.status {
            Status::Failed(error) => Some(error),
            Status::Building | Status::Finished => None,
        }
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
        let error = self.error().cloned();
        self.set_status(match self.body.draft.is_finished() {
            true => Status::Finished,
            false => Status::Building,
        });
        error
    }

    /// Makes a rejected call panic with its error, which gives a backtrace of the front-end.
    pub fn set_panic_on_error(&mut self, on: bool) {
        self.panics_on_error = on;
    }

    pub(super) fn set_status(&mut self, status: Status) {
        let is_halted = !matches!(status, Status::Building);
        self.body.draft.set_detour(Detours::HALTED, is_halted);
        self.status = status;
    }

    /// Runs one public call, unless the builder has halted. The call must check before it changes
    /// anything.
    #[inline(always)]
    #[track_caller]
    pub(super) fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Option<T> {
        self.body.draft.set_line(Location::caller());
        if self.body.draft.has_detour(Detours::OF_ANY_CALL) {
            self.refuse();
            return None;
        }
        call(self).map_err(|error| self.fail(error)).ok()
    }

    #[cold]
    #[inline(never)]
    fn refuse(&mut self) {
        match self.status {
            Status::Failed(_) => {}
            Status::Building => self.fail(self.body.draft.too_large()),
            Status::Finished => {
                let message = match self.body.draft.is_handed_over() {
                    true => "the function is finished; call `restart` to begin another",
                    false => {
                        "the function has failed its last checks; call `restart` to begin another"
                    }
                };
                self.fail(Error::new(ErrorKind::Misuse, message));
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, error: Error) {
        let draft = &mut self.body.draft;
        let error = self.control.explain(error);
        let mut error = self.closures.advise(error).at(Some(draft.line()));
        if !draft.is_finished() {
            error = error.with_span(draft.span()).in_block(draft.current());
        }
        assert!(!self.panics_on_error, "{error}");
        draft.forget_rejected_call();
        self.set_status(Status::Failed(error));
    }
}
