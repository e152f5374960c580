//! What the tests of `sealant-bril` and `sealant-cranelift` share.

pub mod behaviour;

mod binary;
mod programs;
mod runner;

pub use binary::{Binary, Output, output_of};
pub use programs::{benchmarks, beside, cases, directive};
pub use runner::Runner;
