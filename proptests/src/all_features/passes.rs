//! The library's own passes, in a random order.

use sealant::edit::Editor;
use sealant::{Builder, Error, Module, passes, transform};

use super::Sets;
use crate::Rng;

type Pass = fn(&mut Editor<'_, Sets>) -> Result<usize, Error>;

const PASSES: [Pass; 5] = [
    passes::resolve_throws,
    passes::remove_unreachable_blocks,
    passes::remove_redundant_phis,
    passes::remove_dead_instructions,
    passes::split_critical_edges,
];

/// Inlines some calls, simplifies some functions, and then runs a few passes on each function.
pub fn run_random_passes(module: &mut Module<Sets>, seed: u64) -> Result<(), Error> {
    let mut rng = Rng::new(seed);
    let mut b = Builder::new(*module.dialect(), "");
    transform::inline(&mut b, module, 1000, |_| rng.one_in(2))?;
    for function in module.functions_mut() {
        if rng.one_in(2) {
            transform::simplify(&mut b, function)?;
        }
        let mut editor = Editor::new(function)?;
        for _ in 0..6 {
            rng.pick(&PASSES)(&mut editor)?;
        }
    }
    Ok(())
}
