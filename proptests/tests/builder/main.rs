//! The builder: construction, the dominance check after each call, warnings and limits.

mod all_features;
mod construction;
mod last_checks;
mod limits;
mod look_up;
mod misuse;
mod old_reads;
mod random_calls;
mod scale;
mod shortcuts;
mod warnings;
mod warnings_in_constructs;
