//! `begin_if_unwritten` and `unwrite`, with the calls that ask a `finally` and share a handler.

mod cases;
mod lower;
mod paths;
mod syntax;

use std::collections::BTreeSet;

use proptest::prelude::*;
use sealant::{Builder, ErrorKind, Function, Kind, Module, transform};
use sealant_proptests::all_features::Sets;
use sealant_proptests::lang::{LANG, Lang, Op, run};
use sealant_proptests::{Rng, config, proptest_with_budgets};

use lower::lower;
use paths::Paths;
use syntax::{Generator, evaluate};

fn generator(seed: u64) -> Generator {
    Generator {
        rng: Rng::new(seed),
        next_number: 10,
        has_reads: true,
        has_exceptions: true,
        has_gotos: seed.is_multiple_of(2),
        asks_finally: false,
    }
}

fn builder(rng: &mut Rng) -> Builder<Lang> {
    let mut b = Builder::new(LANG, "main");
    b.set_folding(rng.one_in(2));
    b.set_merges(rng.one_in(2));
    b
}

fn kinds(function: &Function<Lang>) -> impl Iterator<Item = Kind<'_, Lang>> {
    function.blocks().flat_map(|it| function.insts(it)).map(|it| function.kind(it))
}

/// The numbers of the tests whose first arms are still there. Folding shares none of these.
fn remaining_arms(module: &Module<Lang>) -> BTreeSet<i64> {
    let numbers = module.functions().iter().flat_map(kinds).filter_map(|kind| match kind {
        Kind::Op(&Op::Int(int)) if int < 0 => Some(-int),
        _ => None,
    });
    numbers.collect()
}

proptest_with_budgets! {
    #![proptest_config(config(500))]

    #[test]
    fn programs_behave_as_their_syntax_says(seed: u64) {
        let mut generator = Generator { asks_finally: true, ..generator(seed) };
        let (program, mut b) = (generator.function(0), builder(&mut generator.rng));
        let mut module = lower(&mut b, &program, &mut generator.rng, true).unwrap();
        for function in module.functions() {
            prop_assert_eq!(function.redundant_phis(), [], "{}", function);
            prop_assert_eq!(function.dead_code().phis, [], "{}", function);
        }
        for _ in ["as built", "simplified"] {
            module.verify().unwrap();
            for input in 0..4 {
                let expected = evaluate(&program, input, false);
                prop_assert_eq!(run(&module, input), expected, "{:?}\n{}", program, module);
            }
            module.functions_mut().for_each(|it| transform::simplify(&mut b, it).unwrap());
        }
    }

    #[test]
    fn arms_and_warnings_are_those_that_a_path_search_finds(seed: u64) {
        let mut generator = generator(seed);
        let (program, mut b) = (generator.function(0), builder(&mut generator.rng));
        let module = lower(&mut b, &program, &mut generator.rng, true).unwrap();
        let (paths, main) = (Paths::of(&program), module.function("main").unwrap());
        prop_assert_eq!(remaining_arms(&module), paths.can_fail, "{:?}\n{}", program, module);

        let number = |read: &sealant::UndefinedRead| i64::from(read.span().unwrap().start);
        let warned: BTreeSet<_> = b.warnings().iter().map(number).collect();
        prop_assert_eq!(warned, paths.unwritten_reads, "{:?}\n{}", program, module);
        for read in b.warnings() {
            let may_be_written = paths.written_reads.contains(&number(read));
            prop_assert!(!(may_be_written && read.is_always_unwritten()), "{:?}\n{}", program, read);
            let path = read.path();
            prop_assert_eq!(sealant::entity::EntityRef::index(path[0]), 0, "{:?}\n{}", program, read);
            for step in path.windows(2).filter(|_| path[0] == main.entry()) {
                prop_assert!(main.successors(step[0]).any(|it| it == step[1]), "{}\n{}", read, main);
            }
        }
    }

    #[test]
    fn a_function_is_refused_exactly_if_a_read_can_find_nothing(seed: u64) {
        let mut generator = generator(seed);
        let (program, mut b) = (generator.function(1), builder(&mut generator.rng));
        let is_faulty = !Paths::of(&program).unwritten_reads.is_empty();
        match lower(&mut b, &program, &mut generator.rng, false) {
            Ok(module) => {
                prop_assert!(!is_faulty, "{:?}", program);
                prop_assert_eq!(run(&module, 1), evaluate(&program, 1, true));
            }
            Err(error) => {
                prop_assert_eq!(error.kind(), ErrorKind::UndefinedRead);
                prop_assert!(is_faulty, "{:?}\n{}", program, error);
                b.take_error();
                let again = b.finish().unwrap_err();
                prop_assert_eq!(again.undefined_reads().len(), error.undefined_reads().len());
            }
        }
    }

    #[test]
    fn flags_and_tested_variables_get_valid_inferred_types(seed: u64, is_precise: bool) {
        let mut generator = Generator { asks_finally: true, ..generator(seed) };
        let program = generator.function(0);
        // A capture of an untyped variable has the top type, which cannot be printed.
        prop_assume!(!format!("{program:?}").contains("Closure"));
        let mut b = Builder::new(Sets { is_precise }, "main");
        b.set_folding(generator.rng.one_in(2));
        let module = lower(&mut b, &program, &mut generator.rng, true);
        prop_assert!(module.is_ok(), "{:?}\n{}", program, b.error().unwrap());
        module.unwrap().verify().unwrap();
    }

    #[test]
    fn tests_keep_control_flow_structured(seed: u64) {
        let mut generator = Generator { has_exceptions: false, has_gotos: false, ..generator(seed) };
        let program = generator.function(0);
        // A structured target allows a break only from the innermost loop.
        prop_assume!(!["Break(0)", "Break(1)"].iter().any(|it| {
            let text = format!("{program:?}");
            text.contains(it) && text.matches("Loop").count() > 1
        }));
        let mut b = Builder::new(LANG, "main");
        let module = lower(&mut b, &program, &mut generator.rng, true).unwrap();
        for function in module.functions() {
            function.verify_structured().unwrap();
        }
    }
}
