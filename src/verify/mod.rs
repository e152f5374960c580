//! Checks of structure, types and dominance: one change at a time, or a whole function.

pub(crate) mod dominance;
pub(crate) mod inst;
mod inst_types;
pub(crate) mod report;
pub(crate) mod rules;
mod shape;
mod structured;
pub(crate) mod types;
mod walk;
pub(crate) mod whole;

pub use report::Report;
pub(crate) use shape::counted;
pub use structured::{Construct, ConstructKind, Constructs};
