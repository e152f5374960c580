//! Checks of structure, types and dominance: one change at a time, or a whole function.

pub(crate) mod dominance;
pub(crate) mod inst;
pub(crate) mod report;
pub(crate) mod rules;
mod shape;
mod structured;
pub(crate) mod types;
mod walk;
mod whole;

pub use report::Report;
pub(crate) use shape::counted;
