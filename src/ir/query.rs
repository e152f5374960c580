//! Reading a function: the public queries, which its skeleton and its terms answer.

use alloc::vec::Vec;
use core::fmt::Display;

use super::iter::{Blocks, Incoming, Insts, Predecessors, Successors};
use super::{
    Block, Definition, Dialect, Edge, Function, Handle, Inst, Kind, Label, Merge, Signature, Span,
    Stub, Use, Value, Values,
};

/// The function as a whole.
impl<D: Dialect> Function<D> {
    /// The name that calls refer to.
    #[inline]
    pub fn name(&self) -> &str {
        self.skeleton.name()
    }

    /// The dialect of the function's ops and types.
    #[inline]
    pub fn dialect(&self) -> &D {
        self.terms.dialect()
    }

    /// The types that the function returns.
    #[inline]
    pub fn return_types(&self) -> &[D::Type] {
        self.terms.returns()
    }

    /// The name and types, as a call needs them.
    #[inline]
    pub fn signature(&self) -> Signature<D::Type> {
        let params = self.params(self.entry()).iter().map(|&param| self.ty(param));
        Signature::new(self.name(), params, self.return_types().iter().copied())
    }

    /// The block where execution begins. No edge enters it.
    #[inline]
    pub fn entry(&self) -> Block {
        self.skeleton.entry()
    }

    /// The blocks in the order that they were begun, from the entry.
    #[inline]
    pub fn blocks(&self) -> Blocks<'_, D> {
        self.skeleton.blocks().of_dialect()
    }

    /// The number of phis: the parameters of every block but the entry.
    #[inline]
    pub fn phi_count(&self) -> usize {
        self.skeleton.phi_count()
    }

    /// Whether this function made `handle` and still has it.
    #[inline]
    pub fn contains(&self, handle: impl Handle) -> bool {
        self.skeleton.contains(handle)
    }
}

/// Blocks.
impl<D: Dialect> Function<D> {
    /// The block's name, if it was given one.
    #[inline]
    #[track_caller]
    pub fn block_name(&self, block: Block) -> Option<&str> {
        self.skeleton.block_name(block)
    }

    /// The block's phis or, for the entry, the function's parameters.
    #[inline]
    #[track_caller]
    pub fn params(&self, block: Block) -> &[Value] {
        self.skeleton.params(block)
    }

    /// The block's instructions in order, the terminator last.
    #[inline]
    #[track_caller]
    pub fn insts(&self, block: Block) -> Insts<'_, D> {
        self.skeleton.insts(block).of_dialect()
    }

    /// The instruction that ends the block. Only a malformed or unfinished block has none.
    #[inline]
    #[track_caller]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.skeleton.terminator(block)
    }

    /// The edges that leave the block, in its terminator's order.
    #[inline]
    #[track_caller]
    pub fn outgoing(&self, block: Block) -> &[Edge] {
        self.skeleton.outgoing(block)
    }

    /// The edges that enter the block.
    #[inline]
    #[track_caller]
    pub fn incoming(&self, block: Block) -> Incoming<'_, D> {
        self.skeleton.incoming(block).of_dialect()
    }

    /// The target of each outgoing edge.
    #[inline]
    #[track_caller]
    pub fn successors(&self, block: Block) -> Successors<'_, D> {
        self.skeleton.successors(block).of_dialect()
    }

    /// The source of each incoming edge.
    #[inline]
    #[track_caller]
    pub fn predecessors(&self, block: Block) -> Predecessors<'_, D> {
        self.skeleton.predecessors(block).of_dialect()
    }

    /// What the block declares, if it is the header of a structured construct.
    #[inline]
    #[track_caller]
    pub fn merge(&self, header: Block) -> Option<Merge> {
        self.skeleton.merge(header)
    }

    /// The unreachable blocks that a pass may empty but not delete, since reachable headers declare
    /// them. Each comes once, by its header's index, and a loop's continue target before its merge.
    ///
    /// ```
    /// let mut b = sealant::Builder::new(sealant::basic::Basic, "forever");
    /// let the_loop = b.begin_loop();
    /// b.end_loop(the_loop);
    /// let function = b.finish()?;
    /// let tree = function.dominators();
    /// assert_eq!(function.stubs(|block| tree.is_reachable(block)).len(), 1, "the loop's merge");
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline]
    pub fn stubs(&self, is_reachable: impl Fn(Block) -> bool) -> Vec<Stub> {
        self.skeleton.stubs(&is_reachable)
    }

    /// The block as text and errors spell it: `loop.2`, or `block.2` if it has no name.
    #[inline]
    #[track_caller]
    pub fn show_block(&self, block: Block) -> impl Display + '_ {
        self.skeleton.show_block(block)
    }
}

/// Edges.
impl<D: Dialect> Function<D> {
    /// The block that the edge leaves.
    #[inline]
    #[track_caller]
    pub fn source(&self, edge: Edge) -> Block {
        self.skeleton.source(edge)
    }

    /// The block that the edge enters.
    #[inline]
    #[track_caller]
    pub fn target(&self, edge: Edge) -> Block {
        self.skeleton.target(edge)
    }

    /// The values that the edge passes to its target's [`params`](Self::params).
    #[inline]
    #[track_caller]
    pub fn args(&self, edge: Edge) -> &[Value] {
        self.skeleton.args(edge)
    }

    /// When the edge is taken.
    #[inline]
    #[track_caller]
    pub fn label(&self, edge: Edge) -> Label<D::Type> {
        self.skeleton.label(edge).map(|ty| self.terms.ty(ty))
    }
}

/// Instructions.
impl<D: Dialect> Function<D> {
    /// What the instruction does.
    #[inline]
    #[track_caller]
    pub fn kind(&self, inst: Inst) -> Kind<'_, D> {
        self.typed().kind(inst)
    }

    /// The values that the instruction uses, apart from its edges' arguments.
    #[inline]
    #[track_caller]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        self.skeleton.operands(inst)
    }

    /// The values that the instruction defines.
    #[inline]
    #[track_caller]
    pub fn results(&self, inst: Inst) -> Values {
        self.skeleton.results(inst)
    }

    /// Whether the instruction ends its block, as an op or call does if it has handlers.
    #[inline]
    #[track_caller]
    pub fn is_terminator(&self, inst: Inst) -> bool {
        self.skeleton.is_terminator(inst)
    }

    /// The block that holds the instruction.
    #[inline]
    #[track_caller]
    pub fn inst_block(&self, inst: Inst) -> Block {
        self.skeleton.inst_block(inst)
    }

    /// The span that was current when the instruction was made.
    #[inline]
    #[track_caller]
    pub fn inst_span(&self, inst: Inst) -> Option<Span> {
        self.skeleton.inst_span(inst)
    }
}

/// Values.
impl<D: Dialect> Function<D> {
    /// The value's type.
    #[inline]
    #[track_caller]
    pub fn ty(&self, value: Value) -> D::Type {
        self.typed().ty(value)
    }

    /// The value that stands for `value`, which differs if that was a phi and has been removed.
    ///
    /// Only handles kept from building need this. The function holds no removed phi.
    #[inline]
    #[track_caller]
    pub fn resolve(&self, value: Value) -> Value {
        self.skeleton.resolve(value)
    }

    /// Where the value is defined, or `None` if the function no longer has it.
    #[inline]
    #[track_caller]
    pub fn definition(&self, value: Value) -> Option<Definition> {
        self.skeleton.definition(value)
    }

    /// The name of the first variable that held the value.
    #[inline]
    #[track_caller]
    pub fn value_name(&self, value: Value) -> Option<&str> {
        self.skeleton.value_name(value)
    }

    /// The span of the value's instruction or, failing that, of its variable's declaration.
    #[inline]
    #[track_caller]
    pub fn value_span(&self, value: Value) -> Option<Span> {
        self.skeleton.value_span(value)
    }

    /// The block that holds a use. An edge's argument is used in the edge's source.
    #[inline]
    #[track_caller]
    pub fn use_block(&self, place: Use) -> Block {
        self.skeleton.use_block(place)
    }

    /// The instruction that holds a use. An edge's argument belongs to the edge's terminator.
    #[inline]
    #[track_caller]
    pub fn use_inst(&self, place: Use) -> Inst {
        self.skeleton.use_inst(place)
    }

    /// The value as text and errors spell it: `%i.7`, or `%7` if it has no name.
    #[inline]
    #[track_caller]
    pub fn show_value(&self, value: Value) -> impl Display + '_ {
        self.skeleton.show_value(value)
    }
}
