//! Each misuse of a helper is an error at the caller's line, which changes nothing.

use sealant::control::Clause;
use sealant::{Builder, Dialect, ErrorKind, Module, Value};
use sealant_proptests::Steps;
use sealant_proptests::lang::{LANG, Lang, Op, Type};

fn begin() -> (Builder<Lang>, Value) {
    let mut b = Builder::new(LANG, "main");
    let n = b.param("n", Type::Int);
    (b, n)
}

/// Takes the error of the call on the line before this one's.
#[track_caller]
fn rejected<D: Dialect>(b: &mut Builder<D>, message: &str) {
    let error = b.take_error().expect("the call is rejected");
    assert!(error.message().contains(message), "{error}");
    let (found, here) = (error.location().unwrap(), std::panic::Location::caller());
    assert_eq!((found.file(), found.line() + 1), (here.file(), here.line()), "{error}");
}

fn assert_finishes(mut b: Builder<Lang>) {
    b.ret([]);
    b.finish().unwrap().verify().unwrap();
}

#[test]
fn tokens_out_of_order_stale_or_foreign() {
    let (mut b, n) = begin();
    let (the_loop, branch) = (b.begin_loop(), b.begin_if(n));
    b.end_loop(the_loop.clone());
    rejected(&mut b, "the `if` must end first, since it is inside this loop");
    b.end_if(branch.clone());
    let second = b.begin_if(n);
    b.begin_else(&branch);
    rejected(&mut b, "has ended");
    b.end_if(second);
    b.break_from(&begin().0.begin_loop());
    rejected(&mut b, "belongs to another function");
    b.break_unless(n, &the_loop);
    b.end_loop(the_loop.clone());
    b.continue_loop(&the_loop);
    rejected(&mut b, "has ended");
    assert_finishes(b);
}

#[test]
fn a_construct_or_closure_that_never_ends() {
    let (mut b, mut module) = (begin().0, Module::new(LANG));
    let (block, _) = (b.begin_labelled(), b.finish());
    rejected(&mut b, "this labelled block is never ended");
    let (outer, _) = (b.begin_closure("outer"), b.finish());
    rejected(&mut b, "this closure is never ended");
    let inner = b.begin_closure("inner");
    b.end_closure(outer.clone(), &mut module);
    rejected(&mut b, "the closure `inner` must end first");
    for nested in [inner, outer.clone()] {
        b.ret([]);
        b.end_closure(nested, &mut module);
    }
    b.end_closure(outer, &mut module);
    rejected(&mut b, "this closure has ended");
    b.end_labelled(block);
    assert_finishes(b);
}

#[test]
fn arms_and_updates_out_of_turn() {
    let (mut b, n) = begin();
    let choice = b.begin_conditional(n, Type::Int);
    b.end_conditional(choice.clone(), n);
    rejected(&mut b, "has no second arm");
    let cell = b.op(Op::NewCell, [n]);
    b.begin_otherwise(&choice, cell);
    rejected(&mut b, "has type Cell, but the conditional needs Int");
    b.begin_otherwise(&choice, n);
    b.begin_otherwise(&choice, n);
    rejected(&mut b, "is in its second arm already");
    b.end_conditional(choice, n);

    let the_loop = b.begin_loop();
    b.begin_update(&the_loop);
    b.begin_update(&the_loop);
    rejected(&mut b, "is in its update already");
    b.continue_loop(&the_loop);
    rejected(&mut b, "cannot be continued from its update");
    b.end_do_while(the_loop, n);
    assert_finishes(b);
}

#[test]
fn cases_out_of_turn() {
    let (mut b, n) = begin();
    _ = b.begin_switch(n, [1, 1]);
    rejected(&mut b, "two cases for 1");
    let switch = b.begin_switch(n, [1]);
    b.begin_case(&switch, 2);
    rejected(&mut b, "has case 1 next, not 2");
    b.end_switch(switch.clone());
    rejected(&mut b, "ends before case 1 is begun");
    b.begin_default(&switch);
    b.begin_default(&switch);
    rejected(&mut b, "has a default already");
    b.continue_loop(&switch);
    rejected(&mut b, "it is not a loop");
    b.begin_case(&switch, 1);
    b.end_switch(switch);
    assert_finishes(b);
}

#[test]
fn clauses_out_of_turn() {
    let (mut b, n) = begin();
    b.returns([]);
    _ = b.begin_try([Clause::Finally, Clause::CatchAll]);
    rejected(&mut b, "must be a try's last clause");
    let region = b.begin_try([Clause::CatchAll, Clause::Finally]);
    b.ret([n]);
    rejected(&mut b, "returns 0 values");
    let cell = b.op(Op::NewCell, [n]);
    b.throw(cell);
    rejected(&mut b, "but a throw needs Int");
    b.end_try(region.clone());
    rejected(&mut b, "ends before a handler is begun");
    b.begin_finally(&region);
    rejected(&mut b, "has a handler to begin before");
    b.begin_catch(&region);
    b.begin_catch(&region);
    rejected(&mut b, "has no handler left");
    b.end_try(region.clone());
    rejected(&mut b, "ends before its `finally` is begun");
    b.begin_finally(&region);
    b.end_try(region);
    assert_finishes(b);
}

#[test]
fn a_dialect_is_told_which_method_it_lacks() {
    let mut b = Builder::new(Steps::default(), "main");
    let n = b.param("n", 0);
    b.throw(n);
    assert!(b.take_error().unwrap().to_string().contains("Dialect::exception_type"));
    _ = b.begin_try([Clause::Finally]);
    assert!(b.take_error().unwrap().to_string().contains("Dialect::selector"));
    b.shared_var("x", 0, n);
    assert!(b.take_error().unwrap().to_string().contains("Dialect::cell_ops"));
}

#[test]
fn a_value_from_one_arm_is_not_available_after_the_if() {
    let (mut b, n) = begin();
    let branch = b.begin_if(n);
    let value = b.op(Op::Input, []);
    b.end_if(branch);
    b.ret([value]);
    assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::Dominance);
}

#[test]
fn a_short_circuit_is_named_in_its_errors() {
    let (mut b, n) = begin();
    let (or, cell) = (b.begin_or(n), b.op(Op::NewCell, [n]));
    b.end_short_circuit(or, cell);
    rejected(&mut b, "but the `||` needs Int");
}

#[test]
fn a_closure_is_told_why_it_cannot_reach_out() {
    let (mut b, n) = begin();
    let (the_loop, _nested) = (b.begin_loop(), b.begin_closure("f"));
    b.break_from(&the_loop);
    rejected(&mut b, "the loop lies outside the closure `f`");
    b.ret([n]);
    assert!(b.take_error().unwrap().to_string().contains("captures only variables"));
}

#[test]
fn a_closure_whose_name_is_taken_is_not_lost() {
    let (mut b, mut taken, mut other) = (begin().0, Module::new(LANG), Module::new(LANG));
    taken.import(sealant::Signature::new("f", [], [])).unwrap();
    let nested = b.begin_closure("f");
    b.ret([]);
    b.end_closure(nested.clone(), &mut taken);
    rejected(&mut b, "already has a function named `f`");
    b.end_closure(nested, &mut other);
    assert!(other.function("f").is_some());
    assert_finishes(b);
}
