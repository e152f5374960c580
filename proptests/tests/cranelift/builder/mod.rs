//! `FunctionBuilder`: Sealant's variables on Cranelift's IR.

mod calls;
#[cfg(all(target_arch = "x86_64", unix))]
mod variables;
