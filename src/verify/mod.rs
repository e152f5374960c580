//! Checks of structure, types and dominance: one change at a time, or a whole function.

pub(crate) mod dominance;
pub(crate) mod types;
