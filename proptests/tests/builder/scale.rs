//! Huge functions on a small stack.

use sealant::Builder;
use sealant::basic::{self, Basic, Datum, Op, Type};

/// Diamonds in a row, in which one variable needs a chain of phis and another needs none.
fn build_diamonds(count: usize, seals: bool) {
    let mut b = Builder::new(Basic, "huge");
    let (flag, start) = (b.param("flag", Type::Bool), b.param("start", Type::Int));
    let (changing, constant) = (b.var("changing", Type::Int), b.var("constant", Type::Int));
    b.write(changing, start);
    b.write(constant, start);
    for index in 0..count {
        let (arm, join) = (b.block(""), b.block(""));
        if seals {
            b.seal_after(arm, 1);
            b.seal_after(join, 2);
        }
        b.branch(flag, arm, join);
        b.switch_to(arm);
        let value = b.op(Op::Int(index as i64), []);
        b.write(changing, value);
        b.jump(join);
        b.switch_to(join);
    }
    let results = [b.read(changing), b.read(constant)];
    b.ret(results);

    let function = b.finish().unwrap();
    function.verify().unwrap();
    assert_eq!((function.blocks().count(), function.phi_count()), (2 * count + 1, count));
    assert!(function.to_string().lines().count() > 4 * count);
    let results = basic::run(&function, &[Datum::Bool(true), Datum::Int(-1)]).unwrap();
    assert_eq!(results, [Datum::Int(count as i64 - 1), Datum::Int(-1)]);
}

fn on_one_mebibyte(job: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(job).unwrap().join().unwrap();
}

#[test]
fn a_million_blocks_build_verify_print_and_drop() {
    on_one_mebibyte(|| build_diamonds(500_000, true));
}

#[test]
fn many_blocks_that_only_finish_seals() {
    on_one_mebibyte(|| build_diamonds(50_000, false));
}

#[test]
fn builders_are_send_and_functions_sync() {
    let mut b = Builder::new(Basic, "f");
    b.ret([]);
    let function = std::thread::spawn(move || b.finish().unwrap()).join().unwrap();
    let printed = std::thread::scope(|scope| scope.spawn(|| function.to_string()).join().unwrap());
    assert_eq!(printed, function.to_string());
}

/// The last block of a chain jumps back to every other, and a variable needs a phi in none.
#[test]
fn many_nested_regions_that_end_in_one_block() {
    on_one_mebibyte(|| {
        let mut b = Builder::new(Basic, "nested");
        let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
        b.write(x, n);
        let chain: Vec<_> = (0..50_000).map(|_| b.block("")).collect();
        for &block in &chain {
            b.jump(block);
            b.switch_to(block);
        }
        let (selector, exit) = (b.read(x), b.block(""));
        b.switch(selector, exit, (0..).zip(chain));
        b.switch_to(exit);
        b.ret([]);
        let function = b.finish().unwrap();
        assert_eq!((function.resolve(selector), function.phi_count()), (n, 0));
    });
}
