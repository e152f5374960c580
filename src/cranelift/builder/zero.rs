//! What a variable holds before it is written.

use alloc::vec;

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::immediates::Ieee16;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};

/// Emits the value of any type whose bits are all zero.
pub(in crate::cranelift) fn zero(at: &mut FuncCursor<'_>, ty: Type) -> Value {
    match ty {
        types::F16 => at.ins().f16const(Ieee16::with_bits(0)),
        types::F32 => at.ins().f32const(0.0),
        types::F64 => at.ins().f64const(0.0),
        types::I128 => {
            let low = zero(at, types::I64);
            at.ins().uextend(ty, low)
        }
        _ if ty.is_int() => at.ins().iconst(ty, 0),
        _ if ty.is_dynamic_vector() => {
            let lane = zero(at, ty.lane_type());
            at.ins().splat(ty, lane)
        }
        _ => {
            let bytes = vec![0; ty.bytes() as usize];
            let constant = at.func.dfg.constants.insert(bytes.into());
            match ty {
                types::F128 => at.ins().f128const(constant),
                _ => at.ins().vconst(ty, constant),
            }
        }
    }
}
