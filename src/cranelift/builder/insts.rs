//! Adding instructions, and telling the construction of the edges among them.

use core::panic::Location;

use cranelift_codegen::ir::{DataFlowGraph, Inst, InstBuilderBase, InstructionData, Type, Value};

use super::FunctionBuilder;
use super::errors::Caller;
use super::host::Ir;
use crate::ErrorKind;

/// Adds one instruction, through the methods of Cranelift's
/// [`InstBuilder`](cranelift_codegen::ir::InstBuilder).
pub struct Inserter<'b, 'a> {
    builder: &'b mut FunctionBuilder<'a>,
    at: Caller,
}

/// Instructions.
impl<'a> FunctionBuilder<'a> {
    /// Adds an instruction to the current block. Branches, jump tables and `try_call`s pass only the
    /// arguments for your own block parameters.
    #[inline]
    #[track_caller]
    pub fn ins(&mut self) -> Inserter<'_, 'a> {
        Inserter { builder: self, at: Location::caller() }
    }

    /// The values that `inst` defines.
    pub fn inst_results(&self, inst: Inst) -> &[Value] {
        self.func.dfg.inst_results(inst)
    }

    #[inline]
    fn append(&mut self, at: Caller, data: InstructionData, controlling_type: Type) -> Inst {
        let (inst, block) = (self.func.dfg.make_inst(data), self.current);
        let opcode = data.opcode();
        // No terminator has results, and finding that out takes a while.
        if !opcode.is_terminator() {
            self.func.dfg.make_inst_results(inst, controlling_type);
        }
        if self.is_ended {
            let message = format_args!("`{opcode}` follows the terminator of {block}");
            self.fail_at(at, ErrorKind::AfterTerminator, message);
            return inst;
        }
        self.func.layout.append_inst(inst, block);
        if !self.srcloc.is_default() {
            self.func.set_srcloc(inst, self.srcloc);
        }
        if opcode.is_terminator() {
            self.end_block(at, inst);
        }
        inst
    }

    fn end_block(&mut self, at: Caller, inst: Inst) {
        self.is_ended = true;
        self.context.tables.blocks[self.current].is_ended = true;
        let data = self.func.dfg.insts[inst];
        if let InstructionData::BranchTable { table, .. } = data
            && !self.context.used_jump_tables.insert(table)
        {
            let message = format_args!("{table} belongs to another `br_table`");
            return self.fail_at(at, ErrorKind::Misuse, message);
        }
        // An exception table can also hold values as contexts.
        let mut has_args = data.exception_table().is_some();
        for position in 0.. {
            let dfg = &self.func.dfg;
            let calls = data.branch_destination(&dfg.jump_tables, &dfg.exception_tables);
            let Some(call) = calls.get(position) else {
                break;
            };
            let target = call.block(&dfg.value_lists);
            has_args |= call.len(&dfg.value_lists) != 0;
            if self.check_block(at, target) && self.context.tables.add_edge(inst, position, target)
            {
                let mut ir = Ir::new(self.func, &mut self.context.tables);
                if let Err(error) = self.context.ssa.add_edge(&mut ir, self.current, target) {
                    self.refuse(at, error);
                }
            }
        }
        if has_args {
            self.context.branches_with_args.push(inst);
        }
    }
}

impl<'b> InstBuilderBase<'b> for Inserter<'b, '_> {
    #[inline]
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.builder.func.dfg
    }

    #[inline]
    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.builder.func.dfg
    }

    #[inline]
    fn build(self, data: InstructionData, controlling_type: Type) -> (Inst, &'b mut DataFlowGraph) {
        let inst = self.builder.append(self.at, data, controlling_type);
        (inst, &mut self.builder.func.dfg)
    }

    fn build_aux_inst(&mut self, data: InstructionData, controlling_type: Type) -> Inst {
        self.builder.append(self.at, data, controlling_type)
    }
}
