//! Break and continue.

use super::finally::Exit;
use super::tokens::Breakable;
use super::{Frame, State};
use crate::builder::{Builder, Caller, Cursor};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Value};

impl<D: Dialect> Builder<D> {
    /// Leaves a loop, a labelled block or a switch, from any depth, running each `finally` on the
    /// way. Code that follows is dropped, as after a return.
    ///
    /// See [`begin_switch`](Self::begin_switch) for an example.
    #[track_caller]
    pub fn break_from(&mut self, construct: impl Into<Breakable>) {
        let token = construct.into().0;
        self.attempt(|b, at| {
            let (exit, finally_depth) = b.frame(token).map(|it| (it.exit, it.finally_depth))?;
            b.leave_for(exit, finally_depth, at)
        });
    }

    /// [Breaks](Self::break_from) if `condition` is false, as the test of a `while` does.
    #[track_caller]
    pub fn break_unless(&mut self, condition: Value, construct: impl Into<Breakable>) {
        let token = construct.into().0;
        self.attempt(|b, at| {
            let Frame {
                exit,
                finally_depth,
                ..
            } = *b.frame(token)?;
            b.open(at)?;
            let target = b
                .first_stop(Exit::Jump(exit), finally_depth, at)
                .unwrap_or(exit);
            let body = b.make_block("body", at);
            b.try_branch(condition, [body.into(), target.into()], at)?;
            b.seal_and_enter(body, at);
            if let Some(Frame {
                state: State::Loop(state),
                ..
            }) = b.control.frames.last_mut()
            {
                state.straight = body;
            }
            Ok(())
        });
    }

    /// Goes to a loop's [update](Self::begin_update), if it has one, and to its next iteration,
    /// running each `finally` on the way. Code that follows is dropped, as after a return.
    ///
    /// See [`end_do_while`](Self::end_do_while) for an example.
    #[track_caller]
    pub fn continue_loop(&mut self, the_loop: impl Into<Breakable>) {
        let token = the_loop.into().0;
        self.attempt(|b, at| {
            let frame = b.frame(token)?;
            let (finally_depth, update) = match &frame.state {
                State::Loop(state) if !state.is_updating => (frame.finally_depth, state.update),
                State::Loop(_) => return Err(frame.misuse("cannot be continued from its update")),
                _ => return Err(frame.misuse("cannot be continued, since it is not a loop")),
            };
            let update = update.unwrap_or_else(|| b.make_block("continue", at));
            b.leave_for(update, finally_depth, at)?;
            super::state!(b.frame(token)?, Loop).update = Some(update);
            Ok(())
        });
    }

    /// Jumps to `target`, which lies inside the outermost `finally_depth` clauses only.
    fn leave_for(&mut self, target: Block, finally_depth: usize, at: Caller) -> Result<(), Error> {
        self.open(at)?;
        let stop = self.first_stop(Exit::Jump(target), finally_depth, at);
        self.try_jump(stop.unwrap_or(target).into(), at)?;
        self.cursor = Cursor::Left;
        Ok(())
    }
}
