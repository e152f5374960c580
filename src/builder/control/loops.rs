//! Loops and labelled blocks.

use super::tokens::{Labelled, Loop, Token};
use super::{State, state};
use crate::builder::{Builder, Caller, Cursor};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Label, Value};

pub(super) struct LoopState {
    header: Block,
    /// The continue target. A loop gets a block for it only when it needs one.
    pub(super) update: Option<Block>,
    pub(super) is_updating: bool,
    /// The header, or the block after the latest conditional break. Unlike the merge of an inner
    /// construct, such a block can be the continue target itself.
    pub(super) straight: Block,
}

impl<D: Dialect> Builder<D> {
    /// Begins a loop, which repeats until it is left.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    ///
    /// // power = 1; while power < n { power += power }
    /// let mut b = Builder::new(Basic, "next_power_of_two");
    /// let (n, power) = (b.param("n", Type::Int), b.var("power", Type::Int));
    /// let one = b.op(Op::Int(1), []);
    /// b.write(power, one);
    /// let doubling = b.begin_loop();
    /// let now = b.read(power);
    /// let is_small = b.op(Op::Lt, [now, n]);
    /// b.break_unless(is_small, &doubling);
    /// let double = b.op(Op::Add, [now, now]);
    /// b.write(power, double);
    /// b.end_loop(doubling);
    /// let result = b.read(power);
    /// b.ret([result]);
    /// assert_eq!(basic::run(&b.finish()?, &[Int(100)])?, [Int(128)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn begin_loop(&mut self) -> Loop {
        let token = self.attempt(|b, at| {
            b.open(at)?;
            let (header, exit) = (b.make_block("loop", at), b.make_block("exit", at));
            b.try_jump(header.into(), at)?;
            b.enter(header);
            b.control.loop_header = Some(header);
            let state = LoopState {
                header,
                update: None,
                is_updating: false,
                straight: header,
            };
            Ok(b.push_frame(exit, State::Loop(state), at))
        });
        Loop(token.unwrap_or(Token::PLACEHOLDER))
    }

    /// Begins the part of a loop that a [continue](Self::continue_loop) goes to: the update of a
    /// `for`, or the test of a `do…while`. A loop need not have one.
    #[track_caller]
    pub fn begin_update(&mut self, the_loop: &Loop) {
        self.attempt(|b, at| {
            let frame = b.innermost(the_loop.0)?;
            if state!(frame, Loop).is_updating {
                return Err(frame.misuse("is in its update already"));
            }
            b.enter_update(the_loop.0, at)
        });
    }

    /// Ends a loop with a jump back to its start. What follows runs after a break.
    #[track_caller]
    pub fn end_loop(&mut self, the_loop: Loop) {
        self.attempt(|b, at| b.close_loop(the_loop.0, None, at));
    }

    /// Ends a loop that repeats only if `condition` is true.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Type};
    ///
    /// // do { if skip { continue } } while again
    /// let mut b = Builder::new(Basic, "f");
    /// let (skip, again) = (b.param("skip", Type::Bool), b.param("again", Type::Bool));
    /// let the_loop = b.begin_loop();
    /// let branch = b.begin_if(skip);
    /// b.continue_loop(&the_loop);
    /// b.end_if(branch);
    /// b.begin_update(&the_loop);
    /// b.end_do_while(the_loop, again);
    /// b.ret([]);
    /// assert!(b.finish()?.verify_structured().is_ok());
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn end_do_while(&mut self, the_loop: Loop, condition: Value) {
        self.attempt(|b, at| b.close_loop(the_loop.0, Some(condition), at));
    }

    /// Begins a block that can be [broken out of](Self::break_from).
    ///
    /// It is declared as a switch with only a default or, if the dialect has no
    /// [selector](Dialect::selector), as a loop that never repeats.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op, Type};
    ///
    /// // report: { if !verbose { break report } print(verbose) }
    /// let mut b = Builder::new(Basic, "f");
    /// let verbose = b.param("verbose", Type::Bool);
    /// let report = b.begin_labelled();
    /// b.break_unless(verbose, &report);
    /// b.emit(Op::Print, [verbose]);
    /// b.end_labelled(report);
    /// b.ret([]);
    /// assert!(b.finish()?.verify_structured().is_ok());
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn begin_labelled(&mut self) -> Labelled {
        let token = self.attempt(|b, at| {
            b.open_header(at)?;
            let (body, exit) = (b.make_block("labelled", at), b.make_block("exit", at));
            if b.dialect().selector(0).is_some() {
                let selector = b.selector(0, at)?;
                b.try_switch(selector, [(Label::Plain, body.into())].into_iter(), at)?;
                b.declare(b.current, exit, None);
                b.seal_and_enter(body, at);
            } else {
                b.fall_into(body, at)?;
                let never = b.make_block("continue", at);
                b.declare(body, exit, Some(never));
                b.control.loop_header = Some(body);
            }
            Ok(b.push_frame(exit, State::Labelled, at))
        });
        Labelled(token.unwrap_or(Token::PLACEHOLDER))
    }

    /// Ends a labelled block.
    #[track_caller]
    pub fn end_labelled(&mut self, block: Labelled) {
        self.attempt(|b, at| {
            b.innermost(block.0)?;
            b.pop_frame(at)
        });
    }

    fn enter_update(&mut self, token: Token, at: Caller) -> Result<(), Error> {
        let LoopState {
            update,
            is_updating,
            ..
        } = *state!(self.innermost(token)?, Loop);
        if let Some(update) = update.filter(|_| !is_updating) {
            self.fall_into(update, at)?;
        }
        state!(self.innermost(token)?, Loop).is_updating = true;
        Ok(())
    }

    fn close_loop(
        &mut self,
        token: Token,
        repeat_if: Option<Value>,
        at: Caller,
    ) -> Result<(), Error> {
        self.enter_update(token, at)?;
        let frame = self.innermost(token)?;
        let LoopState {
            header,
            update,
            straight,
            ..
        } = *state!(frame, Loop);
        let exit = frame.exit;
        let continue_target = match update {
            Some(update) => update,
            None if self.cursor == Cursor::Open && self.current == straight => straight,
            None => {
                let latch = self.make_block("continue", at);
                self.fall_into(latch, at)?;
                state!(self.innermost(token)?, Loop).update = Some(latch);
                latch
            }
        };
        match repeat_if {
            Some(condition) => self.try_branch(condition, [header.into(), exit.into()], at)?,
            None => self.run_on_to(header, at)?,
        }
        self.declare(header, exit, Some(continue_target));
        if !self.engine.is_sealed(header.index) {
            self.seal_unsealed(header, at);
        }
        self.pop_frame(at)
    }
}
