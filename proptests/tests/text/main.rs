//! The text form and the pictures.

mod anything;
mod dot;
mod malformed;
mod round_trip;
mod syntax;

use sealant::basic::{self, Basic, Datum::Int};
use sealant::text;

/// Files that a release has printed. Every later release must open them, so never edit one.
const EVERY_CONSTRUCT: &str = include_str!("released/v1-every-construct.sealant");
const HANDLERS: &str = include_str!("released/v1-handlers.sealant");
const MALFORMED: &str = include_str!("released/v1-malformed.sealant");

fn reprint(source: &str) -> String {
    text::parse(Basic, source).unwrap().to_string()
}

#[test]
fn released_files_open_and_print_as_they_are() {
    for file in [EVERY_CONSTRUCT, HANDLERS, MALFORMED] {
        let (printed, expected) = (reprint(file), file.replacen("sealant 1", "sealant 2", 1));
        assert!(printed.lines().eq(expected.lines()), "{printed}");
    }
    text::parse(Basic, EVERY_CONSTRUCT).unwrap().verify().unwrap();
    let report = text::parse(Basic, MALFORMED).unwrap().verify().unwrap_err();
    assert_eq!(report.errors().len(), 23, "{report}");
}

#[test]
fn released_files_run_as_they_did() {
    let run = |file, args: &[_]| {
        let module = text::parse(Basic, file).unwrap();
        module.verify().unwrap();
        basic::run(&module.functions()[0], args).unwrap()
    };
    assert_eq!(run(EVERY_CONSTRUCT, &[Int(5)]), [Int(4)]);
    assert_eq!(run(HANDLERS, &[Int(6), Int(3)]), [Int(2)]);
    assert_eq!(run(HANDLERS, &[Int(6), Int(0)]), [Int(6)]);
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let clean = reprint(EVERY_CONSTRUCT);
    let variants = [
        clean.replace('\n', "\r\n") + "\r\n",
        clean.replace("    ", "\t").replace(", ", ",\t").replace("const ", "const\t "),
        clean.replace('\n', "\n\n \t\n"),
        clean.replace('\n', "  \n"),
        format!("; a comment\n{clean}").replace('\n', "\r"),
        clean.replace('\n', " ; a comment with \" and %\n"),
        format!("\u{feff}{clean}\n"),
        format!("\n; a comment\n{clean}"),
        clean.replace("sealant 2\n", ""),
        clean.trim_end().into(),
    ];
    for variant in variants {
        assert_eq!(reprint(&variant), clean, "{variant:?}");
    }
}
