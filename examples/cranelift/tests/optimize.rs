//! Bril's suites, through Sealant's IR, its passes, and its back-end.

#[path = "../../bril/tests/behaviour/mod.rs"]
mod behaviour;
#[path = "../../bril/tests/common/mod.rs"]
mod common;
mod suite;

const BINARY: &str = env!("CARGO_BIN_EXE_sealant-cranelift");
const RUN: &[&str] = &["run", "--optimize"];
