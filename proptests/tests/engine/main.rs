//! Construction and the incremental dominance check.

mod construction;
