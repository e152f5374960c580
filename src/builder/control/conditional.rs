//! If and else, conditionals that yield a value, and short-circuit operators.

use super::tokens::{Conditional, If, ShortCircuit, Token};
use super::{State, state};
use crate::builder::{Builder, Caller, Var};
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
        If(self
            .attempt(|b, at| b.open_if(condition, None, at))
            .unwrap_or(Token::PLACEHOLDER))
    }

    /// Begins the code that runs if the condition is false. An if need not have any.
    #[track_caller]
    pub fn begin_else(&mut self, branch: &If) {
        self.attempt(|b, at| b.second_arm(branch.0, None, at));
    }

    /// Ends an if. What follows runs after either arm.
    #[track_caller]
    pub fn end_if(&mut self, branch: If) {
        self.attempt(|b, at| {
            if state!(b.innermost(branch.0)?, If).otherwise.is_some() {
                b.second_arm(branch.0, None, at)?;
            }
            b.pop_frame(at)
        });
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
        let token = self.attempt(|b, at| {
            let result = b.make_var("", ty);
            b.open_if(condition, Some(result), at)
        });
        Conditional(token.unwrap_or(Token::PLACEHOLDER))
    }

    /// Ends a conditional's first arm with its value, and begins the second.
    #[track_caller]
    pub fn begin_otherwise(&mut self, choice: &Conditional, first: Value) {
        self.attempt(|b, at| b.second_arm(choice.0, Some(first), at));
    }

    /// Ends a conditional's second arm with its value, and returns the value of the whole.
    #[track_caller]
    pub fn end_conditional(&mut self, choice: Conditional, second: Value) -> Value {
        self.attempt(|b, at| b.end_with_value(choice.0, second, at))
            .unwrap_or(Value::PLACEHOLDER)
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
        self.begin_short_circuit(left, true)
    }

    /// Like [`begin_and`](Self::begin_and), but the right side runs only if `left` is false.
    #[track_caller]
    pub fn begin_or(&mut self, left: Value) -> ShortCircuit {
        self.begin_short_circuit(left, false)
    }

    /// Ends the right side of `&&` or `||` with its value, and returns the value of the whole.
    #[track_caller]
    pub fn end_short_circuit(&mut self, operator: ShortCircuit, right: Value) -> Value {
        self.attempt(|b, at| b.end_with_value(operator.0, right, at))
            .unwrap_or(Value::PLACEHOLDER)
    }

    #[track_caller]
    fn begin_short_circuit(&mut self, left: Value, goes_on_if: bool) -> ShortCircuit {
        let token = self.attempt(|b, at| {
            b.open_header(at)?;
            let result = b.make_inferred_var(b.locate(left)?.0);
            b.try_write(result, left, at)?;
            let (right, exit) = (b.make_block("right", at), b.make_block("join", at));
            let targets = if goes_on_if {
                [right, exit]
            } else {
                [exit, right]
            };
            b.try_branch(left, targets.map(Into::into), at)?;
            Ok(b.enter_selection(
                right,
                exit,
                IfState {
                    noun: if goes_on_if { "`&&`" } else { "`||`" },
                    otherwise: None,
                    result: Some(result),
                },
                at,
            ))
        });
        ShortCircuit(token.unwrap_or(Token::PLACEHOLDER))
    }

    fn open_if(
        &mut self,
        condition: Value,
        result: Option<Var>,
        at: Caller,
    ) -> Result<Token, Error> {
        self.open_header(at)?;
        let [then, otherwise, exit] = ["then", "else", "join"].map(|it| self.make_block(it, at));
        self.try_branch(condition, [then.into(), otherwise.into()], at)?;
        Ok(self.enter_selection(
            then,
            exit,
            IfState {
                noun: result.map_or("`if`", |_| "conditional"),
                otherwise: Some(otherwise),
                result,
            },
            at,
        ))
    }

    fn enter_selection(&mut self, arm: Block, exit: Block, state: IfState, at: Caller) -> Token {
        self.declare(self.current, exit, None);
        self.seal_and_enter(arm, at);
        self.push_frame(exit, State::If(state), at)
    }

    fn second_arm(&mut self, token: Token, first: Option<Value>, at: Caller) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let IfState {
            noun,
            otherwise,
            result,
        } = *state!(frame, If);
        let otherwise = otherwise.ok_or_else(|| frame.misuse("is in its second arm already"))?;
        let exit = frame.exit;
        if let Some((result, first)) = result.zip(first) {
            self.yield_value(noun, result, first, at)?;
        }
        self.run_on_to(exit, at)?;
        state!(self.innermost(token)?, If).otherwise = None;
        self.seal_and_enter(otherwise, at);
        Ok(())
    }

    fn yield_value(
        &mut self,
        noun: &str,
        result: Var,
        value: Value,
        at: Caller,
    ) -> Result<(), Error> {
        self.check_stored(value, self.variables[result].ty, format_args!("the {noun}"))?;
        self.try_write(result, value, at)
    }

    fn end_with_value(&mut self, token: Token, last: Value, at: Caller) -> Result<Value, Error> {
        let frame = self.innermost(token)?;
        let IfState {
            noun,
            otherwise: None,
            result: Some(result),
        } = *state!(frame, If)
        else {
            return Err(frame.misuse("has no second arm; call `begin_otherwise` first"));
        };
        self.yield_value(noun, result, last, at)?;
        self.pop_frame(at)?;
        self.try_read(result, at)
    }
}
