//! A WebAssembly 2.0 front-end and back-end for Sealant.
//!
//! The way in is `module` and `lower`. The way out is `schedule`, `encode` and `rewrite`.
//!
//! ```
//! let bytes = wat::parse_str("(module (func (param i32) (result i32) local.get 0))")?;
//! let module = sealant_wasm::Module::parse(&bytes)?;
//! for function in module.functions() {
//!     println!("{}", function?);
//! }
//! wasmparser::validate(&module.rewrite()?)?;
//! # anyhow::Ok(())
//! ```

mod dialect;
mod encode;
mod inline;
mod lower;
mod module;
mod rewrite;
mod schedule;

pub use dialect::{Op, Type, Wasm};
pub use module::Module;
