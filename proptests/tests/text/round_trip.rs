//! Printing, parsing and printing again gives the same text, and loses nothing.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use sealant::basic::Basic;
use sealant::{Kind, text};
use sealant_proptests::{assert_behaves, lower, programs};

use crate::anything::{Anything, awkward_string, module_with};
use crate::{EVERY_CONSTRUCT, MALFORMED};

/// A released file with a few words deleted, repeated, swapped for others or cut.
fn damaged_file() -> impl Strategy<Value = String> {
    let edits = prop::collection::vec((0..4, any::<[Index; 2]>(), awkward_string()), 1..4);
    (select(&[EVERY_CONSTRUCT, MALFORMED][..]), edits).prop_map(|(file, edits)| {
        let mut words: Vec<String> = file
            .split_inclusive([' ', '\n'])
            .map(String::from)
            .collect();
        for (edit, [place, other], noise) in edits {
            let other = other.get(&words).clone();
            let word = place.get_mut(&mut words);
            match edit {
                0 => word.clear(),
                1 => *word = other,
                2 => word.push_str(&other),
                _ => word.push_str(&noise),
            }
        }
        words.concat()
    })
}

proptest! {
    #![proptest_config(sealant_proptests::config(1000))]

    #[test]
    fn ops_types_and_names_of_any_spelling_survive(
        op in awkward_string(), ty in awkward_string(), name in awkward_string(),
    ) {
        let printed = text::parse(Anything, &module_with(&op, &ty, &name))?.to_string();
        let module = text::parse(Anything, &printed)?;
        prop_assert_eq!(module.to_string(), printed);

        let function = module.function(&name).unwrap();
        let (entry, given) = (function.entry(), Some(&*name).filter(|it| !it.is_empty()));
        prop_assert_eq!(function.block_name(entry), given.filter(|&it| it != "block"));
        prop_assert_eq!(function.value_name(function.params(entry)[0]), given);
        prop_assert_eq!(function.signature().params, [&ty, &ty]);
        prop_assert_eq!(&module.imports()[0].returns, &[&ty, &ty]);
        let kinds = function.insts(entry).map(|inst| function.kind(inst));
        prop_assert_eq!(kinds.filter(|it| matches!(it, Kind::Op(it) if **it == op)).count(), 4);
    }

    #[test]
    fn a_damaged_file_is_refused_at_a_place_in_it_or_survives(file in damaged_file()) {
        match text::parse(Anything, &file) {
            Ok(module) => {
                let again = text::parse(Anything, &module.to_string())?;
                prop_assert_eq!(again.to_string(), module.to_string());
                prop_assert_eq!(again.verify().is_ok(), module.verify().is_ok());
            }
            Err(error) => {
                let line = file.lines().flat_map(|it| it.split('\r')).nth(error.line - 1).unwrap();
                prop_assert!(error.column <= line.chars().count() + 1);
            }
        }
    }
}

proptest! {
    #![proptest_config(sealant_proptests::config(100))]

    #[test]
    fn a_built_function_survives_and_runs_as_before(program in programs(20), seed: u64) {
        let printed = lower(&program, seed).to_string();
        let module = text::parse(Basic, &printed)?;
        prop_assert_eq!(module.functions()[0].to_string(), printed);
        assert_behaves(&program, &module.functions()[0]);
    }
}

#[test]
fn a_dialects_text_is_quoted_only_where_it_could_be_misread() {
    let printed = |op, ty| {
        let module = text::parse(Anything, &module_with(op, ty, "f"))
            .unwrap()
            .to_string();
        let line = module
            .lines()
            .find_map(|line| line.strip_prefix("    %f.3: "));
        line.unwrap().to_owned()
    };
    assert_eq!(
        printed("Const(1, 2)", "Map(K, V)"),
        "Map(K, V) = Const(1, 2) %f.0"
    );
    assert_eq!(
        printed("get \"a; %b\"", "Obj<C>+Null"),
        "Obj<C>+Null = get \"a; %b\" %f.0"
    );
    assert_eq!(printed("return", "a, b"), "\"a, b\" = \"return\" %f.0");
    assert_eq!(printed("%", ""), "\"\" = \"%\" %f.0");
}

#[test]
fn a_report_without_its_heading_parses_back() {
    let module = text::parse(Basic, MALFORMED).unwrap();
    let report = module.verify().unwrap_err().to_string();
    let (_, listing) = report.split_once('\n').unwrap();
    assert_eq!(
        text::parse(Basic, listing).unwrap().to_string(),
        module.to_string()
    );
}

#[test]
fn the_alternate_form_has_no_spans() {
    let source = "sealant 1\n\nfunction @f(%n.0: int #1..2) {\nentry.0:\n    return #1..2\n}";
    let module = sealant::text::parse(sealant::basic::Basic, source).unwrap();
    assert_eq!(format!("{module:#}"), source.replace(" #1..2", ""));
    assert_eq!(format!("{module:#?}"), source);
    let picture = sealant::dot::Dot::module(&module);
    assert_eq!(
        format!("{picture:#}"),
        picture.to_string().replace(" #1..2", "")
    );
}
