//! The locations of variables, when guards are removed.

use sealant::{Builder, Function, SourceVar, Value};

use crate::dynamic::*;

/// What holds `var` at each instruction of the last block.
fn held(function: &Function<Dynamic>, var: SourceVar) -> Vec<Option<Value>> {
    let (locations, last) = (function.locations(), function.blocks().last().unwrap());
    let insts = function.insts(last);
    insts.map(|inst| locations.value(var, inst)).collect()
}

#[test]
fn relaxing_gives_a_variable_the_unguarded_value() {
    let mut b = Builder::new(Dynamic, "f");
    let (argument, x, y) = (b.param("a", TOP), b.untyped_var("x"), b.untyped_var("y"));
    let tracked = [b.track(x), b.track(y)];
    b.write(x, argument);
    let int = b.guard(argument, INT, 0, []);
    b.write(y, int);
    b.ret([]);
    let relaxed = b.finish_guarded().unwrap().relax().unwrap();
    assert_eq!(tracked.map(|it| held(&relaxed, it)), [[Some(argument)]; 2]);
}

#[test]
fn a_repeated_guard_leaves_the_writes_before_it() {
    let mut b = Builder::new(Dynamic, "f");
    let (argument, x, y) = (b.param("a", TOP), b.untyped_var("x"), b.untyped_var("y"));
    let (tracked, body) = (b.track(y), b.block("body"));
    let first = b.guard(argument, INT, 0, []);
    b.write(x, argument);
    b.write(y, first);
    b.jump(body);
    b.switch_to(body);
    b.write(y, argument);
    let phi = b.read(x);
    b.guard(phi, INT, 1, []);
    b.jump(body);
    let function = b.finish().unwrap();
    assert_eq!(guards(&function).len(), 1);
    assert_eq!(held(&function, tracked), [Some(argument)]);
}
