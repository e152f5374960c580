//! cranelift-frontend's API, from `sealant::cranelift`. An unwritten variable reads as zero.

#![forbid(unsafe_code)]

use std::ops::{Deref, DerefMut};

use sealant::cranelift::FunctionBuilderContext as Context;
pub use sealant::cranelift::{FuncInstBuilder, FunctionBuilder, Switch, VERSION, Variable};

/// Sealant's context with unwritten reads allowed. `FunctionBuilder::new` takes it by coercion.
#[repr(transparent)]
pub struct FunctionBuilderContext(Context);

impl FunctionBuilderContext {
    /// A context for any number of functions in turn.
    pub fn new() -> Self {
        let mut context = Context::new();
        context.allow_unwritten();
        Self(context)
    }
}

impl Default for FunctionBuilderContext {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for FunctionBuilderContext {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.0
    }
}

impl DerefMut for FunctionBuilderContext {
    fn deref_mut(&mut self) -> &mut Context {
        &mut self.0
    }
}
