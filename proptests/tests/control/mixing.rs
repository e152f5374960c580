//! The helpers beside a front-end's own blocks and terminators.

use sealant::basic::{self, Basic, Datum::Bool, Datum::Int, Op, Type};
use sealant::control::Clause;
use sealant::{Block, Builder, ErrorKind, Kind, Label, Merge, Value};

#[test]
fn an_arm_may_end_in_a_goto() {
    // x = 1; if c { goto done } x = 2; done: return x
    let mut b = Builder::new(Basic, "f");
    let (c, x, done) = (b.param("c", Type::Bool), b.var("x", Type::Int), b.block("done"));
    let [one, two] = [1, 2].map(|int| b.op(Op::Int(int), []));
    b.write(x, one);
    let branch = b.begin_if(c);
    b.jump(done);
    b.end_if(branch);
    b.write(x, two);
    b.jump(done);
    b.switch_to(done);
    let result = b.read(x);
    b.ret([result]);
    let function = b.finish().unwrap();
    assert_eq!(basic::run(&function, &[Bool(true)]).unwrap(), [Int(1)]);
    assert_eq!(basic::run(&function, &[Bool(false)]).unwrap(), [Int(2)]);
}

#[test]
fn a_construct_declared_by_hand_may_begin_a_loop() {
    let mut b = Builder::new(Basic, "f");
    let (c, then, join) = (b.param("c", Type::Bool), b.block("then"), b.block("join"));
    let the_loop = b.begin_loop();
    b.declare_merge(Merge { block: join, continue_target: None });
    b.branch(c, then, join);
    b.switch_to(then);
    b.break_from(&the_loop);
    b.switch_to(join);
    b.end_loop(the_loop);
    b.ret([]);
    b.finish().unwrap().verify_structured().unwrap();
}

/// `try { body } finally { cleanup }`
fn try_finally(
    b: &mut Builder<Basic>,
    body: impl FnOnce(&mut Builder<Basic>),
    cleanup: impl FnOnce(&mut Builder<Basic>),
) {
    let region = b.begin_try([Clause::Finally]);
    body(b);
    b.begin_finally(&region);
    cleanup(b);
    b.end_try(region);
}

/// A builder, a condition and a label.
fn begin() -> (Builder<Basic>, Value, Block) {
    let mut b = Builder::new(Basic, "f");
    let (c, label) = (b.param("c", Type::Bool), b.block("label"));
    (b, c, label)
}

/// `if c { goto label }`, by a branch whose span is 7..8.
fn goto_if(b: &mut Builder<Basic>, c: Value, label: Block) {
    let next = b.block("next");
    b.set_span(7..8);
    b.branch(c, label, next);
    b.set_span(0..1);
    b.switch_to(next);
}

fn place(b: &mut Builder<Basic>, label: Block) {
    b.jump(label);
    b.switch_to(label);
}

fn assert_goto_is_refused(mut b: Builder<Basic>, complaint: &str) {
    b.ret([]);
    let error = b.finish().unwrap_err();
    assert_eq!(error.message(), format!("the edge to label.1 {complaint}"));
    assert_eq!(error.span(), Some((7..8).into()));
}

const SKIPS: &str = "leaves a try without running its `finally`";

#[test]
fn a_goto_may_not_skip_a_finally() {
    let (mut b, c, after) = begin();
    try_finally(&mut b, |b| goto_if(b, c, after), |_| {});
    place(&mut b, after);
    assert_goto_is_refused(b, SKIPS);

    let (mut b, c, just_before) = begin();
    place(&mut b, just_before);
    try_finally(&mut b, |b| goto_if(b, c, just_before), |_| {});
    assert_goto_is_refused(b, SKIPS);

    let (mut b, c, in_outer_try) = begin();
    let body = |b: &mut Builder<Basic>| {
        try_finally(b, |b| goto_if(b, c, in_outer_try), |_| {});
        place(b, in_outer_try);
    };
    try_finally(&mut b, body, |_| {});
    assert_goto_is_refused(b, SKIPS);

    let (mut b, c, past_both) = begin();
    try_finally(&mut b, |b| try_finally(b, |_| {}, |b| goto_if(b, c, past_both)), |_| {});
    place(&mut b, past_both);
    assert_goto_is_refused(b, SKIPS);
}

#[test]
fn a_goto_may_not_enter_a_finally() {
    let (mut b, c, label) = begin();
    goto_if(&mut b, c, label);
    try_finally(&mut b, |_| {}, |b| place(b, label));
    assert_goto_is_refused(b, "enters a `finally` from outside");
}

#[test]
fn a_goto_may_enter_a_try_move_within_it_or_leave_its_finally() {
    let (mut b, c, inside) = begin();
    let (within_cleanup, after) = (b.block(""), b.block(""));
    goto_if(&mut b, c, inside);
    let body = |b: &mut Builder<Basic>| {
        goto_if(b, c, inside);
        place(b, inside);
    };
    let cleanup = |b: &mut Builder<Basic>| {
        goto_if(b, c, within_cleanup);
        place(b, within_cleanup);
        goto_if(b, c, after);
    };
    try_finally(&mut b, body, cleanup);
    place(&mut b, after);
    b.ret([]);
    b.finish().unwrap().verify().unwrap();
}

/// Asserts that `call` is rejected for a broken use, and leaves no trace.
#[track_caller]
fn assert_breaks_a_use(b: &mut Builder<Basic>, call: impl FnOnce(&mut Builder<Basic>)) {
    let before = b.to_string();
    call(b);
    assert_eq!(b.take_error().unwrap().kind(), ErrorKind::Dominance);
    assert_eq!(b.to_string(), before);
}

#[test]
fn a_back_edge_that_a_goto_makes_invalid_is_refused_before_the_update_is_joined() {
    // if c goto label; one = 1; loop { print one; two = 2; if c continue; label: }
    let (mut b, c, label) = begin();
    goto_if(&mut b, c, label);
    let one = b.op(Op::Int(1), []);
    let the_loop = b.begin_loop();
    b.emit(Op::Print, [one]);
    let two = b.op(Op::Int(2), []);
    let branch = b.begin_if(c);
    b.continue_loop(&the_loop);
    b.end_if(branch);
    place(&mut b, label);
    assert_breaks_a_use(&mut b, |b| b.end_loop(the_loop.clone()));

    // The goto now leads to a return, so `two` dominates the update.
    b.ret([]);
    b.begin_update(&the_loop);
    b.emit(Op::Print, [two]);
    b.end_loop(the_loop);
    b.finish().unwrap().verify().unwrap();
}

#[test]
fn a_condition_that_a_continue_skips_is_refused_before_the_update_is_joined() {
    let (mut b, c, _) = begin();
    let the_loop = b.begin_loop();
    let branch = b.begin_if(c);
    b.continue_loop(&the_loop);
    b.end_if(branch);
    let skipped = b.op(Op::Bool(true), []);
    assert_breaks_a_use(&mut b, |b| b.end_do_while(the_loop, skipped));
}

#[test]
fn a_switch_by_hand_may_begin_a_loop_or_follow_a_return() {
    let (mut b, _, label) = begin();
    let n = b.param("n", Type::Int);
    let the_loop = b.begin_loop();
    let header = b.current_block().unwrap();
    b.switch(n, label, [(0, label)]);
    b.switch_to(label);
    b.end_loop(the_loop);
    b.ret([]);
    let never = b.block("never");
    b.switch(n, never, [(0, never)]);
    let f = b.finish().unwrap();
    f.verify().unwrap();
    assert!(matches!(f.kind(f.terminator(header).unwrap()), Kind::Jump));
}

#[test]
fn a_switch_that_begins_a_loop_keeps_what_an_earlier_back_edge_changed() {
    let (mut b, c, label) = begin();
    let (n, next) = (b.param("n", Type::Int), b.block("next"));
    b.jump(next);
    b.switch_to(next);
    let zero = b.op(Op::Int(0), []);
    goto_if(&mut b, c, label);
    b.emit(Op::Print, [zero]);
    let one = b.op(Op::Int(1), []);
    let entered = b.begin_loop();
    b.break_unless(c, &entered);
    place(&mut b, label);
    b.end_loop(entered);

    let _open = b.begin_loop();
    let (header, out) = (b.current_block().unwrap(), b.block("out"));
    b.switch(n, out, [(0, header)]);
    b.switch_to(out);
    assert!(b.error().is_none(), "{:?}", b.error());
    assert_breaks_a_use(&mut b, |b| _ = b.emit(Op::Print, [one]));
}

#[test]
fn a_switch_into_filled_code_breaks_a_use_only_if_it_is_reachable() {
    let (mut b, c, label) = begin();
    let (n, stray) = (b.param("n", Type::Int), b.block("stray"));
    goto_if(&mut b, c, stray);
    let one = b.op(Op::Int(1), []);
    place(&mut b, label);
    b.ret([one]);

    b.switch_to(stray);
    let _open = b.begin_loop();
    assert_breaks_a_use(&mut b, |b| b.switch(n, label, [(0, label)]));
    b.ret([n]);
    b.switch(n, label, [(0, label)]);
    assert!(b.error().is_none(), "{:?}", b.error());
}

#[test]
fn a_handler_of_an_earlier_function_is_forgotten() {
    let mut b = Builder::new(Basic, "f");
    let handler = b.block("handler");
    b.block_param(handler, "exception", Type::Int);
    b.set_handlers([(Label::CatchAll, handler)]);
    assert!(b.error().is_none(), "{:?}", b.error());

    b.restart("g");
    let (n, plain) = (b.param("n", Type::Int), b.block("plain"));
    let unused = b.block_param(plain, "unused", Type::Int);
    b.jump(plain.with(&[n]));
    b.switch_to(plain);
    b.ret([]);
    assert_eq!(b.finish().unwrap().params(plain), [unused]);
}
