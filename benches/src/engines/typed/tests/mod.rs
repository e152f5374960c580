//! Every engine of the typed front-end must build a function that does what cranelift-frontend's
//! does, and must really pay for its feature.

mod run;

use std::collections::HashSet;

use cranelift_codegen::ir::Function;
use cranelift_codegen::settings::{self, Flags};

use super::clif::{Imports, Stock, Translated, Variables, translate};
use super::ours::{Feature, Sealant};
use super::{Memory, Wasm};
use crate::engines::Engine;
use crate::engines::native::Route;
use crate::inputs::wasm::{self, Body};

const KEPT: Memory = Memory { keeps: true, shares_builder: false };
const SHARED: Memory = Memory { keeps: true, shares_builder: true };

/// It has every kind of step, and branches that carry values of several types.
const MODULE: &str = "(module (memory 1) (table 1 funcref) (global (mut f64) (f64.const 0))
    (func $pair (param i32 f64) (result i64 f32)
        (if (result i64 f32) (i32.eqz (local.get 0))
            (then (i64.add (i64.const 1) (i64.const 2)) (f32.demote_f64 (local.get 1)))
            (else (i64.load8_s offset=3 (local.get 0)) (f32.sqrt (f32.const 2)))))
    (func (param i32 i32) (result i32) (local i64 f32 f64)
        (loop
            (block (block (block (br_table 0 1 2 (i32.load (local.get 0))))
                    (call $pair (local.get 1) (global.get 0))
                    (local.set 3) (local.set 2))
                (global.set 0 (f64.mul (f64.convert_i64_s (local.get 2)) (f64.const 1.5)))
                (local.set 0 (i32.add (memory.grow (local.get 0)) (i32.const 0))))
            (f32.store offset=8 (local.get 1) (local.get 3))
            (local.set 1 (select (local.get 0) (i32.const 3) (f64.lt (local.get 4) (global.get 0))))
            (br_if 0 (call_indirect (param i64) (result i32) (local.get 2) (local.get 1))))
        (if (i32.load (i32.const 4)) (then (return (i32.shl (local.get 1) (local.get 1)))))
        (if (local.get 1) (then (unreachable)))
        (i32.shl (i32.wrap_i64 (local.get 2)) (local.get 0))))";

fn bodies() -> Vec<Body> {
    wasm::decode(&wat::parse_str(MODULE).unwrap()).unwrap()
}

fn build(body: &Body, feature: Feature, memory: Memory) -> sealant::Function<Wasm> {
    let mut engine = Sealant::new(feature, memory);
    engine.build(body).unwrap();
    let function = engine.finished.pop().unwrap();
    function.verify().unwrap();
    function
}

/// Compares every route with cranelift-frontend, and returns how many different runs it saw.
fn check(bodies: &[Body], seeds: u64) -> usize {
    let flags = Flags::new(settings::builder());
    let (mut stock, mut runs) = (Stock::new(Memory::REUSED), HashSet::new());
    let mut routes: [(_, Box<dyn Route<Body>>); _] = [
        ("cranelift-frontend --kept", Box::new(Stock::new(KEPT))),
        ("sealant-variables", Box::new(Variables::new(Memory::REUSED))),
        ("sealant+clif", Box::new(Translated::new())),
    ];
    for (position, body) in bodies.iter().enumerate() {
        stock.build(body).unwrap();
        let expected: Vec<_> = (0..seeds).map(|seed| run::run(stock.function(), seed)).collect();
        let compare = |engine: &str, function: &Function| {
            let place = format!("{engine} on function {position}");
            assert_eq!(cranelift_codegen::verify_function(function, &flags), Ok(()), "{place}");
            for (seed, expected) in (0..).zip(&expected) {
                assert!(run::run(function, seed).agrees_with(expected), "{place}, seed {seed}");
            }
        };
        for (name, route) in &mut routes {
            route.build(body).unwrap();
            compare(name, route.function());
        }
        for feature in [Feature::Unchecked, Feature::Folding, Feature::Tracking] {
            let (built, mut function) = (build(body, feature, KEPT), Function::new());
            translate(&built, &mut Imports::default(), &mut function).unwrap();
            compare(&format!("{feature:?}"), &function);
        }
        // A handler that reads no variable needs no phi.
        let phis = [Feature::None, Feature::Try].map(|it| build(body, it, KEPT).phi_count());
        assert!(phis[0] == phis[1] && phis[0] <= stock.phi_count(), "function {position}");
        runs.extend(expected.into_iter().map(|it| it.effects));
    }
    runs.len()
}

#[test]
fn every_route_computes_the_same() {
    assert!(check(&bodies(), 60) > 50);
    assert!(check(&[wasm::many_locals(30)], 20) > 2);
}

#[test]
#[ignore = "needs the modules in PROGRAMS_DIR"]
fn every_route_computes_the_same_on_a_real_module() {
    let folder = std::env::var("PROGRAMS_DIR").expect("PROGRAMS_DIR is set");
    let bodies = wasm::decode(&std::fs::read(format!("{folder}/lua.wasm")).unwrap()).unwrap();
    assert!(check(&bodies, 2) > bodies.len());
}

#[test]
fn the_test_module_has_every_kind_of_step() {
    let bodies = bodies();
    let kinds = bodies.iter().flat_map(|it| &it.steps).map(std::mem::discriminant);
    assert_eq!(kinds.collect::<HashSet<_>>().len(), 21);
}

#[test]
fn each_feature_is_really_on() {
    let body = &bodies()[1];
    let features = [Feature::None, Feature::Folding, Feature::Try, Feature::Tracking];
    let [plain, folded, tried, tracked] = features.map(|it| build(body, it, Memory::REUSED));
    let insts = |f: &sealant::Function<Wasm>| f.blocks().flat_map(|it| f.insts(it)).count();
    assert!(insts(&folded) < insts(&plain));
    // Each of the two direct calls ends its block, and the handler has another.
    assert!(tried.blocks().count() >= plain.blocks().count() + 3);
    assert_eq!([&plain, &tracked].map(|it| it.source_vars().count()), [0, body.vars.len()]);
}

#[test]
fn kept_functions_have_the_same_spans_on_both_sides() {
    for memory in [KEPT, SHARED] {
        let (mut sealant, mut stock) = (Sealant::new(Feature::None, memory), Stock::new(memory));
        let bodies = bodies();
        for body in &bodies {
            sealant.build(body).unwrap();
            stock.build(body).unwrap();
        }
        let (ours, (theirs, names)) = (&sealant.finished[1], &stock.finished[1]);
        let our_insts = ours.blocks().flat_map(|block| ours.insts(block));
        let our_spans = our_insts.map(|it| ours.inst_span(it).unwrap().start);
        let their_insts = theirs.layout.blocks().flat_map(|it| theirs.layout.block_insts(it));
        let their_spans = their_insts.map(|it| theirs.srcloc(it).bits());
        assert_eq!(our_spans.collect::<HashSet<_>>(), their_spans.collect());
        assert_eq!(names.var_ends.len(), bodies[1].vars.len());
        assert!(ours.blocks().skip(1).all(|it| names.text.contains(ours.block_name(it).unwrap())));
    }
}
