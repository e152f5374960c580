//! Reading a function.

use super::function::Source;
use super::iter::{Blocks, Incoming, Insts, Predecessors, Successors};
use super::{
    Block, Definition, Dialect, Edge, Function, Handle, Inst, Kind, Label, Merge, Signature, Span,
    StoredKind, Value, Values,
};

/// The function as a whole.
impl<D: Dialect> Function<D> {
    /// The name that calls refer to.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The dialect of the function's ops and types.
    pub fn dialect(&self) -> &D {
        &self.dialect
    }

    /// The types that the function returns.
    pub fn return_types(&self) -> &[D::Type] {
        &self.returns
    }

    /// The name and types, as a call needs them.
    pub fn signature(&self) -> Signature<D::Type> {
        let params = self.params(self.entry()).iter().map(|&param| self.ty(param));
        Signature::new(&self.name, params, self.returns.iter().copied())
    }

    /// The block where execution begins. No edge enters it.
    #[inline]
    pub fn entry(&self) -> Block {
        Block::of(0, self.owner())
    }

    /// The blocks in the order that they were begun, from the entry.
    pub fn blocks(&self) -> Blocks<'_, D> {
        Blocks { function: self, next: self.layout.front }
    }

    /// The number of phis: the parameters of every block but the entry.
    pub fn phi_count(&self) -> usize {
        self.blocks().skip(1).map(|block| self.params(block).len()).sum()
    }

    /// Whether this function made `handle` and still has it.
    pub fn contains(&self, handle: impl Handle) -> bool {
        handle.belongs_to(self) && handle.remains_in(self)
    }
}

/// Blocks.
impl<D: Dialect> Function<D> {
    /// The block's name, if it was given one.
    #[track_caller]
    pub fn block_name(&self, block: Block) -> Option<&str> {
        self.symbol_name(self.blocks[self.own(block)].name)
    }

    /// The block's phis or, for the entry, the function's parameters.
    #[inline]
    #[track_caller]
    pub fn params(&self, block: Block) -> &[Value] {
        self.params.get(self.blocks[self.own(block)].params)
    }

    /// The block's instructions in order, the terminator last.
    #[inline]
    #[track_caller]
    pub fn insts(&self, block: Block) -> Insts<'_, D> {
        let ends = self.inst_ends(self.own(block));
        Insts { function: self, front: ends.front, back: ends.back }
    }

    /// The instruction that ends the block. Only a malformed or unfinished block has none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        let last = self.follow(self.inst_ends(self.own(block)).back)?;
        self.is_terminator(last).then_some(last)
    }

    /// The edges that leave the block, in its terminator's order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn outgoing(&self, block: Block) -> &[Edge] {
        self.inst_ends(self.own(block)).back.get().map_or(&[], |last| self.edges_of(last))
    }

    /// The edges that enter the block.
    #[track_caller]
    pub fn incoming(&self, block: Block) -> Incoming<'_, D> {
        Incoming { function: self, next: self.blocks[self.own(block)].incoming.front }
    }

    /// The target of each outgoing edge.
    #[track_caller]
    pub fn successors(&self, block: Block) -> Successors<'_, D> {
        Successors { function: self, edges: self.outgoing(block).iter() }
    }

    /// The source of each incoming edge.
    #[track_caller]
    pub fn predecessors(&self, block: Block) -> Predecessors<'_, D> {
        Predecessors(self.incoming(block))
    }

    /// What the block declares, if it is the header of a structured construct.
    #[track_caller]
    pub fn merge(&self, header: Block) -> Option<Merge> {
        let [block, continue_target] = *self.merges.get(self.own(header))?;
        Some(Merge { block: self.follow(block)?, continue_target: self.follow(continue_target) })
    }
}

/// Edges.
impl<D: Dialect> Function<D> {
    /// The block that the edge leaves.
    #[inline]
    #[track_caller]
    pub fn source(&self, edge: Edge) -> Block {
        self.inst_block(self.edge_inst(edge))
    }

    /// The block that the edge enters.
    #[inline]
    #[track_caller]
    pub fn target(&self, edge: Edge) -> Block {
        self.handle(self.edges[self.own(edge)].target.raw() as usize)
    }

    /// The values that the edge passes to its target's [`params`](Self::params).
    #[inline]
    #[track_caller]
    pub fn args(&self, edge: Edge) -> &[Value] {
        self.args.get(self.edges[self.own(edge)].args)
    }

    /// When the edge is taken.
    #[track_caller]
    pub fn label(&self, edge: Edge) -> Label<D::Type> {
        let index = self.edges[self.own(edge)].label as usize;
        self.labels.get(index).copied().unwrap_or(Label::Plain)
    }
}

/// Instructions.
impl<D: Dialect> Function<D> {
    /// What the instruction does.
    #[inline]
    #[track_caller]
    pub fn kind(&self, inst: Inst) -> Kind<'_, D> {
        match self.insts[self.own(inst)].kind {
            StoredKind::Op(ref op) => Kind::Op(op),
            StoredKind::Call(callee) => Kind::Call(self.symbols.name(callee)),
            StoredKind::Assert(ty) => Kind::Assert(ty),
            StoredKind::Guard { ty, exit } => Kind::Guard { ty, exit },
            StoredKind::ExitUnless { exit } => Kind::ExitUnless { exit },
            StoredKind::Exit { exit } => Kind::Exit { exit },
            StoredKind::Jump => Kind::Jump,
            StoredKind::Branch => Kind::Branch,
            StoredKind::Switch => Kind::Switch,
            StoredKind::Return => Kind::Return,
            StoredKind::Throw => Kind::Throw,
            StoredKind::Unreachable => Kind::Unreachable,
        }
    }

    /// The values that the instruction uses, apart from its edges' arguments.
    #[inline]
    #[track_caller]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        self.operands_of(self.own(inst))
    }

    /// The values that the instruction defines.
    #[inline]
    #[track_caller]
    pub fn results(&self, inst: Inst) -> Values {
        self.results_of(self.own(inst))
    }

    /// Whether the instruction ends its block, as an op or call does if it has handlers.
    #[inline]
    #[track_caller]
    pub fn is_terminator(&self, inst: Inst) -> bool {
        self.edge_list(self.own(inst)).is_some()
    }

    /// The block that holds the instruction.
    #[inline]
    #[track_caller]
    pub fn inst_block(&self, inst: Inst) -> Block {
        self.block_in(self.insts[self.own(inst)].block).expect("the instruction has been deleted")
    }

    /// The span that was current when the instruction was made.
    #[track_caller]
    pub fn inst_span(&self, inst: Inst) -> Option<Span> {
        *self.spans.get(self.own(inst)).unwrap_or(&self.current_span)
    }
}

/// Values.
impl<D: Dialect> Function<D> {
    /// The value's type.
    #[inline]
    #[track_caller]
    pub fn ty(&self, value: Value) -> D::Type {
        self.values[self.own(value)].ty
    }

    /// The value that stands for `value`, which differs if that was a phi and has been folded.
    ///
    /// Only handles kept from building need this. The function holds no folded phi.
    #[inline]
    #[track_caller]
    pub fn resolve(&self, value: Value) -> Value {
        let mut value = self.own(value);
        while self.values[value].source == Source::Alias {
            value.index = self.values[value].detail;
        }
        self.handle(value.index as usize)
    }

    /// Where the value is defined, or `None` if the function no longer has it.
    #[inline]
    #[track_caller]
    pub fn definition(&self, value: Value) -> Option<Definition> {
        let value = self.resolve(value);
        let data = &self.values[value];
        match data.source {
            _ if !data.is_placed(self) => None,
            Source::Result => {
                let inst = self.handle(data.detail as usize);
                Some(Definition::Result(
                    inst,
                    (value.index - self.insts[inst].first_result) as usize,
                ))
            }
            Source::Param => {
                let block = self.follow(data.block)?;
                let position = data.detail.wrapping_sub(self.first_param_number(block));
                Some(Definition::Param(block, position as usize))
            }
            Source::Undefined => Some(Definition::Undefined),
            Source::Pending | Source::Alias | Source::Nowhere => None,
        }
    }

    /// The name of the first variable that held the value.
    #[track_caller]
    pub fn value_name(&self, value: Value) -> Option<&str> {
        self.symbol_name(self.value_symbol(value))
    }

    /// The span of the value's instruction or, failing that, of its variable's declaration.
    #[track_caller]
    pub fn value_span(&self, value: Value) -> Option<Span> {
        let of_inst = match self.definition(value) {
            Some(Definition::Result(inst, _)) => self.inst_span(inst),
            _ => None,
        };
        of_inst.or_else(|| self.symbols.span(self.value_symbol(value)))
    }
}
