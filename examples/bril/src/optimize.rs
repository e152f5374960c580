//! What `--optimize` does. The passes are the library's, and the dialect gives only `Fold`.

use sealant::{Builder, Module, transform};

use crate::{Bril, Fault};

/// The most instructions that an inlined function may have.
const SMALL: usize = 60;
/// The most instructions that one function may take in.
const BUDGET: usize = 2000;

/// Inlines small functions, and then simplifies every function. All of them stay, in their order.
pub fn optimize(module: &mut Module<Bril>) -> Result<(), Fault> {
    let mut b = Builder::new(Bril, "");
    b.set_merges(false);
    transform::inline(&mut b, module, BUDGET, |call| call.callee_size <= SMALL)?;
    for function in module.functions_mut() {
        transform::simplify(&mut b, function)?;
    }
    Ok(())
}
