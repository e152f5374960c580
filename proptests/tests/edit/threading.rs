//! The example's jump threading, on random graphs and on blocks that may enter themselves.

use std::sync::LazyLock;
use std::{fs, process, thread};

use proptest::prelude::*;
use sealant::basic::{self, Basic, Datum, Machine, Op, Type};
use sealant::edit::At;
use sealant::interpret::Interpreter;
use sealant::{ErrorKind, Function, Kind};
use sealant_proptests::{Example, assert_behaves, config, lower, programs};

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
    static EXAMPLE: LazyLock<Example> = LazyLock::new(|| Example::build("jump_threading"));
    let (folder, thread) = (env!("CARGO_TARGET_TMPDIR"), thread::current().id());
    let file = format!("{folder}/threading-{}-{thread:?}.sealant", process::id());
    fs::write(&file, function.to_string()).unwrap();
    let printed = EXAMPLE.output(&[&file]);
    fs::remove_file(file).unwrap();
    let function = parse(printed.split_once("After:\n").unwrap().1);
    function.verify().unwrap();
    function
}

#[test]
fn the_example_threads_its_own_function() {
    let printed = Example::build("jump_threading").output(&[]);
    let (before, after) =
        printed.strip_prefix("Before:\n").unwrap().split_once("After:\n").unwrap();
    let (before, after) = (parse(before), parse(after));
    assert!(after.phi_count() < before.phi_count(), "{after}");
    for n in [3, 15, 40] {
        let run = |function| basic::run(function, &[Datum::Int(n)]).unwrap();
        assert_eq!(run(&after), run(&before));
    }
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

    #[test]
    fn any_graph_keeps_its_behaviour(program in programs(14), seed: u64) {
        let mut function = lower(&program, seed);
        let mut editor = Editor::new(&mut function).unwrap();
        // Route each branch through a join that receives its condition as a constant.
        for block in Vec::from_iter(editor.blocks()) {
            let branch = editor.terminator(block).unwrap();
            if let (Kind::Branch, &[condition]) = (editor.kind(branch), editor.operands(branch)) {
                let [yes, no] = [true, false].map(|it| editor.insert_op(At::End(block), Op::Bool(it), []).unwrap());
                let join = editor.split_block(At::End(block)).unwrap();
                let phi = editor.add_param(join, "", Type::Bool, |_, _| condition).unwrap();
                editor.set_use(sealant::Use::Operand(branch, 0), phi).unwrap();
                editor.set_branch(block, condition, join.with(&[yes]), join.with(&[no])).unwrap();
            }
        }
        let after = threaded(&editor);
        assert_behaves(&program, &after);
        let mut phis = after.blocks().flat_map(|it| after.params(it));
        prop_assert!(phis.all(|&it| after.ty(it) != Type::Bool));
    }
}
