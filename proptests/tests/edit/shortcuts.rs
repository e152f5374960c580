//! Small graphs on which each tempting shortcut in an incremental check gives the wrong answer.

use sealant::basic::{Op, Type};
use sealant::edit::At;
use sealant::{Block, Error, ErrorKind, Label, Value};

use crate::{Editor, parse};

#[derive(Clone, Copy)]
enum Step {
    Add(usize, usize),
    Delete(usize, usize),
    /// The first block's value is used in the second.
    Use(usize, usize),
    /// The second block gets a phi that receives the first's value from the third.
    Pass(usize, usize, usize),
}
use Step::{Add, Delete, Pass, Use};

/// Takes `steps` twice: with one editor, and with a new one for the last. Only the last may fail.
#[track_caller]
fn check(steps: &[Step], rejected_with_path: Option<&[usize]>) {
    for restarts in [false, true] {
        let mut source = String::from("function @f(%x.9: int) {\n");
        for block in 0..5 {
            source += &format!("b.{block}:\n%{block}: int = add %x.9, %x.9\nswitch %x.9, exit.5\n");
        }
        let mut function = parse(&(source + "exit.5:\nreturn\n}"));
        let blocks = Vec::from_iter(function.blocks());
        let mut editor = Editor::new(&mut function).unwrap();
        let (&last, earlier) = steps.split_last().unwrap();
        earlier.iter().for_each(|&step| take(&mut editor, &blocks, step).unwrap());
        if restarts {
            editor = Editor::new(&mut function).unwrap();
        }
        let error = take(&mut editor, &blocks, last).err();
        let expected = rejected_with_path.map(|it| it.iter().map(|&at| blocks[at]).collect());
        let found = error.map(|it| (it.kind(), it.path().to_vec()));
        assert_eq!(found, expected.map(|path| (ErrorKind::Dominance, path)));
        editor.verify().unwrap();
    }
}

fn take(editor: &mut Editor, blocks: &[Block], step: Step) -> Result<(), Error> {
    let value = |at: usize| -> Value {
        editor.results(crate::first_inst(editor, blocks[at])).next().unwrap()
    };
    let x = editor.params(editor.entry())[0];
    match step {
        Add(from, to) => {
            editor.add_edge(blocks[from], Label::Case(to as i64), blocks[to]).map(drop)
        }
        Delete(from, to) => {
            let edge = editor.incoming(blocks[to]).find(|&it| editor.source(it) == blocks[from]);
            editor.delete_edge(edge.unwrap())
        }
        Use(home, user) => editor.insert(At::End(blocks[user]), Op::Print, [value(home)]).map(drop),
        Pass(home, to, from) => {
            let value = value(home);
            let arg = |f: &sealant::Function<_>, edge| {
                if f.source(edge) == blocks[from] { value } else { x }
            };
            editor.add_param(blocks[to], "", Type::Int, arg).map(drop)
        }
    }
}

#[test]
fn a_use_below_the_target_breaks_although_its_block_keeps_its_parent() {
    check(&[Add(0, 1), Add(1, 2), Add(2, 3), Use(1, 3), Add(0, 2)], Some(&[0, 2, 3]));
}

#[test]
fn a_use_outside_the_targets_subtree_breaks() {
    check(&[Add(0, 1), Add(1, 2), Add(1, 3), Add(2, 3), Use(1, 3), Add(0, 2)], Some(&[0, 2, 3]));
}

#[test]
fn a_use_breaks_although_a_deeper_definition_still_dominates() {
    check(&[Add(0, 1), Add(1, 2), Add(2, 3), Use(1, 3), Use(2, 3), Add(0, 2)], Some(&[0, 2, 3]));
}

#[test]
fn an_edge_out_of_a_revived_block_breaks_a_use() {
    check(&[Add(0, 1), Add(1, 2), Add(3, 2), Use(1, 2), Add(0, 3)], Some(&[0, 3, 2]));
}

#[test]
fn a_deleted_edge_rejects_nothing() {
    check(&[Add(0, 1), Add(0, 2), Add(1, 2), Delete(0, 2), Use(1, 2)], None);
}

#[test]
fn a_use_behind_a_deleted_edge_breaks_when_the_edge_returns() {
    let steps = [Add(0, 1), Add(1, 2), Add(2, 3), Use(1, 3), Delete(2, 3), Add(0, 2), Add(2, 3)];
    check(&steps, Some(&[0, 2, 3]));
}

#[test]
fn an_edge_in_place_of_a_deleted_edge_breaks_a_use_made_meanwhile() {
    check(&[Add(0, 1), Add(0, 2), Add(1, 2), Delete(0, 2), Use(1, 2), Add(0, 2)], Some(&[0, 2]));
}

#[test]
fn an_argument_is_used_in_its_edges_source() {
    check(&[Add(0, 1), Add(2, 1), Pass(1, 1, 2), Add(0, 2)], Some(&[0, 2]));
}

#[test]
fn a_block_keeps_a_dominator_that_the_new_path_passes_again() {
    check(&[Add(0, 1), Add(1, 2), Add(2, 3), Add(2, 4), Add(3, 2), Use(2, 4), Add(0, 3)], None);
}

#[test]
fn a_loop_with_two_entries_that_has_lost_both_rejects_nothing() {
    let tangle = [Add(0, 1), Add(1, 2), Add(1, 3), Add(2, 3), Add(3, 2), Add(0, 4)];
    check(&[&tangle[..], &[Delete(1, 2), Delete(1, 3), Use(4, 2)]].concat(), None);
}
