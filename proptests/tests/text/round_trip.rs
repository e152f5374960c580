//! Printing, parsing and printing again gives the same text, and loses nothing.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use sealant::basic::{Basic, Op};
use sealant::edit::{At, Editor};
use sealant::{Kind, passes, text};
use sealant_proptests::{assert_behaves, lower, programs};

use crate::anything::{Anything, awkward_string, module_with};
use crate::{EVERY_CONSTRUCT, MALFORMED};

/// A released file with a few words deleted, repeated, swapped for others or cut.
fn damaged_file() -> impl Strategy<Value = String> {
    let edits = prop::collection::vec((0..4, any::<[Index; 2]>(), awkward_string()), 1..4);
    (select(&[EVERY_CONSTRUCT, MALFORMED][..]), edits).prop_map(|(file, edits)| {
        let mut words: Vec<String> = file.split_inclusive([' ', '\n']).map(String::from).collect();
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
                for printed in module.functions().iter().map(ToString::to_string) {
                    let alone = text::parse(Anything, &printed)?;
                    prop_assert_eq!(alone.functions()[0].to_string(), printed);
                }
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

    #[test]
    fn an_edited_function_survives_whatever_its_numbers(
        program in programs(20),
        seed: u64,
        first in select(&[0, 1, (1 << 31) - 1, 1 << 31, u32::MAX - 20, u32::MAX][..]),
        stride in select(&[1, 3, u32::MAX, 0x9e37_79b1][..]),
    ) {
        let source = format!("{:#}", lower(&program, seed));
        let renumber = |number: u32| number.wrapping_mul(stride).wrapping_add(first);
        let mut module = text::parse(Basic, &renumbered(&source, renumber))?;
        let function = module.functions_mut().next().unwrap();
        let mut editor = Editor::new(function)?;
        passes::split_critical_edges(&mut editor)?;
        passes::remove_dead_instructions(&mut editor)?;
        let start = editor.insts(editor.entry()).next().unwrap();
        for constant in 0..30 {
            editor.insert_op(At::Before(start), Op::Int(constant), [])?;
        }
        drop(editor);

        let printed = function.to_string();
        let again = text::parse(Basic, &printed)?;
        again.verify()?;
        prop_assert_eq!(again.functions()[0].to_string(), printed);
        assert_behaves(&program, &again.functions()[0]);
    }
}

/// `source`, which has no spans or floats, with other numbers for its blocks and values.
fn renumbered(source: &str, renumber: impl Fn(u32) -> u32) -> String {
    let pieces = source.split_inclusive(['%', '.']).enumerate();
    let pieces = pieces.map(|(position, piece)| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        match piece[..piece.len() - rest.len()].parse() {
            Ok(number) if position > 0 => format!("{}{rest}", renumber(number)),
            _ => piece.into(),
        }
    });
    pieces.collect()
}

#[test]
fn a_function_that_names_no_type_gives_one_to_a_missing_value() {
    let source = "import @g(bool)\nfunction @f() {\nb.0:\nprint %x.7, %8\n}";
    let printed = text::parse(Basic, source).unwrap().functions()[0].to_string();
    assert_eq!(printed, "function @f() {\nb.0:\n    print %x.7, %8\n    %x.7: bool -> nowhere\n}");
    let again = text::parse(Basic, &printed).unwrap();
    assert_eq!(again.functions()[0].to_string(), printed);
    let report = again.verify().unwrap_err().to_string();
    assert!(report.contains("%x.7 is not defined in `f`"), "{report}");
}

#[test]
fn numbers_of_every_length_survive() {
    let powers = (0..19).map(|exponent| 10_i64.pow(exponent));
    let keys = powers.flat_map(|it| [it - 1, it, -it]).chain([i64::MIN, i64::MAX]);
    for key in keys {
        let low = key as u32;
        let source = format!(
            "function @f(%{low}: int) {{\nb.{low}:\n    \
             switch %{low}, b.{low}, case {key}: b.{low} #{low}..{low}\n}}"
        );
        let module = text::parse(Basic, &source).unwrap();
        assert_eq!(module.functions()[0].to_string(), source);
    }
}

#[test]
fn a_dialects_text_is_quoted_only_where_it_could_be_misread() {
    let printed = |op, ty| {
        let module = text::parse(Anything, &module_with(op, ty, "f")).unwrap().to_string();
        let line = module.lines().find_map(|line| line.strip_prefix("    %f.3: "));
        line.unwrap().to_owned()
    };
    assert_eq!(printed("Const(1, 2)", "Map(K, V)"), "Map(K, V) = Const(1, 2) %f.0");
    assert_eq!(printed("get \"a; %b\"", "Obj<C>+Null"), "Obj<C>+Null = get \"a; %b\" %f.0");
    assert_eq!(printed("return", "a, b"), "\"a, b\" = \"return\" %f.0");
    assert_eq!(printed("%", ""), "\"\" = \"%\" %f.0");
}

#[test]
fn a_report_without_its_heading_parses_back() {
    let module = text::parse(Basic, MALFORMED).unwrap();
    let report = module.verify().unwrap_err().to_string();
    let (_, listing) = report.split_once('\n').unwrap();
    assert_eq!(text::parse(Basic, listing).unwrap().to_string(), module.to_string());
}

#[test]
fn the_alternate_form_has_no_spans() {
    let source = "sealant 2\n\nfunction @f(%n.0: int #1..2) {\nentry.0:\n    return #1..2\n}";
    let module = sealant::text::parse(sealant::basic::Basic, source).unwrap();
    assert_eq!(format!("{module:#}"), source.replace(" #1..2", ""));
    assert_eq!(format!("{module:#?}"), source);
    let picture = sealant::dot::Dot::module(&module);
    assert_eq!(format!("{picture:#}"), picture.to_string().replace(" #1..2", ""));
}
