//! Loops and labelled blocks.

use core::iter::once;

use super::finally::selector;
use super::tokens::{Labelled, Loop, Token};
use super::{Control, State, check_header, declare, fall_into, run_on_to, state};
use crate::builder::{Body, Builder};
use crate::draft::Draft;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Value};

#[derive(Clone, Copy)]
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
        Loop(self.begin(Control::begin_loop))
    }

    /// Begins the part of a loop that a [continue](Self::continue_loop) goes to: the update of a
    /// `for`, or the test of a `do…while`. A loop need not have one.
    #[track_caller]
    pub fn begin_update(&mut self, the_loop: &Loop) {
        self.within(the_loop.0, |control, body| {
            let frame = control.innermost(the_loop.0)?;
            match state!(frame, Loop) {
                state if state.is_updating => Err(frame.misuse("is in its update already")),
                state => state.enter_update(body),
            }
        });
    }

    /// Ends a loop with a jump back to its start. What follows runs after a break.
    #[track_caller]
    pub fn end_loop(&mut self, the_loop: Loop) {
        self.within(the_loop.0, |control, body| {
            control.end_loop(body, the_loop.0, None)
        });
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
        let token = the_loop.0;
        self.within(token, |control, body| {
            control.end_loop(body, token, Some(condition))
        });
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
        Labelled(self.begin(Control::begin_labelled))
    }

    /// Ends a labelled block.
    #[track_caller]
    pub fn end_labelled(&mut self, block: Labelled) {
        self.within(block.0, |control, body| {
            control.innermost(block.0)?;
            control.pop_frame(body)
        });
    }
}

impl Control {
    fn begin_loop<D: Dialect>(&mut self, body: &mut Body<D>) -> Result<Token, Error> {
        let draft = &mut body.draft;
        draft.check_open()?;
        draft.open();
        let (header, exit) = (draft.make_block("loop"), draft.make_block("exit"));
        draft.jump_to_new(header);
        draft.switch_to(header);
        draft.mark_loop_header();
        let state = LoopState {
            header,
            update: None,
            is_updating: false,
            straight: header,
        };
        Ok(self.push_frame(draft, exit, State::Loop(state)))
    }

    fn end_loop<D: Dialect>(
        &mut self,
        body: &mut Body<D>,
        token: Token,
        repeat_if: Option<Value>,
    ) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let (exit, state) = (frame.exit, state!(frame, Loop));
        state.check_end(&mut body.draft, repeat_if)?;

        state.enter_update(body)?;
        let is_straight = body.draft.is_open() && body.draft.current() == state.straight;
        if state.update.is_none() && !is_straight {
            let latch = body.draft.make_block("continue");
            fall_into(body, latch)?;
            state.update = Some(latch);
        }
        let header = state.header;
        match repeat_if {
            Some(condition) => body.branch(condition, [header.into(), exit.into()])?,
            None => run_on_to(body, header)?,
        }
        let continue_target = state.update.unwrap_or(state.straight);
        declare(&mut body.draft, header, exit, Some(continue_target));
        body.draft.seal_if_unsealed(header);
        self.pop_frame(body)
    }

    fn begin_labelled<D: Dialect>(&mut self, body: &mut Body<D>) -> Result<Token, Error> {
        check_header(&body.draft)?;
        let constant = body.draft.dialect().selector(0);
        if let Some(op) = &constant {
            body.draft.check_constant(op)?;
        }

        body.draft.open_past_header();
        let [start, exit] = ["labelled", "exit"].map(|it| body.draft.make_block(it));
        if constant.is_some() {
            let selector = selector(body, 0)?;
            body.switch_to_default(selector, start)?;
            let header = body.draft.current();
            declare(&mut body.draft, header, exit, None);
            body.draft.seal_and_enter(start);
        } else {
            fall_into(body, start)?;
            let never = body.draft.make_block("continue");
            declare(&mut body.draft, start, exit, Some(never));
            body.draft.mark_loop_header();
        }
        Ok(self.push_frame(&body.draft, exit, State::Labelled))
    }
}

impl LoopState {
    /// The update, if continues lead there and it has not been begun.
    fn awaited_update(&self) -> Option<Block> {
        self.update.filter(|_| !self.is_updating)
    }

    fn enter_update<D: Dialect>(&mut self, body: &mut Body<D>) -> Result<(), Error> {
        if let Some(update) = self.awaited_update() {
            fall_into(body, update)?;
        }
        self.is_updating = true;
        Ok(())
    }

    /// Checks the back edge and its condition, before the blocks that lead there are joined.
    fn check_end<D: Dialect>(
        &self,
        draft: &mut Draft<D>,
        repeat_if: Option<Value>,
    ) -> Result<(), Error> {
        let goes_on_here = self.is_updating && self.update.is_some();
        if repeat_if.is_some() || draft.is_open() || !goes_on_here {
            draft.check_targets(once(self.header.into()))?;
        }
        let Some(condition) = repeat_if else {
            return Ok(());
        };
        if goes_on_here {
            draft.check_open()?;
        }
        draft.check_condition_at_join(condition, self.awaited_update())
    }
}
