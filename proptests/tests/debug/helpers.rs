//! Locations in random programs with control helpers, exceptions, closures and folding.

use proptest::prelude::*;
use sealant::edit::{At, Editor};
use sealant::{Builder, Function, Kind, Module, passes, transform};
use sealant_proptests::lang::{self, Features, LANG, Lang, Op, Stmt};
use sealant_proptests::{Rng, config};

use crate::insts;

fn lower(program: &[Stmt], folds: bool, tracks: bool) -> Module<Lang> {
    let mut b = Builder::new(LANG, "main");
    b.set_folding(folds);
    b.set_span(0..1);
    let lower = if tracks { lang::lower_tracked } else { lang::lower_with };
    lower(b, program, None).unwrap()
}

fn for_each_function(module: &mut Module<Lang>, mut change: impl FnMut(&mut Function<Lang>)) {
    for name in Vec::from_iter(module.functions().iter().map(|it| it.name().to_owned())) {
        change(module.function_mut(&name).unwrap());
    }
}

/// In front of each print, prints each located variable of the same call: `!n` and then `vn`.
fn add_probes(function: &mut Function<Lang>) {
    let original = function.clone();
    let (locations, mut editor) = (original.locations(), Editor::new(function).unwrap());
    let prints = insts(&original).into_iter();
    for inst in prints.filter(|&it| matches!(original.kind(it), Kind::Op(Op::Print))) {
        for (var, value) in locations.at(inst) {
            let declaration = original.declaration(var);
            if declaration.inlined_at == original.inlined_at(inst) {
                let (at, number) = (At::Before(inst), declaration.name[1..].parse::<i64>());
                let number = editor.insert_op(at, Op::Int(!number.unwrap()), []).unwrap();
                editor.insert(at, Op::Print, [number]).unwrap();
                editor.insert(at, Op::Print, [value]).unwrap();
            }
        }
    }
}

/// Returns how many locations it has compared.
#[track_caller]
fn assert_true(program: &[Stmt], module: &Module<Lang>, seed: i64) -> usize {
    let mut probed = module.clone();
    for_each_function(&mut probed, add_probes);
    let (states, mut count) = (lang::variables_at_prints(program, seed), 0);
    let (mut printed, mut prints) = (lang::run(&probed, seed).1.into_iter(), 0);
    while let Some(number) = printed.next() {
        if number >= 0 {
            prints += 1;
        } else {
            let expected = states[prints][!number as usize];
            assert_eq!(printed.next(), Some(expected), "v{} in\n{module}", !number);
            count += 1;
        }
    }
    assert_eq!(prints, states.len());
    count
}

fn change(module: &mut Module<Lang>, seed: u64) {
    let (mut rng, b) = (Rng::new(seed), &mut Builder::new(LANG, ""));
    match rng.below(4) {
        0 => {
            return transform::inline(b, module, 500, |_| true).map(drop).unwrap();
        }
        1 => return for_each_function(module, |it| transform::simplify(b, it).unwrap()),
        _ => {}
    }
    let pass = rng.pick(&[
        passes::remove_dead_instructions,
        passes::remove_redundant_phis,
        passes::remove_unreachable_blocks,
        passes::split_critical_edges,
        passes::resolve_throws,
    ]);
    for_each_function(module, |it| _ = pass(&mut Editor::new(it).unwrap()).unwrap());
}

#[test]
fn most_prints_have_something_to_compare() {
    let (mut prints, mut compared) = (0, 0);
    for seed in 0..30 {
        let program = lang::random_program(seed, Features::All);
        prints += lang::evaluate(&program, 1).1.len();
        compared += assert_true(&program, &lower(&program, false, true), 1);
    }
    assert!(compared > prints, "{compared} locations at {prints} prints");
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn locations_stay_true_and_change_no_code(folds: bool, seeds: [u64; 5], input in 0..100_i64) {
        let program = lang::random_program(seeds[0], Features::All);
        let [mut plain, mut tracked] = [false, true].map(|it| lower(&program, folds, it));
        assert_true(&program, &tracked, input);
        for seed in seeds {
            prop_assert_eq!(format!("{plain:#}"), format!("{tracked:#}"));
            change(&mut plain, seed);
            change(&mut tracked, seed);
            assert_true(&program, &tracked, input);
        }
        prop_assert_eq!(format!("{plain:#}"), format!("{tracked:#}"));
    }
}
