//! The typed front-end's three routes to Cranelift's IR.
//!
//! Two of them compile the same file, `front_end.rs`, each with its own `FunctionBuilder`. The
//! third builds Sealant's IR, and then runs its back-end.

mod backend;
mod imports;
mod instructions;
mod stock;
mod variables;

pub(super) use backend::Translated;
#[cfg(test)]
pub(super) use backend::translate;
#[cfg(test)]
pub(super) use imports::Imports;
pub(super) use stock::front_end::Direct as Stock;
pub(super) use variables::front_end::Direct as Variables;
