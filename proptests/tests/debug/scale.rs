//! Many variables, blocks and loops, which a table of each variable in each block would not survive.

use sealant::basic::{Basic, Op, Type};
use sealant::control::Condition;
use sealant::edit::Editor;
use sealant::emit::Slots;
use sealant::internals::Budgets;
use sealant::{Builder, Function, SourceVar, Value, Var, passes};
use sealant_proptests::on_small_stack;

/// Variables that all start as the parameter `n`, which is returned with the parameter `flag`.
fn start(count: usize) -> (Builder<Basic>, Vec<(Var, SourceVar)>, [Value; 2]) {
    let mut b = Builder::new(Basic, "large");
    let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
    let vars = (0..count).map(|_| {
        let var = b.var("x", Type::Int);
        let tracked = b.track(var);
        b.write(var, n);
        (var, tracked)
    });
    let vars = vars.collect();
    (b, vars, [n, flag])
}

fn held_at_end(function: &Function<Basic>) -> Vec<(SourceVar, Value)> {
    let end = function.terminator(function.blocks().last().unwrap());
    function.locations().at(end.unwrap()).collect()
}

#[test]
fn a_loop_of_many_branches_changes_every_other_variable() {
    on_small_stack(|| {
        let (mut b, vars, [n, flag]) = start(4000);
        let the_loop = b.begin_loop();
        b.break_unless(flag, &the_loop);
        for &(var, _) in vars.iter().step_by(2) {
            let (branch, zero) = (b.begin_if(flag), b.op(Op::Int(0), []));
            b.write(var, zero);
            b.end_if(branch);
        }
        b.end_loop(the_loop);
        b.ret([]);
        let unchanged = vars.iter().skip(1).step_by(2).map(|it| (it.1, n));
        assert_eq!(held_at_end(&b.finish().unwrap()), Vec::from_iter(unchanged));
    });
}

/// Each of `depth` loops changes a variable of its own. Returns the function, and one more variable.
fn nest(depth: usize) -> (Function<Basic>, (SourceVar, Value)) {
    let (mut b, vars, [n, flag]) = start(depth + 1);
    let mut loops = Vec::new();
    for _ in 0..depth {
        loops.push(b.begin_loop());
        b.break_unless(flag, loops.last().unwrap());
    }
    for (the_loop, &(var, _)) in loops.into_iter().zip(&vars).rev() {
        let zero = b.op(Op::Int(0), []);
        b.write(var, zero);
        b.end_loop(the_loop);
    }
    b.ret([]);
    (b.finish().unwrap(), (vars[depth].1, n))
}

#[test]
fn a_nest_of_any_depth_keeps_what_it_does_not_change() {
    for depth in [5, 100, 3000] {
        let (function, unchanged) = nest(depth);
        assert_eq!(held_at_end(&function), [unchanged]);
    }
}

#[test]
fn an_edit_that_needs_too_many_marks_gives_up_the_locations() {
    Budgets::Coarse.set();
    let (mut b, vars, [_, flag]) = start(100);
    let mut tests = Vec::new();
    for &(var, _) in &vars[1..] {
        tests.push(b.begin_if(flag));
        let zero = b.op(Op::Int(0), []);
        b.write(var, zero);
    }
    tests.into_iter().rev().for_each(|it| b.end_if(it));
    b.ret([]);
    let mut function = b.finish().unwrap();
    assert_eq!(held_at_end(&function).len(), 1);

    let (size, entry) = (function.to_string().len(), function.entry());
    let next = function.successors(entry).next().unwrap();
    Editor::new(&mut function).unwrap().set_jump(entry, next).unwrap();
    assert_eq!(held_at_end(&function), []);
    assert!(function.to_string().len() < 2 * size);
}

#[test]
fn a_long_row_of_loops_loses_nothing() {
    let (mut b, vars, [n, flag]) = start(3001);
    for &(var, _) in &vars[1..] {
        let the_loop = b.begin_loop();
        b.break_unless(!Condition::from(flag), &the_loop);
        let sum = b.op(Op::Add, [n, n]);
        b.write(var, sum);
        b.end_loop(the_loop);
    }
    b.ret([n]);
    let function = b.finish().unwrap();
    assert_eq!(held_at_end(&function), [(vars[0].1, n)]);
    let end = function.terminator(function.blocks().last().unwrap()).unwrap();
    assert!(Slots::new(&function).unwrap().variables().slot(vars[0].1, end).is_some());
}

#[test]
fn an_interpreter_with_many_cases_loses_nothing() {
    let (mut b, vars, [n, _]) = start(3001);
    let (header, exit) = (b.block("header"), b.block("exit"));
    let cases = Vec::from_iter((0..3000).map(|key| (key, b.block("case"))));
    b.jump(header);
    b.switch_to(header);
    b.switch(n, exit, cases.iter().copied());
    for (&(_, case), &(var, _)) in cases.iter().zip(&vars[1..]) {
        b.switch_to(case);
        let sum = b.op(Op::Add, [n, n]);
        b.write(var, sum);
        b.jump(header);
    }
    b.switch_to(exit);
    b.ret([]);
    assert_eq!(held_at_end(&b.finish().unwrap()), [(vars[0].1, n)]);
}

#[test]
fn many_deleted_instructions_pass_their_marks_on() {
    let (mut b, vars, [n, _]) = start(2);
    for _ in 0..20_000 {
        let zero = b.op(Op::Int(0), []);
        b.write(vars[0].0, zero);
    }
    b.ret([]);
    let mut function = b.finish().unwrap();
    passes::remove_dead_instructions(&mut Editor::new(&mut function).unwrap()).unwrap();
    assert_eq!(held_at_end(&function), [(vars[1].1, n)]);
}
