//! Lowering one dialect to another, by copying: each op becomes whatever a hook builds.
//!
//! A calculator's `power` has no counterpart in the basic dialect, and so becomes a loop.

use sealant::basic::{self, Basic, Datum::Int, Op, Type};
use sealant::copy::Source;
use sealant::{Builder, Dialect, Error, Function, Kind, Value};

#[derive(Clone)]
struct Calculator;

#[derive(Clone, Copy, Debug)]
enum Key {
    Number(i64),
    Plus,
    Power,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct Number;

impl Dialect for Calculator {
    type Op = Key;
    type Type = Number;

    fn check(
        &self,
        op: &Key,
        operands: &[Number],
        results: &mut Vec<Number>,
    ) -> Result<(), String> {
        match (op, operands.len()) {
            (Key::Number(_), 0) | (Key::Plus | Key::Power, 2) => results.push(Number),
            _ => return Err("wrong number of operands".into()),
        }
        Ok(())
    }
}

fn lower(function: &Function<Calculator>) -> Result<Function<Basic>, Error> {
    let mut b = Builder::new(Basic, "");
    b.set_merges(false);
    let source = Source::with_types(function, |Number| Type::Int);
    b.rebuild(source, |b, site| {
        // Calls are kept, and so is all control flow, which the hook never sees.
        let Kind::Op(&key) = site.kind() else { return };
        let operands = site.operands();
        site.replace([match key {
            Key::Number(number) => b.op(Op::Int(number), []),
            Key::Plus => b.op(Op::Add, operands),
            Key::Power => power(b, operands[0], operands[1]),
        }]);
    });
    b.finish()
}

/// `product = 1; for (left = exponent; left >= 1; left -= 1) product *= base`
fn power(b: &mut Builder<Basic>, base: Value, exponent: Value) -> Value {
    let (product, left) = (b.var("product", Type::Int), b.var("left", Type::Int));
    let one = b.op(Op::Int(1), []);
    b.write(product, one);
    b.write(left, exponent);

    let multiplying = b.begin_loop();
    let (so_far, count) = (b.read(product), b.read(left));
    let has_more = b.op(Op::Ge, [count, one]);
    b.break_unless(has_more, &multiplying);
    let (larger, fewer) = (b.op(Op::Mul, [so_far, base]), b.op(Op::Sub, [count, one]));
    b.write(product, larger);
    b.write(left, fewer);
    b.end_loop(multiplying);
    b.read(product)
}

fn main() -> Result<(), Error> {
    // 2 ^ n + n
    let mut b = Builder::new(Calculator, "f");
    b.set_merges(false);
    let (n, two) = (b.param("n", Number), b.op(Key::Number(2), []));
    let power = b.op(Key::Power, [two, n]);
    let sum = b.op(Key::Plus, [power, n]);
    b.ret([sum]);
    let high = b.finish()?;

    let low = lower(&high)?;
    println!("{high}\n\n{low}");
    assert_eq!(basic::run(&low, &[Int(10)])?, [Int(1034)]);
    Ok(())
}
