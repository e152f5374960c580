//! Properties of inference and relaxing, over random bytecode.

use std::collections::HashMap;

use proptest::prelude::*;
use sealant::interpret::{Interpreter, Outcome};
use sealant::types::{Constraint, Ladder, Lattice};
use sealant::{Dialect, Function, Kind, Value, edit::Editor, passes};

use crate::bytecode::{EXACT_TYPES, Instr, Program, Registers, program, registers};
use crate::dynamic::*;

/// Runs the fast path, and then the slow one if a guard fails. Also says whether none did.
fn run(
    program: &Program,
    function: &Function<Dynamic>,
    args: [Datum; 2],
) -> ((Registers, Vec<Ty>), bool) {
    let mut interpreter = Interpreter::new(Log::default());
    let outcome = interpreter.run(function, &args).unwrap();
    let mut log = interpreter.semantics.0;
    // Only a type guard may leave before the first exit that the program forces, and none after.
    let forced = program.forced_exit(registers(args[0], args[1]));
    match outcome {
        Outcome::Exited { exit, .. } => match program.code[exit as usize] {
            Instr::Checked(..) | Instr::Cold => {
                assert_eq!(Some((exit as usize, log.len())), forced)
            }
            _ => assert!(forced.is_none_or(|it| log.len() <= it.1)),
        },
        _ => assert_eq!(forced, None, "{function}"),
    }
    match outcome {
        Outcome::Returned(results) => ((results.try_into().unwrap(), log), true),
        Outcome::Exited { exit, values, .. } => {
            let live = std::array::from_fn(|register| values[register].unwrap());
            ((program.run(exit as usize, live, &mut log), log), false)
        }
        Outcome::Threw(_) => unreachable!("nothing throws"),
    }
}

/// The least types, by visiting everything until nothing changes.
fn least_types(function: &Function<Dynamic>) -> HashMap<Value, Ty> {
    let mut types: HashMap<_, _> =
        function.params(function.entry()).iter().map(|&it| (it, TOP)).collect();
    loop {
        let before = types.clone();
        for block in function.blocks() {
            for edge in function.incoming(block) {
                for (&phi, arg) in function.params(block).iter().zip(function.args(edge)) {
                    if let Some(&ty) = types.get(arg) {
                        types.entry(phi).and_modify(|old| *old = *old | ty).or_insert(ty);
                    }
                }
            }
            for inst in function.insts(block) {
                let operands: Vec<Ty> =
                    function.operands(inst).iter().map_while(|it| types.get(it).copied()).collect();
                let mut results = Vec::new();
                match (function.kind(inst), operands.first()) {
                    (Kind::Op(op), _) => drop(Dynamic.check(op, &operands, &mut results)),
                    (Kind::Assert(ty) | Kind::Guard { ty, .. }, Some(&source)) => {
                        results.extend(Dynamic.meet(source, ty));
                    }
                    _ => {}
                }
                types.extend(function.results(inst).zip(results));
            }
        }
        if types == before {
            return types;
        }
    }
}

proptest! {
    #![proptest_config(sealant_proptests::config(400))]

    #[test]
    fn relaxing_keeps_results_for_inputs_of_every_type(mut program in program()) {
        let (guarded, _) = program.lower();
        let relaxed = guarded.relax().unwrap();
        for args in EXACT_TYPES.into_iter().flat_map(|a| EXACT_TYPES.map(|b| [Datum(a, 10), Datum(b, 200)])) {
            let mut log = Vec::new();
            let expected = (program.run(0, registers(args[0], args[1]), &mut log), log);
            let (before, was_fast) = run(&program, guarded.function(), args);
            let (after, is_fast) = run(&program, &relaxed, args);
            prop_assert_eq!(&before, &expected, "{:?}\n{}", args, guarded.function());
            prop_assert_eq!(&after, &expected, "{:?}\n{}\n{}", args, guarded.function(), relaxed);
            prop_assert!(is_fast || !was_fast);
        }
    }
}

proptest! {
    #![proptest_config(sealant_proptests::config(1500))]

    #[test]
    fn relaxing_keeps_constraints_and_tightens_no_guard(mut program in program()) {
        let (guarded, stated) = program.lower();
        let (strict, relaxed) = (guarded.function(), guarded.relax().unwrap());
        strict.verify().unwrap();
        relaxed.verify().unwrap();
        for (value, constraint) in stated {
            let [old, new] = [strict, &relaxed].map(|function| function.ty(function.resolve(value)));
            match constraint {
                Constraint::Level(level) if Dynamic.fits(old, level) => prop_assert!(Dynamic.fits(new, level)),
                _ => prop_assert!(new.is(old)),
            }
        }
        let before: HashMap<u32, Ty> = guards(strict).into_iter().collect();
        for (exit, ty) in guards(&relaxed) {
            prop_assert!(before[&exit].is(ty));
        }
    }

    #[test]
    fn no_guard_is_dominated_by_an_equal_one(mut program in program()) {
        let (guarded, _) = program.lower();
        let function = guarded.function();
        let mut tests = Vec::new();
        for inst in function.blocks().flat_map(|it| function.insts(it)) {
            match function.kind(inst) {
                Kind::Guard { ty, .. } => tests.push((inst, Some(ty))),
                Kind::ExitUnless { .. } => tests.push((inst, None)),
                _ => {}
            }
        }
        let dominators = function.dominators();
        for (&(first, ty), &(second, other)) in tests.iter().flat_map(|a| tests.iter().map(move |b| (a, b))) {
            let mut passed = function.results(first).chain([function.operands(first)[0]]);
            let is_equal = ty == other && passed.any(|it| it == function.operands(second)[0]);
            let dominates = dominators.dominates(function.inst_block(first), function.inst_block(second));
            prop_assert!(first == second || !is_equal || !dominates, "{}", function);
        }
        let mut copy = function.clone();
        prop_assert_eq!(passes::remove_redundant_phis(&mut Editor::new(&mut copy).unwrap()).unwrap(), 0);
    }

    #[test]
    fn untyped_variables_get_the_least_types(mut program in program()) {
        let (guarded, _) = program.lower();
        let (function, least) = (guarded.function(), least_types(guarded.function()));
        // A guard that always fails has no least type. It takes the one that it states.
        let mut results = function.blocks().flat_map(|it| function.insts(it)).flat_map(|it| function.results(it));
        let is_total = results.all(|result| least.contains_key(&result));
        for (value, ty) in least {
            let found = function.ty(value);
            prop_assert!(ty == found || !is_total && ty.is(found), "{:?}\n{}", value, function);
        }
    }
}
