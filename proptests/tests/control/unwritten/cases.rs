//! Single cases: what is left of a test, misuse, reports, and long rows.

use sealant::control::Clause;
use sealant::{Builder, ErrorKind, Function, Kind, Unwritten, Value, Var};
use sealant_proptests::lang::{LANG, Lang, Op, Type};
use sealant_proptests::on_small_stack;

use super::kinds;

fn begin() -> (Builder<Lang>, Value, Var) {
    let mut b = Builder::new(LANG, "main");
    b.set_merges(false);
    let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
    (b, n, x)
}

/// Reads `var`, and throws `n` if it is unwritten.
fn load(b: &mut Builder<Lang>, var: Var, n: Value) -> Value {
    let unbound = b.begin_if_unwritten(var);
    b.throw(n);
    b.end_if(unbound);
    b.read(var)
}

fn switch_count(function: &Function<Lang>) -> usize {
    kinds(function).filter(|it| matches!(it, Kind::Switch)).count()
}

#[track_caller]
fn assert_misuse(b: &mut Builder<Lang>, complaint: &str) {
    let error = b.take_error().unwrap();
    assert_eq!(error.kind(), ErrorKind::Misuse);
    assert!(error.to_string().contains(complaint), "{error}");
}

#[test]
fn a_test_that_cannot_fail_leaves_no_flag_and_no_way_through_a_finally() {
    let (mut b, n, x) = begin();
    b.write(x, n);
    let the_loop = b.begin_loop();
    let region = b.begin_try([Clause::Finally]);
    load(&mut b, x, n);
    b.begin_finally(&region);
    b.end_try(region);
    b.end_do_while(the_loop, n);
    b.ret([]);
    let function = b.finish().unwrap();
    assert_eq!((switch_count(&function), function.phi_count()), (0, 0), "{function}");
    assert!(!kinds(&function).any(|it| matches!(it, Kind::Throw)), "{function}");
}

#[test]
fn one_test_serves_the_reads_after_it() {
    let (mut b, n, x) = begin();
    let branch = b.begin_if(n);
    b.write(x, n);
    b.end_if(branch);
    let values = [(); 3].map(|()| load(&mut b, x, n));
    b.ret(values);
    let function = b.finish().unwrap();
    assert_eq!((switch_count(&function), function.phi_count()), (1, 2), "{function}");
}

#[test]
fn unwrite_brings_back_a_default_and_ends_a_location() {
    let (mut b, n, x) = begin();
    let source = b.track(x);
    b.set_unwritten(x, Unwritten::Default(Op::Int(9)));
    b.write(x, n);
    b.emit(Op::Print, [n]);
    b.unwrite(x);
    let value = b.read(x);
    b.ret([value]);
    let function = b.finish().unwrap();
    let insts: Vec<_> = function.insts(function.entry()).collect();
    assert!(matches!(function.kind(insts[0]), Kind::Op(Op::Int(9))));
    assert_eq!(function.results(insts[0]).next(), Some(value));
    let held = [1, 2].map(|it| function.locations().value(source, insts[it]));
    assert_eq!(held, [Some(n), None]);
}

#[test]
fn a_read_that_comes_before_the_first_unwrite_is_reported() {
    let (mut b, n, x) = begin();
    b.write(x, n);
    let the_loop = b.begin_loop();
    b.set_span(5..6);
    let value = b.read(x);
    b.emit(Op::Print, [value]);
    b.set_span(8..9);
    b.unwrite(x);
    b.end_do_while(the_loop, n);
    b.ret([]);
    let error = b.finish().unwrap_err();
    let [read] = error.undefined_reads() else { panic!("{error}") };
    assert_eq!((read.span(), read.is_always_unwritten()), (Some((5..6).into()), false));
    assert_eq!(read.path().len(), 3, "the path goes round the loop: {error}");
    assert!(error.to_string().contains("`x` may be read while it is unwritten"), "{error}");
}

#[test]
fn variables_that_others_can_write_are_refused() {
    let (mut b, n, x) = begin();
    let (shared, external) = (b.shared_var("s", Type::Int, n), b.var("e", Type::Int));
    b.set_unwritten(external, Unwritten::External(Op::Input));
    let _nested = b.begin_closure("inner");
    let refused = [(shared, "`s` is shared"), (external, "`e` is external"), (x, "enclosing")];
    for (var, complaint) in refused {
        b.unwrite(var);
        assert_misuse(&mut b, complaint);
        let _ = b.begin_if_unwritten(var);
        assert_misuse(&mut b, complaint);
    }
    b.unwrite(begin().2);
    assert_eq!(b.take_error().unwrap().kind(), ErrorKind::ForeignHandle);
}

#[test]
fn a_test_needs_a_selector() {
    let mut b = Builder::new(Lang { has_selector: false }, "main");
    let x = b.var("x", Type::Int);
    let _ = b.begin_if_unwritten(x);
    assert_misuse(&mut b, "`begin_if_unwritten` needs `Dialect::selector`");
    b.ret([]);
    assert_eq!(b.finish().unwrap().blocks().count(), 1);
}

#[test]
fn clauses_are_counted_and_only_a_finally_can_be_asked() {
    let (mut b, ..) = begin();
    let region = b.begin_try([Clause::Catch(Type::Cell), Clause::CatchAll, Clause::Finally]);
    let _ = b.begin_if_thrown(&region);
    assert_misuse(&mut b, "is not in its `finally`");
    for count in [0, 3] {
        b.begin_catch_several(&region, count);
        assert_misuse(&mut b, "with 2 left");
    }
    b.begin_catch_several(&region, 2);
    assert_eq!(b.take_error().unwrap().kind(), ErrorKind::TypeMismatch);
}

#[test]
fn a_finally_whose_switch_is_folded_still_leads_to_its_one_way_out() {
    let (mut b, n, x) = begin();
    b.set_folding(true);
    let late = b.block("late");
    let entry = b.current_block().unwrap();
    b.switch_to(late);
    let whole = b.begin_labelled();
    let region = b.begin_try([Clause::Finally]);
    b.break_from(&whole);
    b.begin_finally(&region);
    b.end_try(region);
    b.write(x, n);
    b.end_labelled(whole);
    let value = b.read(x);
    b.ret([value]);
    b.switch_to(entry);
    b.jump(late);
    assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::UndefinedRead);
}

/// In each round of the loop, a failure makes the test before it fail in the next round.
#[test]
fn a_long_chain_of_tests_is_decided_on_a_small_stack() {
    const LENGTH: usize = 5_000;
    let build = |deletes: bool| {
        let (mut b, n, _) = begin();
        let variables: Vec<_> = (0..=LENGTH).map(|_| b.var("", Type::Int)).collect();
        variables.iter().for_each(|&var| b.write(var, n));
        let the_loop = b.begin_loop();
        for pair in variables.windows(2) {
            let unbound = b.begin_if_unwritten(pair[1]);
            b.unwrite(pair[0]);
            b.end_if(unbound);
        }
        if deletes {
            b.unwrite(variables[LENGTH]);
        }
        b.end_do_while(the_loop, n);
        b.ret([]);
        switch_count(&b.finish().unwrap())
    };
    assert_eq!(on_small_stack(move || [false, true].map(build)), [0, LENGTH]);
}
