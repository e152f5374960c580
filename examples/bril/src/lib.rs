//! A front-end for [Bril](https://capra.cs.cornell.edu/bril/), the teaching IR.
//!
//! [`parse`] reads a program, [`lower`] gives its SSA form, and [`run`] interprets that.
//!
//! ```
//! let program = sealant_bril::parse("@main(n: int) { n: int = add n n; print n; }")?;
//! let module = sealant_bril::lower(program, Default::default())?;
//! let mut output = Vec::new();
//! sealant_bril::run(&module, &["21".into()], &mut output)?;
//! assert_eq!(output, b"42\n");
//! # anyhow::Ok(())
//! ```

pub mod ast;
pub mod flow;
pub mod runtime;
pub mod typed;

mod dialect;
mod fold;
mod lines;
mod llvm;
mod lower;
mod opcode;
mod optimize;
mod read;
mod run;
mod source;
mod types;
mod write;

pub use dialect::{Bril, Check, Op};
pub use llvm::to_llvm;
pub use lower::{Options, lower};
pub use opcode::Opcode;
pub use optimize::optimize;
pub use read::parse;
pub use run::run;
pub use source::{Fault, Source};
pub use types::{Literal, Type};
pub use write::{to_plain, to_ssa};
