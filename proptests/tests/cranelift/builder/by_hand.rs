//! Changes that are made directly in `func`, behind the builder's back.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, Inst, InstBuilder, Value};
use sealant::ErrorKind::{Misuse, SealedTarget, UndefinedRead};
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext, Variable};

use super::{assert_blocks, build, is_valid, move_by_hand, refused, target};

/// `x = n; if n { x = -n }`, up to the top of the join, which is sealed.
struct If {
    x: Variable,
    branch: Inst,
    arm: Block,
    join: Block,
}

fn one_armed_if(b: &mut FunctionBuilder, n: Value) -> If {
    let (x, arm, join) = (b.declare_var(I32), b.create_block(), b.create_block());
    b.def_var(x, n);
    let branch = b.ins().brif(n, arm, &[], join, &[]);
    b.seal_block(arm);
    b.switch_to_block(arm);
    let negated = b.ins().ineg(n);
    b.def_var(x, negated);
    b.ins().jump(join, &[]);
    b.seal_block(join);
    b.switch_to_block(join);
    If { x, branch, arm, join }
}

fn return_variable(b: &mut FunctionBuilder, x: Variable) {
    let value = b.use_var(x);
    b.ins().return_(&[value]);
}

#[test]
fn a_late_argument_keeps_its_phi() {
    let func = build(|b, n| {
        let x = one_armed_if(b, n).x;
        let (joined, exit) = (b.use_var(x), b.create_block());
        let (jump, result) = (b.ins().jump(exit, &[]), b.append_block_param(exit, I32));
        let dfg = &mut b.func.stencil.dfg;
        let calls =
            dfg.insts[jump].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
        calls[0].append_argument(joined, &mut dfg.value_lists);
        b.switch_to_block(exit);
        b.ins().return_(&[result]);
    });
    assert!(func.unwrap().to_string().contains("jump block3(v2)"));
}

#[test]
fn an_alias_keeps_its_phi() {
    for is_written in [false, true] {
        let func = build(|b, n| {
            let x = one_armed_if(b, n).x;
            let (joined, mut copy) = (b.use_var(x), b.ins().bnot(n));
            let (replaced, inst) = (copy, b.func.dfg.value_def(copy).unwrap_inst());
            if is_written {
                let next = b.create_block();
                b.def_var(x, copy);
                b.ins().jump(next, &[]);
                b.switch_to_block(next);
                copy = b.use_var(x);
            }
            b.ins().return_(&[copy]);
            b.func.dfg.clear_results(inst);
            b.func.layout.remove_inst(inst);
            b.func.dfg.change_to_alias(replaced, joined);
        });
        assert_eq!(func.unwrap().dfg.num_block_params(Block::from_u32(2)), 1);
    }
}

#[test]
fn a_branch_that_is_replaced_loses_its_edge_and_the_phi() {
    let func = build(|b, n| {
        let If { x, branch, arm, .. } = one_armed_if(b, n);
        return_variable(b, x);
        b.func.replace(branch).jump(arm, &[]);
    });
    let expected = "
        block0(v0: i32):
            jump block1
        block1:
            v1 = ineg.i32 v0
            jump block2
        block2:
            return v1";
    assert_blocks(func.unwrap(), expected);
}

#[test]
fn a_block_may_be_put_on_an_edge_and_a_block_may_be_split() {
    let func = build(|b, n| {
        let If { x, branch, arm, join } = one_armed_if(b, n);
        return_variable(b, x);
        let [between, rest] = [(); 2].map(|()| b.func.dfg.make_block());
        b.func.layout.append_block(between);
        FuncCursor::new(b.func).at_bottom(between).ins().jump(join, &[]);
        move_by_hand(b, branch, join, between);
        let jump = b.func.layout.last_inst(arm).unwrap();
        b.func.layout.split_block(rest, jump);
        FuncCursor::new(b.func).at_bottom(arm).ins().jump(rest, &[]);
    });
    let expected = "
        block0(v0: i32):
            brif v0, block1, block3
        block1:
            v1 = ineg.i32 v0
            jump block4
        block4:
            jump block2(v1)
        block2(v3: i32):
            return v3
        block3:
            jump block2(v0)";
    assert_blocks(func.unwrap(), expected);
}

#[test]
fn an_edge_may_be_moved_to_a_new_block_that_is_then_sealed() {
    let func = build(|b, n| {
        let (If { x, branch, join, .. }, otherwise) = (one_armed_if(b, n), b.create_block());
        return_variable(b, x);
        move_by_hand(b, branch, join, otherwise);
        b.seal_block(otherwise);
        b.switch_to_block(otherwise);
        return_variable(b, x);
    });
    let expected = "
        block0(v0: i32):
            brif v0, block1, block3
        block1:
            v1 = ineg.i32 v0
            jump block2
        block2:
            return v1
        block3:
            return v0";
    assert_blocks(func.unwrap(), expected);
}

#[test]
fn a_new_edge_that_changes_a_read_in_a_sealed_block_is_refused() {
    let message = "var0 was read in block3 as v1, but an edge that was made or moved by hand \
                   brings another value there";
    refused(SealedTarget, message, |b, n| {
        let (If { x, branch, join, .. }, exit) = (one_armed_if(b, n), b.create_block());
        b.def_var(x, Value::from_u32(1));
        b.ins().jump(exit, &[]);
        b.seal_block(exit);
        b.switch_to_block(exit);
        return_variable(b, x);
        move_by_hand(b, branch, join, exit);
    });
}

#[test]
fn reads_that_nothing_uses_leave_no_phi_after_a_change() {
    let func = build(|b, n| {
        let (If { x, join, .. }, old, new) =
            (one_armed_if(b, n), b.create_block(), b.create_block());
        let (next, first) = (b.create_block(), b.use_var(x));
        b.ins().jump(next, &[]);
        b.seal_block(next);
        b.switch_to_block(next);
        assert_eq!(b.use_var(x), first, "both reads give the phi of {join}");
        let jump = b.ins().jump(old, &[]);
        move_by_hand(b, jump, old, new);
        b.switch_to_block(new);
        b.ins().return_(&[n]);
    });
    assert_eq!(func.unwrap().dfg.num_block_params(Block::from_u32(2)), 0);
}

#[test]
fn an_unwritten_read_is_judged_on_the_edges_as_they_end() {
    let program = |skips_the_write: bool| {
        move |b: &mut FunctionBuilder, n| {
            let (x, writing, reading) = (b.declare_var(I32), b.create_block(), b.create_block());
            let (old, new) = if skips_the_write { (writing, reading) } else { (reading, writing) };
            let jump = b.ins().jump(old, &[]);
            b.switch_to_block(writing);
            b.def_var(x, n);
            b.ins().jump(reading, &[]);
            b.switch_to_block(reading);
            return_variable(b, x);
            move_by_hand(b, jump, old, new);
        }
    };
    build(program(false)).unwrap();
    refused(UndefinedRead, "var0 may be read in block2 before it is written", program(true));
}

#[test]
fn a_block_that_is_merged_into_another_cannot_take_its_writes_along() {
    refused(Misuse, "var0 is used in block1, whose code has been moved to block0", |b, n| {
        let (If { x, branch, arm, .. }, entry) = (one_armed_if(b, n), Block::from_u32(0));
        return_variable(b, x);
        b.func.layout.remove_inst(branch);
        while let Some(inst) = b.func.layout.first_inst(arm) {
            b.func.layout.remove_inst(inst);
            b.func.layout.append_inst(inst, entry);
        }
        b.func.layout.remove_block(arm);
    });
}

#[test]
fn a_finished_function_may_be_given_a_new_entry() {
    let mut func = build(|b, n| {
        let x = one_armed_if(b, n).x;
        return_variable(b, x);
    })
    .unwrap();
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut func, &mut context);
    let (old, new, y) = (Block::from_u32(0), b.create_block(), b.declare_var(I32));
    b.func.layout.insert_block(new, old);
    let n = b.append_block_param(new, I32);
    b.switch_to_block(new);
    b.def_var(y, n);
    let n = b.use_var(y);
    b.ins().jump(old, &[n.into()]);
    b.finalize(target());
    assert!(is_valid(&func), "{func}");
}
