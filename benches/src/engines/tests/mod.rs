//! Every engine that builds Sealant's IR must give a function that runs as the trace does, with
//! the same numbers of blocks, instructions and phis.

mod ast;
mod features;
mod kept;
mod native;
mod run;

use super::*;
use crate::inputs::{random, shapes::SHAPES, wasm};
use crate::trace::UnwrittenReads;
use run::{Runs, Size};

/// The engines, which all the traces of a test share, as they do in a benchmark.
#[derive(Default)]
struct Engines {
    sealant: Sealant,
    braun: Baseline<Braun>,
    phi_everywhere: Baseline<PhiEverywhere>,
    cytron: Baseline<Cytron>,
}

impl Engines {
    /// Returns the number of phis.
    fn check(&mut self, trace: &Trace, input: &str) -> usize {
        fn build<'a, M: baselines::Method>(it: &'a mut Baseline<M>, trace: &Trace) -> &'a dyn Runs {
            it.build(trace).unwrap();
            it.function()
        }
        self.sealant.build(trace).unwrap_or_else(|error| panic!("{input}: {error}"));
        let ours = self.sealant.function().unwrap();
        let functions = [
            ("sealant", ours as &dyn Runs),
            ("textbook-braun", build(&mut self.braun, trace)),
            ("phi-everywhere", build(&mut self.phi_everywhere, trace)),
            ("cytron", build(&mut self.cytron, trace)),
        ];
        let expected: Vec<_> = (0..4).map(|seed| run::directly(trace, seed)).collect();
        for (engine, function) in functions {
            let observed: Vec<_> = (0..4).map(|seed| function.run(seed)).collect();
            assert!(observed == expected, "{engine} runs otherwise on {input}");
            assert_eq!(function.size(), ours.size(), "{engine} on {input}");
        }
        ours.phi_count()
    }

    /// Cranelift's function must pass its verifier, and cannot have fewer phis than are needed.
    fn check_with_cranelift(&mut self, trace: &Trace, input: &str) -> usize {
        let phis = self.check(trace, input);
        let mut cranelift = Name::CraneliftFrontendVerify.start();
        cranelift.build(trace).unwrap_or_else(|error| panic!("{input}: {error}"));
        assert!(cranelift.phi_count() >= phis, "{input}");
        phis
    }
}

#[test]
fn engines_agree_on_any_graph_in_any_order() {
    let mut engines = Engines::default();
    let check = |seed| {
        let trace = random::tangled(seed, 1 + seed as u32 % 23);
        engines.check(&trace, &format!("tangled {seed}"))
    };
    assert!((0..1000).map(check).sum::<usize>() > 1000);
}

#[test]
fn engines_agree_on_structured_code() {
    let mut engines = Engines::default();
    for (seed, statements) in (0..).zip([8000].into_iter().chain(0..150)) {
        let trace = random::structured(seed, statements);
        engines.check_with_cranelift(&trace, &format!("structured {seed}"));
    }
}

#[test]
fn engines_agree_on_every_shape() {
    let mut engines = Engines::default();
    for (shape, n) in SHAPES.iter().flat_map(|shape| [1, 2, 7, 130].map(|n| (shape, n))) {
        let trace = shape.trace(n);
        if trace.unwritten != UnwrittenReads::Reported {
            engines.check_with_cranelift(&trace, &format!("{}/{n}", shape.name));
        }
    }
}

#[test]
fn passes_that_copy_end_with_no_more_phis_than_a_plain_build() {
    for (shape, trace) in SHAPES.iter().map(|shape| (shape.name, shape.trace(7))) {
        let [simplified, inlined, promoted] =
            [Name::SealantSimplify, Name::SealantInline, Name::SealantPromote].map(|name| {
                let mut engine = name.start();
                engine.build(&trace).unwrap();
                engine.phi_count()
            });
        if trace.unwritten != UnwrittenReads::Reported {
            let phis = lower(&trace).unwrap().phi_count();
            assert_eq!([inlined, promoted], [phis; 2], "{shape}");
            assert!(simplified <= phis, "{shape}");
        }
    }
}

#[test]
fn the_floor_stores_every_instruction_and_no_phi() {
    let (trace, mut floor) = (random::structured(1, 300), Baseline::<Floor>::default());
    floor.build(&trace).unwrap();
    let ours = lower(&trace).unwrap().size();
    assert!(ours.phis > 0);
    assert_eq!(floor.function().size(), Size { phis: 0, ..ours });
}

#[test]
fn baselines_need_no_deep_stack() {
    let build_all = || {
        for name in ["deep-write", "if-nest", "chain"] {
            let mut trace = crate::inputs::shapes::named(name).unwrap().trace(10_000);
            let phis = lower(&trace).unwrap().phi_count();
            keep_last_var(&mut trace);
            for engine in [Name::TextbookBraun, Name::PhiEverywhere, Name::Cytron] {
                let mut engine = engine.start();
                engine.build(&trace).unwrap();
                assert_eq!(engine.phi_count(), phis);
            }
        }
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    thread.spawn(build_all).unwrap().join().unwrap();
}

/// Drops a shape's invariants, on which the baselines are quadratic.
fn keep_last_var(trace: &mut Trace) {
    use crate::trace::Call::{Const, Negate, Read, Write};
    let last = std::mem::replace(&mut trace.vars, 1) - 1;
    for call in &mut trace.calls {
        *call = match *call {
            Read(slot, var) if var == last => Read(slot, 0),
            Write(var, slot) if var == last => Write(0, slot),
            Read(slot, _) => Const(slot, 0),
            Write(_, slot) => Negate(slot),
            other => other,
        };
    }
}

#[test]
fn wasm_control_flow_gets_the_phis_that_it_needs() {
    let cases = [
        (0, "(local.get 0) (local.get 1)"),
        (1, "(if (local.get 0) (then (local.set 2 (i32.const 1)))) (local.get 2) (local.get 0)"),
        (
            1,
            "(if (result i32) (local.get 0) (then (local.get 1)) (else (local.get 2))) (i32.const 0)",
        ),
        (
            0,
            "(if (result i32) (local.get 0) (then (local.get 1)) (else (local.get 1))) (i32.const 0)",
        ),
        (
            1,
            "(local.get 1) (if (param i32) (result i32) (local.get 0) (then (i32.eqz))) (i32.const 0)",
        ),
        (
            1,
            "(loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (local.get 1))))) (call 0 (local.get 0) (local.get 1))",
        ),
        (
            1,
            "(local.get 0) (loop (param i32) (result i32) (i32.eqz) (br_if 0 (local.get 1))) (i32.const 0)",
        ),
        (
            2,
            "(local.get 0) (local.get 1) (br_if 0 (local.get 2)) (drop) (drop) (local.get 1) (local.get 0)",
        ),
        (
            1,
            "(block (result i32) (block (result i32) (br_table 0 1 0 (local.get 1) (local.get 0))) (i32.eqz)) (i32.const 0)",
        ),
        (
            0,
            "(return (local.get 0) (local.get 1)) (if (then (loop (br 0))) (else (unreachable))) (i32.add)",
        ),
        (
            0,
            "(if (local.get 0) (then (unreachable)) (else (return_call 0 (local.get 0) (local.get 1)))) (unreachable)",
        ),
    ];
    let mut engines = Engines::default();
    for (phis, body) in cases {
        let text = format!("(module (func (param i32 i32) (result i32 i32) (local i32) {body}))");
        let bodies = wasm::decode(&wat::parse_str(text).unwrap()).unwrap();
        assert_eq!(engines.check_with_cranelift(&bodies[0].trace(), body), phis, "{body}");
    }
}

#[test]
#[ignore = "needs the modules in PROGRAMS_DIR"]
fn engines_agree_on_real_modules() {
    let folder = std::env::var("PROGRAMS_DIR").expect("PROGRAMS_DIR is set");
    let mut engines = Engines::default();
    for module in ["sqlite", "lua", "resvg"] {
        let bytes = std::fs::read(format!("{folder}/{module}.wasm")).unwrap();
        for (position, body) in wasm::decode(&bytes).unwrap().iter().enumerate() {
            engines.check(&body.trace(), &format!("function {position} of {module}"));
        }
    }
}

#[test]
fn a_reused_builder_allocates_nothing() {
    let traces: Vec<Trace> = SHAPES
        .iter()
        .map(|shape| shape.trace(200))
        .filter(|it| it.unwritten != UnwrittenReads::Reported)
        .collect();
    let mut sealant = Sealant::default();
    let mut build_all = || traces.iter().for_each(|trace| sealant.build(trace).unwrap());
    assert!(sealant_heap::peak_of(&mut build_all).1 > 0);
    assert_eq!(sealant_heap::peak_of(build_all).1, 0);
}
