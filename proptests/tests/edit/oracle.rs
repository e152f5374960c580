//! Plain searches that say what the clever code must find.

use std::collections::BTreeSet;

use sealant::basic::Basic;
use sealant::{Block, Definition, Function, Inst, Value};

pub type Blocks = BTreeSet<Block>;

/// The ends of all paths from `starts` that keep to `allowed` blocks.
pub fn search(
    function: &Function<Basic>,
    starts: impl IntoIterator<Item = Block>,
    allowed: impl Fn(Block) -> bool,
) -> Blocks {
    let allowed = |block: &Block| allowed(*block);
    let starts = starts.into_iter().filter(allowed);
    sealant_proptests::search(starts, |block| function.successors(block).filter(allowed))
}

pub fn reachable(function: &Function<Basic>) -> Blocks {
    search(function, [function.entry()], |_| true)
}

pub fn dominates(function: &Function<Basic>, a: Block, b: Block) -> bool {
    !search(function, [function.entry()], |it| it != a).contains(&b)
}

/// The operands of `inst`, and the arguments of its edges.
pub fn used_by(function: &Function<Basic>, inst: Inst) -> Vec<Value> {
    let edges = function.outgoing(function.inst_block(inst)).iter();
    let args = edges.filter(|_| function.is_terminator(inst)).flat_map(|&it| function.args(it));
    function.operands(inst).iter().chain(args).copied().collect()
}

/// Whether every path to `user` passes the definition of `value`.
pub fn is_available(function: &Function<Basic>, value: Value, user: Inst) -> bool {
    let block = function.inst_block(user);
    match function.definition(value) {
        None => false,
        Some(Definition::Undefined) => true,
        Some(Definition::Param(home, _)) => dominates(function, home, block),
        Some(Definition::Result(inst, _)) if function.is_terminator(inst) => {
            let is_exception = function.results(inst).next_back() == Some(value);
            let normal = function.successors(function.inst_block(inst)).next().unwrap();
            let is_past_edge = !is_exception
                && function.incoming(normal).count() == 1
                && dominates(function, normal, block);
            if inst != user {
                return is_past_edge;
            }
            let mut edges = function.outgoing(block).iter().enumerate();
            (is_past_edge || !function.operands(user).contains(&value))
                && edges.all(|(at, &it)| {
                    is_exception == (at > 0) || !function.args(it).contains(&value)
                })
        }
        Some(Definition::Result(inst, _)) if function.inst_block(inst) == block => {
            function.insts(block).take_while(|&it| it != user).any(|it| it == inst)
                || !reachable(function).contains(&block)
        }
        Some(Definition::Result(inst, _)) => dominates(function, function.inst_block(inst), block),
    }
}

pub fn every_use_is_available(function: &Function<Basic>) -> bool {
    let mut insts = function.blocks().flat_map(|it| function.insts(it));
    insts.all(|inst| used_by(function, inst).into_iter().all(|it| is_available(function, it, inst)))
}

/// All that a caller can see of a function.
pub fn snapshot(function: &Function<Basic>) -> String {
    let handles = function.blocks().map(|block| {
        let (incoming, insts) = (function.incoming(block), function.insts(block));
        (Vec::from_iter(incoming), Vec::from_iter(insts), function.outgoing(block))
    });
    format!("{function}\n{:?}", Vec::from_iter(handles))
}
