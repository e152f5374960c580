//! The README's example: builds a function, makes one mistake on the way, and prints both.

use sealant::basic::{Basic, Op, Type};

fn main() -> Result<(), sealant::Error> {
    // x = n; if n < 0 { x = 0 - n }; return x
    let mut b = sealant::Builder::new(Basic, "abs");
    b.set_merges(false); // Only shader formats need a record of where each `if` ends.
    let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
    b.write(x, n);
    let zero = b.op(Op::Int(0), []);
    let is_negative = b.op(Op::Lt, [n, zero]);
    let branch = b.begin_if(is_negative);
    let negated = b.op(Op::Sub, [zero, n]);
    b.write(x, negated);
    b.end_if(branch);

    b.ret([negated]); // Wrong: only one arm defines this value. The call is rejected.
    println!("error: {}\n", b.take_error().unwrap());

    let result = b.read(x); // Right: reading the variable makes the phi.
    b.ret([result]);
    println!("{}", b.finish()?);
    Ok(())
}
