//! The editor, SSA repair, the analyses and the passes.

mod analyses;
mod behaviour;
mod edits;
mod misuse;
mod modules;
mod oracle;
mod orders;
mod passes;
mod random;
mod random_edits;
mod scale;
mod shortcuts;
mod threading;

use sealant::basic::Basic;
use sealant::{Block, Function, Inst, Value, text};

type Editor<'f> = sealant::edit::Editor<'f, Basic>;

fn parse(source: &str) -> Function<Basic> {
    text::parse(Basic, source).unwrap().functions()[0].clone()
}

fn blocks<const N: usize>(function: &Function<Basic>) -> [Block; N] {
    function.blocks().collect::<Vec<_>>().try_into().unwrap()
}

/// The parameters and results of `block`.
fn defined_in(function: &Function<Basic>, block: Block) -> Vec<Value> {
    let results = function.insts(block).flat_map(|it| function.results(it));
    function.params(block).iter().copied().chain(results).collect()
}

fn first_inst(function: &Function<Basic>, block: Block) -> Inst {
    function.insts(block).next().unwrap()
}

#[track_caller]
fn assert_prints(function: &Function<Basic>, expected: &str) {
    function.verify().unwrap();
    let printed = function.to_string();
    assert!(printed == expected.trim(), "the function is:\n{printed}");
}
