//! Mistakes in a copy's arguments, in its source and in its hook.

use sealant::basic::{Basic, Op, Type};
use sealant::copy::{Site, Source};
use sealant::{Builder, ErrorKind, Function};

use crate::function;

fn double() -> Function<Basic> {
    function("function @double(%0: int) -> int {\nentry.0:\n%1: int = add %0, %0\nreturn %1\n}")
}

/// Asserts that `hook`, whose faulty call is on the line that it returns, fails there.
#[track_caller]
fn fails(kind: ErrorKind, hook: impl Fn(&mut Builder<Basic>, &mut Site<'_, Basic>) -> u32) {
    let (mut b, mut line) = (Builder::new(Basic, ""), 0);
    b.rebuild(&double(), |b, site| line = hook(b, site));
    let error = b.finish().unwrap_err();
    let place = error.location().unwrap();
    assert_eq!((error.kind(), place.file(), place.line()), (kind, file!(), line), "{error}");
}

#[test]
fn a_hooks_mistake_is_reported_at_its_line() {
    fails(ErrorKind::InvalidOp, |b, site| {
        b.op(Op::Not, site.operands());
        line!() - 1
    });
    fails(ErrorKind::CountMismatch, |_, site| {
        site.replace([]);
        line!() - 1
    });
    fails(ErrorKind::TypeMismatch, |b, site| {
        site.replace([b.op(Op::Bool(true), [])]);
        line!() - 1
    });
    fails(ErrorKind::ForeignHandle, |_, site| {
        site.replace([Builder::new(Basic, "other").param("", Type::Int)]);
        line!() - 1
    });
    fails(ErrorKind::Dominance, |b, site| {
        let is_equal = b.op(Op::Eq, site.operands());
        let branch = b.begin_if(is_equal);
        let inside = b.op(Op::Int(1), []);
        b.end_if(branch);
        site.replace([inside]);
        line!() - 1
    });
    fails(ErrorKind::AfterTerminator, |b, site| {
        let elsewhere = b.block("elsewhere");
        b.jump(elsewhere);
        site.replace([site.operands()[0]]);
        line!() - 1
    });
}

#[test]
fn other_mistakes_are_reported_at_the_copy() {
    let (mut b, double) = (Builder::new(Basic, ""), double());
    b.rebuild(Source::with_types(&double, |ty| ty), |_, _| {});
    let (line, error) = (line!() - 1, b.finish().unwrap_err());
    assert!(error.message().contains("does not replace `add`"), "{error}");
    assert_eq!(error.location().unwrap().line(), line);

    b.rebuild(&double, |b, _| b.restart("another"));
    assert!(b.finish().unwrap_err().message().contains("another function"));
}

#[test]
fn bad_arguments_or_a_malformed_source_leave_no_trace() {
    let malformed = function("function @f() {\nentry.0:\n%0: int = add %0, %0\nreturn\n}");
    let mut b = Builder::new(Basic, "f");
    let flag = b.param("flag", Type::Bool);
    let before = b.to_string();
    for (source, args, kind) in [
        (&double(), &[][..], ErrorKind::CountMismatch),
        (&double(), &[flag], ErrorKind::TypeMismatch),
        (&malformed, &[], ErrorKind::Dominance),
    ] {
        let results = b.copy(source, args, |_, _| {}).results;
        assert_eq!(results.len(), source.return_types().len());
        assert_eq!(b.take_error().unwrap().kind(), kind);
        assert_eq!(b.to_string(), before);
    }
}
