//! The editor's shortcuts for large or lazily tabled functions give the verdicts of a path search.

use proptest::prelude::*;
use sealant::basic::{Basic, Op, Type};
use sealant::edit::At;
use sealant::{Block, Builder, ErrorKind, Function, Use};
use sealant_proptests::config;

use crate::random::{self, Dice};
use crate::random_edits::{assert_use_lists_are_current, step};
use crate::{Editor, first_inst};

/// Each arm uses the phi of the join before it. Returns each arm and its join.
fn row_of_ifs(count: usize) -> (Function<Basic>, Vec<(Block, Block)>) {
    let (mut b, mut row) = (Builder::new(Basic, "ifs"), Vec::new());
    let (mut last, flag) = (b.param("x", Type::Int), b.param("flag", Type::Bool));
    for _ in 0..count {
        let (arm, join) = (b.block("arm"), b.block("join"));
        let phi = b.block_param(join, "", Type::Int);
        b.branch(flag, arm, join.with(&[last]));
        b.switch_to(arm);
        let sum = b.op(Op::Add, [last, last]);
        b.jump(join.with(&[sum]));
        b.switch_to(join);
        last = phi;
        row.push((arm, join));
    }
    b.ret([last]);
    (b.finish().unwrap(), row)
}

/// Tries the phi of each join in one block. Exactly those that dominate it are accepted.
fn probe(editor: &mut Editor, row: &[(Block, Block)], user: Block) {
    for &(_, join) in row {
        let dominates = editor.dominators().dominates(join, user);
        let outcome = editor.insert(At::End(user), Op::Print, [editor.params(join)[0]]);
        assert_eq!(outcome.is_ok(), dominates, "{outcome:?}\n{}", **editor);
        outcome.into_iter().for_each(|it| editor.delete(it).unwrap());
    }
}

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(40))]

    #[test]
    fn joins_are_copied_backwards(count in 4..16_usize, seeds in random::seeds(20)) {
        let ((mut function, row), dice) = (row_of_ifs(count), &mut Dice::new(seeds[0]));
        let mut editor = Editor::new(&mut function).unwrap();
        for &(_, join) in row.iter().rev() {
            let edge = editor.incoming(join).next().unwrap();
            let args = editor.args(edge).to_vec();
            for repairs in [false, true] {
                let is_used_outside = editor.uses_of(editor.params(join)[0]).any(|it| editor.use_block(it) != join);
                let outcome = editor.transaction(|editor| {
                    let copies = editor.clone_blocks([join])?;
                    editor.redirect_edge(edge, copies.block(join).with(&args))?;
                    if repairs { editor.repair_copies(&copies) } else { Ok(()) }
                });
                prop_assert_eq!(outcome.is_ok(), repairs || !is_used_outside);
            }
            editor.verify().unwrap();
            let user = dice.block(&editor);
            probe(&mut editor, &row, user);
        }
        for seed in seeds {
            step(&mut editor, &mut Dice::new(seed));
        }
    }

    #[test]
    fn a_fresh_editor_gives_the_same_verdicts(length in 1..14_usize, seeds in random::seeds(90)) {
        let mut function = random::chain(length);
        for seeds in seeds.chunks(2) {
            let mut editor = Editor::new(&mut function).unwrap();
            seeds.iter().for_each(|&seed| step(&mut editor, &mut Dice::new(seed)));
            assert_use_lists_are_current(&editor);
        }
    }

    #[test]
    fn parameters_go_in_any_order(count in 1..24_usize, seed: u64) {
        let ((mut function, row), dice) = (row_of_ifs(1), &mut Dice::new(seed));
        let (mut editor, join) = (Editor::new(&mut function).unwrap(), row[0].1);
        let mut expected = Vec::new();
        for key in 0..count as i64 {
            let input = editor.insert_op(At::Start(editor.entry()), Op::Int(key), []).unwrap();
            expected.push((editor.add_param(join, "", Type::Int, |_, _| input).unwrap(), input));
        }
        let (checkpoint, text) = (editor.checkpoint(), editor.to_string());
        prop_assert!(editor.remove_params([editor.params(join)[0]]).is_err());
        while !expected.is_empty() {
            editor.remove_params([expected.remove(dice.below(expected.len())).0]).unwrap();
            for (&(phi, input), position) in expected.iter().zip(1..) {
                prop_assert_eq!(editor.definition(phi), Some(sealant::Definition::Param(join, position)));
                prop_assert!(editor.incoming(join).all(|it| editor.args(it)[position] == input));
            }
            assert_use_lists_are_current(&editor);
        }
        editor.rollback(checkpoint).unwrap();
        prop_assert_eq!(editor.to_string(), text);
        assert_use_lists_are_current(&editor);
    }
}

#[test]
fn a_broken_argument_is_found_after_it_has_moved() {
    for splits in [false, true] {
        let (mut function, row) = row_of_ifs(1);
        let (mut editor, (arm, join)) = (Editor::new(&mut function).unwrap(), row[0]);
        let (x, edge) = (editor.params(editor.entry())[0], editor.outgoing(editor.entry())[1]);
        let [unused, _] =
            [(); 2].map(|()| editor.add_param(join, "", Type::Int, |_, _| x).unwrap());
        let sum = editor.results(first_inst(&editor, arm)).next().unwrap();
        let outcome = editor.transaction(|editor| {
            editor.set_use(Use::Argument(edge, 2), sum)?;
            match splits {
                true => editor.split_edge(edge).map(drop),
                false => editor.remove_params([unused]),
            }
        });
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Dominance);
    }
}

#[test]
fn a_large_function_shows_paths_in_its_first_errors() {
    let (mut function, row) = row_of_ifs(200);
    let mut editor = Editor::new(&mut function).unwrap();
    for (number, &(arm, join)) in row.iter().enumerate() {
        let error = editor.move_to(first_inst(&editor, arm), At::Start(join)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Dominance);
        assert_eq!(error.path().last(), (number < 20).then_some(&arm));
        assert_eq!(error.to_string().contains("path_avoiding"), number >= 20);
    }
}
