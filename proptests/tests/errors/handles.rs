//! Handles of different functions, and of clones that have gone their own ways.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};

use sealant::basic::{Basic, Op, Type};
use sealant::edit::{At, Editor};
use sealant::emit::{Slots, Step, Structure};
use sealant::entity::{EntitySet, SecondaryMap};
use sealant::{Block, Builder, Edge, ErrorKind, Function, Inst, Value};

#[derive(Clone, Copy)]
struct Handles {
    block: Block,
    edge: Edge,
    inst: Inst,
    value: Value,
}

fn returns_zero() -> Function<Basic> {
    let mut b = Builder::new(Basic, "f");
    let (zero, next) = (b.op(Op::Int(0), []), b.block("next"));
    b.jump(next);
    b.switch_to(next);
    b.ret([zero]);
    b.finish().unwrap()
}

/// Makes a handle of each kind.
fn grow(function: &mut Function<Basic>) -> Handles {
    let mut editor = Editor::new(function).unwrap();
    let block = editor.split_edge(editor.outgoing(editor.entry())[0]).unwrap();
    let inst = editor.insert(At::End(block), Op::Int(1), []).unwrap();
    let value = editor.results(inst).next().unwrap();
    editor.insert(At::End(block), Op::Print, [value]).unwrap();
    let edges = editor.incoming(block).chain(editor.outgoing(block).iter().copied());
    let edge = edges.max().unwrap();
    Handles { block, edge, inst, value }
}

/// Functions that were made alike, so that their handles have the same indices.
fn look_alikes() -> [[Function<Basic>; 2]; 3] {
    let [original, parent] = [returns_zero(), returns_zero()];
    [
        [returns_zero(), returns_zero()],
        [original.clone(), original],
        [parent.clone(), parent.clone().clone()],
    ]
}

#[track_caller]
fn assert_differ<T: Copy + Ord + Hash + std::fmt::Debug>(a: T, b: T) {
    assert_eq!(format!("{a:?}"), format!("{b:?}"));
    assert_ne!(a, b);
    assert_eq!((HashSet::from([a, b]).len(), BTreeSet::from([a, b]).len()), (2, 2));
}

#[test]
fn handles_with_the_same_index_differ() {
    for mut pair in look_alikes() {
        let [a, b] = pair.each_mut().map(grow);
        assert_differ(a.block, b.block);
        assert_differ(a.edge, b.edge);
        assert_differ(a.inst, b.inst);
        assert_differ(a.value, b.value);
    }
}

#[test]
fn a_builder_tells_its_functions_apart() {
    let mut b = Builder::new(Basic, "first");
    let make = |b: &mut Builder<Basic>| (b.var("x", Type::Int), b.op(Op::Int(0), []), b.block(""));
    let first = make(&mut b);
    b.restart("outer");
    let outer = make(&mut b);
    let _nested = b.begin_closure("inner");
    let inner = make(&mut b);
    for (a, b) in [(first, outer), (outer, inner), (first, inner)] {
        assert_differ(a.0, b.0);
        assert_differ(a.1, b.1);
        assert_differ(a.2, b.2);
    }
    type Call<'a> = &'a dyn Fn(&mut Builder<Basic>);
    let calls: [Call; 5] = [
        &|b| b.write(first.0, inner.1),
        &|b| b.write(inner.0, first.1),
        &|b| b.write(inner.0, outer.1),
        &|b| b.jump(first.2),
        &|b| b.jump(outer.2),
    ];
    for call in calls {
        call(&mut b);
        assert_eq!(b.take_error().unwrap().kind(), ErrorKind::ForeignHandle);
    }
}

#[test]
fn an_editor_refuses_them() {
    for [mut function, mut other] in look_alikes() {
        let (own, foreign) = (grow(&mut function), grow(&mut other));
        let (before, mut editor) = (function.to_string(), Editor::new(&mut function).unwrap());
        let errors = [
            editor.insert(At::End(foreign.block), Op::Int(2), []).err(),
            editor.insert(At::Before(foreign.inst), Op::Int(2), []).err(),
            editor.insert(At::End(own.block), Op::Print, [foreign.value]).err(),
            editor.split_edge(foreign.edge).err(),
        ];
        assert_eq!(errors.map(|it| it.map(|it| it.kind())), [Some(ErrorKind::ForeignHandle); 4]);
        assert_eq!(editor.to_string(), before);
    }
}

#[test]
fn no_query_or_table_answers_for_them() {
    type Query = fn(&Function<Basic>, Handles, Handles);
    let queries: [Query; 14] = [
        |f, _, it| _ = f.params(it.block),
        |f, _, it| _ = f.target(it.edge),
        |f, _, it| _ = f.operands(it.inst),
        |f, _, it| _ = f.ty(it.value),
        |f, own, it| _ = f.dominators().dominates(own.block, it.block),
        |f, _, it| _ = f.dominators().parent(it.block),
        |f, _, it| _ = f.post_dominators().parent(it.block),
        |f, own, it| _ = f.liveness().is_live_in(it.value, own.block),
        |f, own, it| _ = f.liveness().is_live_out(own.value, it.block),
        |f, _, it| _ = f.loops().depth(it.block),
        |f, _, it| _ = f.uses().of(it.value),
        |f, _, it| _ = Slots::new(f).unwrap().place(it.value),
        |f, _, it| _ = Slots::new(f).unwrap().is_inline(it.inst),
        |f, _, it| _ = Slots::new(f).unwrap().copies(it.edge),
    ];
    for [mut function, mut other] in look_alikes() {
        let (own, foreign) = (grow(&mut function), grow(&mut other));
        assert!(function.contains(own.value) && !function.contains(foreign.value));
        for (position, query) in queries.iter().enumerate() {
            query(&function, own, own);
            let answer = catch_unwind(AssertUnwindSafe(|| query(&function, own, foreign)));
            assert!(answer.is_err(), "query {position} answers");
        }
    }
}

#[test]
fn what_a_clone_gives_out_is_its_own() {
    let mut original = returns_zero();
    let shared = grow(&mut original);
    let mut clone = original.clone();
    let (own, foreign) = (grow(&mut clone), grow(&mut original));
    assert!(clone.contains(shared.value) && clone.contains(shared.edge));

    let slots = Slots::new(&clone).unwrap();
    let structure = Structure::new(&slots);
    let steps = structure.steps().iter().filter_map(|step| match *step {
        Step::Code(block) => Some(block),
        _ => None,
    });
    let lists: [Vec<Block>; 5] = [
        clone.blocks().collect(),
        clone.reverse_postorder(),
        clone.dominators().preorder().collect(),
        slots.blocks().collect(),
        steps.collect(),
    ];
    for blocks in lists {
        assert!(blocks.contains(&own.block) && blocks.contains(&shared.block));
        assert!(!blocks.contains(&foreign.block));
    }
}

#[test]
fn entity_maps_give_back_keys_that_work() {
    let mut clone = returns_zero().clone();
    let Handles { block, value, .. } = grow(&mut clone);
    let (mut names, mut blocks) = (SecondaryMap::<Value, &str>::new(), EntitySet::<Block>::new());
    names[value] = "one";
    blocks.insert(block);
    let value_key = names.iter().find(|it| *it.1 == "one").unwrap().0;
    let block_key = blocks.iter().next().unwrap();
    assert_eq!((value_key, block_key), (value, block));
    assert!(HashSet::from([value]).contains(&value_key));

    let mut editor = Editor::new(&mut clone).unwrap();
    let print = editor.insert(At::End(block_key), Op::Print, [value_key]).unwrap();
    let mut stranger = returns_zero();
    assert_differ(editor.operands(print)[0], grow(&mut stranger).value);
    editor.verify().unwrap();
}
