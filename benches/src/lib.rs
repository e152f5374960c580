//! Sealant's benchmarks: the same builder calls, replayed through Sealant and through its peers.
//!
//! [`inputs`] makes the calls, [`engines`] receive them, and [`measure`] compares the engines.
//! [`compile_time`] measures what each library adds to a user's build.
//! docs/performance.md gives the method.

pub mod compile_time;
pub mod dialect;
pub mod engines;
pub mod growth;
pub mod inputs;
pub mod measure;
pub mod report;
pub mod scaling;
pub mod threads;
pub mod trace;
