//! Inlining small functions, with the library's pass.

use anyhow::Result;
use sealant::{Builder, transform};

use crate::{Module, Wasm};

/// The most instructions that an inlined function may have.
const SMALL: usize = 16;
/// The most instructions that one function may take in.
const BUDGET: usize = 1000;

impl Module<'_> {
    /// Lowers all the functions that the module defines, and inlines the calls of small ones.
    pub(crate) fn inlined(&self) -> Result<sealant::Module<Wasm<'_>>> {
        let mut lowered = sealant::Module::new(self.dialect());
        for function in self.functions() {
            lowered.add(function?)?;
        }
        let mut b = Builder::new(self.dialect(), "");
        // The encoder finds the structure anew, so the copies need not keep to declared merges.
        b.set_merges(false);
        transform::inline(&mut b, &mut lowered, BUDGET, |it| it.callee_size <= SMALL)?;
        Ok(lowered)
    }
}
