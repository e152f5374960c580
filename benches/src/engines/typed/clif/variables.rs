//! The front-end, compiled with Sealant's builder for Cranelift's IR.

#[expect(clippy::duplicate_mod, reason = "each builder gets the very same front-end")]
#[path = "front_end.rs"]
pub(super) mod front_end;

use anyhow::Result;
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext, Variable};

use crate::engines::cranelift::TARGET;

fn finalize(b: FunctionBuilder) -> Result<()> {
    Ok(b.try_finalize(TARGET)?)
}
