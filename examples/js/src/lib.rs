//! A JavaScript front-end and back-end for Sealant. Start reading at `lower`.

pub mod dialect;
mod generate;
pub mod literal;
mod lower;
mod parse;
mod scopes;

use std::{panic, thread};

use anyhow::Context;
use oxc::allocator::Allocator;
use sealant::ErrorKind;

pub use lower::{Part, Script};
pub use parse::{NESTING_LIMIT, Refusal};

/// The stack of a rehearsal, which has room for the parser on the deepest syntax that is allowed.
const PARSER_STACK: usize = 64 << 20;

/// The checks and the lowering recurse over the syntax too. Only what is used takes memory.
const LOWERING_STACK: usize = 256 << 20;

impl Script {
    /// Lowers a script's source text. The error is a [`Refusal`] if the fault is the script's.
    ///
    /// oxc's parser has no limit on nesting, and aborts the process on text that is far past
    /// [`NESTING_LIMIT`]. Let another process [`rehearse`] untrusted text first, as the command does.
    pub fn lower(source: &str) -> anyhow::Result<Self> {
        on_stack(LOWERING_STACK, || {
            let arena = Allocator::new();
            let (program, scopes) = parse::parse(&arena, source)?;
            lower::lower(program, &scopes).map_err(|error| match error.kind() {
                ErrorKind::Limit => {
                    let offset = error.span().map_or(0, |span| span.start as usize);
                    Refusal::new(source, offset, error.message()).into()
                }
                _ => error.into(),
            })
        })?
    }

    /// JavaScript that behaves as the source did.
    pub fn to_javascript(&self) -> String {
        generate::generate(self)
    }
}

/// Runs the parser alone, on a smaller stack. If the process survives, [`Script::lower`] does too.
pub fn rehearse(source: &str) -> anyhow::Result<()> {
    on_stack(PARSER_STACK, || _ = parse::run_oxc(&Allocator::new(), source))
}

fn on_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> anyhow::Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work);
        let worker =
            worker.with_context(|| format!("cannot get a stack of {} MiB", bytes >> 20))?;
        Ok(worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
    })
}
