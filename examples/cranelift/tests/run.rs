//! Native code does what the interpreter does. Compiling it runs Cranelift's verifier.

#[path = "../../bril/tests/behaviour/mod.rs"]
mod behaviour;
#[path = "../../bril/tests/common/mod.rs"]
mod common;

const BINARY: &str = env!("CARGO_BIN_EXE_sealant-cranelift");

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn benchmarks_print_their_output() {
    for program in common::benchmarks() {
        common::check_output(&["run"], &program);
    }
}
