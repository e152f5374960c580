//! Random programs with every construct nested in every other.

use proptest::prelude::*;
use sealant::edit::Editor;
use sealant::{Builder, ErrorKind, passes};
use sealant_proptests::config;
use sealant_proptests::lang::{
    Features, LANG, Lang, evaluate, lower, lower_with, random_program, run,
};

use crate::assigned::may_read_unwritten;

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn programs_behave_alike_before_and_after_resolving_throws(seed: u64) {
        let program = random_program(seed, Features::All);
        let mut module = lower(LANG, &program, None).unwrap();
        for _ in ["before", "after"] {
            module.verify().unwrap();
            for input in 0..4 {
                prop_assert_eq!(run(&module, input), evaluate(&program, input), "{:?}\n{}", program, module);
            }
            for function in module.functions_mut() {
                passes::resolve_throws(&mut Editor::new(function).unwrap()).unwrap();
            }
        }
    }

    #[test]
    fn folding_keeps_behaviour(seed: u64) {
        let (program, mut b) = (random_program(seed, Features::All), Builder::new(LANG, "main"));
        b.set_folding(true);
        let module = lower_with(b, &program, None).unwrap();
        module.verify().unwrap();
        prop_assert_eq!(run(&module, 1), evaluate(&program, 1), "{:?}\n{}", program, module);
    }

    #[test]
    fn helpers_build_structured_control_flow(seed: u64, has_selector: bool) {
        let features = if has_selector { Features::Structured } else { Features::StructuredWithoutSelector };
        let program = random_program(seed, features);
        let module = lower(Lang { has_selector }, &program, None).unwrap();
        for function in module.functions() {
            function.verify_structured().unwrap();
        }
        prop_assert_eq!(run(&module, 1), evaluate(&program, 1));
    }
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn undefined_reads_are_those_that_definite_assignment_finds(seed: u64) {
        let program = random_program(seed, Features::Cleanups);
        match lower(LANG, &program, Some(0)) {
            Ok(module) => {
                prop_assert!(!may_read_unwritten(&program), "{:?}", program);
                prop_assert_eq!(run(&module, 1), evaluate(&program, 1));
            }
            Err(error) => {
                prop_assert_eq!(error.kind(), ErrorKind::UndefinedRead);
                prop_assert!(may_read_unwritten(&program), "{:?}\n{}", program, error);
            }
        }
    }
}
