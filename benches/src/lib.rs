//! Sealant's benchmarks: the same builder calls, replayed through Sealant and through its peers.
//!
//! [`inputs`] makes the calls, [`engines`] receive them, and [`measure`] compares the engines.
//! docs/performance.md gives the method.

extern crate alloc;

pub mod dialect;
pub mod engines;
pub mod growth;
pub mod heap;
pub mod inputs;
pub mod measure;
pub mod report;
pub mod scaling;
pub mod threads;
pub mod trace;

// The baselines must build Sealant's IR without paying for its builder, and only the library may
// change a function. So these modules, which import nothing else, are compiled here a second time.
#[allow(dead_code, unused_imports, reason = "the baselines need only a part")]
#[path = "../../src/graph/mod.rs"]
mod graph;
#[allow(dead_code, unused_imports, reason = "the baselines need only a part")]
#[path = "../../src/ir/mod.rs"]
mod ir;
