//! Stack maps hold every live reference, and no other.

use sealant::control::Clause;
use sealant::{Builder, Module, Value};

use super::dialect::{Op, Tagged, Type, interpret};
use super::lowering::compile;
use crate::machine::{Jit, STALE};

fn cell(b: &mut Builder<Tagged>, content: i64) -> Value {
    let content = b.op(Op::Const(content), []);
    b.op(Op::New, [content])
}

/// References live as a parameter, in a caller, around a loop, in a union, and into a handler. Each
/// call that is made while one lives can collect, and each one is read at the end.
fn program() -> Module<Tagged> {
    let mut b = Builder::new(Tagged, "allocate_and_throw");
    let thrown = b.param("thrown", Type::Any);
    cell(&mut b, 1);
    b.throw(thrown);
    let callee = b.finish().unwrap();

    let mut b = Builder::new(Tagged, "root");
    let [older, newer] = ["older", "newer"].map(|name| b.var(name, Type::Ref));
    let (caught, kept) = (b.var("caught", Type::Any), cell(&mut b, 10));
    let first = cell(&mut b, 20);
    b.write(newer, first);
    let the_loop = b.begin_loop();
    let previous = b.read(newer);
    b.write(older, previous);
    let content = b.op(Op::Get, [previous]);
    let content = b.op(Op::Mix, [content, content]);
    let next = b.op(Op::New, [content]);
    b.write(newer, next);
    let more = b.op(Op::Low(3), [content]);
    b.break_unless(more, &the_loop);
    b.end_loop(the_loop);

    let region = b.begin_try([Clause::CatchAll]);
    let (argument, latest) = (b.read(older), b.read(newer));
    b.write(caught, argument);
    b.call(&callee.signature(), [argument]);
    b.write(caught, latest);
    let exception = b.begin_catch(&region);
    b.write(caught, exception);
    b.end_try(region);
    cell(&mut b, 2);

    let (latest, caught) = (b.read(newer), b.read(caught));
    let caught = b.assert(caught, Type::Ref);
    let contents = [kept, latest, caught].map(|cell| b.op(Op::Get, [cell]));
    for content in contents {
        b.emit(Op::Print, [content]);
    }
    b.ret([]);

    let mut module = Module::new(Tagged);
    module.add(callee).unwrap();
    module.add(b.finish().unwrap()).unwrap();
    module
}

#[test]
fn a_moving_collector_needs_each_reference_in_the_maps_and_no_more() {
    let module = program();
    let expected = interpret(&module);
    assert!(expected.iter().all(|entry| entry[1] != STALE));
    for optimizes in [false, true] {
        let mut jit = Jit::new(optimizes);
        let root = compile(&mut jit, &module);
        assert_eq!(jit.run(root).log, expected);

        let mut tried = 0;
        for site in 0..jit.sites.len() {
            for position in 0..jit.sites[site].2.references.len() {
                let left_out = jit.sites[site].2.references.remove(position);
                assert_ne!(jit.run(root).log, expected, "call {site}, entry {position}");
                jit.sites[site].2.references.insert(position, left_out);
                tried += 1;
            }
        }
        // One in the callee, and then 1, 2, 2 and 3 at the root's calls.
        assert_eq!(tried, 9);
    }
}
