//! Cranelift's types and instructions for those of the typed front-end. Every route uses these.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Value, types};

use crate::inputs::wasm::Type::{self, Bool, F32, F64, I32, I64};
use crate::inputs::wasm::{Binary, Comparison};

pub(super) fn machine_type(ty: Type) -> &'static ir::Type {
    &[types::I32, types::I64, types::F32, types::F64, types::I8][ty as usize]
}

pub(super) fn source_type(ty: ir::Type) -> Type {
    match ty {
        types::I32 => I32,
        types::I64 => I64,
        types::F32 => F32,
        types::F64 => F64,
        _ => Bool,
    }
}

pub(super) fn abi(types: &[Type]) -> impl Iterator<Item = AbiParam> {
    types.iter().map(|&ty| AbiParam::new(*machine_type(ty)))
}

#[inline]
pub(super) fn constant<'a>(ins: impl InstBuilder<'a>, ty: Type, bits: i64) -> Value {
    match ty {
        F32 => ins.f32const(f32::from_bits(bits as u32)),
        F64 => ins.f64const(f64::from_bits(bits as u64)),
        _ => ins.iconst(*machine_type(ty), bits),
    }
}

/// A conversion to the same type stands for any other unary operator, and negates.
#[inline(always)]
pub(super) fn convert<'a>(ins: impl InstBuilder<'a>, from: Type, to: Type, x: Value) -> Value {
    let ty = *machine_type(to);
    match (from, to) {
        (I32, I32) | (I64, I64) => ins.ineg(x),
        (I32 | Bool, I32 | I64) => ins.uextend(ty, x),
        (I64, I32) => ins.ireduce(ty, x),
        (I32 | I64, _) => ins.fcvt_from_sint(ty, x),
        (_, I32 | I64) => ins.fcvt_to_sint_sat(ty, x),
        (F32, F64) => ins.fpromote(ty, x),
        (F64, F32) => ins.fdemote(ty, x),
        _ => ins.fneg(x),
    }
}

#[inline(always)]
pub(super) fn binary<'a>(ins: impl InstBuilder<'a>, op: Binary, ty: Type, it: [Value; 2]) -> Value {
    let [x, y] = it;
    match (op, ty) {
        (Binary::Add, F32 | F64) => ins.fadd(x, y),
        (Binary::Multiply, F32 | F64) => ins.fmul(x, y),
        (_, F32 | F64) => ins.fsub(x, y),
        (Binary::Add, _) => ins.iadd(x, y),
        (Binary::Subtract, _) => ins.isub(x, y),
        (Binary::Multiply, _) => ins.imul(x, y),
        (Binary::And, _) => ins.band(x, y),
        (Binary::Or, _) => ins.bor(x, y),
        (Binary::Xor, _) => ins.bxor(x, y),
        (Binary::ShiftLeft, _) => ins.ishl(x, y),
        (Binary::ShiftRight, _) => ins.ushr(x, y),
    }
}

#[inline]
pub(super) fn compare<'a>(
    ins: impl InstBuilder<'a>,
    op: Comparison,
    ty: Type,
    [x, y]: [Value; 2],
) -> Value {
    let (float, int) = match op {
        Comparison::Equal => (FloatCC::Equal, IntCC::Equal),
        Comparison::NotEqual => (FloatCC::NotEqual, IntCC::NotEqual),
        Comparison::Less => (FloatCC::LessThan, IntCC::SignedLessThan),
        Comparison::LessOrEqual => (FloatCC::LessThanOrEqual, IntCC::SignedLessThanOrEqual),
        Comparison::Greater => (FloatCC::GreaterThan, IntCC::SignedGreaterThan),
        Comparison::GreaterOrEqual => {
            (FloatCC::GreaterThanOrEqual, IntCC::SignedGreaterThanOrEqual)
        }
    };
    match ty {
        F32 | F64 => ins.fcmp(float, x, y),
        _ => ins.icmp(int, x, y),
    }
}

#[inline(always)]
pub(super) fn load<'a>(ins: impl InstBuilder<'a>, ty: Type, address: Value, offset: u32) -> Value {
    ins.load(*machine_type(ty), MemFlagsData::new(), address, offset as i32)
}

#[inline(always)]
pub(super) fn store<'a>(ins: impl InstBuilder<'a>, value: Value, address: Value, offset: u32) {
    ins.store(MemFlagsData::new(), value, address, offset as i32);
}
