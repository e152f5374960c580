//! Cranelift's IR as a [`Host`]. A phi is a loose value until it is known to survive, and only then
//! becomes a parameter of its block, after the caller's own.

use alloc::{format, vec::Vec};

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    Block, BlockArg, BlockCall, DataFlowGraph, Function, SourceLoc, Type, Value,
};
use smallvec::SmallVec;

use super::flow::Flow;
use super::variables::Variables;
use super::{Variable, zero};
use crate::ssa::{Host, Index, Phis};
use crate::{Error, ErrorKind};

/// Cranelift numbers a block's parameters in 16 bits.
pub(super) const MAX_PARAMS: usize = 1 << 16;

pub(super) struct Ir<'a> {
    func: &'a mut Function,
    variables: &'a mut Variables,
    ending: Option<&'a mut Ending<'a>>,
}

/// What only the end of the construction needs.
pub(super) struct Ending<'a> {
    pub(super) flow: &'a Flow,
    /// The phis that are used, or aliases of them, among other values.
    pub(super) operands: &'a [Value],
    /// Receives a block that would have more than [`MAX_PARAMS`].
    pub(super) overfull: &'a mut Option<Block>,
}

impl<'a> Ir<'a> {
    #[inline]
    pub(super) fn new(func: &'a mut Function, variables: &'a mut Variables) -> Self {
        Self { func, variables, ending: None }
    }

    pub(super) fn with_ending(self, ending: &'a mut Ending<'a>) -> Self {
        Self { ending: Some(ending), ..self }
    }

    #[inline]
    pub(super) fn add_phi(&mut self, block: Block, variable: Variable) -> Value {
        let phi = self.add_value(block, variable);
        self.variables.phis.push((phi, block));
        phi
    }

    #[inline]
    fn add_value(&mut self, block: Block, variable: Variable) -> Value {
        let ty = self.variables.declarations[variable].ty;
        let value = loose_value(&mut self.func.dfg, block, ty);
        self.variables.follow(variable, value, SourceLoc::default());
        value
    }
}

impl Host for Ir<'_> {
    type Block = Index;
    type Variable = Index;
    type Value = Index;

    fn new_phi(&mut self, block: Index, variable: Index) -> Index {
        Index(self.add_phi(Block::from_u32(block.0), Variable::from_u32(variable.0)).as_u32())
    }

    /// Another block may yet become the entry, so the constant is [made at the end](make_zeros).
    fn unwritten(&mut self, variable: Index) -> Index {
        let value = self.add_value(Block::from_u32(0), Variable::from_u32(variable.0));
        self.variables.zeros.push(value);
        Index(value.as_u32())
    }

    fn operands(&self) -> impl Iterator<Item = Index> {
        let ending = self.ending.as_ref().expect("operands are asked for at the end");
        ending.operands.iter().map(|&value| Index(self.func.dfg.resolve_aliases(value).as_u32()))
    }

    fn remove_phi(&mut self, phi: Index, replacement: Option<Index>) {
        if let Some(replacement) = replacement {
            self.func.dfg.change_to_alias(Value::from_u32(phi.0), Value::from_u32(replacement.0));
        }
    }

    fn complete_phis(&mut self, block: Index, phis: Phis<'_, Index, Index>) {
        let ending = self.ending.as_mut().expect("phis are completed at the end");
        let (dfg, block) = (&mut self.func.stencil.dfg, Block::from_u32(block.0));
        if dfg.num_block_params(block) + phis.values().len() > MAX_PARAMS {
            *ending.overfull = Some(block);
            return;
        }
        for phi in phis.values() {
            dfg.attach_block_param(block, Value::from_u32(phi.0));
        }
        // The engine has been told of one edge for each run of edges from the same source.
        let mut edges = ending.flow.incoming(block).peekable();
        let (mut inputs, mut own) = (SmallVec::<[BlockArg; 16]>::new(), Vec::new());
        for (source, values) in phis.by_edge() {
            inputs.clear();
            inputs.extend(values.map(|it| BlockArg::Value(Value::from_u32(it.0))));
            let source = Block::from_u32(source.0);
            let branch = self.func.stencil.layout.last_inst(source).expect("it has an edge");
            let calls = dfg.insts[branch]
                .branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
            while let Some((_, position)) = edges.next_if(|edge| edge.0 == source) {
                // Copies of a `BlockCall` share its list, so that must not grow in place.
                own.clear();
                own.extend(calls[position].args(&dfg.value_lists));
                let args = own.iter().chain(&inputs).copied();
                calls[position] = BlockCall::new(block, args, &mut dfg.value_lists);
            }
        }
    }
}

/// A value that nothing defines yet. Cranelift has no call for that, but lets a parameter go.
#[inline]
pub(super) fn loose_value(dfg: &mut DataFlowGraph, block: Block, ty: Type) -> Value {
    let is_full = dfg.num_block_params(block) >= MAX_PARAMS;
    let block = if is_full { dfg.make_block() } else { block };
    let value = dfg.append_block_param(block, ty);
    dfg.swap_remove_block_param(value);
    value
}

/// Makes each of `zeros`, which are loose, an alias of a constant at the top of the entry.
pub(super) fn make_zeros(func: &mut Function, entry: Block, zeros: &[Value]) {
    let mut at = FuncCursor::new(func).at_first_insertion_point(entry);
    for &value in zeros {
        let ty = at.func.dfg.value_type(value);
        let constant = zero(&mut at, ty);
        at.func.dfg.change_to_alias(value, constant);
    }
}

pub(super) fn too_many_params(block: Block) -> Error {
    let message = format!("{block} needs more than Cranelift's {MAX_PARAMS} parameters");
    Error::new(ErrorKind::Limit, message)
}
