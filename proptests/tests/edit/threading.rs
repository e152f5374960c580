//! The example's jump threading, on blocks that branch on a parameter and may enter themselves.

use proptest::prelude::*;
use sealant::basic::{Basic, Datum, Machine};
use sealant::interpret::Interpreter;
use sealant::{ErrorKind, Function};
use sealant_proptests::config;

use crate::behaviour::jump_threading::thread_jumps;
use crate::{Editor, parse};

/// An edge's target, counted on from its source, and which of four conditions it passes.
type Exit = (usize, usize);

/// Each block prints and counts, and branches on the condition that it was passed.
fn function(first: bool, blocks: &[[Exit; 2]]) -> Function<Basic> {
    let mut source = format!(
        "function @f(%limit.0: int) {{
        entry.0:
            %1: bool = const true
            %2: bool = const false
            %3: int = const 1
            jump b.1(%{}, %3)\n",
        if first { 1 } else { 2 }
    );
    let last = blocks.len() + 1;
    for (block, exits) in (1..).zip(blocks) {
        let [flag, count, next, more] = [0, 1, 2, 3].map(|it| 4 * block + it);
        let [yes, no] = exits.map(|(distance, condition)| {
            let (target, condition) =
                ((block - 1 + distance) % last + 1, [1, 2, flag, more][condition]);
            format!("b.{target}(%{condition}, %{next})")
        });
        source += &format!(
            "b.{block}(%{flag}: bool, %{count}: int):
                print %{count}
                %{next}: int = add %{count}, %{}
                %{more}: bool = lt %{next}, %limit.0
                branch %{flag}, {yes}, {no}\n",
            [3, count][block % 2]
        );
    }
    let [flag, count] = [4 * last, 4 * last + 1];
    parse(&format!("{source}b.{last}(%{flag}: bool, %{count}: int):\nprint %{count}\nreturn\n}}"))
}

/// The first lines that the function prints, and whether those are all.
fn observe(function: &Function<Basic>, limit: i64) -> (Vec<String>, bool) {
    const LINES: usize = 20;
    let mut interpreter = Interpreter::new(Machine::default());
    interpreter.step_limit = 10 * LINES as u64;
    let outcome = interpreter.run(function, &[Datum::Int(limit)]);
    assert!(outcome.as_ref().err().is_none_or(|it| it.kind() == ErrorKind::Limit));
    let output = interpreter.semantics.output.lines();
    let lines = output.clone().take(LINES).map(String::from);
    (lines.collect(), outcome.is_ok() && output.count() <= LINES)
}

fn threaded(function: &Function<Basic>) -> Function<Basic> {
    let mut function = function.clone();
    thread_jumps(&mut Editor::new(&mut function).unwrap()).unwrap();
    function.verify().unwrap();
    function
}

#[test]
fn a_block_that_enters_itself_still_ends() {
    let before = function(true, &[[(0, 3), (1, 2)]]);
    let after = threaded(&before);
    assert!(after.blocks().count() > before.blocks().count(), "{after}");
    let (lines, has_ended) = observe(&after, 100);
    assert_eq!((lines.len(), has_ended), (9, true), "{after}");
}

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(200))]

    #[test]
    fn loops_on_a_parameter_keep_their_behaviour(
        first: bool,
        blocks in prop::collection::vec(prop::array::uniform2((0..3_usize, 0..4_usize)), 1..5),
        limit in 0..40_i64,
    ) {
        let before = function(first, &blocks);
        let after = threaded(&before);
        prop_assert_eq!(observe(&after, limit), observe(&before, limit), "{}\n{}", before, after);
    }
}
