//! The editor's verdict on random edits is that of a path search.

use std::collections::HashSet;

use proptest::prelude::*;
use sealant::ErrorKind;
use sealant_proptests::config;

use crate::oracle::{every_use_is_available, snapshot};
use crate::random::{self, Dice};
use crate::{Editor, defined_in};

/// Makes one to three edits in a transaction, inside which the oracle sees their outcome.
pub fn step(editor: &mut Editor, dice: &mut Dice) {
    let (before, mut expected) = (snapshot(editor), None);
    let outcome = editor.transaction(|editor| {
        let start = editor.checkpoint();
        for _ in 0..dice.pick([1, 1, 1, 2, 3]).unwrap() {
            random::edit(editor, dice)?;
        }
        let is_available = every_use_is_available(editor);
        expected = Some(is_available && editor.verify().is_ok());
        // A rejection may rebuild the tree, which would hide mistakes that gather over time.
        if !is_available && dice.below(2) == 0 {
            editor.rollback(start)?;
            expected = Some(true);
            assert_eq!(snapshot(editor), before);
        }
        Ok(())
    });
    assert_eq!(outcome.is_ok(), expected == Some(true), "{outcome:?} in\n{before}");
    if let Err(error) = outcome {
        assert_eq!(snapshot(editor), before, "after {error}");
        assert!(error.location().unwrap().file().contains("tests"), "{error}");
        assert!(error.path().is_empty() || error.kind() == ErrorKind::Dominance);
    }
}

pub fn assert_use_lists_are_current(editor: &Editor) {
    let uses = editor.uses();
    for value in editor.blocks().flat_map(|it| defined_in(editor, it)) {
        assert_eq!(editor.uses_of(value).len(), uses.of(value).len());
        let listed: HashSet<_> = editor.uses_of(value).collect();
        assert_eq!(listed, uses.of(value).iter().copied().collect());
    }
}

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(150))]

    #[test]
    fn verdicts_agree_with_a_path_search(length in 1..14_usize, seeds in random::seeds(90)) {
        let mut function = random::chain(length);
        let mut editor = Editor::new(&mut function).unwrap();
        let mut saved = Vec::new();
        for seed in seeds {
            let mut dice = Dice::new(seed);
            match dice.below(30) {
                0 | 1 => saved.push((editor.checkpoint(), snapshot(&editor))),
                2 if !saved.is_empty() => {
                    saved.truncate(dice.below(saved.len()) + 1);
                    let (checkpoint, expected) = saved.last().unwrap();
                    editor.rollback(*checkpoint).unwrap();
                    prop_assert_eq!(&snapshot(&editor), expected);
                }
                _ => step(&mut editor, &mut dice),
            }
        }
        assert_use_lists_are_current(&editor);
    }

    #[test]
    fn lone_edits_leave_a_valid_function(length in 1..14_usize, seeds in random::seeds(60)) {
        let mut function = random::chain(length);
        let mut editor = Editor::new(&mut function).unwrap();
        for seed in seeds {
            let _rejected = random::edit(&mut editor, &mut Dice::new(seed));
            prop_assert!(every_use_is_available(&editor), "{}", *editor);
        }
        editor.verify().unwrap();
    }
}
