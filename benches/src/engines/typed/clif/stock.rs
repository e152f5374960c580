//! The front-end, compiled with cranelift-frontend's builder.

#[path = "front_end.rs"]
pub(super) mod front_end;

use anyhow::Result;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};

use crate::engines::cranelift::TARGET;

fn finalize(b: FunctionBuilder) -> Result<()> {
    b.finalize(TARGET);
    Ok(())
}
