//! With `--optimize`, `run` passes the tests that it passes without.

mod dynamic;

use sealant_bril_testing::{self as testing, Binary, Runner, behaviour_tests};

const BINARY: Binary = Binary(env!("CARGO_BIN_EXE_sealant-bril"));
const RUN: Runner = Runner { binary: BINARY, command: &["run", "--optimize"] };

behaviour_tests!(RUN);

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn benchmarks_print_their_output() {
    for program in testing::benchmarks() {
        RUN.check_output(&program);
    }
}

#[test]
fn a_call_on_constants_becomes_its_result() {
    let program = "@twice(n: int): int { n: int = add n n; ret n; }
        @main { n: int = const 21; n: int = call @twice n; print n; }";
    let output = |command| BINARY.invoke_on_text(&[command, "--optimize"], program, &[]).stdout;
    assert!(output("ir").contains("const 42") && !output("ir").contains("call"));
    assert!(output("unssa").contains("const 42"));
    assert!(output("stats").contains("instructions: 5\n"));
}

#[test]
fn unssa_writes_only_literals_that_json_holds_exactly() {
    let program = "@main {
        zero: float = const 0; one: float = const 1; n: int = const 2147483647;
        nan: float = fdiv zero zero; infinity: float = fdiv one zero;
        square: int = mul n n; twice: int = add square square;
        boxed: float = bits2float twice; back: int = float2bits boxed;
        print nan infinity square boxed back;
    }";
    let plain = BINARY.invoke_on_text(&["unssa", "--optimize"], program, &[]).stdout;
    let literals = plain.lines().filter_map(|line| line.split_once("const ")?.1.strip_suffix(';'));
    assert_eq!(Vec::from_iter(literals), ["0.0", "1.0", "2147483647"], "{plain}");
    RUN.prints(&plain, &[], "NaN Infinity 4611686014132420609 NaN 9223372028264841218\n");
}
