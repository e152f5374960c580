//! What a copy carries over, and how it fits in where it is made.

use sealant::basic::{self, Basic, DIVISION_BY_ZERO, Datum::Int, Op, Type};
use sealant::control::Clause;
use sealant::{Builder, Function, Kind, Label};

use crate::parity::{self, Parity};
use crate::{count, function};

/// `n / d`, with spans and a named result.
fn ratio() -> Function<Basic> {
    let mut b = Builder::new(Basic, "ratio");
    let operands = [b.param("n", Type::Int), b.param("d", Type::Int)];
    let var = b.var("quotient", Type::Int);
    b.set_span(10..15);
    let quotient = b.op(Op::Div, operands);
    b.write(var, quotient);
    b.ret([quotient]);
    b.finish().unwrap()
}

#[test]
fn names_spans_and_handles_carry_over() {
    let (ratio, mut b) = (ratio(), Builder::new(Basic, "f"));
    let x = b.param("x", Type::Int);
    b.set_span(1..2);
    let copied = b.copy(&ratio, [x, x], |_, _| {});
    b.ret(&copied.results);
    let f = b.finish().unwrap();

    let division = ratio.insts(ratio.entry()).next().unwrap();
    let quotient = copied.value(ratio.results(division).next().unwrap());
    assert_eq!(f.value_name(quotient.unwrap()), Some("quotient"));
    assert_eq!(copied.block(ratio.entry()), Some(f.entry()));
    let spans = [copied.inst(division), f.terminator(f.entry())].map(|it| f.inst_span(it.unwrap()));
    assert_eq!(spans, [Some((10..15).into()), Some((1..2).into())]);
}

#[test]
fn what_a_copy_throws_reaches_the_handlers_around_it() {
    for is_try in [true, false] {
        let mut b = Builder::new(Basic, "f");
        let args = [b.param("n", Type::Int), b.param("d", Type::Int)];
        let region = is_try.then(|| b.begin_try([Clause::CatchAll]));
        let handler = b.block("handler");
        let mut exception = b.block_param(handler, "e", Type::Int);
        b.set_handlers((!is_try).then_some((Label::CatchAll, handler)));
        let results = b.copy(&ratio(), args, |b, _| b.set_handlers([])).results;
        b.ret(results);
        match &region {
            Some(region) => exception = b.begin_catch(region),
            None => b.switch_to(handler),
        }
        b.ret([exception]);
        region.into_iter().for_each(|it| b.end_try(it));
        let f = b.finish().unwrap();
        assert_eq!(basic::run(&f, &[Int(6), Int(2)]).unwrap(), [Int(3)]);
        assert_eq!(basic::run(&f, &[Int(6), Int(0)]).unwrap(), [Int(DIVISION_BY_ZERO)]);
    }
}

#[test]
fn a_copy_may_be_made_in_a_block_that_is_reached_later() {
    let callee = function(
        "function @f(%0: bool, %1: int) -> int {
        entry.0:
            branch %0, a.1, b.2
        a.1:
            return %1
        b.2:
            %2: int = add %1, %1
            return %2
        }",
    );
    let mut b = Builder::new(Basic, "f");
    let args = [b.param("c", Type::Bool), b.param("n", Type::Int)];
    let (entry, later) = (b.current_block().unwrap(), b.block("later"));
    b.switch_to(later);
    let results = b.copy(&callee, args, |_, _| {}).results;
    b.ret(results);
    b.switch_to(entry);
    b.jump(later);
    let result = basic::run(&b.finish().unwrap(), &[basic::Datum::Bool(false), Int(4)]);
    assert_eq!(result.unwrap(), [Int(8)]);
}

#[test]
fn a_hook_that_throws_ends_its_block() {
    let mut b = Builder::new(Basic, "");
    b.rebuild(&ratio(), |b, site| b.throw(site.operands()[0]));
    let f = b.finish().unwrap();
    assert_eq!(["throw", "div", "return"].map(|it| count(&f, it)), [1, 0, 0]);
}

#[test]
fn the_hook_sees_no_code_that_folding_has_cut_off() {
    let mut b = Builder::new(Basic, "f");
    let no = b.op(Op::Bool(false), []);
    let branch = b.begin_if(no);
    let the_loop = b.begin_loop();
    b.emit(Op::Print, []);
    b.end_loop(the_loop);
    b.end_if(branch);
    b.ret([]);
    let f = b.finish().unwrap();
    b.set_folding(true);
    b.rebuild(&f, |_, site| assert!(!matches!(site.kind(), Kind::Op(Op::Print))));
    assert_eq!(count(&b.finish().unwrap(), "print"), 0);
}

#[test]
fn an_argument_keeps_its_parameters_type_unless_types_are_inferred() {
    use parity::{Op, Type};
    let mut b = Builder::new(Parity, "identity");
    let x = b.param("x", Type::Any);
    b.ret([x]);
    let identity = b.finish().unwrap();
    for expected in [Type::Any, Type::Even] {
        b.restart("f");
        let two = b.op(Op::Int(2), []);
        let result = b.copy(&identity, [two], |_, _| {}).results[0];
        assert_eq!(b.ty(result), Some(expected));
        b.enable_inference();
    }
}
