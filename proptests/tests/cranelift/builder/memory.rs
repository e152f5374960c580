//! The helpers for memory do what the same operations on slices do.

use std::mem;

use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Value};
use cranelift_module::Module;
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext};

use super::{enter, jit, target};

type Bytes = [u8; 96];

const SIZES: [usize; 11] = [0, 1, 2, 3, 4, 5, 8, 12, 16, 32, 40];

/// Compiles what `emit` makes for an address, and runs it on each of `inputs`. Also says whether it
/// calls a function.
fn run(
    inputs: &mut [Bytes],
    emit: impl FnOnce(&mut FunctionBuilder, Value) -> Option<Value>,
) -> (Vec<u8>, bool) {
    let (mut jit, mut context, mut memory) = (jit(), Context::new(), FunctionBuilderContext::new());
    context.func.signature = jit.make_signature();
    context.func.signature.params.push(AbiParam::new(I64));
    context.func.signature.returns.push(AbiParam::new(I8));
    let mut b = FunctionBuilder::new(&mut context.func, &mut memory);
    let address = enter!(b);
    let result = emit(&mut b, address).unwrap_or_else(|| b.ins().iconst(I8, 0));
    b.ins().return_(&[result]);
    b.finalize(jit.target_config());
    let calls = !context.func.dfg.ext_funcs.is_empty();
    let id = jit.declare_anonymous_function(&context.func.signature).unwrap();
    jit.define_function(id, &mut context).unwrap();
    jit.finalize_definitions().unwrap();
    let code = jit.get_finalized_function(id);
    // SAFETY: the function has this signature, and stays within the bytes that it is given.
    let code = unsafe { mem::transmute::<*const u8, extern "C" fn(&mut Bytes) -> u8>(code) };
    (inputs.iter_mut().map(|bytes| code(bytes)).collect(), calls)
}

fn plus(b: &mut FunctionBuilder, address: Value, offset: usize) -> Value {
    let offset = b.ins().iconst(I64, offset as i64);
    b.ins().iadd(address, offset)
}

#[test]
fn copies_and_fills_change_the_right_bytes() {
    let flags = MemFlagsData::new();
    for size in SIZES {
        let mut expected: Bytes = std::array::from_fn(|index| index as u8);
        let mut bytes = [expected];
        let (_, calls) = run(&mut bytes, |b, start| {
            let (near, far, size) = (plus(b, start, 1), plus(b, start, 48), size as u64);
            b.emit_small_memory_copy(target(), near, start, size, 1, 1, false, flags);
            b.emit_small_memory_copy(target(), far, start, size, 1, 1, true, flags);
            b.emit_small_memset(target(), start, 0xE7, size, 1, flags);
            None
        });
        expected.copy_within(..size, 1);
        expected.copy_within(..size, 48);
        expected[..size].fill(0xE7);
        assert_eq!((bytes[0], calls), (expected, [5, 40].contains(&size)), "{size} bytes");
    }
}

#[test]
fn an_access_is_marked_as_aligned_only_if_it_is() {
    for (alignment, marks) in [(2, 0), (4, 3)] {
        let func = super::build(|b, n| {
            let address = b.ins().uextend(I64, n);
            b.emit_small_memset(target(), address, 0, 12, alignment, MemFlagsData::new());
            b.ins().return_(&[n]);
        });
        assert_eq!(func.unwrap().to_string().matches("aligned").count(), marks);
    }
}

#[test]
fn comparisons_order_the_bytes_as_slices_do() {
    type Holds = fn(&[u8], &[u8]) -> bool;
    let conditions: [(IntCC, Holds); 6] = [
        (IntCC::Equal, |a, b| a == b),
        (IntCC::NotEqual, |a, b| a != b),
        (IntCC::UnsignedLessThan, |a, b| a < b),
        (IntCC::UnsignedLessThanOrEqual, |a, b| a <= b),
        (IntCC::UnsignedGreaterThan, |a, b| a > b),
        (IntCC::UnsignedGreaterThanOrEqual, |a, b| a >= b),
    ];
    for (size, (condition, holds)) in SIZES.into_iter().flat_map(|it| conditions.map(|c| (it, c))) {
        let last = size.saturating_sub(1);
        let mut inputs = [[95, 95], [48 + last, 0], [last, 48], [size, 95]].map(|[low, high]| {
            let mut bytes = [0; 96];
            (bytes[low], bytes[high]) = (1, 0x80);
            bytes
        });
        let expected = inputs.map(|it| u8::from(holds(&it[..size], &it[48..][..size])));
        let (results, _) = run(&mut inputs, |b, left| {
            let (right, one, size) = (plus(b, left, 48), 1.try_into().unwrap(), size as u64);
            let flags = MemFlagsData::new();
            Some(b.emit_small_memory_compare(
                target(),
                condition,
                left,
                right,
                size,
                one,
                one,
                flags,
            ))
        });
        assert_eq!(results, expected, "{condition} on {size} bytes");
    }
}
