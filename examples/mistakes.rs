//! Thirteen mistakes that front-ends make, and the error that each one gets, in every build.

use std::io::{self, Write};

use sealant::Builder;
use sealant::basic::{Basic, Op, Type};

type Mistake = fn(&mut Builder<Basic>);

const MISTAKES: [(&str, Mistake); 13] = [
    ("A value from one arm is used after the join", use_after_join),
    ("That value is written after the join", write_after_join),
    ("A later edge bypasses a definition", bypass_definition),
    ("An edge enters a sealed block", enter_sealed_block),
    ("A variable is read but never written", never_write),
    ("A variable is written in one arm only", write_in_one_arm),
    ("A variable gets the wrong type", write_wrong_type),
    ("An op gets operands of the wrong type", add_wrong_type),
    ("An instruction follows a jump", append_after_jump),
    ("A write follows a jump", write_after_jump),
    ("A block has no terminator", forget_terminator),
    ("A jump lacks a block argument", forget_argument),
    ("A closure uses its outer function's value", use_outer_value),
];

/// Makes each mistake in a function of its own.
fn main() {
    for (title, make_mistake) in MISTAKES {
        let mut b = Builder::new(Basic, "f");
        b.set_merges(false);
        make_mistake(&mut b);
        let error = b.finish().expect_err(title);
        if writeln!(io::stdout(), "// {title} ({:?})\nerror: {error}\n", error.kind()).is_err() {
            break;
        }
    }
}

/// Builds `if flag { arm }`, and goes on after it.
fn one_arm<T>(b: &mut Builder<Basic>, arm: impl FnOnce(&mut Builder<Basic>) -> T) -> T {
    let flag = b.param("flag", Type::Bool);
    let (then, join) = (b.block("then"), b.block("join"));
    b.branch(flag, then, join);
    b.switch_to(then);
    let result = arm(b);
    b.jump(join);
    b.switch_to(join);
    result
}

fn use_after_join(b: &mut Builder<Basic>) {
    let one = one_arm(b, |b| b.op(Op::Int(1), []));
    b.ret([one]);
}

fn write_after_join(b: &mut Builder<Basic>) {
    let x = b.var("x", Type::Int);
    let one = one_arm(b, |b| b.op(Op::Int(1), []));
    b.write(x, one);
}

fn bypass_definition(b: &mut Builder<Basic>) {
    let flag = b.param("flag", Type::Bool);
    let [fast, slow, done] = ["fast", "slow", "done"].map(|name| b.block(name));
    b.branch(flag, fast, slow);
    b.switch_to(fast);
    let one = b.op(Op::Int(1), []);
    b.jump(done);
    b.switch_to(done);
    b.ret([one]);
    b.switch_to(slow);
    b.jump(done);
}

fn enter_sealed_block(b: &mut Builder<Basic>) {
    let header = b.block("loop");
    b.jump(header);
    b.seal(header);
    b.switch_to(header);
    b.jump(header);
}

fn never_write(b: &mut Builder<Basic>) {
    let x = b.var("x", Type::Int);
    let value = b.read(x);
    b.ret([value]);
}

fn write_in_one_arm(b: &mut Builder<Basic>) {
    let x = b.var("x", Type::Int);
    let one = b.op(Op::Int(1), []);
    one_arm(b, |b| b.write(x, one));
    let value = b.read(x);
    b.ret([value]);
}

fn write_wrong_type(b: &mut Builder<Basic>) {
    let count = b.var("count", Type::Int);
    let half = b.op(Op::Float(0.5), []);
    b.write(count, half);
}

fn add_wrong_type(b: &mut Builder<Basic>) {
    let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
    b.op(Op::Add, [n, flag]);
}

fn append_after_jump(b: &mut Builder<Basic>) {
    let next = b.block("next");
    b.jump(next);
    b.op(Op::Int(1), []);
}

fn write_after_jump(b: &mut Builder<Basic>) {
    let (x, next) = (b.var("x", Type::Int), b.block("next"));
    let one = b.op(Op::Int(1), []);
    b.jump(next);
    b.write(x, one);
}

fn forget_terminator(b: &mut Builder<Basic>) {
    let one = b.op(Op::Int(1), []);
    b.emit(Op::Print, [one]);
}

fn forget_argument(b: &mut Builder<Basic>) {
    let join = b.block("join");
    b.block_param(join, "result", Type::Int);
    b.jump(join);
}

fn use_outer_value(b: &mut Builder<Basic>) {
    let n = b.param("n", Type::Int);
    let _nested = b.begin_closure("inner");
    b.ret([n]);
}
