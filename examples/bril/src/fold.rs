//! How Bril's ops fold while a function is built.

use sealant::types::{Fold, Folded, Operand};

use crate::runtime::{Datum, compute};
use crate::{Bril, Literal, Op, Opcode};

impl Fold for Bril {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        let &Op::Plain(opcode) = op else { return None };
        let constant = evaluate(opcode, operands).map(|it| Folded::Constant(Op::Const(it)));
        constant.or_else(|| unchanged_operand(opcode, operands).map(Folded::Value))
    }

    fn as_condition(&self, op: &Op) -> Option<bool> {
        match *op {
            Op::Const(Literal::Bool(flag)) => Some(flag),
            _ => None,
        }
    }
}

fn literal(operand: Operand<'_, Bril>) -> Option<Literal> {
    match *operand.op()? {
        Op::Const(literal) => Some(literal),
        _ => None,
    }
}

/// Runs an op on constants. One that fails, as a division by zero does, is left to fail at run time.
///
/// An op also stays if its result has no literal that Bril's own tools read exactly. They pass
/// literals as JSON numbers, which are finite doubles.
fn evaluate(opcode: Opcode, operands: &[Operand<'_, Bril>]) -> Option<Literal> {
    let data: Option<Vec<Datum>> =
        operands.iter().map(|&it| literal(it).map(Datum::from)).collect();
    match compute(opcode, &data?).ok()? {
        Datum::Int(int) => (int.unsigned_abs() <= 1 << 53).then_some(Literal::Int(int)),
        Datum::Bool(flag) => Some(Literal::Bool(flag)),
        Datum::Float(float) => float.is_finite().then_some(Literal::Float(float.to_bits())),
        Datum::Char(c) => Some(Literal::Char(c)),
        Datum::Ptr(_) | Datum::Undef => None,
    }
}

/// The operand that the op yields because the other is neutral, as in `x + 0`.
fn unchanged_operand<'a>(
    opcode: Opcode,
    operands: &[Operand<'a, Bril>],
) -> Option<Operand<'a, Bril>> {
    use Opcode::*;
    let (neutral, commutes) = match opcode {
        Add | Sub | PtrAdd => (Literal::Int(0), opcode == Add),
        Mul | Div => (Literal::Int(1), opcode == Mul),
        And | Or => (Literal::Bool(opcode == And), true),
        _ => return None,
    };
    match *operands {
        [a, b] if literal(b) == Some(neutral) => Some(a),
        [a, b] if commutes && literal(a) == Some(neutral) => Some(b),
        _ => None,
    }
}
