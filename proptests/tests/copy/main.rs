//! Copying through the builder, and the passes that are built on it.

mod all_passes;
mod copies;
mod graphs;
mod inlining;
mod misuse;
mod parity;
mod passes;
mod properties;

use sealant::basic::Basic;
use sealant::{Function, Module, text};

fn module(source: &str) -> Module<Basic> {
    text::parse(Basic, source).unwrap()
}

fn function(source: &str) -> Function<Basic> {
    module(source).functions()[0].clone()
}

fn count(function: &impl ToString, word: &str) -> usize {
    function.to_string().matches(word).count()
}
