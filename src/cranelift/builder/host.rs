//! Cranelift's IR as a [`Host`]. A phi is a loose value until it is known to survive, and only then
//! becomes a parameter of its block, after the caller's own.

use alloc::{vec, vec::Vec};

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::immediates::Ieee16;
use cranelift_codegen::ir::{
    Block, BlockArg, BlockCall, Function, Inst, InstBuilder, SourceLoc, Type, Value, ValueLabel,
    types,
};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use super::Variable;
use crate::ssa::{Host, Phis};

/// Cranelift numbers a block's parameters in 16 bits.
pub(super) const MAX_PARAMS: usize = 1 << 16;

const NO_EDGE: u32 = u32::MAX;

pub(super) struct Tables {
    pub(super) entry: Block,
    pub(super) variables: PrimaryMap<Variable, Declaration>,
    pub(super) blocks: SecondaryMap<Block, BlockState>,
    edges: Vec<Edge>,
    /// The values that need stack maps, with repeats.
    pub(super) references: Vec<Value>,
    pub(super) labels: Vec<(Value, ValueLabel, SourceLoc)>,
    /// A block that would have more than [`MAX_PARAMS`].
    pub(super) overfull: Option<Block>,
    incoming: Vec<Edge>,
    inputs: Vec<BlockArg>,
    own_args: Vec<BlockArg>,
}

#[derive(Clone, Copy)]
pub(super) struct Declaration {
    pub(super) ty: Type,
    pub(super) has_values: bool,
    pub(super) is_reference: bool,
    pub(super) label: Option<ValueLabel>,
}

#[derive(Clone, Copy)]
pub(super) struct BlockState {
    latest_edge: u32,
    pub(super) is_begun: bool,
    pub(super) is_ended: bool,
}

#[derive(Clone, Copy)]
struct Edge {
    branch: Inst,
    /// The position among the branch's destinations.
    position: u32,
    /// The edge before this one into the same block.
    earlier: u32,
}

impl Declaration {
    #[inline]
    pub(super) fn new(ty: Type) -> Self {
        Self { ty, has_values: false, is_reference: false, label: None }
    }
}

impl BlockState {
    pub(super) fn has_edges(self) -> bool {
        self.latest_edge != NO_EDGE
    }
}

impl Default for Tables {
    fn default() -> Self {
        Self {
            entry: Block::new(0),
            variables: PrimaryMap::new(),
            blocks: SecondaryMap::with_default(BlockState {
                latest_edge: NO_EDGE,
                is_begun: false,
                is_ended: false,
            }),
            edges: Vec::new(),
            references: Vec::new(),
            labels: Vec::new(),
            overfull: None,
            incoming: Vec::new(),
            inputs: Vec::new(),
            own_args: Vec::new(),
        }
    }
}

impl Tables {
    pub(super) fn restart(&mut self, entry: Block) {
        self.entry = entry;
        self.variables.clear();
        self.blocks.clear();
        self.blocks[entry].is_begun = true;
        self.edges.clear();
        self.references.clear();
        self.labels.clear();
        self.overfull = None;
    }

    /// Makes room for a new block. The map by itself would grow by one entry at a time, slowly.
    #[inline]
    pub(super) fn add_block(&mut self, block: Block) {
        if self.blocks.get(block).is_none() {
            self.blocks.resize(block.index() + 16);
        }
    }

    /// Notes that `variable` holds `value`.
    #[inline]
    pub(super) fn follow(&mut self, variable: Variable, value: Value, from: SourceLoc) {
        let declaration = &mut self.variables[variable];
        declaration.has_values = true;
        if declaration.is_reference {
            self.references.push(value);
        }
        if let Some(label) = declaration.label {
            self.labels.push((value, label, from));
        }
    }

    /// Notes an edge, and says whether it is the branch's first to `target`. The construction need
    /// not hear of the others, since variables are the same on all of them.
    #[inline]
    pub(super) fn add_edge(&mut self, branch: Inst, position: usize, target: Block) -> bool {
        let index = self.edges.len() as u32;
        let earlier = core::mem::replace(&mut self.blocks[target].latest_edge, index);
        let is_first = self.edges.get(earlier as usize).is_none_or(|edge| edge.branch != branch);
        self.edges.push(Edge { branch, position: position as u32, earlier });
        is_first
    }
}

pub(super) struct Ir<'a> {
    func: &'a mut Function,
    tables: &'a mut Tables,
    /// Needed only at the end.
    pub(super) branches_with_args: &'a [Inst],
}

impl<'a> Ir<'a> {
    #[inline]
    pub(super) fn new(func: &'a mut Function, tables: &'a mut Tables) -> Self {
        Self { func, tables, branches_with_args: &[] }
    }
}

impl Host for Ir<'_> {
    type Block = Block;
    type Variable = Variable;
    type Value = Value;

    fn new_phi(&mut self, block: Block, variable: Variable) -> Value {
        let ty = self.tables.variables[variable].ty;
        let phi = self.func.dfg.append_block_param(block, ty);
        self.func.dfg.swap_remove_block_param(phi);
        self.tables.follow(variable, phi, SourceLoc::default());
        phi
    }

    fn unwritten(&mut self, variable: Variable) -> Value {
        let ty = self.tables.variables[variable].ty;
        let value = zero_in_entry(self.func, self.tables.entry, ty);
        self.tables.follow(variable, value, SourceLoc::default());
        value
    }

    fn operands(&self) -> impl Iterator<Item = Value> {
        // `inst_values` on every instruction would take several times as long.
        let dfg = &self.func.dfg;
        let insts = (0..dfg.num_insts()).map(Inst::new);
        let operands = insts.flat_map(|inst| dfg.inst_args(inst)).copied();
        let branches = self.branches_with_args.iter();
        operands.chain(branches.flat_map(|&branch| dfg.inst_values(branch)))
    }

    fn remove_phi(&mut self, phi: Value, replacement: Option<Value>) {
        if let Some(replacement) = replacement {
            self.func.dfg.change_to_alias(phi, replacement);
        }
    }

    fn complete_phis(&mut self, block: Block, phis: Phis<'_, Block, Value>) {
        let (dfg, tables) = (&mut self.func.stencil.dfg, &mut *self.tables);
        if dfg.num_block_params(block) + phis.values().len() > MAX_PARAMS {
            tables.overfull = Some(block);
            return;
        }
        for phi in phis.values() {
            dfg.attach_block_param(block, phi);
        }
        tables.incoming.clear();
        let mut next = tables.blocks[block].latest_edge;
        while let Some(&edge) = tables.edges.get(next as usize) {
            tables.incoming.push(edge);
            next = edge.earlier;
        }
        let by_branch = tables.incoming.chunk_by(|a, b| a.branch == b.branch).rev();
        for (edges, (_, inputs)) in by_branch.zip(phis.by_edge()) {
            tables.inputs.clear();
            tables.inputs.extend(inputs.map(BlockArg::Value));
            let calls = dfg.insts[edges[0].branch]
                .branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
            for edge in edges {
                // Copies of a `BlockCall` share its list, so that must not grow in place.
                let call = &mut calls[edge.position as usize];
                tables.own_args.clear();
                tables.own_args.extend(call.args(&dfg.value_lists));
                let args = tables.own_args.iter().chain(&tables.inputs).copied();
                *call = BlockCall::new(block, args, &mut dfg.value_lists);
            }
        }
    }
}

pub(super) fn zero_in_entry(func: &mut Function, entry: Block, ty: Type) -> Value {
    zero(&mut FuncCursor::new(func).at_first_insertion_point(entry), ty)
}

/// Emits the value of any type whose bits are all zero.
pub(in crate::cranelift) fn zero(at: &mut FuncCursor<'_>, ty: Type) -> Value {
    match ty {
        types::F16 => at.ins().f16const(Ieee16::with_bits(0)),
        types::F32 => at.ins().f32const(0.0),
        types::F64 => at.ins().f64const(0.0),
        types::I128 => {
            let low = zero(at, types::I64);
            at.ins().uextend(ty, low)
        }
        _ if ty.is_int() => at.ins().iconst(ty, 0),
        _ if ty.is_dynamic_vector() => {
            let lane = zero(at, ty.lane_type());
            at.ins().splat(ty, lane)
        }
        _ => {
            let bytes = vec![0; ty.bytes() as usize];
            let constant = at.func.dfg.constants.insert(bytes.into());
            match ty {
                types::F128 => at.ins().f128const(constant),
                _ => at.ins().vconst(ty, constant),
            }
        }
    }
}
