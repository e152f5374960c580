//! `&&`, `||`, `!` and `?:` in a condition, as control flow.
//!
//! Each operand branches straight to where its outcome leads, so no value is joined and tested
//! again. A finished test is two empty blocks, one for each outcome. They wait in a frame of their
//! own, until a construct or an outer test takes them.

use core::ops::Not;

use super::tokens::{Test, Token};
use super::{Construct, Control, Frame, state};
use crate::builder::{Body, Builder};
use crate::draft::Draft;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Value};

/// What an if, a loop or a conditional tests: a [`Value`], or the result of
/// [`end_test`](Builder::end_test). The operator `!` negates it, and adds no instruction.
///
/// See [`begin_and_test`](Builder::begin_and_test) for an example.
#[derive(Clone, Debug)]
#[must_use = "hand it to a construct, such as `begin_if`"]
pub struct Condition {
    pub(super) form: Form,
    is_negated: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Value(Value),
    /// The frame that holds the two outcomes.
    Flow(Token),
}

impl From<Value> for Condition {
    #[inline]
    fn from(value: Value) -> Self {
        Self { form: Form::Value(value), is_negated: false }
    }
}

impl Not for Condition {
    type Output = Self;

    #[inline]
    fn not(mut self) -> Self {
        self.is_negated ^= true;
        self
    }
}

impl Condition {
    #[inline]
    pub(super) fn value(&self) -> Option<Value> {
        match self.form {
            Form::Value(value) => Some(value),
            Form::Flow(_) => None,
        }
    }

    #[inline]
    pub(super) fn is_flow(&self) -> bool {
        self.value().is_none()
    }

    /// Turns what goes with the form's outcomes into what goes with this condition's, or back.
    #[inline]
    pub(super) fn orient<T>(&self, [yes, no]: [T; 2]) -> [T; 2] {
        if self.is_negated { [no, yes] } else { [yes, no] }
    }
}

/// Where a condition is to lead if it is true and if it is false, as far as that is settled.
type Targets = [Option<Block>; 2];

#[derive(Clone, Copy)]
pub(super) struct TestState {
    pub(super) noun: &'static str,
    /// Where the operands so far have led.
    targets: Targets,
    /// The second arm of a `?:`, until it is begun.
    otherwise: Option<Block>,
}

impl<D: Dialect> Builder<D> {
    /// Begins the right side of `left && right` in a condition.
    ///
    /// Unlike [`begin_and`](Self::begin_and), this makes no value, and so no path that a run cannot
    /// take: where the whole is true, the right side has run. The result is not
    /// [structured](crate::Function::verify_structured).
    ///
    /// ```
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    /// use sealant::{Builder, control::Condition};
    ///
    /// // if !(d == 0) && (q = n / d) > 0 { return q } return 0
    /// let mut b = Builder::new(Basic, "f");
    /// let (n, d) = (b.param("n", Type::Int), b.param("d", Type::Int));
    /// let (q, zero) = (b.var("q", Type::Int), b.op(Op::Int(0), []));
    /// let is_zero = Condition::from(b.op(Op::Eq, [d, zero]));
    /// let and = b.begin_and_test(!is_zero);
    /// let quotient = b.op(Op::Div, [n, d]);
    /// b.write(q, quotient);
    /// let is_positive = b.op(Op::Gt, [quotient, zero]);
    /// let both = b.end_test(and, is_positive);
    ///
    /// let branch = b.begin_if(both);
    /// let result = b.read(q);
    /// b.ret([result]);
    /// b.end_if(branch);
    /// b.ret([zero]);
    /// assert_eq!(basic::run(&b.finish()?, &[Int(12), Int(4)])?, [Int(3)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_and_test(&mut self, left: impl Into<Condition>) -> Test {
        self.begin_test(left.into(), ["right", "no"], |[yes, no]| {
            (yes, TestState::new("`&&`", [None, Some(no)], None))
        })
    }

    /// Like [`begin_and_test`](Self::begin_and_test), for `left || right`.
    #[inline(never)]
    #[track_caller]
    pub fn begin_or_test(&mut self, left: impl Into<Condition>) -> Test {
        self.begin_test(left.into(), ["yes", "right"], |[yes, no]| {
            (no, TestState::new("`||`", [Some(yes), None], None))
        })
    }

    /// Begins the first arm of `condition ? first : second`, whose arms are conditions too.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Type};
    ///
    /// // while p ? q : r {}
    /// let mut b = Builder::new(Basic, "f");
    /// let [p, q, r] = ["p", "q", "r"].map(|name| b.param(name, Type::Bool));
    /// let the_loop = b.begin_loop();
    /// let choice = b.begin_conditional_test(p);
    /// b.begin_otherwise_test(&choice, q);
    /// let condition = b.end_test(choice, r);
    /// b.break_unless(condition, &the_loop);
    /// b.end_loop(the_loop);
    /// b.ret([]);
    /// assert_eq!(b.finish()?.phi_count(), 0);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_conditional_test(&mut self, condition: impl Into<Condition>) -> Test {
        self.begin_test(condition.into(), ["then", "else"], |[yes, no]| {
            (yes, TestState::new("`?:`", [None, None], Some(no)))
        })
    }

    /// Ends the first arm of a [conditional test](Self::begin_conditional_test) with its condition,
    /// and begins the second.
    #[inline(never)]
    #[track_caller]
    pub fn begin_otherwise_test(&mut self, test: &Test, first: impl Into<Condition>) {
        let first = first.into();
        self.within(test.0, |control, body| control.begin_otherwise_test(body, test.0, &first));
    }

    /// Ends a test with its last operand, and returns the condition of the whole.
    ///
    /// Control has then branched, so the next call must take that condition, or its negation.
    #[inline(never)]
    #[track_caller]
    pub fn end_test(&mut self, test: Test, last: impl Into<Condition>) -> Condition {
        let last = last.into();
        let token = self.within(test.0, |control, body| control.end_test(body, test.0, &last));
        Condition { form: Form::Flow(token.unwrap_or(Token::PLACEHOLDER)), is_negated: false }
    }

    /// `plan` is given the outcomes of `first`, and says which of them to go on in.
    #[track_caller]
    fn begin_test(
        &mut self,
        first: Condition,
        names: [&str; 2],
        plan: fn([Block; 2]) -> (Block, TestState),
    ) -> Test {
        Test(self.begin(|control, body| control.begin_test(body, &first, names, plan)))
    }
}

impl TestState {
    fn new(noun: &'static str, targets: Targets, otherwise: Option<Block>) -> Self {
        Self { noun, targets, otherwise }
    }
}

impl Control {
    fn begin_test(
        &mut self,
        body: &mut Body<'_>,
        first: &Condition,
        names: [&str; 2],
        plan: fn([Block; 2]) -> (Block, TestState),
    ) -> Result<Token, Error> {
        self.check_condition(body, first)?;
        let (next, state) = plan(self.fork(body, first, [None, None], names)?);
        body.draft.seal_and_enter(next);
        Ok(self.push_frame(&body.draft, Block::PLACEHOLDER, Construct::Test(state)))
    }

    fn begin_otherwise_test(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        first: &Condition,
    ) -> Result<(), Error> {
        let frame = self.around(body, token, first)?;
        let otherwise = state!(frame, Test).otherwise;
        let otherwise = otherwise.ok_or_else(|| frame.misuse("has no arm left to begin"))?;
        let outcomes = self.fork(body, first, [None, None], ["yes", "no"])?;
        let state = state!(self.frame(token)?, Test);
        state.targets = outcomes.map(Some);
        state.otherwise = None;
        body.draft.seal_and_enter(otherwise);
        Ok(())
    }

    fn end_test(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        last: &Condition,
    ) -> Result<Token, Error> {
        let frame = self.around(body, token, last)?;
        let state = *state!(frame, Test);
        if state.otherwise.is_some() {
            return Err(frame.misuse("has no second arm; call `begin_otherwise_test` first"));
        }
        let outcomes = self.fork(body, last, state.targets, ["yes", "no"])?;
        self.frames.pop();
        Ok(self.push_frame(&body.draft, Block::PLACEHOLDER, Construct::Outcomes(outcomes)))
    }

    /// Checks that control can fork on `condition` here.
    #[inline]
    pub(super) fn check_condition(
        &mut self,
        body: &mut Body<'_>,
        condition: &Condition,
    ) -> Result<(), Error> {
        match condition.form {
            Form::Value(value) => body.check_condition(value),
            Form::Flow(token) => self.outcomes(&body.draft, token).map(|_| ()),
        }
    }

    /// The blocks in which the finished test that `token` names is true and false.
    pub(super) fn outcomes(
        &mut self,
        draft: &Draft<'_>,
        token: Token,
    ) -> Result<[Block; 2], Error> {
        if token.owner != draft.function().owner() {
            return Err(draft.foreign("condition", token.depth, &token.serial));
        }
        let advice = "a condition from `end_test` can be used only once";
        self.frame(token).map_err(|error| error.note(advice))?;
        Ok(*state!(self.innermost(token)?, Outcomes))
    }

    /// Checks `condition`, and returns the construct of `token`, in which nothing else may be open.
    fn around(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        condition: &Condition,
    ) -> Result<&mut Frame, Error> {
        self.check_condition(body, condition)?;
        self.innermost_but(token, condition.is_flow().into())
    }

    /// Leads a checked condition to `targets`, and returns them. In place of a target that is
    /// `None`, it returns a block that is not begun yet.
    #[inline(always)]
    pub(super) fn fork(
        &mut self,
        body: &mut Body<'_>,
        condition: &Condition,
        targets: Targets,
        names: [&str; 2],
    ) -> Result<[Block; 2], Error> {
        let Form::Value(value) = condition.form else {
            return self.lead_outcomes(body, condition, targets);
        };
        body.draft.open();
        let yes = or_new_block(&mut body.draft, targets[0], names[0]);
        let no = or_new_block(&mut body.draft, targets[1], names[1]);
        body.branch_to(value, condition.orient([yes, no]))?;
        Ok([yes, no])
    }

    #[inline(never)]
    fn lead_outcomes(
        &mut self,
        body: &mut Body<'_>,
        condition: &Condition,
        targets: Targets,
    ) -> Result<[Block; 2], Error> {
        let mut frame = self.frames.pop().expect("the condition has been checked");
        let mut outcomes = condition.orient(*state!(frame, Outcomes));
        for (outcome, target) in outcomes.iter_mut().zip(targets) {
            if let Some(target) = target {
                body.draft.seal_and_enter(*outcome);
                body.draft.jump_to_new(target);
                *outcome = target;
            }
        }
        Ok(outcomes)
    }
}

/// Unlike a closure, this is sure to be inlined, which makes a constant name cheap.
#[inline(always)]
fn or_new_block(draft: &mut Draft<'_>, block: Option<Block>, name: &str) -> Block {
    match block {
        Some(block) => block,
        None => draft.make_block(name),
    }
}
