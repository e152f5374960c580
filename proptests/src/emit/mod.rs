//! What the tests and benchmarks of leaving SSA share.

pub mod mixer;
pub mod shapes;
pub mod target;
