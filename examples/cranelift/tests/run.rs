//! Bril's suites, through Sealant's IR and its back-end.

mod suite;

use sealant_bril_testing::{Binary, Runner, behaviour_tests};

const BINARY: Binary = Binary(env!("CARGO_BIN_EXE_sealant-cranelift"));
const RUN: Runner = Runner { binary: BINARY, command: &["run"] };

behaviour_tests!(RUN);
