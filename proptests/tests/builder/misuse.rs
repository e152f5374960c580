//! The builder's rules of use.

use sealant::basic::{self, Basic, Datum, Op, Type};
use sealant::control::Clause;
use sealant::{Builder, ErrorKind, Merge, Signature, Unwritten};
use sealant_proptests::Steps;

#[track_caller]
fn assert_rejects(kind: ErrorKind, text: &str, calls: impl FnOnce(&mut Builder<Basic>)) {
    let mut b = Builder::new(Basic, "f");
    calls(&mut b);
    let error = b.finish().unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.message().contains(text), "{error}");
    assert_eq!(error.location().unwrap().file(), file!());
}

#[test]
fn seals_are_checked() {
    assert_rejects(ErrorKind::SealedTarget, "the entry", |b| b.jump(b.current_block().unwrap()));
    assert_rejects(ErrorKind::Misuse, "sealed already", |b| {
        let block = b.block("");
        b.seal(block);
        b.seal(block);
    });
    assert_rejects(ErrorKind::SealedTarget, "which is sealed", |b| {
        let (flag, block) = (b.param("flag", Type::Bool), b.block(""));
        b.seal_after(block, 1);
        b.branch(flag, block, block);
    });
    assert_rejects(ErrorKind::SealedTarget, "but has 1", |b| {
        let block = b.block("");
        b.jump(block);
        b.seal_after(block, 0);
    });
}

#[test]
fn terminators_are_checked() {
    assert_rejects(ErrorKind::DuplicateDefinition, "two cases for 3", |b| {
        let (n, block) = (b.param("n", Type::Int), b.block(""));
        b.switch(n, block, [(3, block), (1, block), (3, block)]);
    });
    assert_rejects(ErrorKind::TypeMismatch, "a branch cannot test", |b| {
        let (n, block) = (b.param("n", Type::Int), b.block(""));
        b.branch(n, block, block);
    });
    assert_rejects(ErrorKind::TypeMismatch, "a switch cannot select on", |b| {
        let (flag, block) = (b.param("flag", Type::Bool), b.block(""));
        b.switch(flag, block, [(0, block)]);
    });
    assert_rejects(ErrorKind::CountMismatch, "returns 0 values", |b| {
        let n = b.param("n", Type::Int);
        b.ret([]);
        b.ret([n]);
    });
    assert_rejects(ErrorKind::CountMismatch, "an edge enters it already", |b| {
        let block = b.block("");
        b.jump(block);
        b.block_param(block, "late", Type::Int);
    });
}

#[test]
fn calls_and_ops_are_checked() {
    assert_rejects(ErrorKind::TypeMismatch, "argument 1 of `g`", |b| {
        let flag = b.param("flag", Type::Bool);
        b.call(&Signature::new("g", [Type::Int], []), [flag]);
    });
    assert_rejects(ErrorKind::CountMismatch, "0 results", |b| {
        b.op(Op::Print, []);
    });
    assert_rejects(ErrorKind::TypeMismatch, "variable `x`", |b| {
        let x = b.var("x", Type::Int);
        b.set_unwritten(x, Unwritten::Default(Op::Bool(true)));
    });
}

#[test]
fn handles_of_an_earlier_function_are_foreign() {
    assert_rejects(ErrorKind::ForeignHandle, "another function", |b| {
        let old = b.param("old", Type::Int);
        b.restart("g");
        b.param("new", Type::Int);
        b.ret([old]);
    });
}

#[test]
fn a_placeholder_is_rejected_after_the_error_is_taken() {
    assert_rejects(ErrorKind::ForeignHandle, "placeholder", |b| {
        let failed = b.op(Op::Add, []);
        b.take_error();
        b.ret([failed]);
    });
}

#[test]
fn a_finished_builder_needs_a_restart() {
    assert_rejects(ErrorKind::Misuse, "is finished; call `restart`", |b| {
        b.ret([]);
        b.finish().unwrap();
        b.ret([]);
    });
}

#[test]
fn finish_can_be_tried_again_once_the_block_has_ended() {
    let mut b = Builder::new(Basic, "f");
    assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::Unterminated);
    b.take_error();
    b.ret([]);
    assert_eq!(b.finish().unwrap().blocks().count(), 1);
}

#[test]
#[should_panic(expected = "`add` is invalid")]
fn an_error_can_panic_at_once() {
    let mut b = Builder::new(Basic, "f");
    b.set_panic_on_error(true);
    b.op(Op::Add, []);
}

#[test]
fn checks_that_come_back_on_cover_what_they_missed() {
    let build = |comes_back_on: bool| {
        let mut b = Builder::new(Basic, "f");
        b.set_checks(false);
        let (flag, arm, join) = (b.param("flag", Type::Bool), b.block(""), b.block(""));
        b.branch(flag, arm, join);
        b.switch_to(arm);
        let one = b.op(Op::Int(1), []);
        b.jump(join);
        b.switch_to(join);
        b.ret([one]);
        b.set_checks(comes_back_on);
        b.finish().err().map(|error| error.kind())
    };
    assert_eq!([build(false), build(true)], [None, Some(ErrorKind::Dominance)]);
}

#[test]
fn code_after_a_return_is_dropped() {
    let mut b = Builder::new(Basic, "f");
    let (n, never) = (b.param("n", Type::Int), b.var("never", Type::Int));
    b.ret([n]);
    let unwritten = b.read(never);
    b.emit(Op::Print, [unwritten]);
    let function = b.finish().unwrap();
    assert_eq!(function.blocks().count(), 1);
    assert_eq!(basic::run(&function, &[Datum::Int(3)]).unwrap(), [Datum::Int(3)]);
}

#[test]
fn dead_code_is_dropped_however_many_edges_the_rest_has() {
    let mut b = Builder::new(Basic, "f");
    let (n, next) = (b.param("n", Type::Int), b.block("next"));
    b.switch(n, next, (0..10).map(|key| (key, next)));
    b.switch_to(next);
    b.ret([n]);
    b.ret([n]);
    assert_eq!(b.finish().unwrap().blocks().count(), 2);
}

#[test]
fn values_keep_their_variables_name_and_span() {
    let mut b = Builder::new(Basic, "f");
    let (flag, arm, join) = (b.param("flag", Type::Bool), b.block(""), b.block(""));
    b.set_span(1..2);
    let x = b.var("x", Type::Int);
    b.set_unwritten(x, Unwritten::Undefined);
    b.declare_merge(Merge { block: join, continue_target: None });
    b.branch(flag, arm, join);
    b.switch_to(arm);
    b.set_span(5..9);
    let one = b.op(Op::Int(1), []);
    b.write(x, one);
    b.jump(join);
    b.switch_to(join);
    let phi = b.read(x);
    b.ret([phi]);
    let f = b.finish().unwrap();
    assert_eq!(f.params(join), [phi], "a phi of a value and undefined must not fold");
    assert_eq!([f.value_name(one), f.value_name(phi)], [Some("x"); 2]);
    assert_eq!([f.value_span(one), f.value_span(phi)], [Some((5..9).into()), Some((1..2).into())]);
}

#[test]
fn types_are_checked_again_after_a_phi_folds() {
    let mut b = Builder::new(Steps { exception_type: Some(1) }, "f");
    b.returns([2]);
    let (narrow, x, next) = (b.param("narrow", 0), b.var("x", 1), b.block(""));
    b.write(x, narrow);
    b.jump(next);
    b.switch_to(next);
    let phi = b.read(x);
    b.ret([phi]);
    assert!(b.error().is_none());
    assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::TypeMismatch);
}

#[test]
fn types_are_checked_again_after_an_exception_folds() {
    let mut b = Builder::new(Steps { exception_type: Some(1) }, "f");
    b.returns([2]);
    let narrow = b.param("narrow", 0);
    let region = b.begin_try([Clause::CatchAll]);
    b.throw(narrow);
    let exception = b.begin_catch(&region);
    b.ret([exception]);
    b.end_try(region);
    assert!(b.error().is_none());
    assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::TypeMismatch);
}

#[test]
fn an_array_of_results_is_counted_and_is_full_after_an_error() {
    assert_rejects(ErrorKind::CountMismatch, "has 1 result, not 2", |b| {
        let [first, second] = b.emit_array(Op::Int(1), []);
        let [sum] = b.emit_array(Op::Add, [first, second]);
        b.ret([sum]);
    });
}

#[test]
fn a_return_that_disagrees_names_the_one_that_settled_the_types() {
    let mut b = Builder::new(Basic, "f");
    for is_declared in [false, true] {
        b.restart("f");
        if is_declared {
            b.returns([]);
        }
        let flag = b.param("flag", Type::Bool);
        b.ret([]);
        let note = format!("the return at {}:{} settled", file!(), line!() - 1);
        b.ret([flag]);
        let error = b.finish().unwrap_err().to_string();
        assert_eq!(error.contains(&note), !is_declared, "{error}");
    }
}

#[test]
fn a_branch_may_not_pass_arguments_to_blocks_without_parameters() {
    for has_args in [[true, false], [false, true], [true, true]] {
        assert_rejects(ErrorKind::CountMismatch, "argument", |b| {
            let (flag, start, block) = (b.param("flag", Type::Bool), b.block(""), b.block(""));
            b.branch(flag, start, start);
            b.switch_to(start);
            let args = [b.op(Op::Bool(true), [])];
            let [then, otherwise] = has_args.map(|it| block.with(&args[..usize::from(it)]));
            b.branch(args[0], then, otherwise);
        });
    }
}

#[test]
fn a_block_declares_only_one_merge() {
    assert_rejects(ErrorKind::DuplicateDefinition, "a merge already", |b| {
        for block in [b.block(""), b.block("")] {
            b.declare_merge(Merge { block, continue_target: None });
        }
    });
}

#[test]
fn a_variable_of_an_earlier_function_takes_no_policy() {
    assert_rejects(ErrorKind::ForeignHandle, "another function", |b| {
        let old = b.var("old", Type::Int);
        b.restart("g");
        b.var("new", Type::Int);
        b.set_unwritten(old, Unwritten::Undefined);
    });
}

#[test]
fn an_empty_block_is_told_from_one_that_was_never_begun() {
    for (is_begun, text) in [(true, "is empty"), (false, "never filled")] {
        assert_rejects(ErrorKind::Unterminated, text, |b| {
            let block = b.block("");
            b.jump(block);
            if is_begun {
                b.switch_to(block);
            }
        });
    }
}

#[test]
fn checks_come_back_at_once_only_if_they_have_missed_nothing() {
    let is_checked_at_once = |calls: fn(&mut Builder<Basic>)| {
        let mut b = Builder::new(Basic, "f");
        calls(&mut b);
        b.set_checks(true);
        let (n, block) = (b.param("n", Type::Int), b.block(""));
        b.branch(n, block, block);
        let is_rejected = b.error().is_some();
        b.switch_to(block);
        b.ret([]);
        assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::TypeMismatch);
        is_rejected
    };
    assert!(is_checked_at_once(|b| _ = b.op(Op::Int(1), [])));
    assert!(is_checked_at_once(|b| b.set_checks(false)));
    assert!(!is_checked_at_once(|b| {
        b.set_checks(false);
        b.op(Op::Int(1), []);
    }));
}
