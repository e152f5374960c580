//! Ending a function, with what each feature adds to that.

use alloc::vec::Vec;

use super::{Body, Builder, Control, Status};
use crate::ir::error::{Error, UndefinedRead};
use crate::ir::{Dialect, Function, Value};

impl<D: Dialect> Builder<D> {
    /// Seals what is left, drops unreachable blocks, and returns minimal, pruned SSA.
    ///
    /// The error is that of the first rejected call, or a block without a terminator, or else
    /// holds [all the reads](Error::undefined_reads) that may precede a write. After an error the
    /// builder can still be printed.
    #[track_caller]
    pub fn finish(&mut self) -> Result<Function<D>, Error> {
        self.finish_keeping(&[])
    }

    /// Like [`finish`](Self::finish), where the phis among `kept` count as used.
    #[track_caller]
    pub(super) fn finish_keeping(&mut self, kept: &[Value]) -> Result<Function<D>, Error> {
        let function = self.attempt(|b| {
            b.closures.check_outermost()?;
            let reads = solve(&mut b.body, &b.control, kept)?;
            (b.closures.check_all_written(reads)).inspect_err(|_| b.body.draft.abandon())?;
            b.body.finish()
        });
        let failure = || {
            self.error()
                .cloned()
                .expect("a call fails only with an error")
        };
        let function = function.ok_or_else(failure)?;
        self.set_status(Status::Finished);
        Ok(function)
    }
}

/// Checks that the function has ended, decides which phis stay, and returns the undefined reads.
pub(super) fn solve<D: Dialect>(
    body: &mut Body<D>,
    control: &Control,
    kept: &[Value],
) -> Result<Vec<UndefinedRead>, Error> {
    let draft = &mut body.draft;
    control.check_all_ended()?;
    draft.check_ended()?;
    control.check_stray_edges(draft)?;
    draft.solve(kept)?;
    let Some(mut suspects) = draft.suspects() else {
        return Ok(Vec::new());
    };
    control.drop_impossible_reads(draft, &mut suspects);
    Ok(draft.report(suspects))
}
