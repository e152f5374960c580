//! Debug information: spans, inlined calls and the locations of variables.

mod examples;
mod graphs;
mod helpers;
mod places;
mod probes;
mod promoting;
mod scale;
mod slots;

use sealant::basic::Basic;
use sealant::{Dialect, Function, Inst, text};

fn parse(source: &str) -> Function<Basic> {
    text::parse(Basic, source).unwrap().functions()[0].clone()
}

/// The instructions of the reachable blocks.
fn insts<D: Dialect>(function: &Function<D>) -> Vec<Inst> {
    let blocks = function.reverse_postorder().into_iter();
    blocks.flat_map(|block| function.insts(block)).collect()
}
