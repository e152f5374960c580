//! Each pass keeps the behaviour of random programs, in any order of passes.

use proptest::prelude::*;
use sealant::control::Clause;
use sealant::copy::Site;
use sealant::edit::Editor;
use sealant::transform::{StackSlots, inline, promote_slots, simplify};
use sealant::types::Fold;
use sealant::{Builder, Dialect, Function, Kind, Module, passes};
use sealant_proptests::lang::{self, Features, LANG};
use sealant_proptests::{Rng, assert_behaves, config, lower, minimal_phi_count, programs};

use crate::graphs::random_module;
use crate::parity::{self, Parity};

/// Builds each op and call inside a loop that runs once, and a try that throws again.
fn wrap<D: Dialect>(b: &mut Builder<D>, site: &mut Site<'_, D>) {
    let Kind::Op(op) = site.kind() else { return };
    let once = b.begin_loop();
    let region = b.begin_try([Clause::CatchAll]);
    let results = b.emit(op.clone(), site.operands());
    let exception = b.begin_catch(&region);
    b.throw(exception);
    b.end_try(region);
    b.break_from(&once);
    b.end_loop(once);
    site.replace(results);
}

/// A function that holds nothing but a copy of `function`.
fn copy_as_call<D: Dialect>(b: &mut Builder<D>, function: &Function<D>) -> Function<D> {
    let signature = function.signature();
    b.restart(&signature.name);
    b.returns(signature.returns);
    let params: Vec<_> = signature.params.iter().map(|&ty| b.param("", ty)).collect();
    let results = b.copy(function, params, |_, _| {}).results;
    b.ret(results);
    b.finish().unwrap()
}

fn apply_any_pass<D: Fold + StackSlots>(b: &mut Builder<D>, module: &mut Module<D>, rng: &mut Rng) {
    b.set_folding(rng.one_in(4));
    let pass = rng.below(9);
    if pass < 2 {
        inline(b, module, 300, |_| !rng.one_in(4)).unwrap();
        return;
    }
    for function in module.functions_mut() {
        match pass {
            2 | 3 => simplify(b, function).unwrap(),
            4 => _ = promote_slots(b, function).unwrap(),
            5 => *function = copy_as_call(b, function),
            6 => _ = passes::split_critical_edges(&mut Editor::new(function).unwrap()).unwrap(),
            _ => {
                b.rebuild(&*function, |b, site| {
                    if pass == 7 && rng.one_in(4) {
                        wrap(b, site);
                    }
                });
                *function = b.finish().unwrap();
            }
        }
    }
}

fn size<D: Dialect>(function: &Function<D>) -> [usize; 3] {
    let insts = function.blocks().flat_map(|it| function.insts(it));
    [function.blocks().count(), insts.count(), function.phi_count()]
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn passes_keep_the_behaviour_of_any_graph(seed: u64, infers: bool, has_merges: bool) {
        let rng = &mut Rng::new(seed);
        let (mut module, mut b) = (random_module(rng), Builder::new(Parity, ""));
        b.set_merges(has_merges);
        if infers {
            b.enable_inference();
        }
        let behaviour = |module: &_| [0, 1, 2].map(|input| parity::run(module, input));
        let expected = behaviour(&module);
        for _ in 0..4 {
            let before = module.clone();
            apply_any_pass(&mut b, &mut module, rng);
            module.verify().unwrap();
            prop_assert_eq!(&behaviour(&module), &expected, "{}\nbecame\n{}", before, module);
        }
    }

    #[test]
    fn passes_keep_the_behaviour_of_closures_and_cleanups(seed: u64, has_merges: bool) {
        let (program, rng) = (lang::random_program(seed, Features::All), &mut Rng::new(seed));
        let (mut module, mut b) = (lang::lower(LANG, &program, None).unwrap(), Builder::new(LANG, ""));
        b.set_merges(has_merges);
        for _ in 0..4 {
            apply_any_pass(&mut b, &mut module, rng);
            module.verify().unwrap();
            prop_assert_eq!(lang::run(&module, 1), lang::evaluate(&program, 1), "{:?}\n{}", program, module);
        }
    }

    #[test]
    fn structured_control_flow_stays_structured(seed: u64) {
        let program = lang::random_program(seed, Features::Structured);
        let (mut module, mut b) = (lang::lower(LANG, &program, None).unwrap(), Builder::new(LANG, ""));
        for function in module.functions_mut() {
            promote_slots(&mut b, function).unwrap();
            function.verify_structured().unwrap();
            let before = function.to_string();
            simplify(&mut b, function).unwrap();
            prop_assert!(function.verify_structured().is_ok(), "{}\nbecame\n{}", before, function);
        }
    }

    #[test]
    fn a_plain_copy_is_minimal_and_as_large(program in programs(30), seed: u64) {
        let (function, mut b) = (lower(&program, seed), Builder::new(sealant::basic::Basic, ""));
        b.rebuild(&function, |_, _| {});
        let mut copy = b.finish().unwrap();
        prop_assert_eq!(size(&copy), size(&function));
        prop_assert_eq!(copy.phi_count(), minimal_phi_count(&program));
        assert_behaves(&program, &copy);
        simplify(&mut b, &mut copy).unwrap();
        assert_behaves(&program, &copy);
    }

    #[test]
    fn copying_again_adds_nothing(seed: u64) {
        let mut b = Builder::new(Parity, "");
        for function in random_module(&mut Rng::new(seed)).functions() {
            b.rebuild(function, |_, _| {});
            let once = b.finish().unwrap();
            b.rebuild(&once, |_, _| {});
            let twice = b.finish().unwrap();
            let has_grown = size(&twice).into_iter().zip(size(&once)).any(|(new, old)| new > old);
            prop_assert!(!has_grown, "{}\nbecame\n{}", once, twice);
        }
    }
}
