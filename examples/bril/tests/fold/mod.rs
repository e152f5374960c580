//! `--fold` changes a program's size, and nothing else.

use std::path::Path;

use sealant_bril_testing as testing;

use crate::BINARY;

fn instruction_count(command: &[&str], program: &Path) -> usize {
    let stats = BINARY.invoke(command, program, &[""; 0]).stdout;
    let count = stats.lines().find_map(|line| line.strip_prefix("instructions: "));
    count.unwrap().parse().unwrap()
}

#[test]
fn cases_print_their_output() {
    for case in testing::cases() {
        BINARY.check_output(&["run", "--fold"], &case);
    }
}

#[test]
fn a_failure_is_not_folded_away() {
    let programs = [
        "@main { one: int = const 1; zero: int = const 0; x: int = div one zero; }",
        "@main { zero: int = const 0; y: int = add x zero; x: int = const 1; }",
        "@main { zero: int = const 0; x: int = undef; y: int = add x zero; }",
        "@main { n: int = const -1; c: char = int2char n; }",
    ];
    for program in programs {
        let folded = BINARY.invoke_on_text(&["run", "--fold"], program, &[]);
        assert_eq!(folded.status, Some(2), "{program}");
        assert_eq!(folded, BINARY.invoke_on_text(&["run"], program, &[]));
    }
}

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn benchmarks_print_their_output_and_shrink() {
    let (mut plain, mut folded, mut shrunk) = (0, 0, 0);
    for program in testing::benchmarks() {
        BINARY.check_output(&["run", "--fold"], &program);
        let before = instruction_count(&["stats"], &program);
        let after = instruction_count(&["stats", "--fold"], &program);
        assert!(after <= before, "{program:?}");
        (plain, folded) = (plain + before, folded + after);
        shrunk += usize::from(after < before);
    }
    println!("{plain} instructions fold to {folded}; {shrunk} programs shrink");
    assert!(folded < plain);
}
