//! Undefined reads as warnings, on any graph and in closures.

use proptest::prelude::*;
use sealant::basic::{Basic, Op, Type};
use sealant::{Builder, Module, Unwritten, Var, Way};
use sealant_proptests::*;

fn is_ever_written_before(program: &Program, block: usize, variable: usize) -> bool {
    let targets = |block: usize| program.blocks[block].exit.targets().to_vec();
    let writers = search([0], targets).into_iter().filter(|&it| {
        let mut statements = program.blocks[it].statements.iter();
        statements.any(|it| it.written() == Some(variable))
    });
    search(writers.flat_map(targets), targets).contains(&block)
}

/// The blocks that control passes from the entry to `end`, if it goes these ways.
fn follow(program: &Program, ways: &[(usize, Way)], end: usize) -> Vec<usize> {
    let (mut path, mut ways) = (vec![0], ways);
    while let Some(&block) = path.last().filter(|&&it| it != end || !ways.is_empty()) {
        let exit = &program.blocks[block].exit;
        let position = match (exit, ways) {
            (Exit::Jump(_), _) => 0,
            (Exit::Branch(..), &[(at, Way::True), ..]) if at == block => 0,
            (Exit::Branch(..), &[(at, Way::False), ..]) if at == block => 1,
            (Exit::Switch(..), &[(at, Way::Default), ..]) if at == block => 0,
            (Exit::Switch(..), &[(at, Way::Case(key)), ..]) if at == block => key as usize,
            _ => panic!("{ways:?} does not fit {exit:?}"),
        };
        ways = &ways[usize::from(!matches!(exit, Exit::Jump(_)))..];
        path.push(exit.targets()[position]);
        assert!(path.len() <= program.blocks.len());
    }
    path
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn warnings_agree_with_a_path_search(program in programs(16), seed: u64) {
        let order = Order::random(&program, seed);
        let [mut b, mut silent] = [(); 2].map(|()| Builder::new(Basic, "f"));
        let blocks = build(&mut b, &program, &order, |_| Unwritten::Warn);
        build(&mut silent, &program, &order, |_| Unwritten::Undefined);
        let function = b.finish().unwrap();
        function.verify().unwrap();
        prop_assert_eq!(function.phi_count(), silent.finish().unwrap().phi_count());
        prop_assert!(silent.warnings().is_empty());

        let mut found = Vec::new();
        for read in b.warnings() {
            let (span, variable) = (read.span().unwrap(), read.name()[1..].parse().unwrap());
            let block = span.start as usize;
            found.push((block, span.end as usize, variable));
            prop_assert_eq!(read.is_always_unwritten(), !is_ever_written_before(&program, block, variable));

            let ways: Vec<_> = read.branches().iter().map(|it| (it.span.unwrap().start as usize, it.way)).collect();
            let path = follow(&program, &ways, block);
            prop_assert_eq!(Vec::from_iter(path.iter().map(|&it| blocks[it])), read.path());
            let mut passed = path[..path.len() - 1].iter().flat_map(|&it| &program.blocks[it].statements);
            prop_assert!(passed.all(|it| it.written() != Some(variable)));
        }
        found.sort_unstable();
        prop_assert_eq!(found, undefined_reads(&program));
    }
}

fn declare(b: &mut Builder<Basic>, name: &str, at: u32) -> Var {
    b.set_span(at..at + 1);
    let var = b.var(name, Type::Int);
    b.set_unwritten(var, Unwritten::Warn);
    var
}

fn print(b: &mut Builder<Basic>, var: Var, at: u32) {
    b.set_span(at..at + 1);
    let value = b.read(var);
    b.emit(Op::Print, [value]);
}

#[test]
fn closures_are_kept_and_their_warnings_come_with_the_outermost_functions() {
    let (mut b, mut module) = (Builder::new(Basic, "main"), Module::new(Basic));
    let (x, y) = (declare(&mut b, "x", 1), declare(&mut b, "y", 2));
    let outer = b.begin_closure("outer");
    let inner = b.begin_closure("inner");
    let (flag, own) = (b.param("flag", Type::Bool), declare(&mut b, "own", 3));
    let test = b.begin_if(flag);
    let one = b.op(Op::Int(1), []);
    b.write(y, one);
    b.end_if(test);
    for (var, at) in [(x, 4), (own, 5), (y, 6)] {
        print(&mut b, var, at);
    }
    b.ret([]);
    let captures = b.end_closure(inner, &mut module).captures;
    b.emit(Op::Print, captures);
    b.ret([]);
    b.end_closure(outer, &mut module);
    print(&mut b, y, 7);
    b.ret([]);
    module.add(b.finish().unwrap()).unwrap();
    module.verify().unwrap();
    assert_eq!(module.functions().len(), 3);

    let found = b.warnings().iter().map(|it| {
        let [declared, read] = [it.declaration(), it.span()].map(|it| it.unwrap().start);
        (it.name(), declared, read, it.is_always_unwritten())
    });
    let expected = [("x", 1, 4, true), ("own", 3, 5, true), ("y", 2, 6, false), ("y", 2, 7, true)];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    b.restart("next");
    assert!(b.warnings().is_empty());
}

#[test]
fn an_error_lists_no_warning() {
    let mut b = Builder::new(Basic, "f");
    let (lax, strict) = (declare(&mut b, "lax", 0), b.var("strict", Type::Int));
    print(&mut b, lax, 1);
    print(&mut b, strict, 2);
    b.ret([]);
    let error = b.finish().unwrap_err();
    let names = error.undefined_reads().iter().map(|it| it.name());
    assert_eq!(names.collect::<Vec<_>>(), ["strict"]);
}
