//! Leaving SSA: what a back-end needs to write a function out, in any dialect.
//!
//! [`Slots`] gives each value a variable and turns phis into copies on edges. That is enough for a
//! target with `goto`. For one without, [`Structure`] arranges the blocks and copies in nested
//! blocks, loops and ifs. [`PhiNodes`] serves a target that keeps SSA form. All three are tables
//! about a function, which stays as it is.
//!
//! This module adds no instructions. To add one, call [`Builder::emit`](crate::Builder::emit) while
//! building, or [`Editor::insert`](crate::edit::Editor::insert) afterwards.

mod order;
mod phi_nodes;
mod slots;
mod structure;

pub use phi_nodes::{Node, PhiNodes};
pub use slots::{Move, Place, Slot, Slots, Source, VariableSlots};
pub use structure::{Scope, Step, Structure, Test};
