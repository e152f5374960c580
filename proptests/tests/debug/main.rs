//! Debug information: spans, inlined calls and the locations of variables.

mod all_features;
mod examples;
mod graphs;
mod helpers;
mod places;
mod probes;
mod promoting;
mod rewiring;
mod scale;
mod skipping;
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

/// The located variables at `inst`, as in `x=%1 y=%n.0`.
fn held_at(function: &Function<Basic>, inst: Inst) -> String {
    let show = |(var, value)| {
        let name = function.declaration(var).name;
        format!("{name}={}", function.show_value(value))
    };
    Vec::from_iter(function.locations().at(inst).map(show)).join(" ")
}
