//! The intermediate representation: dense tables of blocks, edges, instructions and values.
//!
//! This module stores and reads functions, and checks nothing. It can hold a malformed one, so
//! that the verifier has something to report on. Only crate-private methods change a function.
//!
//! A [`Function`] has two parts. Its [`Skeleton`] has no type parameter, and knows ops and types
//! only by number. Its [`Terms`] hold the dialect's ops and types. Most files here add methods to
//! the skeleton, so they are compiled once, in the library.

mod debug;
mod dialect;
mod erased;
pub(crate) mod error;
mod foreign;
mod function;
mod graph;
mod handle;
mod inst_lists;
mod internals;
pub mod iter;
mod kind;
mod layout;
mod links;
mod memory;
mod module;
mod names;
mod owner;
mod packed_kind;
mod permutation;
mod pool;
mod query;
mod reading;
mod shortcuts;
mod skeleton;
mod store;
mod stubs;
mod target;
mod terms;
mod throwing;
mod uses;
mod view;

pub use debug::{Declaration, InlinedCall, Inlining, SourceVar};
pub use dialect::{CellOps, Dialect, StackSlot};
pub use function::{Function, Merge, Span};
pub use handle::{Block, Edge, Handle, Inst, Value, Values};
pub use kind::{Definition, Kind, Label, Use};
pub use module::{Module, Signature};
pub use stubs::Stub;
pub use target::Target;

pub(crate) use debug::{Anchor, Mark, MarkList, Provenance};
pub(crate) use erased::{AnyFunction, AnyTerms, OpChecker, show_op, show_type};
pub(crate) use foreign::belongs_elsewhere;
pub(crate) use function::FunctionRef;
pub(crate) use handle::{Link, handle};
#[allow(unreachable_pub, reason = "the `internals` feature exports it")]
pub use kind::StoredKind;
pub(crate) use names::{Numbering, Symbol, begins_name, continues_name, write_quoted};
pub(crate) use owner::{Owner, Ownership};
pub(crate) use permutation::Permutation;
pub(crate) use skeleton::{Origin, Skeleton, Types};
pub(crate) use terms::{Callee, OpId, Terms, Ty};
pub(crate) use view::View;
