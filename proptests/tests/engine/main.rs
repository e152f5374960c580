//! Construction and the incremental dominance check.

mod construction;
mod dominators;
mod look_up;
mod misuse;
mod random_calls;
mod scale;
mod shortcuts;
