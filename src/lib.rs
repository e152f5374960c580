//! Builds minimal SSA form on the fly, and checks dominance after every call.

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

extern crate alloc;

pub mod analysis;

pub mod basic;

mod builder;

pub mod dominators;

pub mod dot;

pub mod edit;

pub mod emit;

mod error;

mod graph;

pub mod interpret;

mod ir;

pub mod text;

pub mod passes;

pub mod ssa;

pub mod types;

mod verify;

#[doc(inline)]
pub use builder::tokens as control;
pub use builder::{Builder, Closure, Target, Unwritten, Var};
/// Dense ids and the maps that they index. Every handle is such an id.
pub use cranelift_entity as entity;
pub use error::{Error, ErrorKind, UndefinedRead};
pub use ir::{
    Block, CellOps, Definition, Dialect, Edge, Function, Handle, Inst, Kind, Label, Merge, Module,
    Signature, Span, Use, Value, Values,
};
pub use verify::Report;
