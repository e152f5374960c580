//! Reading a skeleton. [The public queries](super::query) of the same names say what each means.

use super::iter::{Blocks, Incoming, Insts, Predecessors, Successors};
use super::skeleton::Source;
use super::{
    Block, Definition, Edge, Handle, Inst, Label, Merge, Skeleton, Span, Ty, Value, Values,
};

/// The function as a whole.
impl Skeleton {
    #[inline]
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    #[inline]
    pub(crate) fn return_types(&self) -> &[Ty] {
        &self.returns
    }

    #[inline]
    pub(crate) fn entry(&self) -> Block {
        Block::of(0, self.owner())
    }

    #[inline]
    pub(crate) fn blocks(&self) -> Blocks<'_, ()> {
        Blocks::new(self, self.layout.front)
    }

    pub(crate) fn phi_count(&self) -> usize {
        self.blocks().skip(1).map(|block| self.params(block).len()).sum()
    }

    #[inline]
    pub(crate) fn contains(&self, handle: impl Handle) -> bool {
        handle.belongs_to(self) && handle.remains_in(self)
    }
}

/// Blocks.
impl Skeleton {
    #[inline]
    #[track_caller]
    pub(crate) fn block_name(&self, block: Block) -> Option<&str> {
        self.symbol_name(self.blocks[self.own(block)].name)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn params(&self, block: Block) -> &[Value] {
        self.params.get(self.blocks[self.own(block)].params)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn insts(&self, block: Block) -> Insts<'_, ()> {
        let ends = self.inst_ends(self.own(block));
        Insts::new(self, ends.front, ends.back)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn terminator(&self, block: Block) -> Option<Inst> {
        let last = self.follow(self.inst_ends(self.own(block)).back)?;
        self.is_terminator(last).then_some(last)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn outgoing(&self, block: Block) -> &[Edge] {
        self.inst_ends(self.own(block)).back.get().map_or(&[], |last| self.edges_of(last))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn incoming(&self, block: Block) -> Incoming<'_, ()> {
        Incoming::new(self, self.blocks[self.own(block)].incoming.front)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn successors(&self, block: Block) -> Successors<'_, ()> {
        Successors::new(self, self.outgoing(block).iter())
    }

    #[inline]
    #[track_caller]
    pub(crate) fn predecessors(&self, block: Block) -> Predecessors<'_, ()> {
        Predecessors(self.incoming(block))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn merge(&self, header: Block) -> Option<Merge> {
        let [block, continue_target] = *self.merges.get(self.own(header))?;
        Some(Merge { block: self.follow(block)?, continue_target: self.follow(continue_target) })
    }
}

/// Edges.
impl Skeleton {
    #[inline]
    #[track_caller]
    pub(crate) fn source(&self, edge: Edge) -> Block {
        self.inst_block(self.edge_inst(edge))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn target(&self, edge: Edge) -> Block {
        self.handle(self.edges[self.own(edge)].target.raw() as usize)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn args(&self, edge: Edge) -> &[Value] {
        self.args.get(self.edges[self.own(edge)].args)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn label(&self, edge: Edge) -> Label<Ty> {
        let index = self.edges[self.own(edge)].label as usize;
        self.labels.get(index).copied().unwrap_or(Label::Plain)
    }
}

/// Instructions.
impl Skeleton {
    #[inline]
    #[track_caller]
    pub(crate) fn operands(&self, inst: Inst) -> &[Value] {
        self.operands_of(self.own(inst))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn results(&self, inst: Inst) -> Values {
        self.results_of(self.own(inst))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn is_terminator(&self, inst: Inst) -> bool {
        self.edge_list(self.own(inst)).is_some()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn inst_block(&self, inst: Inst) -> Block {
        self.block_in(self.insts[self.own(inst)].block).expect("the instruction has been deleted")
    }

    #[inline]
    #[track_caller]
    pub(crate) fn inst_span(&self, inst: Inst) -> Option<Span> {
        *self.spans.get(self.own(inst)).unwrap_or(&self.current_span)
    }
}

/// Values.
impl Skeleton {
    #[inline]
    #[track_caller]
    pub(crate) fn ty(&self, value: Value) -> Ty {
        self.values[self.own(value)].ty()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn resolve(&self, value: Value) -> Value {
        let mut value = self.own(value);
        while self.values[value].is(Source::Alias) {
            value.index = self.values[value].detail;
        }
        self.handle(value.index as usize)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn definition(&self, value: Value) -> Option<Definition> {
        let value = self.resolve(value);
        let data = &self.values[value];
        match data.source() {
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

    #[inline]
    #[track_caller]
    pub(crate) fn value_name(&self, value: Value) -> Option<&str> {
        self.symbol_name(self.value_symbol(value))
    }

    #[track_caller]
    pub(crate) fn value_span(&self, value: Value) -> Option<Span> {
        let of_inst = match self.definition(value) {
            Some(Definition::Result(inst, _)) => self.inst_span(inst),
            _ => None,
        };
        of_inst.or_else(|| self.symbols.span(self.value_symbol(value)))
    }
}
