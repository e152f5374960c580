//! Deep nests on a small stack, with output that stays linear in size.

use sealant::control::Clause;
use sealant::{Builder, Module, Value};
use sealant_proptests::lang::{LANG, Lang, Op, Type};
use sealant_proptests::on_small_stack;

const DEPTH: usize = 20_000;

/// Builds a function on a 1 MiB stack, and checks its edges and phi inputs against `most`.
fn assert_size_below(most: usize, build: fn(&mut Builder<Lang>, Value)) {
    let work = move || {
        let mut b = Builder::new(LANG, "main");
        let n = b.param("n", Type::Int);
        build(&mut b, n);
        b.ret([n]);
        let function = b.finish().unwrap();
        let edges = function.blocks().flat_map(|block| function.outgoing(block));
        edges.map(|&edge| 1 + function.args(edge).len()).sum::<usize>()
    };
    let size = on_small_stack(work);
    assert!(size < most, "{size}");
}

#[test]
fn nested_loops_and_ifs() {
    assert_size_below(12 * DEPTH, |b, n| {
        let nest: Vec<_> = (0..DEPTH).map(|_| (b.begin_loop(), b.begin_if(n))).collect();
        for (the_loop, branch) in nest.into_iter().rev() {
            b.end_if(branch);
            b.end_do_while(the_loop, n);
        }
    });
}

#[test]
fn as_many_exits_as_finally_clauses_that_each_crosses() {
    assert_size_below(50 * DEPTH, |b, n| {
        let labels: Vec<_> = (0..DEPTH).map(|_| b.begin_labelled()).collect();
        let regions: Vec<_> = (0..DEPTH).map(|_| b.begin_try([Clause::Finally])).collect();
        labels.iter().for_each(|label| b.break_unless(n, label));
        let result = b.op(Op::Risk, [n]);
        b.ret([result]);
        for region in regions.into_iter().rev() {
            b.begin_finally(&region);
            b.emit(Op::Print, [n]);
            b.end_try(region);
        }
        labels.into_iter().rev().for_each(|label| b.end_labelled(label));
    });
}

#[test]
fn finally_within_finally() {
    assert_size_below(30 * DEPTH, |b, n| {
        let regions = (0..DEPTH).map(|_| {
            let region = b.begin_try([Clause::Finally]);
            b.op(Op::Risk, [n]);
            b.begin_finally(&region);
            region
        });
        let regions: Vec<_> = regions.collect();
        regions.into_iter().rev().for_each(|region| b.end_try(region));
    });
}

#[test]
fn a_row_of_finally_clauses_that_each_guard_a_first_write() {
    assert_size_below(30 * DEPTH, |b, n| {
        for _ in 0..DEPTH {
            let (x, region) = (b.var("x", Type::Int), b.begin_try([Clause::Finally]));
            let result = b.op(Op::Risk, [n]);
            b.write(x, result);
            b.begin_finally(&region);
            b.end_try(region);
            let value = b.read(x);
            b.emit(Op::Print, [value]);
        }
    });
}

#[test]
fn nested_handlers_of_distinct_types() {
    assert_size_below(100 * 2000, |b, n| {
        let regions = (0..2000).map(|divisor| {
            b.op(Op::Risk, [n]);
            b.begin_try([Clause::Catch(Type::Multiple(divisor))])
        });
        let regions: Vec<_> = regions.collect();
        for region in regions.into_iter().rev() {
            b.begin_catch(&region);
            b.end_try(region);
        }
    });
}

#[test]
fn a_capture_through_nested_closures() {
    assert_size_below(1, |b, n| {
        let (x, mut module) = (b.var("x", Type::Int), Module::new(LANG));
        b.write(x, n);
        let nest: Vec<_> = (0..DEPTH).map(|depth| b.begin_closure(&format!("f{depth}"))).collect();
        let mut values = vec![b.read(x)];
        for nested in nest.into_iter().rev() {
            b.ret(&values);
            values = b.end_closure(nested, &mut module).captures;
        }
        assert_eq!(values, [n]);
    });
}
