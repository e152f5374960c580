//! Bril's SSA form. A phi is a `get` atop its block, and a `set` before each edge into that.

use std::collections::BTreeSet;

use sealant::{Block, Definition, Value};

use super::listing::Listing;
use super::names::Renaming;
use crate::{Opcode, ast};

pub(super) fn write(mut out: Listing<'_>) -> ast::Function {
    let function = out.function;
    let mut names = Renaming::new([]);
    let mut variable = |value| {
        let name = names.name(value, function.value_name(value).unwrap_or("v"));
        (name, function.ty(value))
    };
    let params = function.params(function.entry()).iter();
    let params = params.map(|&param| variable(param)).collect();
    for value in undefined_values(&out) {
        out.push(Opcode::Undef, Some(variable(value)), Vec::new());
    }
    for block in function.blocks() {
        out.begin(block);
        if block != function.entry() {
            for &phi in function.params(block) {
                out.push(Opcode::Get, Some(variable(phi)), Vec::new());
            }
        }
        for inst in function.insts(block) {
            let mut labels = Vec::new();
            if function.is_terminator(inst) {
                for (phi, arg) in inputs(&out, block) {
                    out.push(Opcode::Set, None, vec![variable(phi).0, variable(arg).0]);
                }
                labels.extend(function.successors(block).map(|it| out.labels.get(Some(it))));
            }
            let args = function.operands(inst).iter();
            let args = args.map(|&operand| variable(operand).0).collect();
            let dest = function.results(inst).next().map(&mut variable);
            out.inst(inst, dest, args, labels);
        }
    }
    out.finish(params)
}

/// Each phi that `block` feeds, with its input. Two edges to one label pass the same values.
fn inputs(out: &Listing<'_>, block: Block) -> BTreeSet<(Value, Value)> {
    let function = out.function;
    let pairs = function.outgoing(block).iter().flat_map(|&edge| {
        let phis = function.params(function.target(edge));
        phis.iter().zip(function.args(edge))
    });
    pairs.map(|(&phi, &arg)| (phi, arg)).collect()
}

fn undefined_values(out: &Listing<'_>) -> BTreeSet<Value> {
    let function = out.function;
    let used = function.blocks().flat_map(|block| {
        let operands = function.insts(block).flat_map(|it| function.operands(it));
        let edges = function.outgoing(block).iter();
        operands.chain(edges.flat_map(|&edge| function.args(edge)))
    });
    let is_undefined = |value: &Value| function.definition(*value) == Some(Definition::Undefined);
    used.copied().filter(is_undefined).collect()
}
