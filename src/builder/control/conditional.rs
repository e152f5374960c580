//! If and else, conditionals that yield a value, and short-circuit operators.

use alloc::format;

use super::condition::Condition;
use super::tokens::{Conditional, If, ShortCircuit, Token};
use super::{Construct, Control, Frame, check_header, run_on_to, state};
use crate::builder::{Body, Builder, Var};
use crate::draft::{Draft, Purpose};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Label, Ty, Value};

#[derive(Clone, Copy)]
pub(super) struct IfState {
    /// What errors call the construct.
    pub(super) noun: &'static str,
    /// The second arm, until it is begun.
    otherwise: Option<Block>,
    result: Yield,
}

/// What becomes of the arms' values.
#[derive(Clone, Copy)]
enum Yield {
    Nothing,
    /// Each arm writes its value to this variable.
    Into(Var),
    /// The type is not known until the end, so the arm that ends first waits here for its jump.
    Later(Option<WaitingArm>),
}

/// When the first arm runs, in an if whose test the library makes. The dialect has no constants
/// for conditions, so such a test is a switch.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    Always(bool),
    /// It runs if the selector has this key.
    IfKey(Value, i64),
}

/// An arm that has its value, but no terminator yet.
#[derive(Clone, Copy)]
struct WaitingArm {
    block: Block,
    value: Value,
}

impl<D: Dialect> Builder<D> {
    /// Begins code that runs if `condition` is true.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    ///
    /// // if x < y { max = y } else { max = x }
    /// let mut b = Builder::new(Basic, "max");
    /// let (x, y) = (b.param("x", Type::Int), b.param("y", Type::Int));
    /// let max = b.var("max", Type::Int);
    /// let is_less = b.op(Op::Lt, [x, y]);
    /// let branch = b.begin_if(is_less);
    /// b.write(max, y);
    /// b.begin_else(&branch);
    /// b.write(max, x);
    /// b.end_if(branch);
    /// let result = b.read(max);
    /// b.ret([result]);
    /// assert_eq!(basic::run(&b.finish()?, &[Int(3), Int(8)])?, [Int(8)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_if(&mut self, condition: impl Into<Condition>) -> If {
        let condition = condition.into();
        If(self.begin(|control, body| control.begin_if(body, &condition)))
    }

    /// Begins the code that runs if the condition is false. An if need not have any.
    #[inline(never)]
    #[track_caller]
    pub fn begin_else(&mut self, branch: &If) {
        self.within(branch.0, |control, body| control.second_arm(body, branch.0, None));
    }

    /// Ends an if. What follows runs after either arm.
    #[inline(never)]
    #[track_caller]
    pub fn end_if(&mut self, branch: If) {
        self.within(branch.0, |control, body| control.end_if(body, branch.0));
    }

    /// Begins the first arm of `condition ? first : second`, whose value has type `ty`.
    ///
    /// If `ty` is `None`, the value has the type of the arm that the other one fits, unless types
    /// are [inferred](Self::enable_inference). Arms that need converting can be
    /// [resumed](Self::resume_other_arm).
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    ///
    /// // n < 0 ? 0 - n : n
    /// let mut b = Builder::new(Basic, "abs");
    /// let (n, zero) = (b.param("n", Type::Int), b.op(Op::Int(0), []));
    /// let is_negative = b.op(Op::Lt, [n, zero]);
    /// let choice = b.begin_conditional(is_negative, Type::Int);
    /// let negated = b.op(Op::Sub, [zero, n]);
    /// b.begin_otherwise(&choice, negated);
    /// let result = b.end_conditional(choice, n);
    /// b.ret([result]);
    /// assert_eq!(basic::run(&b.finish()?, &[Int(-4)])?, [Int(4)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_conditional(
        &mut self,
        condition: impl Into<Condition>,
        ty: impl Into<Option<D::Type>>,
    ) -> Conditional {
        let (condition, ty) = (condition.into(), ty.into());
        let ty = ty.map(|ty| self.terms().intern(ty));
        Conditional(self.begin(|control, body| control.begin_conditional(body, &condition, ty)))
    }

    /// Ends a conditional's first arm with its value, and begins the second.
    #[inline(never)]
    #[track_caller]
    pub fn begin_otherwise(&mut self, choice: &Conditional, first: Value) {
        self.within(choice.0, |control, body| control.second_arm(body, choice.0, Some(first)));
    }

    /// Ends this arm of a conditional without a type with its `value`, and goes back to the end of
    /// the other. That arm then gets its value anew, from
    /// [`end_conditional`](Self::end_conditional).
    ///
    /// This is for a language that converts both arms to a type that it knows only after both.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum, Op, Type};
    ///
    /// // flag ? n : flag, where the second arm shows that the first must become a bool
    /// let mut b = Builder::new(Basic, "f");
    /// let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    /// let choice = b.begin_conditional(flag, None);
    /// b.begin_otherwise(&choice, n);
    /// b.resume_other_arm(&choice, flag);
    /// let zero = b.op(Op::Int(0), []);
    /// let converted = b.op(Op::Ne, [n, zero]);
    /// let result = b.end_conditional(choice, converted);
    /// b.ret([result]);
    /// let args = [Datum::Bool(true), Datum::Int(0)];
    /// assert_eq!(basic::run(&b.finish()?, &args)?, [Datum::Bool(false)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn resume_other_arm(&mut self, choice: &Conditional, value: Value) {
        self.within(choice.0, |control, body| {
            control.resume_other_arm(&mut body.draft, choice.0, value)
        });
    }

    /// Ends a conditional's second arm with its value, and returns the value of the whole.
    #[inline(never)]
    #[track_caller]
    pub fn end_conditional(&mut self, choice: Conditional, second: Value) -> Value {
        let value =
            self.within(choice.0, |control, body| control.end_with_value(body, choice.0, second));
        value.unwrap_or(Value::PLACEHOLDER)
    }

    /// Begins the right side of `left && right`, which runs only if `left` is true.
    ///
    /// The value of the whole is that of the last side to run, and has the type of `left`, unless
    /// types are [inferred](Self::enable_inference). In a condition, use
    /// [`begin_and_test`](Self::begin_and_test), unless the target is structured.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum, Op, Type};
    ///
    /// // d != 0 && n % d == 0
    /// let mut b = Builder::new(Basic, "divides");
    /// let (d, n) = (b.param("d", Type::Int), b.param("n", Type::Int));
    /// let zero = b.op(Op::Int(0), []);
    /// let left = b.op(Op::Ne, [d, zero]);
    /// let and = b.begin_and(left);
    /// let remainder = b.op(Op::Rem, [n, d]);
    /// let right = b.op(Op::Eq, [remainder, zero]);
    /// let result = b.end_short_circuit(and, right);
    /// b.ret([result]);
    /// assert_eq!(basic::run(&b.finish()?, &[Datum::Int(0), Datum::Int(6)])?, [Datum::Bool(false)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_and(&mut self, left: Value) -> ShortCircuit {
        ShortCircuit(self.begin(|control, body| control.begin_short_circuit(body, left, true)))
    }

    /// Like [`begin_and`](Self::begin_and), but the right side runs only if `left` is false.
    #[inline(never)]
    #[track_caller]
    pub fn begin_or(&mut self, left: Value) -> ShortCircuit {
        ShortCircuit(self.begin(|control, body| control.begin_short_circuit(body, left, false)))
    }

    /// Ends the right side of `&&` or `||` with its value, and returns the value of the whole.
    #[inline(never)]
    #[track_caller]
    pub fn end_short_circuit(&mut self, operator: ShortCircuit, right: Value) -> Value {
        let token = operator.0;
        let value = self.within(token, |control, body| control.end_with_value(body, token, right));
        value.unwrap_or(Value::PLACEHOLDER)
    }
}

const NO_SECOND_ARM: &str = "has no second arm; call `begin_otherwise` first";

impl Control {
    /// Begins an if or a conditional.
    fn begin_if(&mut self, body: &mut Body<'_>, condition: &Condition) -> Result<Token, Error> {
        self.begin_arms(body, condition, "`if`", |_| Yield::Nothing)
    }

    fn begin_conditional(
        &mut self,
        body: &mut Body<'_>,
        condition: &Condition,
        ty: Option<Ty>,
    ) -> Result<Token, Error> {
        self.begin_arms(body, condition, "conditional", |draft| match ty {
            Some(ty) => Yield::Into(draft.make_var("", ty)),
            None => Yield::Later(None),
        })
    }

    fn resume_other_arm(
        &mut self,
        draft: &mut Draft<'_>,
        token: Token,
        value: Value,
    ) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let other = match state!(frame, If).result {
            Yield::Later(Some(other)) => other.check_waiting(draft, frame)?,
            Yield::Later(None) => return Err(frame.misuse(NO_SECOND_ARM)),
            _ => return Err(frame.misuse("has a type, so its first arm has ended")),
        };
        state!(frame, If).result = Yield::Later(Some(WaitingArm::new(draft, value)?));
        draft.switch_to(other.block);
        Ok(())
    }

    #[inline]
    fn begin_arms(
        &mut self,
        body: &mut Body<'_>,
        condition: &Condition,
        noun: &'static str,
        result: impl FnOnce(&mut Draft<'_>) -> Yield,
    ) -> Result<Token, Error> {
        self.check_condition(body, condition)?;
        // A condition that was lowered as control flow has several branches, so no single block can
        // be the header of the selection.
        let has_header = !condition.is_flow();
        if has_header {
            body.check_undeclared()?;
            body.open_past_header();
        }
        let [then, otherwise] = self.fork(body, condition, [None, None], ["then", "else"])?;
        let exit = body.draft.make_block("join");
        if has_header {
            body.declare(body.draft.current(), exit, None);
        }
        let draft = &mut body.draft;
        draft.seal_and_enter(then);
        let state = IfState { noun, otherwise: Some(otherwise), result: result(draft) };
        Ok(self.push_frame(draft, exit, Construct::If(state)))
    }

    /// Begins an if in an open block that can head one. Returns the first blocks of its arms too.
    pub(super) fn begin_keyed_if(
        &mut self,
        body: &mut Body<'_>,
        choice: Choice,
    ) -> Result<(Token, [Block; 2]), Error> {
        let [then, otherwise, exit] = ["then", "else", "join"].map(|it| body.draft.make_block(it));
        match choice {
            Choice::Always(is_true) => body.draft.jump(if is_true { then } else { otherwise })?,
            Choice::IfKey(selector, key) => {
                body.switch_edges.begin(otherwise.into());
                body.switch_edges.push(Label::Case(key), then.into());
                body.switch_on_listed_edges(selector)?;
                body.declare(body.draft.current(), exit, None);
            }
        }
        body.draft.seal_and_enter(then);
        let state = IfState { noun: "`if`", otherwise: Some(otherwise), result: Yield::Nothing };
        Ok((self.push_frame(&body.draft, exit, Construct::If(state)), [then, otherwise]))
    }

    fn begin_short_circuit(
        &mut self,
        body: &mut Body<'_>,
        left: Value,
        goes_on_if: bool,
    ) -> Result<Token, Error> {
        check_header(body)?;
        body.check_condition(left)?;

        body.open_past_header();
        let result = body.make_inferred_var("", body.draft.function().ty(left));
        body.write(result, left)?;
        let [right, exit] = ["right", "join"].map(|it| body.draft.make_block(it));
        let targets = if goes_on_if { [right, exit] } else { [exit, right] };
        body.branch_to(left, targets)?;
        body.declare(body.draft.current(), exit, None);
        let draft = &mut body.draft;
        draft.seal_and_enter(right);
        let state = IfState {
            noun: if goes_on_if { "`&&`" } else { "`||`" },
            otherwise: None,
            result: Yield::Into(result),
        };
        Ok(self.push_frame(draft, exit, Construct::If(state)))
    }

    fn second_arm(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        first: Option<Value>,
    ) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let (exit, state) = (frame.exit, state!(frame, If));
        let Some(otherwise) = state.otherwise else {
            return Err(frame.misuse("is in its second arm already"));
        };
        match (&mut state.result, first) {
            (Yield::Later(arm), Some(first)) => {
                *arm = Some(WaitingArm::new(&mut body.draft, first)?);
            }
            (&mut Yield::Into(result), Some(first)) => {
                yield_value(body, state.noun, result, first)?;
                run_on_to(body, exit)?;
            }
            _ => run_on_to(body, exit)?,
        }
        state.otherwise = None;
        body.draft.seal_and_enter(otherwise);
        Ok(())
    }

    fn end_if(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        if let Some(otherwise) = state!(frame, If).otherwise {
            run_on_to(body, frame.exit)?;
            body.draft.seal_and_enter(otherwise);
        }
        self.pop_frame(body)
    }

    fn end_with_value(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        mut last: Value,
    ) -> Result<Value, Error> {
        let frame = self.innermost(token)?;
        let state = *state!(frame, If);
        let result = match (state.otherwise, state.result) {
            (None, Yield::Into(result)) => result,
            (None, Yield::Later(Some(other))) => {
                other.check_waiting(&body.draft, frame)?;
                let result = make_common_var(body, other.value, last)?;
                body.write(result, core::mem::replace(&mut last, other.value))?;
                run_on_to(body, frame.exit)?;
                body.draft.switch_to(other.block);
                result
            }
            _ => return Err(frame.misuse(NO_SECOND_ARM)),
        };
        yield_value(body, state.noun, result, last)?;
        self.pop_frame(body)?;
        Ok(body.read(result))
    }
}

impl WaitingArm {
    /// The arm that ends here with `value`.
    fn new(draft: &mut Draft<'_>, value: Value) -> Result<Self, Error> {
        draft.check_open()?;
        draft.check_use(value, Purpose::Operand)?;
        draft.open();
        let block = draft.current();
        Ok(Self { block, value })
    }

    /// Checks that the front-end has not gone back to this arm by itself, and ended it.
    fn check_waiting(self, draft: &Draft<'_>, frame: &Frame) -> Result<Self, Error> {
        if self.block != draft.current() && draft.function().terminator(self.block).is_none() {
            return Ok(self);
        }
        let block = draft.function().show_block(self.block);
        Err(frame.misuse(&format!("cannot go back to its other arm in {block}")))
    }
}

/// Checks that the current arm can end with `last`, and makes a variable for it and for `other`.
fn make_common_var(body: &mut Body<'_>, other: Value, last: Value) -> Result<Var, Error> {
    let draft = &mut body.draft;
    draft.check_open()?;
    let own = draft.check_use(last, Purpose::Operand)?;
    let ty = match draft.function().ty(other) {
        ty if draft.terms().fits(ty, own) => own,
        ty => ty,
    };
    if !body.typing.infers_types() {
        body.check_stored(last, ty, &"the conditional's other arm")?;
    }
    Ok(body.make_inferred_var("", ty))
}

fn yield_value(body: &mut Body<'_>, noun: &str, result: Var, value: Value) -> Result<(), Error> {
    let (ty, line) = (body.draft.var_type(result), body.draft.line());
    if body.draft.fast_write(result, value, line) {
        return Ok(());
    }
    body.check_stored(value, ty, &format_args!("the {noun}"))?;
    body.write(result, value)
}
