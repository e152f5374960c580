//! SSA construction for any IR, after Braun et al., *Simple and Efficient Construction of Static
//! Single Assignment Form* (CC 2013). This module sees blocks, edges and variables, never
//! instructions.
//!
//! Implement [`Host`] for your IR, and tell an [`Ssa`] of each write, read and edge.
//!
//! ```
//! use sealant::ssa::{Host, Phis, Ssa};
//!
//! #[derive(Clone, Copy, PartialEq, Eq, Debug)]
//! struct Id(u32);
//! sealant::entity::entity_impl!(Id);
//!
//! #[derive(Default)]
//! struct Ir { value_count: u32, uses: Vec<Id>, phis: Vec<(Id, Vec<(Id, Id)>)> }
//!
//! impl Ir {
//!     fn value(&mut self) -> Id { self.value_count += 1; Id(self.value_count) }
//! }
//!
//! impl Host for Ir {
//!     type Block = Id;
//!     type Variable = Id;
//!     type Value = Id;
//!     fn new_phi(&mut self, _block: Id, _variable: Id) -> Id { self.value() }
//!     fn unwritten(&mut self, _variable: Id) -> Id { Id(0) }
//!     fn operands(&self) -> impl Iterator<Item = Id> { self.uses.iter().copied() }
//!     // A real IR would note the replacement, and rewrite all uses in one pass after `finish`.
//!     fn remove_phi(&mut self, phi: Id, replacement: Option<Id>) {
//!         self.uses.iter_mut().filter(|it| **it == phi).for_each(|it| *it = replacement.unwrap());
//!     }
//!     fn complete_phis(&mut self, _block: Id, phis: Phis<'_, Id, Id>) {
//!         self.phis.extend(phis.by_phi().map(|(phi, inputs)| (phi, inputs.collect())));
//!     }
//! }
//!
//! // x = a; if … { x = b }; use x
//! let ([entry, arm, join], x) = ([Id(0), Id(1), Id(2)], Id(0));
//! let (mut ir, mut ssa) = (Ir::default(), Ssa::new(entry));
//! let (a, b) = (ir.value(), ir.value());
//! ssa.write(entry, x, a)?;
//! ssa.add_edge(&mut ir, entry, arm)?;
//! ssa.add_edge(&mut ir, entry, join)?;
//! ssa.write(arm, x, b)?;
//! ssa.add_edge(&mut ir, arm, join)?;
//! let merged = ssa.read(&mut ir, join, x)?;
//! ir.uses.push(merged);
//! ssa.finish(&mut ir)?;
//! assert_eq!(ir.phis, [(merged, vec![(entry, a), (arm, b)])]);
//! # Ok::<(), sealant::ssa::Error<Id, Id>>(())
//! ```

mod cfg;
mod checked_host;
mod construction;
mod convert;
mod engine;
mod error;
mod finish;
mod host;
pub(crate) mod ids;
mod phis;
mod rare;
mod snapshots;

pub use construction::Ssa;
pub use convert::Convert;
pub use error::{Error, ErrorKind, UndefinedRead};
pub use host::{Host, Index, Phis};

pub(crate) use cfg::{Cfg, Refusal};
pub(crate) use engine::{Engine, Ir, Tracer, WatchedRead};
pub(crate) use finish::{Evidence, Finisher, TooLarge};
pub(crate) use rare::Origin;

/// How large a function may grow, unless [`Ssa::set_size_limit`] or
/// `Builder::set_size_limit` says otherwise.
///
/// Each block, edge, variable, write, value, phi and operand counts as one, and so does each
/// instruction and each byte of a name in a builder. The manual's page on errors lists what else a
/// builder counts. At this limit a typical function takes one or two gigabytes.
pub const DEFAULT_SIZE_LIMIT: usize = 1 << 25;

/// No limit can be higher, because ids have 30 bits. The rest is a margin for the calls that are made
/// between two checks.
pub(crate) const MAX_SIZE_LIMIT: usize = 1 << 29;
