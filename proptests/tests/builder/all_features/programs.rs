//! Random programs behave as their syntax says: when built, after passes, as text and out of SSA.

use proptest::prelude::*;
use sealant::edit::Editor;
use sealant::emit::{Slots, Structure};
use sealant::interpret::{Interpreter, Outcome};
use sealant::{Builder, Error, Module, passes, text, transform};
use sealant_proptests::lang::{Features, Stmt, World, evaluate, random_program};
use sealant_proptests::{Rng, config};

use super::dialect::{Machine, Sets};
use super::lower::{FORBIDDEN, lower};
use super::target::Target;

/// How a run ends, and what it has printed.
type Run = (Outcome<i64>, Vec<i64>);

type Pass = fn(&mut Editor<'_, Sets>) -> Result<usize, Error>;

const PASSES: [Pass; 5] = [
    passes::resolve_throws,
    passes::remove_unreachable_blocks,
    passes::remove_redundant_phis,
    passes::remove_dead_instructions,
    passes::split_critical_edges,
];

fn expect(program: &[Stmt], input: i64) -> Run {
    let (result, mut printed) = evaluate(program, input);
    let Some(position) = printed.iter().position(|&it| it == FORBIDDEN) else {
        let outcome = result.map_or_else(Outcome::Threw, |it| Outcome::Returned(vec![it]));
        return (outcome, printed);
    };
    printed.truncate(position);
    let (function, exit, values) = (String::new(), 1, vec![Some(FORBIDDEN); 2]);
    (Outcome::Exited { function, exit, values }, printed)
}

/// The syntax gives closures no names.
fn observe(mut outcome: Outcome<i64>, machine: Machine) -> Run {
    if let Outcome::Exited { function, .. } = &mut outcome {
        function.clear();
    }
    (outcome, machine.0.printed)
}

fn check(module: &Module<Sets>, expected: &[Run], stage: &str) -> Result<(), TestCaseError> {
    module.verify()?;
    for (input, expected) in (0..).zip(expected) {
        let mut interpreter = Interpreter::new(Machine(World::with_seed(input)));
        let outcome = interpreter.call(module, "main", &[])?;
        prop_assert_eq!(
            &observe(outcome, interpreter.semantics),
            expected,
            "{}\n{}",
            stage,
            module
        );
    }
    Ok(())
}

/// The target machine makes no calls, so closures are only taken out of SSA.
fn check_out_of_ssa(module: &Module<Sets>, expected: &[Run]) -> Result<(), TestCaseError> {
    for function in module.functions() {
        let slots = Slots::new(function)?;
        let structure = Structure::new(&slots);
        for (input, expected) in (0..).zip(expected).filter(|_| module.functions().len() == 1) {
            let mut target = Target::new(Machine(World::with_seed(input)), &slots, &[], 1 << 20);
            let ending = match input % 2 {
                0 => target.follow_steps(&structure),
                _ => target.follow_edges(),
            };
            let found = ending.map(|it| observe(it, target.semantics));
            prop_assert_eq!(found.as_ref(), Some(expected), "out of SSA\n{}", function);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn all_features_together_keep_a_programs_behaviour(seed: u64) {
        let program = random_program(seed, Features::All);
        let expected = [0, 1, 2, 3].map(|input| expect(&program, input));
        let mut module = lower(&program, !seed)?;
        check(&module, &expected, "as built")?;
        check_out_of_ssa(&module, &expected)?;

        let mut rng = Rng::new(seed);
        let mut b = Builder::new(*module.dialect(), "");
        transform::inline(&mut b, &mut module, 1000, |_| rng.one_in(2))?;
        for function in module.functions_mut() {
            if rng.one_in(2) {
                transform::simplify(&mut b, function)?;
            }
            let mut editor = Editor::new(function)?;
            for _ in 0..6 {
                rng.pick(&PASSES)(&mut editor)?;
            }
        }
        check(&module, &expected, "after passes")?;

        let printed = module.to_string();
        let parsed = text::parse(*module.dialect(), &printed)?;
        prop_assert_eq!(parsed.to_string(), printed);
        check(&parsed, &expected, "parsed")?;
        check_out_of_ssa(&parsed, &expected)?;
    }
}
