//! Ending a function, with what each feature adds to that.

use alloc::vec::Vec;

use super::{Body, Builder, Closures, Control};
use crate::draft::SlowFlags;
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
        self.finish_keeping(&[], |_| {})
    }

    /// The reads of [`Unwritten::Warn`](crate::Unwritten::Warn) variables that may precede every
    /// write, in the function that [`finish`](Self::finish) has just returned and in its closures.
    ///
    /// ```
    /// use sealant::basic::{Basic, Op, Type};
    /// use sealant::{Builder, Unwritten, Way};
    ///
    /// // int x; if (flag) x = 1; return x;
    /// let mut b = Builder::new(Basic, "f");
    /// let flag = b.param("flag", Type::Bool);
    /// b.set_span(4..5);
    /// let x = b.var("x", Type::Int);
    /// b.set_unwritten(x, Unwritten::Warn);
    /// b.set_span(11..15);
    /// let test = b.begin_if(flag);
    /// let one = b.op(Op::Int(1), []);
    /// b.write(x, one);
    /// b.end_if(test);
    /// b.set_span(31..32);
    /// let result = b.read(x);
    /// b.ret([result]);
    /// assert_eq!(b.finish()?.phi_count(), 1);
    ///
    /// let read = &b.warnings()[0];
    /// assert_eq!((read.name(), read.declaration()), ("x", Some((4..5).into())));
    /// assert!(!read.is_always_unwritten());
    /// let branch = read.branches()[0];
    /// assert_eq!((branch.span, branch.way), (Some((11..15).into()), Way::False));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn warnings(&self) -> &[UndefinedRead] {
        &self.warnings
    }

    /// Like [`finish`](Self::finish), where the phis among `kept` count as used. It calls
    /// `commit` once there is no way back.
    #[track_caller]
    pub(super) fn finish_keeping(
        &mut self,
        kept: &[Value],
        commit: fn(&mut Body<'_>),
    ) -> Result<Function<D>, Error> {
        let finished = self.attempt(|b| {
            finish_outermost(
                &mut b.body,
                (&mut b.control, &mut b.closures),
                kept,
                commit,
                &mut b.warnings,
            )
        });
        match finished {
            Some(()) => Ok(self.body.draft.take_function()),
            None => Err(self.status.failure()),
        }
    }
}

fn finish_outermost(
    body: &mut Body<'_>,
    (control, closures): (&mut Control, &mut Closures),
    kept: &[Value],
    commit: fn(&mut Body<'_>),
    all_warnings: &mut Vec<UndefinedRead>,
) -> Result<(), Error> {
    closures.check_outermost()?;
    let mut own = solve(body, (control, closures), kept)?;
    let mut errors = closures.with_nested_reads(own.clone());
    errors.retain(|it| !it.is_warning);
    if !errors.is_empty() {
        body.draft.abandon();
        return Err(Error::from_undefined_reads(errors));
    }
    commit(body);
    complete(body, kept)?;
    body.draft.hide_removed_blocks(&mut own);
    *all_warnings = closures.with_nested_reads(own);
    body.draft.set_flag(SlowFlags::HALTED, true);
    Ok(())
}

/// Checks that the function has ended, decides which phis stay, and returns the undefined reads.
pub(super) fn solve(
    body: &mut Body<'_>,
    (control, closures): (&mut Control, &mut Closures),
    kept: &[Value],
) -> Result<Vec<UndefinedRead>, Error> {
    let draft = &mut body.draft;
    let made_reads = draft.watched_read_count();
    control.check_all_ended()?;
    draft.check_ended()?;
    control.check_stray_edges(draft)?;
    if let Some(unwritten) = &mut body.unwritten {
        unwritten.decide(draft, control)?;
    }
    draft.solve(kept)?;
    let Some(mut suspects) = draft.suspects() else {
        return Ok(Vec::new());
    };
    match &body.unwritten {
        Some(unwritten) => unwritten.drop_impossible_reads(draft, control, &mut suspects)?,
        None => control.drop_impossible_reads(draft, &mut suspects),
    }
    draft.mark_cleared(&suspects, made_reads);
    closures.excuse_captures(draft, &mut suspects);
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    Ok(match &body.unwritten {
        Some(unwritten) => unwritten.report(draft, control, suspects),
        None => draft.report(suspects, |outline| control.witness(outline, Default::default())),
    })
}

/// Gives a solved function its final shape and types. It can then be taken from the draft.
///
/// Each step returns at once unless the function has used its feature.
pub(super) fn complete(body: &mut Body<'_>, kept: &[Value]) -> Result<(), Error> {
    let may_equate = body.typing.may_equate_undefined(body.draft.function());
    let may_prune = may_equate
        || body.handlers.has_had_any()
        || body.typing.has_several_guards()
        || body.unwritten.is_some();
    let fixed = may_prune.then(|| body.handlers.fixed_params(body.draft.function()));
    body.typing.place_phis(&mut body.draft);
    body.draft.placed_function().0.forget_undefined_phis();
    if let Some(fixed) = &fixed {
        if let Some(unwritten) = &body.unwritten {
            unwritten.place_flags(&mut body.draft, fixed);
        }
        body.handlers.prune_params(&mut body.draft, fixed, kept);
        body.typing.remove_repeated_guards(&mut body.draft, fixed, kept);
    }
    body.restore_folded_constructs();
    body.typing.infer_final_types(&mut body.draft)?;
    if let Some(fixed) = fixed.filter(|_| may_equate) {
        body.typing.remove_phis_of_undefined(&mut body.draft, &fixed, kept)?;
    }
    body.merges.skip_empty_latches(&mut body.draft);
    body.merges.restore_stubs(&mut body.draft);
    body.draft.conclude()
}
