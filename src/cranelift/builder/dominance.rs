//! Checking that each value's definition dominates its uses, and explaining a use where it does not.
//!
//! An edge may move until the function is finalized, so only the finished function is judged. As in
//! Cranelift's verifier, a use in an unreachable block needs only a definition somewhere.

use alloc::{collections::BTreeMap, format, vec::Vec};

use cranelift_codegen::ir::{Block, Function, Inst, Value, ValueDef};

use super::FunctionBuilder;
use super::errors::{Caller, show_blocks};
use super::variables::Access;
use crate::graph::dominators::{DominatorTree, path_avoiding};
use crate::ir::error::show_location;
use crate::ssa::Index;
use crate::{Error, ErrorKind};

impl FunctionBuilder<'_> {
    /// Checks every use, once the phis are in place. A wrong write is no fault by itself, since
    /// nothing may read it.
    pub(super) fn check_dominance(&self, at: Caller, entry: Block) -> Result<(), Error> {
        let (func, graph) = (&*self.func, self.context.flow.graph(entry));
        let tree = DominatorTree::of_indices(&graph, func.dfg.num_blocks());
        for block in func.layout.blocks() {
            for inst in func.layout.block_insts(block) {
                let is_wrong = |&value: &Value| !is_available(func, &tree, value, block, inst);
                if let Some(value) = func.dfg.inst_values(inst).find(is_wrong) {
                    return Err(self.explain(at, entry, value, inst));
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn explain(&self, finalized_at: Caller, entry: Block, value: Value, inst: Inst) -> Error {
        let (func, lines) = (&*self.func, &self.context.lines);
        let value = func.dfg.resolve_aliases(value);
        let block = func.layout.inst_block(inst).expect("the survey has seen it");
        let usage = format!("{value} is used in {block}");
        let home = home(func, value);
        let mut error = match home {
            None => {
                let message = format!("{usage}, but its definition is not in the layout");
                Error::new(ErrorKind::Dominance, message)
            }
            Some(home) if home == block => {
                let message = format!("{usage} before its definition");
                Error::new(ErrorKind::UseBeforeDefinition, message)
            }
            Some(home) => {
                let message = format!("{usage}, but a path there avoids its definition in {home}");
                Error::new(ErrorKind::Dominance, message)
            }
        };
        error = error.at(lines.of_inst(inst).or(Some(finalized_at)));
        if let Some(line) = self.line_of_definition(value) {
            error = error.note(format!("{value} is defined at {}", show_location(line)));
        }
        match home.filter(|&home| home != block) {
            Some(home) => {
                self.add_path(self.add_write(error, entry, value, home), entry, home, block)
            }
            None => error,
        }
    }

    /// A phi has the line of the first read that gave it.
    fn line_of_definition(&self, value: Value) -> Option<Caller> {
        let (dfg, lines) = (&self.func.dfg, &self.context.lines);
        if let ValueDef::Result(inst, _) = dfg.value_def(value) {
            return lines.of_inst(inst);
        }
        let mut reads = self.context.variables.reads.iter();
        let is_of_value = |read: &&Access| dfg.resolve_aliases(read.value) == value;
        lines.of_param(value).or_else(|| Some(reads.find(is_of_value)?.at))
    }

    /// Names a write that has carried `value` out of the blocks that `home` dominates.
    fn add_write(&self, error: Error, entry: Block, value: Value, home: Block) -> Error {
        let tree = DominatorTree::new(&self.context.flow.graph(entry));
        let wrong = self.context.variables.writes.iter().find(|write| {
            self.func.dfg.resolve_aliases(write.value) == value
                && !tree.dominates(node(home), node(write.block))
        });
        let Some(write) = wrong else { return error };
        let (variable, block, line) = (write.variable, write.block, show_location(write.at));
        error.note(format!("{value} is written to {variable} in {block}, at {line}"))
    }

    /// Names a path to `block` that avoids `home`, and the calls most likely to have made that path.
    fn add_path(&self, error: Error, entry: Block, home: Block, block: Block) -> Error {
        let graph = self.context.flow.graph(entry);
        let path: Vec<Index> = path_avoiding(&graph, node(block), |it| it == node(home))
            .expect("a block that does not dominate can be avoided");
        let mut error = error.note(format!("on the path {}", show_blocks(&path)));

        // Each branch on the path, with the target that the path takes from it.
        let mut edges = BTreeMap::new();
        for pair in path.windows(2) {
            let branch = self.func.layout.last_inst(Block::from_u32(pair[0].0));
            edges.insert(branch.expect("it has an edge"), Block::from_u32(pair[1].0));
        }
        let lines = &self.context.lines;
        if let Some(line) = edges.keys().next_back().and_then(|&branch| lines.of_inst(branch)) {
            let line = show_location(line);
            error = error.note(format!("the branch on that path that was built last is at {line}"));
        }
        if let Some(line) = lines.of_move(|branch, target| edges.get(&branch) == Some(&target)) {
            let line = show_location(line);
            error = error.note(format!("an edge was moved onto that path at {line}"));
        }
        error
    }
}

/// Whether `inst`, which is in `block`, may use `value`.
fn is_available(
    func: &Function,
    tree: &DominatorTree<Index>,
    value: Value,
    block: Block,
    inst: Inst,
) -> bool {
    match func.dfg.value_def(value) {
        ValueDef::Result(definition, _) if func.layout.inst_block(definition) == Some(block) => {
            func.layout.pp_cmp(definition, inst).is_lt() || !tree.is_reachable(node(block))
        }
        _ => home(func, value).is_some_and(|home| tree.dominates(node(home), node(block))),
    }
}

/// The block that defines `value`, if that is in the layout.
fn home(func: &Function, value: Value) -> Option<Block> {
    match func.dfg.value_def(value) {
        ValueDef::Result(inst, _) => func.layout.inst_block(inst),
        ValueDef::Param(block, _) => Some(block).filter(|&it| func.layout.is_block_inserted(it)),
        ValueDef::Union(..) => None,
    }
}

fn node(block: Block) -> Index {
    Index(block.as_u32())
}
