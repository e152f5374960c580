//! A report of an undefined read names a read that can be undefined, and blocks that exist.

use sealant::basic::{Basic, Op, Type};
use sealant::control::Clause;
use sealant::{Builder, Module, Unwritten, Value, Var};

fn print(b: &mut Builder<Basic>, var: Var, at: u32) {
    b.set_span(at..at + 1);
    let value = b.read(var);
    b.emit(Op::Print, [value]);
}

/// The start of each warning's span and whether it is always unwritten, if `body` is lowered
/// inside this many closures. It gets an unwritten variable, an integer and a condition.
fn warnings(
    depth: usize,
    body: impl Fn(&mut Builder<Basic>, Var, Value, Value),
) -> Vec<(u32, bool)> {
    let (mut b, mut module) = (Builder::new(Basic, "f"), Module::new(Basic));
    let x = b.var("x", Type::Int);
    b.set_unwritten(x, Unwritten::Warn);
    let closures = Vec::from_iter((0..depth).map(|it| b.begin_closure(&format!("g{it}"))));
    let (n, c) = (b.param("n", Type::Int), b.param("c", Type::Bool));
    body(&mut b, x, n, c);
    b.ret([]);
    for nested in closures.into_iter().rev() {
        let closure = b.end_closure(nested, &mut module);
        b.emit(Op::Print, closure.captures);
        b.ret([]);
    }
    b.finish().unwrap();
    b.warnings().iter().map(|it| (it.span().unwrap().start, it.is_always_unwritten())).collect()
}

#[track_caller]
fn check(expected: &[(u32, bool)], body: impl Fn(&mut Builder<Basic>, Var, Value, Value)) {
    for depth in 0..3 {
        assert_eq!(warnings(depth, &body), expected, "in {depth} closures");
    }
}

#[test]
fn a_read_in_dead_code_is_not_blamed() {
    check(&[(20, true)], |b, x, _, c| {
        let test = b.begin_if(c);
        b.ret([]);
        print(b, x, 10);
        b.end_if(test);
        print(b, x, 20);
    });
}

#[test]
fn a_read_of_a_written_parameter_or_phi_is_not_blamed() {
    check(&[(30, false)], |b, x, n, c| {
        let outer = b.begin_if(c);
        b.write(x, n);
        print(b, x, 10);
        let (inner, one) = (b.begin_if(c), b.op(Op::Int(1), []));
        b.write(x, one);
        b.end_if(inner);
        print(b, x, 20);
        b.end_if(outer);
        print(b, x, 30);
    });
}

#[test]
fn a_read_that_only_an_impossible_way_through_a_finally_reaches_is_not_reported() {
    check(&[], |b, x, n, _| {
        let attempt = b.begin_try([Clause::Finally]);
        let quotient = b.op(Op::Div, [n, n]);
        b.write(x, quotient);
        b.begin_finally(&attempt);
        b.end_try(attempt);
        print(b, x, 10);
    });
}

#[test]
fn a_path_names_no_block_that_has_been_left_out() {
    // loop { update: break unless c; y = x }
    let lower = |b: &mut Builder<Basic>| {
        let (c, x, y) = (b.param("c", Type::Bool), b.var("x", Type::Int), b.var("y", Type::Int));
        b.set_unwritten(x, Unwritten::Warn);
        let the_loop = b.begin_loop();
        b.continue_loop(&the_loop);
        b.begin_update(&the_loop);
        let update = b.current_block().unwrap();
        b.break_unless(c, &the_loop);
        let (latch, value) = (b.current_block().unwrap(), b.read(x));
        b.write(y, value);
        b.end_loop(the_loop);
        b.ret([]);
        (update, latch)
    };
    for is_in_closure in [false, true] {
        let (mut b, mut module) = (Builder::new(Basic, "f"), Module::new(Basic));
        let nested = is_in_closure.then(|| b.begin_closure("g"));
        let (update, latch) = lower(&mut b);
        if let Some(nested) = nested {
            b.end_closure(nested, &mut module);
            b.ret([]);
        }
        module.add(b.finish().unwrap()).unwrap();

        let function = module.function(if is_in_closure { "g" } else { "f" }).unwrap();
        let path = b.warnings()[0].path();
        assert!(!function.contains(latch));
        assert_eq!(path.last(), Some(&update));
        assert!(path.windows(2).all(|it| function.successors(it[0]).any(|next| next == it[1])));
    }
}
