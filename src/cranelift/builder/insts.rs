//! Adding instructions, and noting the edges among them.

use alloc::vec::Vec;
use core::panic::Location;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    Block, BlockCall, DataFlowGraph, Inst, InstBuilderBase, InstructionData, Opcode, Type, Value,
};

use super::FunctionBuilder;
use super::errors::Caller;
use crate::ErrorKind;
use crate::ssa;

const INSTS_AT_A_TIME: usize = 64;

/// Adds one instruction, through the methods of Cranelift's
/// [`InstBuilder`](cranelift_codegen::ir::InstBuilder).
pub struct FuncInstBuilder<'short, 'long: 'short> {
    builder: &'short mut FunctionBuilder<'long>,
    at: Caller,
}

/// Instructions.
impl<'a> FunctionBuilder<'a> {
    /// Adds an instruction to the current block. Branches, jump tables and `try_call`s pass only the
    /// arguments for your own block parameters.
    #[inline]
    #[track_caller]
    pub fn ins<'short>(&'short mut self) -> FuncInstBuilder<'short, 'a> {
        FuncInstBuilder { builder: self, at: Location::caller() }
    }

    /// A cursor at the end of the current block, with the current source location. An error about
    /// one of its instructions names the line of this call.
    #[inline]
    #[track_caller]
    pub fn cursor(&mut self) -> FuncCursor<'_> {
        let block = self.inserted_block(Location::caller());
        let next = Inst::from_u32(self.func.dfg.num_insts() as u32);
        self.context.lines.add_cursor(next, Location::caller());
        let cursor = FuncCursor::new(self.func).at_bottom(block);
        // The first location becomes the base of all others, and an unknown base would lose them.
        if self.srcloc.is_default() { cursor } else { cursor.with_srcloc(self.srcloc) }
    }

    /// The values that `inst` defines.
    #[inline]
    pub fn inst_results(&self, inst: Inst) -> &[Value] {
        self.func.dfg.inst_results(inst)
    }

    /// Leads each edge from the branch `inst` to `old_block` to `new_block` instead, with the same
    /// arguments. Neither block may be sealed.
    #[track_caller]
    pub fn change_jump_destination(&mut self, inst: Inst, old_block: Block, new_block: Block) {
        let at = Location::caller();
        if !self.func.dfg.inst_is_valid(inst) {
            let message = format_args!("{inst} is not part of this function");
            return self.fail(ErrorKind::ForeignHandle, message);
        }
        let dfg = &self.func.dfg;
        let [names_old, names_new] = [old_block, new_block].map(|block| {
            destinations(dfg, inst).iter().any(|call| call.block(&dfg.value_lists) == block)
        });
        if !names_old || !self.check_block(at, old_block) {
            return;
        }
        if self.context.flow[old_block].is_sealed {
            let message = format_args!("an edge is moved away from {old_block}, which is sealed");
            return self.fail(ErrorKind::SealedTarget, message);
        }
        if self.check_unsealed(at, new_block, ssa::ErrorKind::SealedTarget)
            && old_block != new_block
        {
            self.move_edges(inst, old_block, new_block);
            self.context.lines.add_move(inst, new_block, at);
            let awaited = &mut self.context.flow[old_block].awaited;
            *awaited = awaited.saturating_add(u32::from(*awaited != 0));
            if !names_new {
                self.count_branch(at, new_block);
            }
        }
    }

    fn move_edges(&mut self, branch: Inst, old: Block, new: Block) {
        let flow = &mut self.context.flow;
        flow.include(self.func.dfg.num_blocks());
        let source = self.func.layout.inst_block(branch);
        let dfg = &mut self.func.stencil.dfg;
        let calls = dfg.insts[branch]
            .branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
        for (position, call) in calls.iter_mut().enumerate() {
            if call.block(&dfg.value_lists) == old {
                // Copies of a `BlockCall` share its list, and another branch may hold one.
                *call = call.deep_clone(&mut dfg.value_lists);
                call.set_block(new, &mut dfg.value_lists);
                self.is_stale |= !source.is_some_and(|it| flow.move_edge(it, position, new));
            }
        }
    }

    /// In line, the caller writes the fields of `data` straight to the function's table.
    #[inline(always)]
    fn append(&mut self, at: Caller, data: InstructionData, controlling_type: Type) -> Inst {
        let inst = self.func.dfg.make_inst(data);
        self.place(at, inst, data.opcode(), controlling_type);
        inst
    }

    #[inline(never)]
    fn place(&mut self, at: Caller, inst: Inst, opcode: Opcode, controlling_type: Type) {
        let block = self.inserted_block(at);
        // Terminators and stores have no results, and finding that out takes a while.
        let is_terminator = opcode.is_terminator();
        if !is_terminator && opcode != Opcode::Store {
            self.func.dfg.make_inst_results(inst, controlling_type);
        }
        if self.open.is_none() {
            let message = format_args!("`{opcode}` follows the terminator of {block}");
            return self.fail_at(at, ErrorKind::AfterTerminator, message);
        }
        self.context.lines.add_inst(inst, at);
        if inst.as_u32() as usize >= self.inst_capacity {
            self.reserve_insts(block);
        }
        self.func.layout.append_inst(inst, block);
        if !self.srcloc.is_default() {
            self.func.set_srcloc(inst, self.srcloc);
        }
        if is_terminator {
            self.end_block(at, block, inst);
        }
    }

    /// Extends the function's tables of instructions. By themselves they would grow by one entry at
    /// a time, slowly. The layout has no call for this, but grows to take any instruction's number.
    #[cold]
    fn reserve_insts(&mut self, block: Block) {
        self.inst_capacity = self.func.dfg.num_insts() + INSTS_AT_A_TIME;
        let last = Inst::from_u32(self.inst_capacity as u32 - 1);
        self.func.layout.append_inst(last, block);
        self.func.layout.remove_inst(last);
        if !self.srcloc.is_default() {
            self.func.stencil.srclocs.resize(self.inst_capacity);
        }
    }

    #[inline(never)]
    fn end_block(&mut self, at: Caller, block: Block, terminator: Inst) {
        self.open = None;
        // If it had a terminator before, that has been taken out by hand.
        self.is_stale |= self.context.flow[block].terminator.is_some();
        self.context.flow.end_block(block, terminator);
        let (flow, dfg, mut refused) = (&mut self.context.flow, &self.func.dfg, None);
        flow.include(dfg.num_blocks());
        for call in destinations(dfg, terminator) {
            let target = call.block(&dfg.value_lists);
            if flow.contains(target) && !flow[target].is_sealed {
                flow.add_edge(block, target);
            } else {
                refused = refused.or(Some(target));
            }
        }
        if let Some(target) = refused {
            self.check_unsealed(at, target, ssa::ErrorKind::SealedTarget);
        }
        if self.context.flow.has_counts {
            let mut targets: Vec<Block> = self.context.flow.targets(block).collect();
            targets.sort_unstable();
            targets.dedup();
            targets.into_iter().for_each(|target| self.count_branch(at, target));
        }
    }
}

/// Where `inst` may branch to.
#[inline]
pub(super) fn destinations(dfg: &DataFlowGraph, inst: Inst) -> &[BlockCall] {
    // Two tests are easier to predict than the jump on the format in `branch_destination`.
    match &dfg.insts[inst] {
        InstructionData::Jump { destination, .. } => core::slice::from_ref(destination),
        InstructionData::Brif { blocks, .. } => blocks,
        other => {
            core::hint::cold_path();
            other.branch_destination(&dfg.jump_tables, &dfg.exception_tables)
        }
    }
}

impl<'short> InstBuilderBase<'short> for FuncInstBuilder<'short, '_> {
    #[inline]
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.builder.func.dfg
    }

    #[inline]
    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.builder.func.dfg
    }

    #[inline(always)]
    fn build(self, data: InstructionData, ctrl_typevar: Type) -> (Inst, &'short mut DataFlowGraph) {
        let inst = self.builder.append(self.at, data, ctrl_typevar);
        (inst, &mut self.builder.func.dfg)
    }

    fn build_aux_inst(&mut self, data: InstructionData, ctrl_typevar: Type) -> Inst {
        self.builder.append(self.at, data, ctrl_typevar)
    }
}
