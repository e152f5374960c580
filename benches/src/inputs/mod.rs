//! Where inputs come from: real modules, stress shapes and seeded generators.

pub mod ast;
pub mod random;
pub mod shapes;
pub mod wasm;
