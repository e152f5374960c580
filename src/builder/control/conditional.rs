//! If and else, conditionals that yield a value, and short-circuit operators.

use super::tokens::{Conditional, If, ShortCircuit, Token};
use super::{Control, State, check_header, declare, run_on_to, state};
use crate::builder::{Body, Builder, Var};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Value};

pub(super) struct IfState {
    /// What errors call the construct.
    pub(super) noun: &'static str,
    /// The second arm, until it is begun.
    otherwise: Option<Block>,
    /// What each arm writes its value to.
    result: Option<Var>,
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
    #[track_caller]
    pub fn begin_if(&mut self, condition: Value) -> If {
        If(self.begin(|control, body| control.begin_if(body, condition, None)))
    }

    /// Begins the code that runs if the condition is false. An if need not have any.
    #[track_caller]
    pub fn begin_else(&mut self, branch: &If) {
        self.within(branch.0, |control, body| {
            control.second_arm(body, branch.0, None)
        });
    }

    /// Ends an if. What follows runs after either arm.
    #[track_caller]
    pub fn end_if(&mut self, branch: If) {
        self.within(branch.0, |control, body| control.end_if(body, branch.0));
    }

    /// Begins the first arm of `condition ? first : second`, whose value has type `ty`.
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
    #[track_caller]
    pub fn begin_conditional(&mut self, condition: Value, ty: D::Type) -> Conditional {
        Conditional(self.begin(|control, body| control.begin_if(body, condition, Some(ty))))
    }

    /// Ends a conditional's first arm with its value, and begins the second.
    #[track_caller]
    pub fn begin_otherwise(&mut self, choice: &Conditional, first: Value) {
        self.within(choice.0, |control, body| {
            control.second_arm(body, choice.0, Some(first))
        });
    }

    /// Ends a conditional's second arm with its value, and returns the value of the whole.
    #[track_caller]
    pub fn end_conditional(&mut self, choice: Conditional, second: Value) -> Value {
        let value = self.within(choice.0, |control, body| {
            control.end_with_value(body, choice.0, second)
        });
        value.unwrap_or(Value::PLACEHOLDER)
    }

    /// Begins the right side of `left && right`, which runs only if `left` is true.
    ///
    /// The value of the whole is that of the last side to run, and has the type of `left`, unless
    /// types are [inferred](Self::enable_inference).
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
    #[track_caller]
    pub fn begin_and(&mut self, left: Value) -> ShortCircuit {
        ShortCircuit(self.begin(|control, body| control.begin_short_circuit(body, left, true)))
    }

    /// Like [`begin_and`](Self::begin_and), but the right side runs only if `left` is false.
    #[track_caller]
    pub fn begin_or(&mut self, left: Value) -> ShortCircuit {
        ShortCircuit(self.begin(|control, body| control.begin_short_circuit(body, left, false)))
    }

    /// Ends the right side of `&&` or `||` with its value, and returns the value of the whole.
    #[track_caller]
    pub fn end_short_circuit(&mut self, operator: ShortCircuit, right: Value) -> Value {
        let token = operator.0;
        let value = self.within(token, |control, body| {
            control.end_with_value(body, token, right)
        });
        value.unwrap_or(Value::PLACEHOLDER)
    }
}

impl Control {
    /// Begins an if or, if there is a type for its value, a conditional.
    fn begin_if<D: Dialect>(
        &mut self,
        body: &mut Body<D>,
        condition: Value,
        ty: Option<D::Type>,
    ) -> Result<Token, Error> {
        let draft = &mut body.draft;
        check_header(draft)?;
        draft.check_condition(condition)?;

        draft.open_past_header();
        let result = ty.map(|ty| draft.make_var("", ty));
        let [then, otherwise, exit] = ["then", "else", "join"].map(|it| draft.make_block(it));
        body.branch(condition, [then.into(), otherwise.into()])?;
        let state = IfState {
            noun: result.map_or("`if`", |_| "conditional"),
            otherwise: Some(otherwise),
            result,
        };
        Ok(self.enter_selection(body, then, exit, state))
    }

    fn begin_short_circuit<D: Dialect>(
        &mut self,
        body: &mut Body<D>,
        left: Value,
        goes_on_if: bool,
    ) -> Result<Token, Error> {
        check_header(&body.draft)?;
        body.draft.check_condition(left)?;

        body.draft.open_past_header();
        let result = body.make_inferred_var(body.draft.function().ty(left));
        body.write(result, left)?;
        let [right, exit] = ["right", "join"].map(|it| body.draft.make_block(it));
        let targets = if goes_on_if {
            [right, exit]
        } else {
            [exit, right]
        };
        body.branch(left, targets.map(Into::into))?;
        let state = IfState {
            noun: if goes_on_if { "`&&`" } else { "`||`" },
            otherwise: None,
            result: Some(result),
        };
        Ok(self.enter_selection(body, right, exit, state))
    }

    #[inline]
    fn enter_selection<D: Dialect>(
        &mut self,
        body: &mut Body<D>,
        arm: Block,
        exit: Block,
        state: IfState,
    ) -> Token {
        let (header, draft) = (body.draft.current(), &mut body.draft);
        declare(draft, header, exit, None);
        draft.seal_and_enter(arm);
        self.push_frame(draft, exit, State::If(state))
    }

    fn second_arm<D: Dialect>(
        &mut self,
        body: &mut Body<D>,
        token: Token,
        first: Option<Value>,
    ) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let IfState {
            noun,
            otherwise,
            result,
        } = *state!(frame, If);
        let otherwise = otherwise.ok_or_else(|| frame.misuse("is in its second arm already"))?;
        if let Some((result, first)) = result.zip(first) {
            yield_value(body, noun, result, first)?;
        }
        run_on_to(body, frame.exit)?;
        state!(frame, If).otherwise = None;
        body.draft.seal_and_enter(otherwise);
        Ok(())
    }

    fn end_if<D: Dialect>(&mut self, body: &mut Body<D>, token: Token) -> Result<(), Error> {
        if state!(self.innermost(token)?, If).otherwise.is_some() {
            self.second_arm(body, token, None)?;
        }
        self.pop_frame(body)
    }

    fn end_with_value<D: Dialect>(
        &mut self,
        body: &mut Body<D>,
        token: Token,
        last: Value,
    ) -> Result<Value, Error> {
        let frame = self.innermost(token)?;
        let IfState {
            noun,
            otherwise: None,
            result: Some(result),
        } = *state!(frame, If)
        else {
            return Err(frame.misuse("has no second arm; call `begin_otherwise` first"));
        };
        yield_value(body, noun, result, last)?;
        self.pop_frame(body)?;
        Ok(body.read(result))
    }
}

fn yield_value<D: Dialect>(
    body: &mut Body<D>,
    noun: &str,
    result: Var,
    value: Value,
) -> Result<(), Error> {
    let ty = body.draft.var_type(result);
    body.draft
        .check_stored(value, ty, format_args!("the {noun}"))?;
    body.write(result, value)
}
