//! Bril's arithmetic as Cranelift instructions. Floats are `f64`s, and all else is an `i64`.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use sealant::cranelift::FunctionBuilder;
use sealant_bril::Opcode::{self, *};

/// Emits an op that has [`Opcode::fixed_types`] and cannot fail. A divisor must not be zero.
pub(crate) fn emit(at: &mut FunctionBuilder, opcode: Opcode, operands: &[Value]) -> Value {
    match (opcode, operands) {
        (Add, &[a, b]) => at.ins().iadd(a, b),
        (Sub, &[a, b]) => at.ins().isub(a, b),
        (Mul, &[a, b]) => at.ins().imul(a, b),
        (Div, &[a, b]) => divide(at, a, b),
        (And, &[a, b]) => at.ins().band(a, b),
        (Or, &[a, b]) => at.ins().bor(a, b),
        (Not, &[a]) => {
            let one = at.ins().iconst(I64, 1);
            at.ins().bxor(a, one)
        }
        (Fadd, &[a, b]) => at.ins().fadd(a, b),
        (Fsub, &[a, b]) => at.ins().fsub(a, b),
        (Fmul, &[a, b]) => at.ins().fmul(a, b),
        (Fdiv, &[a, b]) => at.ins().fdiv(a, b),
        (CharToInt, &[a]) => a,
        (FloatToBits, &[a]) => at.ins().bitcast(I64, MemFlagsData::new(), a),
        (BitsToFloat, &[a]) => at.ins().bitcast(F64, MemFlagsData::new(), a),
        _ => {
            let flag = compare(at, opcode, operands[0], operands[1]);
            at.ins().uextend(I64, flag)
        }
    }
}

fn compare(at: &mut FunctionBuilder, opcode: Opcode, a: Value, b: Value) -> Value {
    match opcode {
        Eq | Ceq => at.ins().icmp(IntCC::Equal, a, b),
        Lt | Clt => at.ins().icmp(IntCC::SignedLessThan, a, b),
        Gt | Cgt => at.ins().icmp(IntCC::SignedGreaterThan, a, b),
        Le | Cle => at.ins().icmp(IntCC::SignedLessThanOrEqual, a, b),
        Ge | Cge => at.ins().icmp(IntCC::SignedGreaterThanOrEqual, a, b),
        Feq => at.ins().fcmp(FloatCC::Equal, a, b),
        Flt => at.ins().fcmp(FloatCC::LessThan, a, b),
        Fgt => at.ins().fcmp(FloatCC::GreaterThan, a, b),
        Fle => at.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
        Fge => at.ins().fcmp(FloatCC::GreaterThanOrEqual, a, b),
        _ => unreachable!("`{opcode}` is not arithmetic"),
    }
}

/// `sdiv` traps on `MIN / -1`, which Bril wraps. So `a / -1` is computed as `-a / 1`.
fn divide(at: &mut FunctionBuilder, a: Value, b: Value) -> Value {
    let minus_one = at.ins().iconst(I64, -1);
    let is_minus_one = at.ins().icmp(IntCC::Equal, b, minus_one);
    let [a, b] = [a, b].map(|operand| {
        let negated = at.ins().ineg(operand);
        at.ins().select(is_minus_one, negated, operand)
    });
    at.ins().sdiv(a, b)
}
