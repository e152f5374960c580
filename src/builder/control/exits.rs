//! Break, continue and return.

use super::condition::Condition;
use super::finally::Exit;
use super::tokens::{Breakable, Token};
use super::{Construct, Control, Frame, state};
use crate::builder::{Body, Builder};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, StoredKind, Value};

impl<D: Dialect> Builder<D> {
    /// Leaves a loop, a labelled block or a switch, from any depth, running each `finally` on the
    /// way. Code that follows is dropped, as after a return.
    ///
    /// See [`begin_switch`](Self::begin_switch) for an example.
    #[inline(never)]
    #[track_caller]
    pub fn break_from(&mut self, construct: impl Into<Breakable>) {
        let token = construct.into().0;
        self.within(token, |control, body| control.break_from(body, token));
    }

    /// [Breaks](Self::break_from) if `condition` is false, as the test of a `while` does.
    #[inline(never)]
    #[track_caller]
    pub fn break_unless(
        &mut self,
        condition: impl Into<Condition>,
        construct: impl Into<Breakable>,
    ) {
        let (condition, token) = (condition.into(), construct.into().0);
        self.within(token, |control, body| control.break_unless(body, &condition, token));
    }

    /// Goes to a loop's [update](Self::begin_update), if it has one, and to its next iteration,
    /// running each `finally` on the way. Code that follows is dropped, as after a return.
    ///
    /// See [`end_do_while`](Self::end_do_while) for an example.
    #[inline(never)]
    #[track_caller]
    pub fn continue_loop(&mut self, the_loop: impl Into<Breakable>) {
        let token = the_loop.into().0;
        self.within(token, |control, body| control.continue_loop(body, token));
    }
}

impl Control {
    fn break_from(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        let Frame { exit, finally_depth, .. } = *self.frame(token)?;
        body.draft.check_open()?;
        self.leave_for(body, exit, finally_depth)
    }

    fn break_unless(
        &mut self,
        body: &mut Body<'_>,
        condition: &Condition,
        token: Token,
    ) -> Result<(), Error> {
        let Frame { exit, finally_depth, .. } = *self.frame(token)?;
        self.check_condition(body, condition)?;

        let stop = self.first_stop(&mut body.draft, Exit::Jump(exit), finally_depth);
        let targets = [None, stop.or(Some(exit))];
        let [rest, _] = self.fork(body, condition, targets, ["body", ""])?;
        body.draft.seal_and_enter(rest);
        if let Some(Frame { state: Construct::Loop(state), .. }) = self.frames.last_mut() {
            state.straight = rest;
        }
        Ok(())
    }

    fn continue_loop(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        let frame = self.frame(token)?;
        match &frame.state {
            Construct::Loop(state) if !state.is_updating => body.draft.check_open()?,
            Construct::Loop(_) => return Err(frame.misuse("cannot be continued from its update")),
            _ => return Err(frame.misuse("cannot be continued, since it is not a loop")),
        }
        let update = &mut state!(frame, Loop).update;
        let update = *update.get_or_insert_with(|| body.draft.make_block("continue"));
        let finally_depth = frame.finally_depth;
        self.leave_for(body, update, finally_depth)
    }

    /// Jumps to `target`, which lies inside the outermost `finally_depth` clauses only.
    fn leave_for(
        &mut self,
        body: &mut Body<'_>,
        target: Block,
        finally_depth: usize,
    ) -> Result<(), Error> {
        body.draft.open();
        let stop = self.first_stop(&mut body.draft, Exit::Jump(target), finally_depth);
        body.jump(stop.unwrap_or(target).into())?;
        body.draft.leave();
        Ok(())
    }

    /// Returns `values`, by way of the `finally` clauses around this point.
    pub(in crate::builder) fn ret(
        &mut self,
        body: &mut Body<'_>,
        values: &[Value],
    ) -> Result<(), Error> {
        body.accept_returned(values)?;
        if !self.protecting.is_empty() {
            return self.return_through_finally(body, values);
        }
        body.exit(StoredKind::Return, values);
        Ok(())
    }
}
