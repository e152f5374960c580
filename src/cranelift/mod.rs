//! Machine code through Cranelift, with the feature `cranelift`.
//!
//! | You have | Use |
//! |---|---|
//! | a [`Function`](crate::Function) in any dialect | [`translate`], with a [`Backend`] that maps its types and ops |
//! | a front-end that writes Cranelift's instructions | [`FunctionBuilder`], in place of cranelift-frontend's |
//!
//! Both fill a [`codegen::ir::Function`], which cranelift-jit or cranelift-object then compiles.

mod backend;
mod builder;

/// The version of cranelift-codegen that this module writes for.
pub use cranelift_codegen as codegen;
/// That version's number.
pub use cranelift_codegen::VERSION;

pub use backend::{Backend, Exceptions, Place, Site, VariableRange};
pub use backend::{signature, translate, value_label, variable_ranges};
pub use builder::{
    DefVariableError, FuncInstBuilder, FunctionBuilder, FunctionBuilderContext, Switch,
    UseVariableError, Variable,
};
