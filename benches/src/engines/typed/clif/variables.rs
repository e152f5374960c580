//! The front-end, compiled with Sealant's builder for Cranelift's IR.

#[expect(clippy::duplicate_mod, reason = "each builder gets the very same front-end")]
#[path = "front_end.rs"]
pub(super) mod front_end;

use anyhow::Result;
use cranelift_codegen::ir::{Block, types};
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext, Variable};

fn begin_entry(b: &mut FunctionBuilder) -> Block {
    b.entry()
}

fn finalize(b: FunctionBuilder) -> Result<()> {
    Ok(b.finalize(types::I64)?)
}
