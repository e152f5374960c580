//! What an op with handlers keeps, what a handler receives, and mistakes with handlers.

use sealant::basic::{self, Basic, Datum::Int};
use sealant::control::Clause;
use sealant::edit::Editor;
use sealant::emit::Slots;
use sealant::{Builder, Definition, ErrorKind, Kind, Label, Signature, passes, text};
use sealant_proptests::lang::{LANG, Op, Type};

const EVEN: Type = Type::Multiple(2);

#[test]
fn an_op_in_a_try_defines_its_result() {
    let mut b = Builder::new(Basic, "f");
    let x = b.param("x", basic::Type::Int);
    let region = b.begin_try([Clause::CatchAll]);
    b.set_span(10..11);
    let quotient = b.op(basic::Op::Div, [x, x]);
    b.set_span(20..21);
    b.ret([quotient]);
    b.begin_catch(&region);
    b.ret([x]);
    b.end_try(region);

    let function = b.finish().unwrap();
    let divide = function.terminator(function.entry()).unwrap();
    assert_eq!(function.definition(quotient), Some(Definition::Result(divide, 0)));
    assert_eq!(function.value_span(quotient), Some((10..11).into()));
    assert_eq!(function.phi_count(), 0);
    let liveness = function.liveness();
    let live_in = function.successors(function.entry()).map(|it| liveness.is_live_in(quotient, it));
    assert!(live_in.eq([true, false]));
    Slots::new(&function).unwrap();
}

#[test]
fn a_handler_cannot_use_the_result() {
    let mut b = Builder::new(LANG, "f");
    let x = b.param("x", Type::Int);
    let region = b.begin_try([Clause::CatchAll]);
    let result = b.op(Op::Risk, [x]);
    b.begin_catch(&region);
    b.ret([result]);
    let error = b.error().unwrap();
    assert_eq!(error.kind(), ErrorKind::Dominance);
    assert_eq!(error.path().len(), 2, "{error}");
}

#[test]
fn a_typed_handler_keeps_its_parameter_and_type() {
    let mut b = Builder::new(LANG, "f");
    let region = b.begin_try([Clause::Catch(EVEN), Clause::CatchAll]);
    let four = b.op(Op::Int(4), []);
    b.throw(four);
    let even = b.begin_catch(&region);
    b.emit(Op::Print, [even]);
    let any = b.begin_catch(&region);
    b.emit(Op::Print, [any]);
    b.end_try(region);
    b.ret([]);

    let mut function = b.finish().unwrap();
    function.verify().unwrap();
    assert_eq!((function.ty(even), function.resolve(any)), (EVEN, four));
    let editor = &mut Editor::new(&mut function).unwrap();
    assert_eq!(passes::remove_redundant_phis(editor).unwrap(), 0);
    let middle = editor.split_edge(editor.outgoing(editor.entry())[0]).unwrap();
    assert_eq!(editor.ty(editor.params(middle)[0]), EVEN);
    assert_eq!(passes::resolve_throws(editor).unwrap(), 1);
    function.verify().unwrap();
    let mut insts = function.insts(function.entry());
    assert!(insts.any(|it| matches!(function.kind(it), Kind::Assert(EVEN))));
}

#[test]
fn own_handlers_come_before_those_of_a_try_and_end_with_its_body() {
    let mut b = Builder::new(LANG, "f");
    let (x, own) = (b.param("x", Type::Int), b.block("own"));
    let region = b.begin_try([Clause::CatchAll]);
    b.set_handlers([(Label::Catch(EVEN), own)]);
    b.op(Op::Risk, [x]);
    b.begin_catch(&region);
    b.op(Op::Risk, [x]);
    b.end_try(region);
    b.jump(own);
    b.switch_to(own);
    b.ret([]);
    let function = b.finish().unwrap();
    let edges = function.blocks().flat_map(|it| function.outgoing(it));
    let labels = edges.map(|&it| function.label(it)).filter(|&it| it != Label::Plain);
    assert!(labels.eq([Label::Catch(EVEN), Label::CatchAll]), "{function}");
}

/// Divides by zero after a nest of tries, whose innermost catch clause has replaced the handlers.
#[test]
fn handlers_that_a_catch_clause_sets_outlast_its_try() {
    use basic::Op;

    let nests: [&[bool]; 5] = [&[false], &[true], &[true, true], &[true, false], &[false, true]];
    for (has_finally, sets_some) in nests.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut b = Builder::new(Basic, "f");
        let n = b.param("n", basic::Type::Int);
        let handlers @ [old, new] = [(); 2].map(|()| b.block(""));
        handlers.into_iter().for_each(|it| b.seal_after(it, 1));
        b.set_handlers([(Label::CatchAll, old)]);
        let mut regions = Vec::new();
        for &has_finally in has_finally {
            let finally = has_finally.then_some(Clause::Finally);
            let region = b.begin_try([Clause::CatchAll].into_iter().chain(finally));
            b.op(Op::Div, [n, n]);
            b.begin_catch(&region);
            regions.push((region, has_finally));
        }
        b.set_handlers(sets_some.then_some((Label::CatchAll, new)));
        for (region, has_finally) in regions.into_iter().rev() {
            has_finally.then(|| b.begin_finally(&region));
            b.end_try(region);
        }
        let quotient = b.op(Op::Div, [n, n]);
        b.set_handlers([]);
        b.ret([quotient]);
        for (handler, code) in handlers.into_iter().zip(1..) {
            b.switch_to(handler);
            let code = b.op(Op::Int(code), []);
            b.ret([code]);
        }
        let result = basic::run(&b.finish().unwrap(), &[Int(0)]).ok();
        assert_eq!(result, sets_some.then(|| vec![Int(2)]), "{has_finally:?}");
    }
}

#[track_caller]
fn refuses<D: sealant::Dialect>(
    b: &mut Builder<D>,
    kind: ErrorKind,
    call: impl FnOnce(&mut Builder<D>),
) {
    assert!(b.error().is_none(), "{:?}", b.error());
    let before = b.to_string();
    call(b);
    assert_eq!(b.take_error().map(|it| it.kind()), Some(kind));
    assert_eq!(b.to_string(), before);
}

#[test]
fn unfit_handlers_are_refused() {
    let b = &mut Builder::new(LANG, "f");
    let x = b.param("x", Type::Int);
    let [sealed, pair, even, late] = [(); 4].map(|()| b.block(""));
    let foreign = Builder::new(LANG, "g").block("");
    b.seal(sealed);
    b.block_param(pair, "", Type::Int);
    b.block_param(pair, "", Type::Int);
    b.block_param(even, "", EVEN);
    for (kind, handler) in [
        (ErrorKind::ForeignHandle, (Label::CatchAll, foreign)),
        (ErrorKind::SealedTarget, (Label::CatchAll, sealed)),
        (ErrorKind::CountMismatch, (Label::CatchAll, pair)),
        (ErrorKind::TypeMismatch, (Label::CatchAll, even)),
        (ErrorKind::Malformed, (Label::Plain, late)),
    ] {
        refuses(b, kind, |b| b.set_handlers([handler]));
    }
    b.set_handlers([(Label::Catch(EVEN), even), (Label::CatchAll, late)]);
    b.set_handlers([(Label::CatchAll, late)]);
    refuses(b, ErrorKind::SealedTarget, |b| b.seal_after(late, 0));
    b.seal(late);
    refuses(b, ErrorKind::SealedTarget, |b| _ = b.op(Op::Risk, [x]));
    refuses(b, ErrorKind::SealedTarget, |b| b.throw(x));
}

#[test]
fn an_edge_that_breaks_a_use_in_a_begun_handler_leaves_no_trace() {
    for in_loop_header in [false, true] {
        let b = &mut Builder::new(LANG, "f");
        let x = b.param("x", Type::Int);
        let [left, right, handler] = [(); 3].map(|()| b.block(""));
        b.branch(x, left, right);
        b.switch_to(left);
        let input = b.op(Op::Input, []);
        b.jump(handler);
        b.switch_to(handler);
        b.ret([input]);

        b.switch_to(right);
        b.set_handlers([(Label::CatchAll, handler)]);
        let _the_loop = in_loop_header.then(|| b.begin_loop());
        let callee = Signature::new("g", [Type::Int], []);
        refuses(b, ErrorKind::Dominance, |b| _ = b.op(Op::Risk, [x]));
        refuses(b, ErrorKind::Dominance, |b| _ = b.call(&callee, [x]));
        refuses(b, ErrorKind::Dominance, |b| b.throw(x));

        let region = b.begin_try([Clause::Finally]);
        b.op(Op::Risk, [x]);
        b.begin_finally(&region);
        refuses(b, ErrorKind::Dominance, |b| b.end_try(region));
    }
}

const DIVISION: &str = "function @f(%x.0: int, %c.1: bool) -> int {
entry.0:
    branch %c.1, divide.1, other.3
divide.1:
    %q.2: int, %e.3: int = div %x.0, %x.0 -> next.2
next.2:
    return %q.2
other.3:
    return %x.0
}";

#[test]
fn the_editor_keeps_a_result_available() {
    let parse = || text::parse(Basic, DIVISION).unwrap().functions()[0].clone();
    let run =
        |f: &_| [true, false].map(|c| basic::run(f, &[Int(5), basic::Datum::Bool(c)]).unwrap()[0]);

    let mut function = parse();
    let [entry, divide, next, other] = Vec::from_iter(function.blocks()).try_into().unwrap();
    let (x, quotient) =
        (function.params(entry)[0], function.operands(function.terminator(next).unwrap())[0]);
    let mut editor = Editor::new(&mut function).unwrap();
    let start = editor.checkpoint();
    assert_eq!(editor.set_jump(other, next).unwrap_err().kind(), ErrorKind::Dominance);
    let normal = editor.outgoing(divide)[0];
    assert_eq!(editor.redirect_edge(normal, other).unwrap_err().kind(), ErrorKind::Dominance);
    let joined = editor.transaction(|editor| {
        editor.set_jump(other, next)?;
        editor.repair(quotient, [(other, x)])
    });
    joined.unwrap();
    editor.verify().unwrap();
    assert_eq!(run(&*editor), [Int(1), Int(5)]);

    editor.rollback(start).unwrap();
    let copies = editor.clone_blocks([divide]).unwrap();
    editor.set_jump(other, copies.block(divide)).unwrap();
    editor.verify().unwrap();
    assert_eq!(run(&*editor), [Int(1), Int(1)]);
}

/// `if c { try { return 1; label: } finally { } } else { goto label }  return 2`
#[test]
fn a_jump_enters_a_try_with_a_finally_that_has_ended() {
    use basic::{Datum::Bool, Op};

    let mut b = Builder::new(Basic, "f");
    let (c, label) = (b.param("c", basic::Type::Bool), b.block("label"));
    let [one, two] = [1, 2].map(|it| b.op(Op::Int(it), []));
    let branch = b.begin_if(c);
    let region = b.begin_try([Clause::Finally]);
    b.ret([one]);
    b.switch_to(label);
    let inner = b.begin_try([Clause::Finally]);
    b.begin_finally(&inner);
    b.end_try(inner);
    b.begin_finally(&region);
    b.end_try(region);
    b.begin_else(&branch);
    b.jump(label);
    b.end_if(branch);
    b.ret([two]);
    let function = b.finish().unwrap();
    assert_eq!(basic::run(&function, &[Bool(true)]).unwrap(), [Int(1)]);
    assert_eq!(basic::run(&function, &[Bool(false)]).unwrap(), [Int(2)]);
}

#[test]
fn a_dead_loop_in_a_try_does_not_reach_the_code_after_its_finally() {
    let mut b = Builder::new(LANG, "f");
    let x = b.param("x", Type::Int);
    let region = b.begin_try([Clause::Finally]);
    b.ret([x]);
    let dead = b.begin_loop();
    b.break_unless(x, &dead);
    b.end_loop(dead);
    b.begin_finally(&region);
    b.end_try(region);
    assert_eq!(b.current_block(), None);
    b.finish().unwrap();
}

/// `try { try { if c { x = c; return } } finally { } x = c } finally { print(x) }`
#[test]
fn only_the_exits_that_go_onward_reach_an_outer_finally() {
    let mut b = Builder::new(LANG, "f");
    let (c, x) = (b.param("c", Type::Int), b.var("x", Type::Int));
    let [outer, inner] = [(); 2].map(|()| b.begin_try([Clause::Finally]));
    let test = b.begin_if(c);
    b.write(x, c);
    b.ret([]);
    b.end_if(test);
    b.begin_finally(&inner);
    b.end_try(inner);
    b.write(x, c);
    b.begin_finally(&outer);
    let value = b.read(x);
    b.emit(Op::Print, [value]);
    b.end_try(outer);
    b.ret([]);
    b.finish().unwrap();
}
