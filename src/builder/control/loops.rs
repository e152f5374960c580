//! Loops and labelled blocks.

use super::condition::{Condition, Form};
use super::tokens::{Labelled, Loop, Token};
use super::{Construct, Control, check_header, fall_into, run_on_to, state};
use crate::builder::{Body, Builder};
use crate::draft::Draft;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect};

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
    #[inline(never)]
    #[track_caller]
    pub fn begin_loop(&mut self) -> Loop {
        Loop(self.begin(Control::begin_loop))
    }

    /// Begins the part of a loop that a [continue](Self::continue_loop) goes to: the update of a
    /// `for`, or the test of a `do…while`. A loop need not have one.
    #[inline(never)]
    #[track_caller]
    pub fn begin_update(&mut self, the_loop: &Loop) {
        self.within(the_loop.0, |control, body| control.begin_update(body, the_loop.0));
    }

    /// Ends a loop with a jump back to its start. What follows runs after a break.
    #[inline(never)]
    #[track_caller]
    pub fn end_loop(&mut self, the_loop: Loop) {
        self.within(the_loop.0, |control, body| control.end_loop(body, the_loop.0, None));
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
    #[inline(never)]
    #[track_caller]
    pub fn end_do_while(&mut self, the_loop: Loop, condition: impl Into<Condition>) {
        let (token, condition) = (the_loop.0, condition.into());
        self.within(token, |control, body| match condition.form {
            Form::Value(_) => control.end_loop(body, token, Some(&condition)),
            Form::Flow(test) => control.end_loop_with_test(body, token, &condition, test),
        });
    }

    /// Begins a block that can be [broken out of](Self::break_from).
    ///
    /// Unless [merges are off](Self::set_merges), it is declared as a switch with only a default or, if the dialect has no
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
    #[inline(never)]
    #[track_caller]
    pub fn begin_labelled(&mut self) -> Labelled {
        Labelled(self.begin(Control::begin_labelled))
    }

    /// Ends a labelled block.
    #[inline(never)]
    #[track_caller]
    pub fn end_labelled(&mut self, block: Labelled) {
        self.within(block.0, |control, body| control.end_labelled(body, block.0));
    }
}

impl Control {
    fn begin_loop(&mut self, body: &mut Body<'_>) -> Result<Token, Error> {
        let draft = &mut body.draft;
        draft.check_open()?;
        draft.open();
        let (header, exit) = (draft.make_block("loop"), draft.make_block("exit"));
        draft.jump_to_new(header);
        draft.switch_to(header);
        body.mark_loop_header();
        let state = LoopState { header, update: None, is_updating: false, straight: header };
        Ok(self.push_frame(&body.draft, exit, Construct::Loop(state)))
    }

    /// `repeat_if` must be a value.
    fn begin_update(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        match state!(frame, Loop) {
            state if state.is_updating => Err(frame.misuse("is in its update already")),
            state => state.enter_update(body),
        }
    }

    fn end_labelled(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        self.innermost(token)?;
        self.pop_frame(body)
    }

    fn end_loop(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        repeat_if: Option<&Condition>,
    ) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let (exit, state) = (frame.exit, state!(frame, Loop));
        let value = repeat_if.and_then(Condition::value);
        let (header, join) = (state.header, state.awaited_update());
        if join.is_some() || state.needs_latch(body, value.is_some()) {
            // The back edge is checked before the blocks are joined, because a rejected call must
            // change nothing.
            let may_fold = value.is_some() && body.is_folding();
            let (draft, provisional) = (&mut body.draft, body.typing.provisional());
            value.map_or(Ok(()), |it| draft.check_condition_at_join(it, join, provisional))?;
            draft.check_back_edge((join, draft.is_open()), header, !may_fold)?;
            let latch = *state.update.get_or_insert_with(|| draft.make_block("continue"));
            fall_into(body, latch)?;
        } else if let Some(value) = value {
            body.check_condition(value)?;
        }
        match repeat_if.zip(value) {
            Some((condition, value)) => body.branch_to(value, condition.orient([header, exit]))?,
            None => state.jump_back(body)?,
        }
        let continue_target = state.update.unwrap_or(state.straight);
        body.declare(header, exit, Some(continue_target));
        body.draft.seal_if_unsealed(header);
        self.pop_frame(body)
    }

    /// Ends a do-while whose condition is the finished `test`, as a break and a plain end.
    fn end_loop_with_test(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        condition: &Condition,
        test: Token,
    ) -> Result<(), Error> {
        let [again, _] = condition.orient(self.outcomes(&body.draft, test)?);
        let frame = self.innermost_but(token, 1)?;
        let (exit, state) = (frame.exit, state!(frame, Loop));
        if state.awaited_update().is_some() {
            let error = frame.misuse("has a continue that would skip its condition");
            return Err(error.note("call `begin_update` before the condition"));
        }
        body.draft.check_back_edge((Some(again), false), state.header, true)?;

        state.straight = again;
        self.fork(body, condition, [None, Some(exit)], ["", ""])?;
        body.draft.seal_and_enter(again);
        self.end_loop(body, token, None)
    }

    fn begin_labelled(&mut self, body: &mut Body<'_>) -> Result<Token, Error> {
        check_header(body)?;
        if !body.merges.is_on() {
            let exit = body.draft.make_block("exit");
            return Ok(self.push_frame(&body.draft, exit, Construct::Labelled));
        }
        let constant = body.draft.language_mut().selector(0);
        constant.map_or(Ok(()), |key| body.check_key(key))?;

        body.open_past_header();
        let [start, exit] = ["labelled", "exit"].map(|it| body.draft.make_block(it));
        body.begin_breakable(constant, start, exit)?;
        Ok(self.push_frame(&body.draft, exit, Construct::Labelled))
    }
}

impl LoopState {
    /// The update, if continues lead there and it has not been begun.
    fn awaited_update(&self) -> Option<Block> {
        self.update.filter(|_| !self.is_updating)
    }

    fn enter_update(&mut self, body: &mut Body<'_>) -> Result<(), Error> {
        if let Some(update) = self.awaited_update() {
            fall_into(body, update)?;
        }
        self.is_updating = true;
        Ok(())
    }

    fn is_straight(&self, draft: &Draft<'_>) -> bool {
        draft.is_open() && draft.current() == self.straight
    }

    /// Whether the way back needs a new block: as the continue target, or to hold its branch.
    fn needs_latch(&self, body: &Body<'_>, branches: bool) -> bool {
        let draft = &body.draft;
        self.update.is_none()
            && if body.merges.is_on() {
                !self.is_straight(draft)
            } else {
                branches && !draft.is_open()
            }
    }

    /// A conditional break that ends the update is a do-while's test, and is given that shape.
    fn jump_back(&self, body: &mut Body<'_>) -> Result<(), Error> {
        let (draft, latch) = (&body.draft, self.straight);
        let follows_break = self.update.is_some()
            && self.is_straight(draft)
            && body.merges.is_on()
            && latch != self.header
            && draft.function().insts(latch).next().is_none();
        run_on_to(body, self.header)?;
        if follows_break {
            body.note_empty_latch(latch, self.header);
        }
        Ok(())
    }
}
