//! How the ready-made dialect folds ops, branches and throws.

use alloc::vec::Vec;

use super::{Basic, Datum, Machine, Op, Type};
use crate::interpret::Semantics;
use crate::passes::{Catches, Throws};
use crate::types::{Fold, Folded, Operand};
use crate::{Dialect, Function, Value};

impl Fold for Basic {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        let constant = evaluate(op, operands).map(Folded::Constant);
        constant.or_else(|| simplify(op, operands))
    }

    fn as_condition(&self, op: &Op) -> Option<bool> {
        Machine::default().is_true(&datum(op)?)
    }

    fn as_selector(&self, op: &Op) -> Option<i64> {
        Machine::default().case(&datum(op)?)
    }
}

fn datum(op: &Op) -> Option<Datum> {
    match *op {
        Op::Int(int) => Some(Datum::Int(int)),
        Op::Bool(flag) => Some(Datum::Bool(flag)),
        Op::Float(float) => Some(Datum::Float(float)),
        _ => None,
    }
}

/// Runs an op whose operands are all constants. A division by zero is left to throw at run time.
fn evaluate(op: &Op, operands: &[Operand<'_, Basic>]) -> Option<Op> {
    if !Basic.is_pure(op) && !Basic.may_throw(op) {
        return None;
    }
    let data: Option<Vec<Datum>> = operands.iter().map(|it| datum(it.op()?)).collect();
    let mut results = Vec::new();
    Machine::default().eval(op, &data?, &mut results).ok()?;
    match results[..] {
        [Datum::Int(int)] => Some(Op::Int(int)),
        [Datum::Bool(flag)] => Some(Op::Bool(flag)),
        [Datum::Float(float)] => Some(Op::Float(float)),
        _ => None,
    }
}

/// Applies identities. None holds for floats, which have NaN and two zeros.
fn simplify<'a>(op: &Op, operands: &[Operand<'a, Basic>]) -> Option<Folded<'a, Basic>> {
    use Folded::{Constant, Value};
    use Op::{Bool, Int};
    let &[a, b] = operands else {
        let is_double_negation = *op == Op::Not && operands[0].op() == Some(&Op::Not);
        return operands[0].operand(0).filter(|_| is_double_negation).map(Value);
    };
    Some(match (op, a.op(), b.op()) {
        (Op::Add | Op::Sub | Op::Offset, _, Some(Int(0)))
        | (Op::Mul | Op::Div, _, Some(Int(1)))
        | (Op::Mul, Some(Int(0)), _)
        | (Op::And, _, Some(Bool(true)))
        | (Op::And, Some(Bool(false)), _)
        | (Op::Or, _, Some(Bool(false)))
        | (Op::Or, Some(Bool(true)), _) => Value(a),
        (Op::Add, Some(Int(0)), _)
        | (Op::Mul, Some(Int(1)), _)
        | (Op::Mul, _, Some(Int(0)))
        | (Op::And | Op::Or, Some(Bool(_)), _)
        | (Op::And | Op::Or, _, Some(Bool(_))) => Value(b),
        _ if a != b || !(a.has_type(Type::Int) || a.has_type(Type::Bool)) => return None,
        (Op::And | Op::Or, ..) => Value(a),
        (Op::Sub, ..) => Constant(Int(0)),
        (Op::Eq | Op::Le | Op::Ge, ..) => Constant(Bool(true)),
        (Op::Ne | Op::Lt | Op::Gt, ..) => Constant(Bool(false)),
        _ => return None,
    })
}

impl Throws for Basic {
    fn catches(&self, _: &Function<Self>, _: Value, handler: Type) -> Catches {
        match handler {
            Type::Int => Catches::Yes,
            _ => Catches::No,
        }
    }
}
