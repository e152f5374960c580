//! Construction and the incremental dominance check.

mod construction;
mod dominators;
mod misuse;
mod random_calls;
mod scale;
mod shortcuts;
