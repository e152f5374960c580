//! One walk over the function as the caller has left it.
//!
//! It finds the faults of the layout, the phis that are used, and whether the graph is still the one
//! that the builder saw. It also proves most functions *plain*: each operand and each written value
//! is a phi, or is defined earlier in the layout, in a block that dominates its use. A phi's
//! arguments come from writes, so a plain function needs no other check of dominance. A function
//! that has an alias, an unusual layout or a wrong use is not plain, and gets the exact check.

use alloc::{format, string::String, vec::Vec};

use cranelift_codegen::entity::{EntityRef, EntitySet};
use cranelift_codegen::ir::{
    Block, BlockArg, ExceptionTable, ExceptionTableItem, Function, Inst, InstructionData,
    JumpTable, Value,
};

use super::flow::Flow;
use super::insts::destinations;
use super::layout_tree::{LayoutTree, Subtree};
use super::variables::Variables;
use crate::ErrorKind;

#[derive(Default)]
pub(super) struct Survey {
    /// The blocks of the layout.
    pub(super) blocks: Vec<Block>,
    /// Among these are all the phis that instructions use, or aliases of them.
    pub(super) operands: Vec<Value>,
    pub(super) is_plain: bool,
    /// Whether the edges or the variables' values have been changed by hand.
    pub(super) is_changed: bool,
    tree: LayoutTree,
    /// For each value, the blocks where it may be used. There are none until the walk has met it.
    scopes: Vec<Subtree>,
    is_used: Vec<bool>,
    jump_tables: EntitySet<JumpTable>,
    exception_tables: EntitySet<ExceptionTable>,
}

/// Something that is wrong with the function, and the instruction to blame if there is one.
pub(super) struct Fault {
    pub(super) kind: ErrorKind,
    pub(super) message: String,
    pub(super) inst: Option<Inst>,
}

impl Survey {
    /// Walks `func`, which has an entry.
    pub(super) fn run(
        &mut self,
        func: &mut Function,
        flow: &Flow,
        variables: &Variables,
    ) -> Result<(), Fault> {
        self.list_blocks(func)?;
        self.is_plain = self.tree.find(flow, &self.blocks);
        self.define_loose_values(func, variables);
        self.walk(func, flow)?;
        for write in &variables.writes {
            self.is_plain &= self.scopes[write.value.index()].contains(self.tree.of(write.block));
        }

        self.operands.clear();
        // After a replay, a zero may stand for a phi too.
        for value in variables.loose_values() {
            self.is_changed |= func.dfg.value_is_alias(value);
            if self.is_used[value.index()] {
                self.operands.push(value);
            }
        }
        if !self.is_plain {
            self.find_aliases(func, variables)?;
        }
        Ok(())
    }

    /// Drops each empty block, as the one after a `return` often is. An edge into it is then refused.
    fn list_blocks(&mut self, func: &mut Function) -> Result<(), Fault> {
        self.blocks.clear();
        let mut next = func.layout.entry_block();
        while let Some(block) = next {
            next = func.layout.next_block(block);
            if self.blocks.len() == func.dfg.num_blocks() || !func.dfg.block_is_valid(block) {
                let message = format!("the layout has {block} twice, or it is of another function");
                return fault(ErrorKind::Malformed, message, None);
            }
            if func.layout.first_inst(block).is_some() || self.blocks.is_empty() {
                self.blocks.push(block);
            } else {
                func.layout.remove_block(block);
            }
        }
        Ok(())
    }

    fn define_loose_values(&mut self, func: &Function, variables: &Variables) {
        self.scopes.clear();
        self.scopes.resize(func.dfg.num_values(), Subtree::default());
        self.is_used.clear();
        self.is_used.resize(func.dfg.num_values(), false);
        for &(phi, block) in &variables.phis {
            self.scopes[phi.index()] = self.tree.of(block);
        }
        for zero in &variables.zeros {
            self.scopes[zero.index()] = self.tree.of(self.blocks[0]);
        }
    }

    fn walk(&mut self, func: &Function, flow: &Flow) -> Result<(), Fault> {
        self.jump_tables.clear();
        self.exception_tables.clear();
        let dfg = &func.dfg;
        let (mut edge_count, mut is_changed) = (0, false);
        let is_used = &mut self.is_used[..self.scopes.len()];
        let (scopes, here) = (&mut self.scopes[..], Subtree::default());
        let mut values = Values { scopes, is_used, here, are_in_scope: true };
        for &block in &self.blocks {
            values.here = self.tree.of(block);
            let branch = values.walk_block(func, block)?;
            if let InstructionData::BranchTable { table, .. } = dfg.insts[branch] {
                claim(self.jump_tables.insert(table), table, branch)?;
            } else if let Some(table) = dfg.insts[branch].exception_table() {
                claim(self.exception_tables.insert(table), table, branch)?;
                contexts(func, table).for_each(|value| values.note_use(value));
            }
            let (calls, mut known) = (destinations(dfg, branch), flow.targets(block));
            edge_count += calls.len();
            for call in calls {
                let target = call.block(&dfg.value_lists);
                is_changed |= known.next() != Some(target);
                if !self.tree.is_below_entry(target) {
                    return refuse_target(func, branch, target);
                }
                for arg in call.args(&dfg.value_lists) {
                    if let BlockArg::Value(value) = arg {
                        values.note_use(value);
                    }
                }
            }
        }
        self.is_plain &= values.are_in_scope;
        self.is_changed = is_changed || edge_count != flow.edge_count();
        Ok(())
    }

    /// An alias may stand for a phi. The engine has taken a written one for a value of its own.
    #[cold]
    fn find_aliases(&mut self, func: &Function, variables: &Variables) -> Result<(), Fault> {
        for inst in self.blocks.iter().flat_map(|&block| func.layout.block_insts(block)) {
            for value in func.dfg.inst_values(inst) {
                if !func.dfg.value_is_valid(value) {
                    let message = format!("{value} is not part of this function");
                    return fault(ErrorKind::ForeignHandle, message, Some(inst));
                }
                self.operands.extend(func.dfg.value_is_alias(value).then_some(value));
            }
        }
        self.is_changed |= variables.writes.iter().any(|it| func.dfg.value_is_alias(it.value));
        Ok(())
    }
}

/// The tables of values, during the walk.
struct Values<'a> {
    scopes: &'a mut [Subtree],
    is_used: &'a mut [bool],
    here: Subtree,
    are_in_scope: bool,
}

impl Values<'_> {
    /// Notes the definitions and operands of `block`, and returns its terminator.
    #[inline]
    fn walk_block(&mut self, func: &Function, block: Block) -> Result<Inst, Fault> {
        let (dfg, layout) = (&func.dfg, &func.layout);
        self.define(dfg.block_params(block));
        let mut next = layout.first_inst(block);
        while let Some(inst) = next {
            next = layout.next_inst(inst);
            let data = &dfg.insts[inst];
            // The commonest formats are spelt out, since `arguments` is a call and then a loop.
            match *data {
                InstructionData::UnaryImm { .. } => {}
                InstructionData::Unary { arg, .. } | InstructionData::Load { arg, .. } => {
                    self.note_use(arg)
                }
                InstructionData::Binary { args, .. } | InstructionData::IntCompare { args, .. } => {
                    args.into_iter().for_each(|value| self.note_use(value));
                }
                InstructionData::Store { args, .. } => {
                    args.into_iter().for_each(|value| self.note_use(value));
                    continue;
                }
                InstructionData::Jump { .. } if next.is_none() => return Ok(inst),
                InstructionData::Brif { arg, .. } if next.is_none() => {
                    self.note_use(arg);
                    return Ok(inst);
                }
                _ => {
                    data.arguments(&dfg.value_lists).iter().for_each(|&value| self.note_use(value));
                    if data.opcode().is_terminator() {
                        return next.map_or(Ok(inst), |extra| refuse_extra(func, block, extra));
                    }
                }
            }
            self.define(dfg.inst_results(inst));
        }
        fault(
            ErrorKind::Unterminated,
            format!("{block} has no terminator"),
            layout.last_inst(block),
        )
    }

    #[inline]
    fn define(&mut self, values: &[Value]) {
        match values {
            [only] => self.scopes[only.index()] = self.here,
            _ => values.iter().for_each(|value| self.scopes[value.index()] = self.here),
        }
    }

    #[inline]
    fn note_use(&mut self, value: Value) {
        match (self.scopes.get(value.index()), self.is_used.get_mut(value.index())) {
            (Some(scope), Some(is_used)) if scope.contains(self.here) => *is_used = true,
            (_, is_used) => {
                core::hint::cold_path();
                self.are_in_scope = false;
                is_used.into_iter().for_each(|is_used| *is_used = true);
            }
        }
    }
}

/// A table holds the arguments for its targets' phis, which differ from branch to branch.
fn claim(is_unused: bool, table: impl core::fmt::Display, branch: Inst) -> Result<(), Fault> {
    if is_unused {
        Ok(())
    } else {
        fault(ErrorKind::Misuse, format!("{table} belongs to another branch"), Some(branch))
    }
}

#[cold]
fn refuse_extra(func: &Function, block: Block, extra: Inst) -> Result<Inst, Fault> {
    let opcode = func.dfg.insts[extra].opcode();
    let message = format!("`{opcode}` follows the terminator of {block}");
    fault(ErrorKind::AfterTerminator, message, Some(extra))
}

#[cold]
fn refuse_target(func: &Function, branch: Inst, target: Block) -> Result<(), Fault> {
    if func.layout.entry_block() == Some(target) {
        let message = format!("an edge enters {target}, which is the entry");
        return fault(ErrorKind::SealedTarget, message, Some(branch));
    }
    if func.layout.first_inst(target).is_some() {
        let message = format!("{target} has code, but has been cut out of the layout");
        return fault(ErrorKind::Malformed, message, Some(branch));
    }
    fault(ErrorKind::Unterminated, format!("{target} has no terminator"), Some(branch))
}

/// The values that an exception table gives the unwinder, to interpret its tags by.
pub(super) fn contexts(func: &Function, table: ExceptionTable) -> impl Iterator<Item = Value> {
    func.dfg.exception_tables[table].items().filter_map(|item| match item {
        ExceptionTableItem::Context(value) => Some(value),
        _ => None,
    })
}

#[cold]
pub(super) fn fault<T>(kind: ErrorKind, message: String, inst: Option<Inst>) -> Result<T, Fault> {
    Err(Fault { kind, message, inst })
}
