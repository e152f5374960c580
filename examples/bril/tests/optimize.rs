//! With `--optimize`, `run` passes the tests that it passes without.

mod behaviour;
mod common;
mod dynamic;

const BINARY: &str = env!("CARGO_BIN_EXE_sealant-bril");
const RUN: &[&str] = &["run", "--optimize"];

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn benchmarks_print_their_output() {
    for program in common::benchmarks() {
        common::check_output(RUN, &program);
    }
}

#[test]
fn a_call_on_constants_becomes_its_result() {
    let program = "@twice(n: int): int { n: int = add n n; ret n; }
        @main { n: int = const 21; n: int = call @twice n; print n; }";
    let output = |command| common::invoke_on_text(&[command, "--optimize"], program, &[]).stdout;
    assert!(output("ir").contains("const 42") && !output("ir").contains("call"));
    assert!(output("unssa").contains("const 42"));
    assert!(output("stats").contains("instructions: 5\n"));
}
