//! The front-end, compiled with cranelift-frontend's builder.

#[path = "front_end.rs"]
pub(super) mod front_end;

use anyhow::Result;
use cranelift_codegen::ir::Block;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};

use crate::engines::cranelift::TARGET;

fn begin_entry(b: &mut FunctionBuilder) -> Block {
    let entry = b.create_block();
    b.switch_to_block(entry);
    b.seal_block(entry);
    entry
}

fn finalize(b: FunctionBuilder) -> Result<()> {
    b.finalize(TARGET);
    Ok(())
}
