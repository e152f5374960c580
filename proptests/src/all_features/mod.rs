//! Random programs that use every feature of the builder at once.
//!
//! They are programs of [`crate::lang`] in the dialect [`Sets`]. Their lowering mixes helpers with
//! raw blocks, and adds inferred types, guards, side exits, handler tables and tracked variables.
//! Folding and merges are on or off at random.
//!
//! ```
//! use sealant_proptests::all_features::{Sample, run_random_passes};
//!
//! let sample = Sample::random(7);
//! let mut module = sample.lower().unwrap();
//! run_random_passes(&mut module, 7).unwrap();
//! sample.check(&module, "after passes").unwrap();
//! ```

mod dialect;
mod lower;
mod passes;
mod sample;

pub use dialect::{ANY, BOOL, CELL, INT, Machine, Set, Sets, like, multiples};
pub use lower::FORBIDDEN;
pub use passes::run_random_passes;
pub use sample::Sample;
