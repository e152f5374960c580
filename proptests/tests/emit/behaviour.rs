//! Functions do out of SSA what the interpreter says they do.

use proptest::prelude::*;
use sealant::basic::{Datum, Machine};
use sealant::emit::{Place, Slots, Step, Structure};
use sealant::interpret::{Interpreter, Outcome};
use sealant::{Definition, Dialect, ErrorKind, Function, Kind, Value};
use sealant_proptests::emit::mixer::{Log, Mixer, hash};
use sealant_proptests::emit::shapes::live_across_blocks;
use sealant_proptests::emit::target::Target;
use sealant_proptests::{config, lower, programs};

use crate::random;

pub fn parse(text: &str) -> Function<Mixer> {
    let module = sealant::text::parse(Mixer, text).unwrap_or_else(|it| panic!("{it}\n{text}"));
    module.verify().unwrap_or_else(|it| panic!("{it}"));
    module.functions()[0].clone()
}

pub fn is_pure<D: Dialect>(function: &Function<D>, value: Value) -> bool {
    let Some(Definition::Result(inst, _)) = function.definition(value) else {
        panic!("{value:?} is no result, so it cannot be inline");
    };
    matches!(function.kind(inst), Kind::Op(op) if function.dialect().is_pure(op))
}

/// Runs the function by its edges and by its steps, and compares both with the interpreter.
pub fn check_runs(slots: &Slots<Mixer>, inputs: u64, log_room: usize) {
    let (function, structure) = (slots.function(), Structure::new(slots));
    let fuel = 20 * log_room as u64;
    for input in 0..inputs {
        let args = [hash(input), input];
        let mut interpreter = Interpreter::new(Log::with_room(log_room));
        interpreter.step_limit = fuel;
        let result = interpreter.run(function, &args);
        let log = interpreter.semantics.entries;
        // Nothing is known past the step limit, and nothing promised past an undefined value.
        let kind = result.as_ref().err().map(|error| error.kind());
        let is_cut_short = matches!(kind, Some(ErrorKind::Limit | ErrorKind::UndefinedValue));
        let room = if is_cut_short { log.len() } else { log_room };
        let expected = result.ok();
        for by_steps in [false, true] {
            let mut target = Target::new(Log::with_room(room), slots, &args, 4 * fuel);
            let ending = match by_steps {
                true => target.follow_steps(&structure),
                false => target.follow_edges(),
            };
            assert!(
                target.semantics.entries == log && (is_cut_short || ending == expected),
                "input {input}, by steps: {by_steps}\n{function}\n{structure:?}"
            );
        }
    }
}

fn functions() -> impl Strategy<Value = Function<Mixer>> {
    (any::<u64>(), 2..30_usize).prop_map(|(seed, blocks)| parse(&random::function(seed, blocks)))
}

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(400))]

    #[test]
    fn random_functions_keep_their_behaviour(function in functions()) {
        check_runs(&Slots::new(&function).unwrap(), 4, 60);
    }

    #[test]
    fn inline_values_find_their_operands(function in functions(), salt: u64) {
        let wants = |value| is_pure(&function, value) && hash((value, salt)) % 3 != 0;
        check_runs(&Slots::with_inline(&function, wants).unwrap(), 4, 60);
    }

    #[test]
    fn programs_built_from_variables_keep_their_behaviour(program in programs(40), seed: u64) {
        let (function, expected) = (lower(&program, seed), program.run(100));
        let slots = Slots::with_inline(&function, |value| seed % 2 == 0 && is_pure(&function, value)).unwrap();
        let mut target = Target::new(Machine::default(), &slots, &[], 2000);
        let ending = target.follow_steps(&Structure::new(&slots));
        let output = target.semantics.output;
        match expected.result {
            Some(result) => {
                prop_assert_eq!(ending, Some(Outcome::Returned(vec![Datum::Int(result)])));
                prop_assert_eq!(output, expected.output);
            }
            None => prop_assert!(output.starts_with(&expected.output), "{function}"),
        }
    }

    #[test]
    fn slots_have_the_types_of_their_values(function in functions()) {
        let slots = Slots::new(&function).unwrap();
        let types: Vec<_> = slots.types().collect();
        for block in slots.blocks() {
            let results = function.insts(block).flat_map(|inst| function.results(inst));
            for value in results.chain(function.params(block).iter().copied()) {
                if let Place::Slot(slot) = slots.place(value) {
                    prop_assert!(types.contains(&(slot, function.ty(value))));
                }
            }
        }
    }

    #[test]
    fn no_block_is_repeated_and_only_irreducible_loops_need_the_label(function in functions()) {
        let structure = Structure::new(&Slots::new(&function).unwrap());
        let mut unwritten = function.reverse_postorder();
        for step in structure.steps() {
            if let Step::Code(block) = step {
                let position = unwritten.iter().position(|it| it == block);
                unwritten.remove(position.expect("a dead or repeated block"));
            }
        }
        let loops = function.loops();
        let is_irreducible = loops.headers().any(|header| loops.is_irreducible(header));
        let sets_label = structure.steps().iter().any(|it| matches!(it, Step::SetLabel(_)));
        prop_assert_eq!(structure.uses_label(), sets_label);
        prop_assert!(is_irreducible || !sets_label);
    }
}

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(60))]

    /// Many values live through many blocks spend the budget for exact ranges, and the random
    /// part of the function has to do without.
    #[test]
    fn rough_ranges_are_safe(seed: u64) {
        let costly = live_across_blocks(300, 1000);
        let start = format!("start.999:\nbranch %p.0, b.0, b.1000\n{costly}b.0:");
        let function = parse(&random::function(seed, 60).replacen("b.0:", &start, 1));
        check_runs(&Slots::new(&function).unwrap(), 10, 100);
    }
}
