//! Bril's suites, with Sealant's variables on Cranelift's IR.

mod suite;

use sealant_bril_testing::{Binary, Runner, behaviour_tests};

const BINARY: Binary = Binary(env!("CARGO_BIN_EXE_sealant-cranelift"));
const RUN: Runner = Runner { binary: BINARY, command: &["run", "--direct"] };

behaviour_tests!(RUN);
