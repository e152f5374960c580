//! Single programs: what is reported, and what is rejected without a trace.

use sealant::basic::{self, Basic, Datum, Op, Type};
use sealant::control::{Clause, Condition};
use sealant::{Builder, Dialect, ErrorKind, Value};

type B = Builder<Basic>;

fn begin() -> (B, Value, Value) {
    let mut b = Builder::new(Basic, "f");
    let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    (b, flag, n)
}

fn both(b: &mut B, flag: Value) -> Condition {
    let and = b.begin_and_test(flag);
    b.end_test(and, flag)
}

#[track_caller]
fn rejected<D: Dialect, T>(
    b: &mut Builder<D>,
    message: &str,
    call: impl FnOnce(&mut Builder<D>) -> T,
) {
    let before = b.to_string();
    call(b);
    let error = b.take_error().expect("the call is rejected");
    assert!(error.to_string().contains(message), "{error}");
    assert_eq!(b.to_string(), before);
}

fn assert_finishes(mut b: B) {
    b.ret([]);
    b.finish().unwrap().verify().unwrap();
}

#[test]
fn a_write_on_the_right_is_seen_only_where_that_side_has_run() {
    for (is_and, is_negated, is_written) in
        [(true, false, true), (true, true, false), (false, false, false), (false, true, true)]
    {
        let (mut b, flag, n) = begin();
        let x = b.var("x", Type::Int);
        let test = if is_and { b.begin_and_test(flag) } else { b.begin_or_test(flag) };
        b.write(x, n);
        let whole = b.end_test(test, flag);
        let branch = b.begin_if(if is_negated { !whole } else { whole });
        let value = b.read(x);
        b.emit(Op::Print, [value]);
        b.end_if(branch);
        b.ret([]);
        let outcome = b.finish().map(|it| it.phi_count()).map_err(|it| it.kind());
        assert_eq!(outcome, if is_written { Ok(0) } else { Err(ErrorKind::UndefinedRead) });
    }
}

#[test]
fn a_condition_is_used_once_and_at_once() {
    let (mut b, flag, n) = begin();
    let the_loop = b.begin_loop();
    let condition = both(&mut b, flag);
    rejected(&mut b, "the condition must be used first", |b| b.op(Op::Int(0), []));
    rejected(&mut b, "the condition must be used first", |b| b.end_loop(the_loop.clone()));
    rejected(&mut b, "this condition is never used", |b| b.finish());
    let foreign = both(&mut begin().0, begin().1);
    rejected(&mut b, "placeholder", |b| b.begin_if(foreign));
    let (mut other, its_flag, _) = begin();
    let foreign = both(&mut other, its_flag);
    rejected(&mut b, "another function", |b| b.begin_if(foreign));
    b.break_unless(condition.clone(), &the_loop);
    rejected(&mut b, "can be used only once", |b| b.begin_if(condition));
    rejected(&mut b, "cannot test %n.1", |b| b.begin_or_test(n));
    b.end_loop(the_loop);
    assert_finishes(b);
}

#[test]
fn operands_out_of_turn() {
    let (mut b, flag, _) = begin();
    let choice = b.begin_conditional_test(flag);
    rejected(&mut b, "has no second arm", |b| b.end_test(choice.clone(), flag));
    b.begin_otherwise_test(&choice, flag);
    rejected(&mut b, "has no arm left", |b| b.begin_otherwise_test(&choice, flag));
    let or = b.begin_or_test(flag);
    let inner = both(&mut b, flag);
    rejected(&mut b, "the `||` must end first", |b| b.end_test(choice.clone(), inner.clone()));
    let second = b.end_test(or, inner);
    let whole = b.end_test(choice, second);
    let branch = b.begin_if(whole);
    b.end_if(branch);
    assert_finishes(b);
}

#[test]
fn a_continue_cannot_skip_the_test_of_a_do_while() {
    let (mut b, flag, _) = begin();
    let (the_loop, branch) = (b.begin_loop(), b.begin_if(flag));
    b.continue_loop(&the_loop);
    b.end_if(branch);
    let condition = both(&mut b, flag);
    rejected(&mut b, "would skip its condition", |b| b.end_do_while(the_loop, condition));
}

#[test]
fn a_test_that_breaks_runs_the_finally_on_its_way() {
    let (mut b, flag, n) = begin();
    let x = b.var("x", Type::Int);
    let (block, region) = (b.begin_labelled(), b.begin_try([Clause::Finally]));
    let condition = both(&mut b, flag);
    b.break_unless(condition, &block);
    b.begin_finally(&region);
    b.write(x, n);
    b.end_try(region);
    b.unreachable();
    b.end_labelled(block);
    let result = b.read(x);
    b.ret([result]);
    let results = basic::run(&b.finish().unwrap(), &[Datum::Bool(false), Datum::Int(4)]);
    assert_eq!(results.unwrap(), [Datum::Int(4)]);
}

#[test]
fn a_conditional_without_a_type_needs_arms_that_agree() {
    let (mut b, flag, n) = begin();
    let choice = b.begin_conditional(flag, None);
    rejected(&mut b, "has no second arm", |b| b.resume_other_arm(&choice, n));
    let first = b.op(Op::Int(1), []);
    b.begin_otherwise(&choice, first);
    rejected(&mut b, "other arm needs int", |b| b.end_conditional(choice.clone(), flag));
    rejected(&mut b, "avoids", |b| b.end_conditional(choice.clone(), first));
    let value = b.end_conditional(choice, n);
    assert_eq!(b.ty(value), Some(Type::Int));

    let typed = b.begin_conditional(flag, Type::Int);
    b.begin_otherwise(&typed, n);
    rejected(&mut b, "has a type", |b| b.resume_other_arm(&typed, n));
    b.end_conditional(typed, n);
    assert_finishes(b);
}

#[test]
fn keys_are_distinct_within_each_switch() {
    let (mut b, _, n) = begin();
    let outer = b.begin_open_switch(n);
    b.begin_case(&outer, 1);
    let listed = b.begin_switch(n, [2]);
    rejected(&mut b, "two cases for 3", |b| b.begin_switch(n, [3, 3]));
    let inner = b.begin_open_switch(n);
    b.begin_case(&inner, 1);
    rejected(&mut b, "two cases for 1", |b| b.begin_case(&outer, 1));
    rejected(&mut b, "must end first", |b| b.begin_case(&listed, 2));
    b.end_switch(inner);
    b.begin_case(&listed, 2);
    b.end_switch(listed);
    b.end_switch(outer);
    assert_finishes(b);
}

#[test]
fn an_op_in_the_entry_takes_only_the_entrys_values() {
    let (mut b, flag, n) = begin();
    let branch = b.begin_if(flag);
    let local = b.op(Op::Int(1), []);
    rejected(&mut b, "entry.0", |b| b.entry_op(Op::Add, [n, local]));
    let double = b.entry_op(Op::Add, [n, n]);
    b.end_if(branch);
    b.ret([double]);
    let results = basic::run(&b.finish().unwrap(), &[Datum::Bool(false), Datum::Int(4)]);
    assert_eq!(results.unwrap(), [Datum::Int(8)]);
}

#[test]
fn a_labelled_block_needs_a_selector_that_a_switch_takes() {
    #[derive(Clone)]
    struct Unselectable;

    impl Dialect for Unselectable {
        type Op = i64;
        type Type = ();

        fn check(&self, _: &i64, _: &[()], results: &mut Vec<()>) -> Result<(), String> {
            results.push(());
            Ok(())
        }

        fn selector(&self, key: i64) -> Option<i64> {
            Some(key)
        }

        fn is_selector(&self, (): ()) -> bool {
            false
        }
    }
    let mut b = Builder::new(Unselectable, "f");
    rejected(&mut b, "cannot select on", |b| b.begin_labelled());
}

#[test]
fn deep_tests_and_many_entered_loops_are_built() {
    let (mut b, flag, n) = begin();
    let tests: Vec<_> = (0..20_000).map(|_| b.begin_and_test(flag)).collect();
    let whole = (tests.into_iter().rev())
        .fold(flag.into(), |last: Condition, test| !b.end_test(test, last));
    let branch = b.begin_if(whole);
    let (sum, switch) = (b.op(Op::Add, [n, n]), b.begin_open_switch(n));
    for key in 0..5_000 {
        let the_loop = b.begin_loop();
        b.break_unless(flag, &the_loop);
        b.begin_case(&switch, key);
        b.emit(Op::Print, [sum]);
        b.end_loop(the_loop);
    }
    b.end_switch(switch);
    b.end_if(branch);
    assert_finishes(b);
}

#[test]
fn a_case_cannot_enter_a_finally() {
    let (mut b, _, n) = begin();
    let outer = b.begin_open_switch(n);
    b.begin_case(&outer, 0);
    let region = b.begin_try([Clause::Finally]);
    b.begin_finally(&region);
    rejected(&mut b, "inside a `finally`", |b| b.begin_case(&outer, 1));
    rejected(&mut b, "inside a `finally`", |b| b.begin_default(&outer));
    let inner = b.begin_open_switch(n);
    b.begin_case(&inner, 1);
    b.end_switch(inner);
    b.end_try(region);
    b.begin_case(&outer, 1);
    b.end_switch(outer);
    assert_finishes(b);
}
