//! `FunctionBuilder`: its errors, its phis and its labels.

use cranelift_codegen::ir::types::{F32, I8, I32, I64, INVALID};
use cranelift_codegen::ir::{
    AbiParam, Block, Function, InstBuilder, JumpTableData, SourceLoc, Value, ValueLabel,
};
use cranelift_codegen::settings::{self, Flags};
use cranelift_codegen::{Context, verify_function};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext, Variable};
use sealant::{Error, ErrorKind, ErrorKind::*};

/// Builds and verifies a function from an `i32` to an `i32`.
fn build(fill: impl FnOnce(&mut FunctionBuilder, Value)) -> Result<Function, Error> {
    let (mut func, mut context) = (Function::new(), FunctionBuilderContext::new());
    func.signature.params.push(AbiParam::new(I32));
    func.signature.returns.push(AbiParam::new(I32));
    let mut b = FunctionBuilder::new(&mut func, &mut context);
    let param = b.block_params(b.entry())[0];
    fill(&mut b, param);
    b.finalize(I64)?;
    verify_function(&func, &Flags::new(settings::builder())).unwrap();
    Ok(func)
}

#[track_caller]
fn refused(kind: ErrorKind, message: &str, fill: impl FnOnce(&mut FunctionBuilder, Value)) {
    let error = build(fill).unwrap_err();
    assert_eq!((error.kind(), error.message()), (kind, message));
    assert_eq!(error.location().unwrap().file(), file!());
}

#[test]
fn writes_are_checked() {
    refused(TypeMismatch, "var0 has type f32, but v0 has i32", |b, n| {
        let x = b.declare_var(F32);
        b.def_var(x, n);
    });
    let message = "var0 is written after the terminator of block0";
    refused(AfterTerminator, message, |b, n| {
        let x = b.declare_var(I32);
        b.ins().return_(&[n]);
        b.def_var(x, n);
    });
    refused(ForeignHandle, "v9 is not part of this function", |b, _| {
        let x = b.declare_var(I32);
        b.def_var(x, Value::from_u32(9));
    });
}

#[test]
fn variables_are_declared_and_marked_first() {
    let message = "var3 is not declared in this function";
    let foreign = Variable::from_u32(3);
    refused(ForeignHandle, message, |b, _| _ = b.use_var(foreign));
    refused(ForeignHandle, message, |b, n| b.def_var(foreign, n));
    let message = "a variable cannot have the type types::INVALID";
    refused(TypeMismatch, message, |b, _| _ = b.declare_var(INVALID));
    let message = "var0 has had a value already; mark it before that";
    refused(Misuse, message, |b, n| {
        let x = b.declare_var(I32);
        b.def_var(x, n);
        b.declare_var_needs_stack_map(x);
    });
}

#[test]
fn a_read_before_every_write_is_an_error() {
    let message = "var0 may be read in block0 before it is written";
    refused(UndefinedRead, message, |b, _| {
        let x = b.declare_var(I32);
        let value = b.use_var(x);
        b.ins().return_(&[value]);
    });
}

#[test]
fn blocks_and_edges_are_checked() {
    refused(Unterminated, "block0 has no terminator", |_, _| ());
    refused(Unterminated, "block1 has no terminator", |b, _| {
        let never_filled = b.create_block();
        b.ins().jump(never_filled, &[]);
    });
    let message = "`iadd` follows the terminator of block0";
    refused(AfterTerminator, message, |b, n| {
        b.ins().return_(&[n]);
        b.ins().iadd(n, n);
    });
    let message = "an edge enters block1, which is sealed or is the entry";
    refused(SealedTarget, message, |b, _| {
        let sealed = b.create_block();
        b.seal_block(sealed);
        b.ins().jump(sealed, &[]);
    });
    let (message, foreign) = ("block7 is not part of this function", Block::from_u32(7));
    refused(ForeignHandle, message, |b, _| b.switch_to_block(foreign));
    refused(ForeignHandle, message, |b, _| _ = b.ins().jump(foreign, &[]));
    refused(Misuse, "jt0 belongs to another `br_table`", |b, n| {
        let next = b.create_block();
        let call = b.func.dfg.block_call(next, &[]);
        let table = b.func.create_jump_table(JumpTableData::new(call, &[]));
        b.ins().br_table(n, table);
        b.switch_to_block(next);
        b.ins().br_table(n, table);
    });
}

#[test]
fn the_keys_of_a_switch_are_checked() {
    let switch = |keys: [i64; 2]| {
        move |b: &mut FunctionBuilder, n| {
            let (byte, next) = (b.ins().ireduce(I8, n), b.create_block());
            b.switch(byte, next, keys.map(|key| (key, next)));
        }
    };
    let message = "a signed i8 is never 200; widen the selector first";
    refused(TypeMismatch, message, switch([-128, 200]));
    let message = "the switch has two cases for 1";
    refused(DuplicateDefinition, message, switch([1, 1]));
}

#[test]
fn an_empty_block_without_edges_is_dropped() {
    let func = build(|b, n| {
        b.ins().return_(&[n]);
        let after = b.create_block();
        b.switch_to_block(after);
    });
    assert_eq!(func.unwrap().layout.blocks().count(), 1);
}

#[test]
fn a_block_is_dead_only_once_no_edge_can_revive_it() {
    let func = build(|b, n| {
        let (orphan, child) = (b.create_block(), b.create_block());
        b.ins().return_(&[n]);
        b.switch_to_block(orphan);
        assert!(!b.is_dead(orphan) && !b.is_dead(b.entry()));
        b.seal_block(orphan);
        b.ins().jump(child, &[]);
        assert!(b.is_dead(orphan) && !b.is_dead(child));
        b.seal_block(child);
        b.switch_to_block(child);
        assert!(b.is_dead(child));
        b.ins().return_(&[n]);
    });
    func.unwrap();
}

/// A loop that changes `x` and only reads `y`, and whose table repeats one `BlockCall`.
fn counting_loop(b: &mut FunctionBuilder, n: Value) {
    let [x, y] = [0, 1].map(|label| {
        let var = b.declare_var(I32);
        b.set_var_label(var, ValueLabel::from_u32(label));
        b.def_var(var, n);
        var
    });
    let (body, exit) = (b.create_block(), b.create_block());
    b.ins().jump(body, &[n.into()]);
    b.switch_to_block(body);
    b.set_srcloc(SourceLoc::new(8));
    let (left, right) = (b.use_var(x), b.use_var(y));
    b.set_val_label(right, ValueLabel::from_u32(2));
    let own = b.append_block_param(body, I32);
    let difference = b.ins().isub(left, right);
    b.def_var(x, difference);
    b.set_srcloc(SourceLoc::new(7));
    let again = b.func.dfg.block_call(body, &[own.into()]);
    let table = JumpTableData::new(b.func.dfg.block_call(exit, &[]), &[again; 3]);
    let table = b.func.create_jump_table(table);
    b.ins().br_table(difference, table);
    b.switch_to_block(exit);
    b.ins().return_(&[difference]);
}

#[test]
fn phis_follow_the_callers_parameters() {
    let text = build(counting_loop).unwrap().to_string();
    assert!(text.contains("block1(v3: i32, v1: i32):"), "{text}");
    assert_eq!(text.matches("block1(v3, v4)").count(), 3, "{text}");
}

#[test]
fn labels_and_locations_reach_the_machine_code() {
    let mut jit = JITModule::new(JITBuilder::new(default_libcall_names()).unwrap());
    let mut context = Context::for_function(build(counting_loop).unwrap());
    let id = jit.declare_anonymous_function(&context.func.signature);
    jit.define_function(id.unwrap(), &mut context).unwrap();
    let code = context.compiled_code().unwrap();
    // The last label was put on a phi that is gone.
    for label in (0..3).map(ValueLabel::from_u32) {
        assert!(!code.value_labels_ranges[&label].is_empty(), "{label}");
    }
    let locations = code.buffer.get_srclocs_sorted();
    for bits in [7, 8] {
        assert!(locations.iter().any(|it| it.loc.bits() == bits), "{bits}");
    }
}

#[test]
fn more_phis_than_cranelift_can_number_are_refused() {
    let message = "block1 needs more than Cranelift's 65536 parameters";
    refused(Limit, message, |b, n| {
        let vars: Vec<_> = (0..=1 << 16).map(|_| b.declare_var(I32)).collect();
        vars.iter().for_each(|&var| b.def_var(var, n));
        let body = b.create_block();
        b.ins().jump(body, &[]);
        b.switch_to_block(body);
        for var in vars {
            let old = b.use_var(var);
            let new = b.ins().ineg(old);
            b.def_var(var, new);
        }
        b.ins().jump(body, &[]);
    });
}
