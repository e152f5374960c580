//! Untyped variables, and the checks that wait for their phis.

use sealant::control::Clause;
use sealant::types::Lattice;
use sealant::{Builder, Dialect, Error, ErrorKind, Function, Signature, Unwritten, Value};

use crate::dynamic::*;

/// Builds `x = first; do { body(x); x = second } while more`.
fn in_loop(
    [first, second]: [Ty; 2],
    body: impl FnOnce(&mut Builder<Dynamic>, Value),
) -> Result<Function<Dynamic>, Error> {
    let mut b = Builder::new(Dynamic, "f");
    let [first, second, more] = [first, second, INT].map(|ty| b.param("", ty));
    let x = b.untyped_var("x");
    b.write(x, first);
    let the_loop = b.begin_loop();
    let phi = b.read(x);
    body(&mut b, phi);
    assert!(b.error().is_none(), "{:?}", b.error());
    b.write(x, second);
    b.end_do_while(the_loop, more);
    b.emit(Op::Inspect(Level::Generic), [phi]);
    b.ret([]);
    b.finish().inspect(|function| function.verify().unwrap())
}

/// Checks that `body` is accepted if the loop keeps `x` at `good`, and else rejected at its line.
#[track_caller]
fn check_is_put_off(good: Ty, kind: ErrorKind, body: impl Fn(&mut Builder<Dynamic>, Value) -> u32) {
    in_loop([good, good], |b, x| _ = body(b, x)).unwrap();
    let mut line = 0;
    let error = in_loop([good, STR], |b, x| {
        b.set_span(5..8);
        line = body(b, x);
        b.set_span(9..10);
    });
    let error = error.unwrap_err();
    assert_eq!((error.kind(), error.span()), (kind, Some((5..8).into())), "{error}");
    assert_eq!(error.location().unwrap().line(), line, "{error}");
}

#[test]
fn every_kind_of_use_is_checked_against_the_final_type() {
    use ErrorKind::{InvalidOp, TypeMismatch};
    check_is_put_off(INT, InvalidOp, |b, x| (b.op(Op::AddInt, [x, x]), line!()).1);
    check_is_put_off(INT, TypeMismatch, |b, x| {
        let callee = Signature::new("callee", [INT], []);
        (b.call(&callee, [x]), line!()).1
    });
    check_is_put_off(INT, TypeMismatch, |b, x| {
        let typed = b.var("typed", INT);
        b.write(typed, x);
        line!() - 1
    });
    check_is_put_off(INT, TypeMismatch, |b, x| {
        let branch = b.begin_if(x);
        b.end_if(branch);
        line!() - 2
    });
    check_is_put_off(INT, TypeMismatch, |b, x| {
        let next = b.block("next");
        b.switch(x, next, [(1, next)]);
        b.switch_to(next);
        line!() - 2
    });
    check_is_put_off(INT, TypeMismatch, |b, x| {
        let next = b.block("next");
        b.block_param(next, "", INT);
        b.jump(next.with(&[x]));
        b.switch_to(next);
        line!() - 2
    });
    check_is_put_off(OBJ, TypeMismatch, |b, x| {
        let region = b.begin_try([Clause::CatchAll]);
        b.throw(x);
        b.begin_catch(&region);
        b.end_try(region);
        line!() - 3
    });
}

#[test]
fn results_take_their_types_from_the_final_phi() {
    for (second, expected) in [(INT, INT), (DBL, INT | STR)] {
        let mut sum = None;
        let function = in_loop([INT, second], |b, x| sum = Some(b.op(Op::Add, [x, x]))).unwrap();
        assert_eq!(function.ty(sum.unwrap()), expected);
    }
}

#[test]
fn an_op_on_an_incomplete_phi_has_its_own_type_if_it_takes_anything() {
    let body = |b: &mut Builder<Dynamic>, x| {
        let (tolerant, picky) = (b.op(Op::Add, [x, x]), b.op(Op::AddInt, [x, x]));
        assert_eq!((b.ty(tolerant), b.ty(picky)), (Some(INT | STR), Some(TOP)));
    };
    in_loop([INT, INT], body).unwrap();
}

#[test]
fn provisional_types_flow_through_many_results_handlers_and_short_circuits() {
    let body = |b: &mut Builder<Dynamic>, x| {
        let swapped: Vec<Value> = b.emit(Op::Swap, [x, x]).collect();
        let region = b.begin_try([Clause::CatchAll]);
        let risked = b.op(Op::Risk, [swapped[1]]);
        let and = b.begin_and(risked);
        let both = b.end_short_circuit(and, swapped[0]);
        b.op(Op::AddInt, [both, risked]);
        b.begin_catch(&region);
        b.end_try(region);
    };
    in_loop([INT, INT], body).unwrap();
    let error = in_loop([INT, DBL], body).unwrap_err();
    assert!(error.message().starts_with("`Swap` cannot take"), "{error}");
}

#[test]
fn a_contradiction_in_a_loop_is_judged_by_the_final_type() {
    in_loop([INT, STR], |b, x| _ = b.assert(x, STR)).unwrap();
    let error = in_loop([INT, DBL], |b, x| _ = b.assert(x, STR)).unwrap_err();
    assert_eq!(error.location().unwrap().line(), line!() - 1);
    assert_eq!(error.kind(), ErrorKind::Contradiction);
}

#[test]
fn a_write_in_dead_code_is_not_checked() {
    let body = |b: &mut Builder<Dynamic>, x| {
        let (flag, typed) = (b.op(int(0), []), b.var("typed", INT));
        let branch = b.begin_if(flag);
        b.unreachable();
        b.write(typed, x);
        b.end_if(branch);
    };
    in_loop([INT, STR], body).unwrap();
}

#[test]
fn a_guard_that_proves_to_fail_keeps_the_type_that_it_promised() {
    let body = |b: &mut Builder<Dynamic>, x| {
        let narrowed = b.assert(x, INT | STR);
        let never = b.guard(narrowed, INT | NULL, 0, []);
        assert_eq!(b.ty(never), Some(INT));
        b.op(Op::AddInt, [never, never]);
    };
    in_loop([STR, STR], body).unwrap();
}

#[test]
fn a_complete_phi_has_its_type_at_once() {
    let mut b = Builder::new(Dynamic, "f");
    let (x, int, dbl) = (b.untyped_var("x"), b.param("", INT), b.param("", DBL));
    b.set_unwritten(x, Unwritten::Undefined);
    for value in [int, dbl] {
        let branch = b.begin_if(int);
        b.write(x, value);
        b.end_if(branch);
    }
    let phi = b.read(x);
    assert_eq!(b.ty(phi), Some(INT | DBL));
    b.op(Op::AddInt, [phi, phi]);
    assert_eq!(b.take_error().unwrap().kind(), ErrorKind::InvalidOp);
    b.ret([phi]);
    let function = b.finish().unwrap();
    assert_eq!(function.ty(phi), INT | DBL);
    function.verify().unwrap();
}

#[test]
fn a_return_type_that_a_loop_settles_is_final() {
    let mut b = Builder::new(Dynamic, "f");
    let (x, int) = (b.untyped_var("x"), b.param("", INT));
    b.write(x, int);
    let the_loop = b.begin_loop();
    let phi = b.read(x);
    let sum = b.op(Op::AddInt, [phi, int]);
    b.write(x, sum);
    b.end_do_while(the_loop, sum);
    b.ret([phi]);
    assert_eq!(b.finish().unwrap().return_types(), [INT]);
}

#[test]
fn an_unwritten_variable_is_no_type_error() {
    for (is_dead, expected) in [(true, None), (false, Some(ErrorKind::UndefinedRead))] {
        let mut b = Builder::new(Dynamic, "f");
        let x = b.untyped_var("x");
        if is_dead {
            b.ret([]);
        }
        let value = b.read(x);
        b.op(Op::AddInt, [value, value]);
        let typed = b.var("typed", INT);
        b.write(typed, value);
        b.ret([]);
        assert_eq!(b.finish().err().map(|error| error.kind()), expected);
    }
}

/// A type bounds a natural number from above, so the lattice has 2⁶⁴ levels.
#[derive(Clone)]
struct Bounds {
    widen: fn(u64) -> u64,
}

/// Adds one to its operand, but gives no more than this.
#[derive(Clone, Debug)]
struct IncrementUpTo(u64);

impl Dialect for Bounds {
    type Op = IncrementUpTo;
    type Type = u64;

    fn check(
        &self,
        op: &IncrementUpTo,
        operands: &[u64],
        results: &mut Vec<u64>,
    ) -> Result<(), String> {
        results.push(operands[0].saturating_add(1).min(op.0));
        Ok(())
    }

    fn assignable(&self, from: u64, to: u64) -> bool {
        from <= to
    }
}

impl Lattice for Bounds {
    fn top(&self) -> u64 {
        u64::MAX
    }

    fn join(&self, a: u64, b: u64) -> u64 {
        a.max(b)
    }

    fn meet(&self, a: u64, b: u64) -> Option<u64> {
        Some(a.min(b))
    }

    fn result_count(&self, _: &IncrementUpTo) -> usize {
        1
    }

    fn widen(&self, ty: u64) -> u64 {
        (self.widen)(ty)
    }
}

#[test]
fn inference_ends_on_a_lattice_of_any_height() {
    let count_to = |limit, widen| {
        let mut b = Builder::new(Bounds { widen }, "f");
        let (x, zero) = (b.untyped_var("x"), b.param("", 0));
        b.write(x, zero);
        let the_loop = b.begin_loop();
        let phi = b.read(x);
        let next = b.op(IncrementUpTo(limit), [phi]);
        b.write(x, next);
        b.end_do_while(the_loop, zero);
        b.ret([]);
        b.finish().unwrap().ty(phi)
    };
    assert_eq!(count_to(64, |_| u64::MAX), 64);
    assert_eq!(count_to(1 << 30, |_| 1 << 32), 1 << 32);
    assert_eq!(count_to(u64::MAX, |ty| ty + 1), u64::MAX);
}

#[test]
fn many_inputs_are_no_reason_to_widen() {
    let mut b = Builder::new(Bounds { widen: |_| u64::MAX }, "f");
    let (x, selector, join) = (b.untyped_var("x"), b.param("", 0), b.block("join"));
    let cases: Vec<_> = (0..1000).map(|key| (key, b.block(""))).collect();
    b.switch(selector, cases[0].1, cases.clone());
    for (key, block) in cases {
        b.switch_to(block);
        let value = b.param("", key as u64);
        b.write(x, value);
        b.jump(join);
    }
    b.switch_to(join);
    let phi = b.read(x);
    b.ret([phi]);
    assert_eq!(b.finish().unwrap().ty(phi), 999);
}

/// Builds `int || string`, and gives its type.
fn mixed_or(b: &mut Builder<Dynamic>) -> Option<Ty> {
    let (int, string) = (b.param("", INT), b.param("", STR));
    let or = b.begin_or(int);
    let either = b.end_short_circuit(or, string);
    b.ty(either)
}

#[test]
fn a_conditional_without_a_type_joins_its_arms() {
    let mut b = Builder::new(Dynamic, "f");
    b.enable_inference();
    let (int, string) = (b.param("", INT), b.param("", STR));
    let choice = b.begin_conditional(int, None);
    b.begin_otherwise(&choice, int);
    let either = b.end_conditional(choice, string);
    b.ret([either]);
    assert_eq!(b.finish().unwrap().ty(either), INT | STR);
}

#[test]
fn enabled_inference_lasts_through_restarts() {
    let mut b = Builder::new(Dynamic, "f");
    b.enable_inference();
    assert_eq!(mixed_or(&mut b), Some(INT | STR));
    b.restart("g");
    assert_eq!(mixed_or(&mut b), Some(INT | STR));
}

#[test]
fn a_closure_infers_types_like_the_function_around_it() {
    let mut b = Builder::new(Dynamic, "f");
    b.untyped_var("x");
    let _nested = b.begin_closure("g");
    assert_eq!(mixed_or(&mut b), Some(INT | STR));
}

#[test]
fn undeclared_return_types_are_joined() {
    for has_finally in [false, true] {
        let mut b = Builder::new(Dynamic, "f");
        b.enable_inference();
        let (int, string) = (b.param("", INT), b.param("", STR));
        let region = has_finally.then(|| b.begin_try([Clause::Finally]));
        let branch = b.begin_if(int);
        b.ret([int, int]);
        b.end_if(branch);
        b.ret([string, int]);
        if let Some(region) = region {
            b.begin_finally(&region);
            b.end_try(region);
        }
        let function = b.finish().unwrap();
        function.verify().unwrap();
        assert_eq!(function.return_types(), [INT | STR, INT]);
    }
}

#[test]
fn a_result_narrows_when_a_typed_phi_folds() {
    let mut b = Builder::new(Dynamic, "f");
    b.enable_inference();
    let (int, x, next) = (b.param("", INT), b.var("x", TOP), b.block(""));
    b.write(x, int);
    b.jump(next);
    b.switch_to(next);
    let phi = b.read(x);
    let copy = b.op(Op::Copy, [phi]);
    b.ret([copy]);
    assert_eq!(b.ty(copy), Some(TOP));
    assert_eq!(b.finish().unwrap().ty(copy), INT);
}

#[test]
fn writes_are_not_checked_at_the_end_while_checks_are_off() {
    let function = in_loop([INT, STR], |b, x| {
        b.set_checks(false);
        let narrow = b.var("narrow", INT);
        b.write(narrow, x);
    });
    function.unwrap();
}

/// `c ? (c ? x : y) : y`, where neither variable is written and only `x` has a type.
#[test]
fn undefined_values_that_inference_makes_equal_need_no_phi() {
    for (depth, result_type) in [(1, None), (2, None), (1, Some(INT)), (2, Some(INT))] {
        let mut b = Builder::new(Dynamic, "f");
        let c = b.param("c", INT);
        let (x, y) = (b.var("x", INT), b.untyped_var("y"));
        [x, y].into_iter().for_each(|it| b.set_unwritten(it, Unwritten::Undefined));
        let choices: Vec<_> = (0..depth).map(|_| b.begin_conditional(c, result_type)).collect();
        let mut value = b.read(x);
        for choice in choices.into_iter().rev() {
            b.begin_otherwise(&choice, value);
            let other = b.read(y);
            value = b.end_conditional(choice, other);
        }
        let sum = b.op(Op::AddInt, [value, c]);
        b.ret([sum]);
        let function = b.finish().unwrap();
        function.verify().unwrap();
        assert_eq!(function.phi_count(), 0, "{function}");
        assert_eq!(function.ty(function.resolve(value)), INT);
    }
}
