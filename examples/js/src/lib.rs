//! A JavaScript front-end and back-end for Sealant. Start reading at `lower`.

pub mod dialect;
mod generate;
pub mod literal;
mod lower;
mod parse;
mod scopes;

use std::{panic, thread};

pub use lower::{Part, Script};
pub use parse::{NESTING_LIMIT, Refusal};

/// The parser and the lowering recurse over the syntax, so they run on a stack that has room for
/// the deepest that is allowed. Only the part that is used takes memory.
const STACK_BYTES: usize = 1 << 30;

impl Script {
    /// Lowers a script's source text. The error is a [`Refusal`] if the fault is the script's.
    pub fn lower(source: &str) -> anyhow::Result<Self> {
        let work = || {
            let arena = oxc::allocator::Allocator::new();
            let (program, scopes) = parse::parse(&arena, source)?;
            Ok(lower::lower(program, &scopes)?)
        };
        thread::scope(|scope| {
            let worker = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work)?;
            worker
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    }

    /// JavaScript that behaves as the source did.
    pub fn to_javascript(&self) -> String {
        generate::generate(self)
    }
}
