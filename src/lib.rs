//! Builds minimal SSA form on the fly, and checks dominance after every call.
//!
//! A front-end reads and writes variables through a [`Builder`], which places the phis and gives a
//! [`Function`]. Ops and types come from your [`Dialect`], or from the ready-made one in [`basic`].
//! A mistake is an [`Error`] that names the line that made it, in release builds too.
//!
//! ```
//! use sealant::Builder;
//! use sealant::basic::{self, Basic, Datum::Int, Op, Type};
//!
//! // x = 1; while x < n { x = x + x }; return x
//! let mut b = Builder::new(Basic, "next_power_of_two");
//! b.set_merges(false); // Only structured targets, such as shader formats, need merges.
//! let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
//! let one = b.op(Op::Int(1), []);
//! b.write(x, one);
//!
//! let doubling = b.begin_loop();
//! let so_far = b.read(x);
//! let is_less = b.op(Op::Lt, [so_far, n]);
//! b.break_unless(is_less, &doubling);
//! let doubled = b.op(Op::Add, [so_far, so_far]);
//! b.write(x, doubled);
//! b.end_loop(doubling);
//!
//! let result = b.read(x);
//! b.ret([result]);
//!
//! let function = b.finish()?;
//! assert_eq!(function.phi_count(), 1);
//! assert_eq!(basic::run(&function, &[Int(100)])?, [Int(128)]);
//! # Ok::<(), sealant::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | lower branches, loops, exceptions and closures | [`Builder`], and its tokens in [`control`] |
//! | infer types, guard them and fold constants | [`types`] |
//! | read a function | [`Function`], [`analysis`] |
//! | change it | [`edit`], [`passes`] |
//! | inline, promote stack slots, simplify or lower it | [`transform`], [`copy`] |
//! | check all of it | [`Function::verify`] |
//! | print, parse or draw it | [`text`], [`dot`] |
//! | run it | [`interpret`] |
//! | write a back-end | [`emit`] |
//! | compile it with Cranelift | `cranelift`, with the feature of that name |
//! | use the algorithms on an IR of your own | [`ssa`], [`dominators`] |
//!
//! The [manual] has three parts. Begin with the [tutorial](manual::tutorial), and then read the
//! [guide](manual#guides) for what you are building. Look the rest up in the
//! [reference](manual#reference).
//!
//! The crate needs `alloc` and atomics, but not `std`.

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

extern crate alloc;
#[cfg(feature = "cranelift")]
extern crate std;

pub mod analysis;
pub mod basic;
#[cfg(feature = "cranelift")]
pub mod cranelift;
pub mod dot;
pub mod edit;
pub mod emit;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
pub mod interpret;
#[cfg(all(doc, not(doctest)))]
pub mod manual;
pub mod passes;
pub mod ssa;
pub mod text;
pub mod transform;
pub mod types;

mod budgets;
mod builder;
mod draft;
mod graph;
mod ir;
mod language;
mod prune;
mod table;
mod verify;

/// Dense ids and the maps that they index. Every handle is such an id.
pub use cranelift_entity as entity;

#[doc(inline)]
pub use builder::copy;
#[doc(inline)]
pub use builder::tokens as control;
pub use builder::{Builder, Closure, ExitState, Unwritten, Var};
#[doc(inline)]
pub use graph::dominators;
pub use ir::error::{BranchTaken, Error, ErrorKind, UndefinedRead, Way};
#[doc(inline)]
pub use ir::iter;
pub use ir::{
    Block, CellOps, Declaration, Definition, Dialect, Edge, Function, Handle, InlinedCall,
    Inlining, Inst, Kind, Label, Merge, Module, Signature, SourceVar, Span, StackSlot, Stub,
    Target, Use, Value, Values,
};
pub use verify::{Construct, ConstructKind, Constructs, Report};
