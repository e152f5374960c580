//! The back-end: from Sealant's IR to Cranelift's.

mod calls;
#[cfg(all(target_arch = "x86_64", unix))]
mod collector;
#[cfg(all(target_arch = "x86_64", unix))]
mod debugger;
#[cfg(all(target_arch = "x86_64", unix))]
mod dialect;
mod hooks;
#[cfg(all(target_arch = "x86_64", unix))]
mod lowering;
#[cfg(all(target_arch = "x86_64", unix))]
mod programs;
#[cfg(all(target_arch = "x86_64", unix))]
mod properties;
