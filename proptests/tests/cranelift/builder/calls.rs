//! What each call of `FunctionBuilder` accepts and refuses.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, I8, I32, I64, I64X4, INVALID};
use cranelift_codegen::ir::{
    Block, ExceptionTable, ExceptionTableData, ExceptionTableItem, Inst, InstBuilder,
    JumpTableData, MemFlagsData, Signature, Value,
};
use cranelift_codegen::isa::CallConv;
use sealant::ErrorKind::*;
use sealant::cranelift::{
    DefVariableError, FunctionBuilder, FunctionBuilderContext, Switch, UseVariableError, Variable,
};

use super::{assert_blocks, blank, build, enter, refused, target};

#[test]
fn writes_are_checked() {
    refused(TypeMismatch, "var0 has type f32, but v0 has i32", |b, n| {
        let x = b.declare_var(F32);
        b.def_var(x, n);
    });
    let message =
        "var0 is written after block0 has branched to block1, which is sealed and has been begun";
    refused(AfterTerminator, message, |b, n| {
        let (x, next) = (b.declare_var(I32), b.create_block());
        b.ins().jump(next, &[]);
        b.seal_block(next);
        let entry = b.current_block().unwrap();
        b.switch_to_block(next);
        b.use_var(x);
        b.switch_to_block(entry);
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
    refused(Unterminated, "block0 has no terminator", |b, n| _ = b.ins().ineg(n));
    refused(Unterminated, "block1 has no terminator", |b, _| {
        let never_filled = b.create_block();
        b.ins().jump(never_filled, &[]);
    });
    let message = "`iadd` follows the terminator of block0";
    refused(AfterTerminator, message, |b, n| {
        b.ins().return_(&[n]);
        b.ins().iadd(n, n);
    });
    refused(AfterTerminator, message, |b, n| {
        b.ins().return_(&[n]);
        b.cursor().ins().iadd(n, n);
    });
    refused(SealedTarget, "an edge enters block0, which is the entry", |b, n| {
        b.ins().jump(Block::from_u32(0), &[n.into()]);
    });
    refused(Misuse, "block0 is sealed already", |b, _| {
        b.seal_all_blocks();
        b.seal_block(Block::from_u32(0));
    });
    let message = "an edge enters block1, which is sealed";
    refused(SealedTarget, message, |b, _| {
        let sealed = b.create_block();
        b.seal_block(sealed);
        b.ins().jump(sealed, &[]);
    });
    let (message, foreign) = ("block7 is not part of this function", Block::from_u32(7));
    refused(ForeignHandle, message, |b, _| b.switch_to_block(foreign));
    refused(ForeignHandle, message, |b, _| _ = b.ins().jump(foreign, &[]));
    refused(Misuse, "jt0 belongs to another branch", |b, n| {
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

    let unsigned = |keys: [u128; 2]| {
        move |b: &mut FunctionBuilder, n| {
            let (byte, next, mut switch) =
                (b.ins().ireduce(I8, n), b.create_block(), Switch::new());
            keys.into_iter().for_each(|key| switch.set_entry(key, next));
            assert_eq!(switch.entries()[&keys[0]], next);
            switch.emit(b, byte, next);
        }
    };
    refused(DuplicateDefinition, message, unsigned([1, 1]));
    refused(TypeMismatch, "an unsigned i8 is never 256", unsigned([255, 256]));
}

#[test]
fn an_empty_block_without_edges_is_dropped() {
    let func = build(|b, n| {
        b.ins().return_(&[n]);
        let after = b.create_block();
        b.switch_to_block(after);
        b.ensure_inserted_block();
    });
    assert_eq!(func.unwrap().layout.blocks().count(), 1);
}

#[test]
fn only_a_sealed_block_without_edges_is_unreachable() {
    let func = build(|b, n| {
        let (orphan, child) = (b.create_block(), b.create_block());
        b.ins().return_(&[n]);
        b.seal_block(b.current_block().unwrap());
        assert!(!b.is_unreachable());
        b.switch_to_block(orphan);
        assert!(!b.is_unreachable());
        b.seal_block(orphan);
        assert!(b.is_unreachable());
        b.ins().jump(child, &[]);
        b.seal_block(child);
        b.switch_to_block(child);
        assert!(!b.is_unreachable());
        b.ins().return_(&[n]);
    });
    func.unwrap();
}

#[test]
fn the_entry_is_the_first_block_with_an_instruction() {
    let (mut func, mut context) = (blank(), FunctionBuilderContext::new());
    let mut b = FunctionBuilder::new(&mut func, &mut context);
    assert_eq!(b.current_block(), None);
    let (x, exit, entry) = (b.declare_var(I32), b.create_block(), b.create_block());
    b.append_block_params_for_function_params(entry);
    b.append_block_params_for_function_returns(exit);
    let (n, result) = (b.block_params(entry)[0], b.block_params(exit)[0]);
    b.switch_to_block(exit);
    b.def_var(x, result);
    b.switch_to_block(entry);
    b.ins().jump(exit, &[n.into()]);
    b.switch_to_block(exit);
    let result = b.use_var(x);
    b.ins().return_(&[result]);
    b.finalize(target());
    assert_blocks(func, "block1(v0: i32): \n jump block0(v0) \n block0(v1: i32): \n return v1");
}

#[test]
#[should_panic = "there is no current block"]
fn finalize_panics_with_the_first_error() {
    let (mut func, mut context) = (blank(), FunctionBuilderContext::new());
    let mut b = FunctionBuilder::new(&mut func, &mut context);
    b.ins().iconst(I32, 0);
    b.finalize(target());
}

#[test]
fn the_try_calls_return_their_errors_and_keep_none() {
    let func = build(|b, n| {
        let (x, foreign) = (b.declare_var(F32), Variable::from_u32(3));
        assert_eq!(b.try_def_var(x, n), Err(DefVariableError::TypeMismatch(x, n)));
        assert_eq!(
            b.try_def_var(foreign, n),
            Err(DefVariableError::DefinedBeforeDeclared(foreign))
        );
        assert_eq!(b.try_use_var(foreign), Err(UseVariableError::UsedBeforeDeclared(foreign)));
        b.ins().return_(&[n]);
    });
    func.unwrap();
}

#[test]
fn a_context_may_allow_every_unwritten_read() {
    let mut context = FunctionBuilderContext::new();
    context.allow_unwritten();
    for _ in 0..2 {
        let mut func = blank();
        let mut b = FunctionBuilder::new(&mut func, &mut context);
        let x = b.declare_var(I32);
        enter!(b);
        let value = b.use_var(x);
        b.ins().return_(&[value]);
        b.finalize(target());
        assert_blocks(func, "block0(v0: i32): \n v2 = iconst.i32 0 \n return v2");
    }
}

#[test]
fn a_write_after_a_branch_reaches_an_unsealed_target() {
    for begins_the_target_first in [false, true] {
        let func = build(|b, n| {
            let (x, entry, next) =
                (b.declare_var(I32), b.current_block().unwrap(), b.create_block());
            let negated = b.ins().ineg(n);
            b.def_var(x, n);
            b.ins().jump(next, &[]);
            if begins_the_target_first {
                b.switch_to_block(next);
                b.use_var(x);
                b.switch_to_block(entry);
            }
            b.def_var(x, negated);
            b.seal_block(next);
            b.switch_to_block(next);
            let result = b.use_var(x);
            b.ins().return_(&[result]);
        });
        assert_blocks(
            func.unwrap(),
            "block0(v0: i32): \n v1 = ineg v0 \n jump block1 \n block1: \n return v1",
        );
    }
}

#[test]
fn a_count_of_branches_seals_a_block_and_follows_their_moves() {
    refused(SealedTarget, "an edge enters block1, which is sealed", |b, n| {
        let [counted, other, third, fourth] = [(); 4].map(|()| b.create_block());
        b.seal_block_after(counted, 2);
        let moved = b.ins().brif(n, counted, &[], counted, &[]);
        b.change_jump_destination(moved, counted, other);
        for source in [other, third] {
            b.switch_to_block(source);
            b.ins().jump(counted, &[]);
        }
        assert!(b.error().is_none());
        b.switch_to_block(fourth);
        b.ins().jump(counted, &[]);
    });
}

#[test]
fn an_edge_moves_only_between_unsealed_blocks() {
    let seal = |which: usize| {
        move |b: &mut FunctionBuilder, _| {
            let blocks = [b.create_block(), b.create_block()];
            let jump = b.ins().jump(blocks[0], &[]);
            b.seal_block(blocks[which]);
            b.change_jump_destination(jump, blocks[0], blocks[1]);
        }
    };
    refused(SealedTarget, "an edge is moved away from block1, which is sealed", seal(0));
    refused(SealedTarget, "an edge enters block2, which is sealed", seal(1));
    refused(ForeignHandle, "inst5 is not part of this function", |b, _| {
        b.change_jump_destination(Inst::from_u32(5), Block::from_u32(0), Block::from_u32(0));
    });
}

#[test]
fn a_block_may_be_placed_until_its_first_instruction() {
    let place = |is_late: bool| {
        move |b: &mut FunctionBuilder, n| {
            let (entry, last, middle) =
                (b.current_block().unwrap(), b.create_block(), b.create_block());
            b.ins().jump(middle, &[]);
            b.switch_to_block(last);
            b.ins().return_(&[n]);
            b.switch_to_block(middle);
            if is_late {
                b.ensure_inserted_block();
            }
            b.insert_block_after(middle, entry);
            b.ins().jump(last, &[]);
        }
    };
    let func = build(place(false)).unwrap();
    assert_eq!(Vec::from_iter(func.layout.blocks().map(Block::as_u32)), [0, 2, 1]);
    refused(Misuse, "block2 is in the layout already", place(true));
}

/// A table that leads to a new block whatever happens, and that block.
fn exception_table(b: &mut FunctionBuilder, context: Value) -> (ExceptionTable, Block) {
    let (signature, next) = (b.import_signature(Signature::new(CallConv::Tail)), b.create_block());
    let call = b.func.dfg.block_call(next, &[]);
    let items = [ExceptionTableItem::Context(context), ExceptionTableItem::Default(call)];
    (b.func.dfg.exception_tables.push(ExceptionTableData::new(signature, call, items)), next)
}

#[test]
fn what_a_try_call_cannot_do_is_refused() {
    refused(Misuse, "extable0 belongs to another branch", |b, n| {
        let address = b.ins().uextend(I64, n);
        let (table, next) = exception_table(b, address);
        b.ins().try_call_indirect(address, &[], table);
        b.switch_to_block(next);
        b.ins().try_call_indirect(address, &[], table);
    });
    refused(Misuse, "v1 needs a stack map, so it cannot be a `try_call`'s context", |b, n| {
        let address = b.ins().uextend(I64, n);
        b.declare_value_needs_stack_map(address);
        let (table, next) = exception_table(b, address);
        b.ins().try_call_indirect(address, &[], table);
        b.switch_to_block(next);
        b.ins().return_(&[n]);
    });
}

#[test]
fn spills_get_the_callers_alias_region() {
    use cranelift_codegen::ir::AliasRegionData;
    let func = build(|b, n| {
        b.make_stack_map_alias_region(Box::new(|regions, ty, slot, offset| {
            let description = format!("{ty} in {slot} at {offset}").into();
            Some(regions.insert(AliasRegionData { user_id: 7, description }))
        }));
        b.declare_value_needs_stack_map(n);
        let (signature, address) =
            (b.import_signature(Signature::new(CallConv::Tail)), b.ins().iconst(I64, 0));
        b.ins().call_indirect(signature, address, &[]);
        b.ins().return_(&[n]);
    });
    let text = func.unwrap().to_string();
    assert!(text.contains("i32 in ss0 at 0"), "{text}");
    assert_eq!(text.matches("notrap aligned region0").count(), 2, "{text}");
}

#[test]
fn the_helpers_refuse_what_they_cannot_do() {
    refused(TypeMismatch, "a stack map cannot hold a value of type i64x4", |b, _| {
        let wide = b.declare_var(I64X4);
        b.declare_var_needs_stack_map(wide);
    });
    refused(Misuse, "memory cannot be compared with the signed `slt`", |b, n| {
        let (one, flags) = (1.try_into().unwrap(), MemFlagsData::new());
        b.emit_small_memory_compare(target(), IntCC::SignedLessThan, n, n, 4, one, one, flags);
    });
}

#[test]
fn more_phis_than_cranelift_can_number_are_refused() {
    let message = "block1 needs more than Cranelift's 65536 parameters";
    let built = build(|b, n| {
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
    let error = built.unwrap_err();
    assert_eq!((error.kind(), error.message()), (Limit, message));
}

#[test]
fn a_branch_counts_once_for_a_seal_when_its_edges_are_moved_together() {
    for counts_first in [false, true] {
        build(|b, n| {
            let [old, other, last, join] = [(); 4].map(|()| b.create_block());
            if counts_first {
                b.seal_block_after(join, 3);
            }
            let branch = b.ins().brif(n, join, &[], old, &[]);
            b.switch_to_block(other);
            b.ins().jump(join, &[]);
            b.change_jump_destination(branch, old, join);
            if !counts_first {
                b.seal_block_after(join, 3);
            }
            b.switch_to_block(last);
            b.ins().jump(join, &[]);
            b.switch_to_block(join);
            b.ins().return_(&[n]);
        })
        .unwrap();
    }
}

#[test]
fn a_block_is_ended_by_a_cursors_terminator_too() {
    build(|b, n| {
        b.cursor().ins().return_(&[n]);
        assert!(b.is_ended());
    })
    .unwrap();
}

#[test]
fn a_read_can_still_be_resolved_after_stack_maps_are_made() {
    let mut values = None;
    let func = build(|b, n| {
        let (x, next) = (b.declare_var(I32), b.create_block());
        b.declare_var_needs_stack_map(x);
        b.def_var(x, n);
        b.ins().jump(next, &[]);
        b.switch_to_block(next);
        let read = b.use_var(x);
        b.ins().return_(&[read]);
        values = Some((read, n));
    });
    let (read, n) = values.unwrap();
    assert_eq!(func.unwrap().dfg.resolve_aliases(read), n);
}
