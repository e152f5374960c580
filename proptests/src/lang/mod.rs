//! A small language with every construct that the builder offers, for testing any of them.
//!
//! [`random_program`] makes a program, and [`evaluate`] runs it from its syntax. [`lower`] builds it
//! in the dialect [`Lang`], and [`run`] must then see the same [`Behaviour`], after any pass too.

mod dialect;
mod evaluate;
mod lower;
mod random;
mod syntax;
mod world;

pub use dialect::{LANG, Lang, Op, Type, has_type};
pub use evaluate::{evaluate, variables_at_prints};
pub(crate) use lower::{Lowering, Style};
pub use lower::{lower, lower_tracked, lower_with};
pub use random::{Features, random_program};
pub use syntax::{Expr, FIRST_SHARED, Stmt, VARIABLES};
pub use world::{Behaviour, World, run};
