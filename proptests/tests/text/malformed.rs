//! Whatever parses, nothing that returns a `Result` panics on it.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use sealant::ErrorKind::{CountMismatch, InvalidOp, TypeMismatch};
use sealant::basic::{Basic, Datum, Machine, Type};
use sealant::dot::Dot;
use sealant::edit::Editor;
use sealant::emit::{Slots, Structure};
use sealant::interpret::Interpreter;
use sealant::{Function, Module, passes, text};
use sealant_proptests::{lower, programs};

use crate::{EVERY_CONSTRUCT, MALFORMED};

/// A way to change a text, a line, another line, and a word of each.
type Mutation = (u8, [Index; 4]);

/// `source` after those of the mutations that leave its syntax whole.
fn mutated(source: &str, mutations: &[Mutation]) -> Module<Basic> {
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    let mut module = text::parse(Basic, source).unwrap();
    for &mutation in mutations {
        let changed = mutate(lines.clone(), mutation);
        if let Ok(parsed) = text::parse(Basic, &changed.join("\n")) {
            (lines, module) = (changed, parsed);
        }
    }
    module
}

fn mutate(mut lines: Vec<String>, (way, [line, other, word, other_word]): Mutation) -> Vec<String> {
    let (line, other) = (line.index(lines.len()), other.index(lines.len()));
    let words_of = |line: &str| -> Vec<String> {
        let marked = line.replace('(', " ( ").replace(')', " ) ").replace(',', " ,");
        marked.trim().split(' ').map(String::from).collect()
    };
    let mut words = words_of(&lines[line]);
    let (at, donors) = (word.index(words.len()), words_of(&lines[other]));
    let from = other_word.index(donors.len());
    match way {
        0 => lines.swap(line, other),
        1 => lines.insert(line, lines[other].clone()),
        2 => lines[line].clear(),
        _ => {
            match way {
                3 => words.truncate(at),
                4 => drop(words.drain(at..words.len().min(at + 2))),
                5 => drop(words.splice(at.., donors[from..].to_vec())),
                _ => words[at] = donors[from].clone(),
            }
            lines[line] = words.join(" ");
        }
    }
    lines
}

fn mutations() -> impl Strategy<Value = Vec<Mutation>> {
    prop::collection::vec((0..9_u8, any::<[Index; 4]>()), 1..12)
}

fn try_everything(module: &Module<Basic>) {
    let _ = module.verify();
    assert!(Dot::module(module).to_string().starts_with("digraph"));
    for function in module.functions() {
        let fault = function.verify().err().map(|it| it.errors()[0].kind());
        let is_sound = fault.is_none();
        // This check leaves types alone.
        if function.verify_structured().is_ok() {
            assert!(matches!(fault, None | Some(TypeMismatch | CountMismatch | InvalidOp)));
        }
        assert_eq!(Slots::new(function).map(|it| Structure::new(&it)).is_ok(), is_sound);
        let inlined = Slots::with_inline(function, |_| true);
        assert_eq!(inlined.map(|it| Structure::new(&it)).is_ok(), is_sound);
        assert_eq!(run_passes(&mut function.clone()).is_ok(), is_sound);

        let args = function.signature().params.into_iter().map(|ty| match ty {
            Type::Bool => Datum::Bool(true),
            _ => Datum::Int(1),
        });
        let mut interpreter = Interpreter::new(Machine::default());
        interpreter.step_limit = 1000;
        let outcome = interpreter.call(module, function.name(), &Vec::from_iter(args));
        assert!(is_sound || outcome.is_err());
    }
}

fn run_passes(function: &mut Function<Basic>) -> Result<(), sealant::Error> {
    let mut editor = Editor::new(function)?;
    passes::split_critical_edges(&mut editor)?;
    passes::remove_redundant_phis(&mut editor)?;
    passes::remove_dead_instructions(&mut editor)?;
    passes::remove_unreachable_blocks(&mut editor)?;
    Ok(())
}

proptest! {
    #![proptest_config(sealant_proptests::config(200))]

    #[test]
    fn a_mutated_file_gets_errors(
        file in select(&[EVERY_CONSTRUCT, EVERY_CONSTRUCT, MALFORMED][..]), mutations in mutations(),
    ) {
        try_everything(&mutated(file, &mutations));
    }

    #[test]
    fn a_mutated_program_gets_errors(program in programs(6), seed: u64, mutations in mutations()) {
        try_everything(&mutated(&format!("{:#}", lower(&program, seed)), &mutations));
    }
}

#[test]
fn a_terminator_of_the_wrong_shape_gets_errors() {
    let terminators = [
        "jump",
        "jump b.0",
        "branch b.1, b.1",
        "branch %0, b.1",
        "switch %0",
        "throw catch: b.1",
        "print %0 ->",
    ];
    for terminator in terminators {
        let source = format!("function @f(%0: bool) {{\nb.0:\n{terminator}\nb.1:\nreturn\n}}");
        let module = text::parse(Basic, &source).unwrap();
        assert!(module.verify().is_err());
        try_everything(&module);
    }
}
