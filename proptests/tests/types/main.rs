//! Inference, assertions, guards, folding and resolving throws.

mod bytecode;
mod dynamic;
mod exits;
mod folding;
mod guards;
mod locations;
mod promises;
mod properties;
mod scale;
mod throws;
mod untyped;
