//! Construction and the incremental dominance check.

mod construction;
mod dominators;
mod look_up;
mod misuse;
mod old_reads;
mod random_calls;
mod scale;
mod shortcuts;
