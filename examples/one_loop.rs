//! One loop, printed at each step of its construction. docs/algorithm.md explains the steps.

use sealant::Builder;
use sealant::basic::{Basic, Op, Type};

fn main() -> Result<(), sealant::Error> {
    let mut b = Builder::new(Basic, "double");
    b.set_merges(false); // Only structured targets, such as shader formats, need merges.
    let (x, limit) = (b.var("x", Type::Int), b.var("limit", Type::Int));
    let (one, hundred) = (b.op(Op::Int(1), []), b.op(Op::Int(100), []));
    b.write(x, one);
    b.write(limit, hundred);
    println!("{b}\n");

    let (header, body, exit) = (b.block("header"), b.block("body"), b.block("exit"));
    b.jump(header);
    b.switch_to(header);
    let operands = [b.read(x), b.read(limit)];
    let is_less = b.op(Op::Lt, operands);
    b.branch(is_less, body, exit);
    b.seal(body);
    b.seal(exit);
    println!("{b}\n");

    b.switch_to(body);
    let so_far = b.read(x);
    let doubled = b.op(Op::Add, [so_far, so_far]);
    b.write(x, doubled);
    b.jump(header);
    println!("{b}\n");

    b.seal(header);
    println!("{b}\n");

    b.switch_to(exit);
    let result = b.read(x);
    b.ret([result]);
    println!("{}", b.finish()?);
    Ok(())
}
