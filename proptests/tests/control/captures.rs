//! Outer, shared and external variables at the edges of what is allowed.

use sealant::{Builder, CellOps, Dialect, ErrorKind, Label, Module, Unwritten};
use sealant_proptests::lang::{LANG, Lang, Op, Type, run};

#[track_caller]
fn assert_traceless<D: Dialect>(
    b: &mut Builder<D>,
    kind: ErrorKind,
    call: impl FnOnce(&mut Builder<D>),
) {
    let before = b.to_string();
    call(b);
    assert_eq!(b.take_error().map(|it| it.kind()), Some(kind));
    assert_eq!(b.to_string(), before);
}

fn external(b: &mut Builder<Lang>) -> sealant::Var {
    let g = b.var("g", Type::Int);
    b.set_unwritten(g, Unwritten::External(Op::Input));
    g
}

#[test]
fn a_rejected_access_captures_nothing() {
    let (mut b, mut module) = (Builder::new(LANG, "main"), Module::new(LANG));
    let one = b.op(Op::Int(1), []);
    let (plain, shared) = (b.var("x", Type::Int), b.shared_var("s", Type::Int, one));
    let g = external(&mut b);
    let between = b.begin_closure("between");
    let untouched = b.to_string();
    let inner = b.begin_closure("inner");
    let (yes, two) = (b.op(Op::Bool(true), []), b.op(Op::Int(2), []));
    for var in [plain, shared, g] {
        assert_traceless(&mut b, ErrorKind::TypeMismatch, |b| b.write(var, yes));
        assert_traceless(&mut b, ErrorKind::ForeignHandle, |b| b.write(var, one));
    }
    let next = b.block("next");
    b.jump(next);
    for var in [plain, shared, g] {
        assert_traceless(&mut b, ErrorKind::AfterTerminator, |b| b.write(var, two));
    }
    for var in [shared, g] {
        assert_traceless(&mut b, ErrorKind::AfterTerminator, |b| _ = b.read(var));
    }
    assert_traceless(&mut b, ErrorKind::AfterTerminator, |b| b.fresh_cell(shared));
    b.switch_to(next);
    b.fresh_cell(plain);
    b.read(g);
    b.ret([]);
    assert_eq!(b.end_closure(inner, &mut module).captures, []);
    assert_eq!(b.to_string(), untouched);
    b.ret([]);
    b.end_closure(between, &mut module);
    b.ret([]);
    b.finish().unwrap();
}

/// Its cells can be made, and nothing else.
#[derive(Clone)]
struct SealedCells;

impl Dialect for SealedCells {
    type Op = &'static str;
    type Type = ();

    fn check(&self, op: &&str, _: &[()], results: &mut Vec<()>) -> Result<(), String> {
        results.push(());
        (*op == "new").then_some(()).ok_or("no access".into())
    }

    fn cell_ops(&self, (): ()) -> Option<CellOps<&'static str>> {
        let (new, load, store) = ("new", "load", "store");
        Some(CellOps { new, load, store })
    }
}

#[test]
fn nor_does_one_that_the_dialect_refuses() {
    let mut b = Builder::new(SealedCells, "main");
    let initial = b.param("p", ());
    let shared = b.shared_var("s", (), initial);
    let _inner = b.begin_closure("inner");
    let value = b.param("q", ());
    assert_traceless(&mut b, ErrorKind::InvalidOp, |b| _ = b.read(shared));
    assert_traceless(&mut b, ErrorKind::InvalidOp, |b| b.write(shared, value));
    assert_traceless(&mut b, ErrorKind::InvalidOp, |b| b.fresh_cell(shared));
}

/// Every op has one result, and a load may throw.
#[derive(Clone)]
struct RiskyCells;

impl Dialect for RiskyCells {
    type Op = &'static str;
    type Type = ();

    fn check(&self, _: &&str, _: &[()], results: &mut Vec<()>) -> Result<(), String> {
        results.push(());
        Ok(())
    }

    fn cell_ops(&self, (): ()) -> Option<CellOps<&'static str>> {
        SealedCells.cell_ops(())
    }

    fn exception_type(&self) -> Option<()> {
        Some(())
    }

    fn may_throw(&self, op: &&str) -> bool {
        *op == "load"
    }
}

#[test]
fn nor_does_one_whose_edge_to_a_handler_would_break_a_use() {
    let mut b = Builder::new(RiskyCells, "main");
    let initial = b.param("p", ());
    let shared = b.shared_var("s", (), initial);
    let _inner = b.begin_closure("inner");
    let flag = b.param("flag", ());
    let [arm, other, handler] = ["arm", "other", "handler"].map(|it| b.block(it));
    b.branch(flag, arm, other);
    b.switch_to(arm);
    let local = b.op("make", []);
    b.jump(handler);
    b.switch_to(handler);
    b.ret([local]);
    b.switch_to(other);
    b.set_handlers([(Label::CatchAll, handler)]);
    assert_traceless(&mut b, ErrorKind::Dominance, |b| _ = b.read(shared));
}

#[test]
fn a_shared_variable_has_no_stand_in() {
    let mut b = Builder::new(LANG, "main");
    let one = b.op(Op::Int(1), []);
    let shared = b.shared_var("s", Type::Int, one);
    let (default, external) = (Unwritten::Default(Op::Input), Unwritten::External(Op::Input));
    for policy in [Unwritten::Undefined, Unwritten::Warn, default, external] {
        assert_traceless(&mut b, ErrorKind::Misuse, |b| b.set_unwritten(shared, policy));
    }
    b.set_unwritten(shared, Unwritten::Error);
    assert!(b.error().is_none());
}

#[test]
fn a_closures_write_makes_an_external_name_ordinary_everywhere() {
    for is_written_outside in [false, true] {
        let (mut b, mut module) = (Builder::new(LANG, "main"), Module::new(LANG));
        let g = external(&mut b);
        let nested = b.begin_closure("inner");
        let five = b.op(Op::Int(5), []);
        b.write(g, five);
        assert_eq!(b.read(g), five);
        b.ret([]);
        b.end_closure(nested, &mut module);
        if is_written_outside {
            let six = b.op(Op::Int(6), []);
            b.write(g, six);
        }
        let result = b.read(g);
        b.ret([result]);
        if is_written_outside {
            module.add(b.finish().unwrap()).unwrap();
            assert_eq!(run(&module, 0).0, Ok(6));
        } else {
            assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::UndefinedRead);
        }
    }
}

#[test]
fn a_read_in_any_function_forbids_a_closures_write() {
    let (mut b, mut module) = (Builder::new(LANG, "main"), Module::new(LANG));
    let g = external(&mut b);
    let reader = b.begin_closure("reader");
    b.read(g);
    b.ret([]);
    b.end_closure(reader, &mut module);
    let _writer = b.begin_closure("writer");
    let five = b.op(Op::Int(5), []);
    assert_traceless(&mut b, ErrorKind::UseBeforeDefinition, |b| b.write(g, five));
}
