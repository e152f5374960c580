//! What Sealant's property tests share: random programs, their lowering, and simple oracles.
//!
//! There are two kinds of random program. A [`Program`] has any graph, and is filled in any
//! [`Order`]. One in [`lang`] is a syntax tree, with exceptions, closures and folding.
//! [`all_features`] builds such a tree with every feature of the builder at once.

#[cfg(doctest)]
mod manual;

pub mod all_features;
pub mod emit;
pub mod lang;

mod budgets;
mod example;
mod lowering;
mod oracle;
mod order;
mod program;
mod rng;
mod stack;
mod steps;

use proptest::test_runner::{Config, RngSeed};

pub use budgets::random_budgets;
pub use example::Example;
pub use lowering::{assert_behaves, build, build_with, lower};
pub use oracle::{minimal_phi_count, reachable, search, undefined_reads};
pub use order::{Order, Step};
pub use program::{BasicBlock, Exit, Program, Run, Statement, programs};
pub use rng::Rng;
pub use stack::{on_small_stack, on_stack_of};
pub use steps::Steps;

/// A fixed seed and `cases` cases, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` say otherwise.
pub fn config(cases: u32) -> Config {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(2013),
        failure_persistence: None,
        ..Config::default()
    };
    proptest::test_runner::contextualize_config(config)
}
