//! What handlers see, and what `finally` leaves behind.

use sealant::control::Clause;
use sealant::{Builder, ErrorKind, Function, Kind, Label, Module, text};
use sealant_proptests::lang::{LANG, Lang, Op, Type, run};

fn count(function: &Function<Lang>, op: Op) -> usize {
    let insts = function.blocks().flat_map(|block| function.insts(block));
    insts.filter(|&inst| matches!(function.kind(inst), Kind::Op(it) if *it == op)).count()
}

#[test]
fn a_handler_sees_each_variable_as_it_was_at_the_op_that_threw() {
    // x = 1; try { x = risk(2); x = risk(3) } catch e { print(e) } return x
    let mut b = Builder::new(LANG, "main");
    let (x, one) = (b.var("x", Type::Int), b.op(Op::Int(1), []));
    b.write(x, one);
    let region = b.begin_try([Clause::CatchAll]);
    for int in [2, 3] {
        let operand = b.op(Op::Int(int), []);
        let result = b.op(Op::Risk, [operand]);
        b.write(x, result);
    }
    let exception = b.begin_catch(&region);
    b.emit(Op::Print, [exception]);
    b.end_try(region);
    let result = b.read(x);
    b.ret([result]);
    let mut module = Module::new(LANG);
    module.add(b.finish().unwrap()).unwrap();

    let mut behaviours: Vec<_> = (0..2000).step_by(37).map(|seed| run(&module, seed)).collect();
    behaviours.sort();
    behaviours.dedup();
    assert_eq!(behaviours, [(Ok(1), vec![2]), (Ok(2), vec![3]), (Ok(3), vec![])]);
}

#[test]
fn a_throwing_ops_result_is_not_defined_in_its_handler() {
    let mut b = Builder::new(LANG, "main");
    let n = b.param("n", Type::Int);
    let region = b.begin_try([Clause::CatchAll]);
    let result = b.op(Op::Risk, [n]);
    b.begin_catch(&region);
    b.ret([result]);
    assert_eq!(b.error().unwrap().kind(), ErrorKind::Dominance);
}

#[test]
fn edges_go_to_inner_handlers_first_and_stop_at_a_catch_all() {
    let [two, three] = [2, 3].map(Type::Multiple);
    let nest = [
        vec![Clause::Catch(Type::Multiple(5))],
        vec![Clause::Catch(three), Clause::Catch(two), Clause::CatchAll],
        vec![Clause::Catch(two)],
    ];
    let mut b = Builder::new(LANG, "main");
    let n = b.param("n", Type::Int);
    let regions = nest.clone().map(|clauses| b.begin_try(clauses));
    b.op(Op::Mix, [n, n]);
    b.op(Op::Risk, [n]);
    for (region, clauses) in regions.into_iter().zip(nest).rev() {
        clauses.iter().for_each(|_| _ = b.begin_catch(&region));
        b.end_try(region);
    }
    b.ret([]);
    let function = b.finish().unwrap();
    let edges = function.outgoing(function.entry()).iter();
    let labels: Vec<_> = edges.map(|&edge| function.label(edge)).collect();
    assert_eq!(labels, [Label::Plain, Label::Catch(two), Label::Catch(three), Label::CatchAll]);
}

#[test]
fn an_exception_reaches_its_handler_through_hundreds_of_others() {
    let mut b = Builder::new(LANG, "main");
    let regions: Vec<_> =
        (1000..1300).map(|it| (it, b.begin_try([Clause::Catch(Type::Multiple(it))]))).collect();
    let exception = b.op(Op::Int(1003), []);
    b.throw(exception);
    for (divisor, region) in regions.into_iter().rev() {
        b.begin_catch(&region);
        let result = b.op(Op::Int(divisor), []);
        b.ret([result]);
        b.end_try(region);
    }
    let mut module = Module::new(LANG);
    module.add(b.finish().unwrap()).unwrap();
    assert_eq!(run(&module, 0).0, Ok(1003));
}

/// `try { x = risk(n); if n { return n } } finally { print(if reads_x { x } else { n }) } return x`
fn write_before_finally(reads_x: bool) -> Result<Function<Lang>, sealant::Error> {
    let mut b = Builder::new(LANG, "main");
    let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
    let region = b.begin_try([Clause::Finally]);
    let result = b.op(Op::Risk, [n]);
    b.write(x, result);
    let branch = b.begin_if(n);
    b.ret([n]);
    b.end_if(branch);
    b.begin_finally(&region);
    let printed = if reads_x { b.read(x) } else { n };
    b.emit(Op::Print, [printed]);
    b.end_try(region);
    let result = b.read(x);
    b.ret([result]);
    b.finish()
}

#[test]
fn a_variable_that_the_try_writes_is_defined_after_its_finally_but_not_within() {
    assert_eq!(count(&write_before_finally(false).unwrap(), Op::Print), 1);
    assert_eq!(write_before_finally(true).unwrap_err().undefined_reads().len(), 1);
}

#[test]
fn a_finally_with_one_way_through_needs_no_selector() {
    let mut b = Builder::new(LANG, "main");
    let n = b.param("n", Type::Int);
    let region = b.begin_try([Clause::Finally]);
    b.ret([n, n]);
    b.begin_finally(&region);
    b.end_try(region);
    let function = b.finish().unwrap();
    assert_eq!((function.phi_count(), count(&function, Op::Int(2))), (0, 0));
}

#[test]
fn exceptional_edges_survive_printing_and_parsing() {
    use sealant::basic::{Basic, Op, Type};
    let mut b = Builder::new(Basic, "main");
    let n = b.param("n", Type::Int);
    let region = b.begin_try([Clause::Catch(Type::Int), Clause::Finally]);
    let quotient = b.op(Op::Div, [n, n]);
    b.ret([quotient]);
    let exception = b.begin_catch(&region);
    b.throw(exception);
    b.begin_finally(&region);
    b.end_try(region);
    let printed = b.finish().unwrap().to_string();
    assert_eq!(text::parse(Basic, &printed).unwrap().functions()[0].to_string(), printed);
}
