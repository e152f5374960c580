//! The typed front-end: a lowering of WebAssembly as a user would write it.
//!
//! It has five types, loads, stores, calls and a context parameter. One [`walk`] drives every
//! builder, and only the target that receives its calls differs.

mod clif;
mod dialect;
mod ours;
#[cfg(test)]
mod tests;
mod walk;

use anyhow::{Result, bail};

use super::native::Compiled;
use super::{Contender, Engine, EngineName as Name, Usage, boxed};
use crate::inputs::wasm::Body;
use clif::{Stock, Translated, Variables};
use ours::{Feature, Sealant};

pub use dialect::{Op, Wasm};

impl Contender<Body> for Name {
    fn engine(self, usage: Usage) -> Result<Box<dyn Engine<Body>>> {
        let is_named_shared = matches!(self, Name::SealantShared | Name::CraneliftFrontendShared);
        let keeps = usage == Usage::Kept;
        let memory = Memory { keeps, shares_builder: is_named_shared || !keeps };
        let sealant = |feature| boxed(|| Ok(Sealant::new(feature, memory)));
        match self {
            Name::Sealant | Name::SealantShared => sealant(Feature::None),
            Name::SealantUnchecked => sealant(Feature::Unchecked),
            Name::SealantFolding => sealant(Feature::Folding),
            Name::SealantTry => sealant(Feature::Try),
            Name::SealantTracked => sealant(Feature::Tracking),
            Name::CraneliftFrontend | Name::CraneliftFrontendShared => {
                boxed(|| Ok(Stock::new(memory)))
            }
            Name::Variables => boxed(|| Ok(Variables::new(memory))),
            Name::SealantClif if !keeps => boxed(|| Ok(Translated::new())),
            Name::SealantCompile if !keeps => boxed(|| Compiled::new(Translated::new())),
            Name::VariablesCompile if !keeps => boxed(|| Compiled::new(Variables::new(memory))),
            Name::CraneliftFrontendCompile if !keeps => boxed(|| Compiled::new(Stock::new(memory))),
            _ if keeps => bail!("the typed front-end does not run it with --kept"),
            _ => bail!("it does not take the typed front-end, so it needs --traces"),
        }
    }
}

/// What an engine carries over from one function to the next.
#[derive(Clone, Copy)]
struct Memory {
    /// Whether functions have names and spans, and are all kept.
    keeps: bool,
    /// Whether one builder, or one context, serves every function.
    shares_builder: bool,
}

impl Memory {
    const REUSED: Self = Self { keeps: false, shares_builder: true };
}
