//! Reading the parts of a function that only the library sees.

use super::skeleton::Source;
use super::{
    Block, Edge, Handle, Inst, Link, Origin, Owner, Ownership, Skeleton, Symbol, Ty, Value,
};

impl Skeleton {
    /// Panics unless this function made `handle`.
    #[inline]
    #[track_caller]
    pub(crate) fn own<H: Handle>(&self, handle: H) -> H {
        if !self.made(handle) {
            self.panic_at_foreign(&{ handle });
        }
        handle
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn panic_at_foreign(&self, handle: &dyn core::fmt::Debug) -> ! {
        panic!("{}", super::belongs_elsewhere(format_args!("{handle:?}"), &self.name))
    }

    /// Whether this function made `handle`, even if it has since been deleted.
    #[inline]
    pub(crate) fn made(&self, handle: impl Handle) -> bool {
        handle.belongs_to(self)
    }

    /// The owner of every handle of a function that is no clone, such as a builder's.
    #[inline]
    pub(crate) fn owner(&self) -> Owner {
        self.ownership.original()
    }

    #[inline]
    pub(crate) fn ownership(&self) -> &Ownership {
        &self.ownership
    }

    #[inline]
    pub(crate) fn follow<H: Handle>(&self, link: Link<H>) -> Option<H> {
        link.is_some().then(|| H::owned_by(link.raw(), self))
    }

    /// Whether the function is known to pass `verify`, so that the library need not run it again.
    #[inline]
    pub(crate) fn is_verified(&self) -> bool {
        self.is_verified
    }

    /// Whoever changes a verified function without checking the change must clear this.
    pub(crate) fn set_verified(&mut self, is_verified: bool) {
        self.is_verified = is_verified;
    }

    /// The handle with this index, marked as this function's.
    #[inline]
    pub(crate) fn handle<H: Handle>(&self, index: usize) -> H {
        H::owned_by(index as u32, self)
    }

    /// One more than the largest index of a block, deleted and unplaced ones included.
    #[inline]
    pub(crate) fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub(crate) fn edge_bound(&self) -> usize {
        self.edges.len()
    }

    #[inline]
    pub(crate) fn inst_bound(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub(crate) fn value_bound(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub(crate) fn next_block(&self, block: Block) -> Option<Block> {
        self.follow(self.blocks[block].neighbours.back)
    }

    #[inline]
    pub(crate) fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.follow(self.inst_neighbours(inst).back)
    }

    #[inline]
    pub(crate) fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.follow(self.inst_neighbours(inst).front)
    }

    /// A terminator's edges, even if it stands in the middle of a malformed block.
    #[inline]
    pub(crate) fn edges_of(&self, inst: Inst) -> &[Edge] {
        let edges = self.edge_list(inst);
        edges.map_or(&[], |edges| self.successors.get(edges))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn edge_inst(&self, edge: Edge) -> Inst {
        self.follow(self.edges[self.own(edge)].inst).expect("the edge has been deleted")
    }

    #[inline]
    pub(crate) fn origin(&self, inst: Inst) -> Origin {
        self.insts[inst].origin
    }

    pub(crate) fn set_origin(&mut self, inst: Inst, origin: Origin) {
        self.insts[inst].origin = origin;
    }

    /// The block that must dominate the uses of `value`: the entry for an undefined one, and none
    /// for a deleted one. A removed phi keeps its own block. A terminator's result has the target of
    /// its normal edge, unless it is the exception or another edge enters that block.
    #[inline]
    pub(crate) fn home(&self, value: Value) -> Option<Block> {
        let data = &self.values[value];
        if !data.block.is_some() {
            return self.home_past_edge(value);
        }
        if self.links.is_some() && data.is(Source::Result) {
            self.block_in(data.block)
        } else {
            self.follow(data.block)
        }
    }

    /// Whether `value` is a phi, or was one until it was removed. It need not have been placed.
    #[inline]
    pub(crate) fn is_phi(&self, value: Value) -> bool {
        let data = &self.values[value];
        !matches!(data.source(), Source::Result | Source::Undefined) && data.block.raw() != 0
    }

    /// Like [`ty`](Self::ty), for a value that the function itself has given.
    #[inline(always)]
    pub(crate) fn type_of(&self, value: Value) -> Ty {
        self.values[value].ty()
    }

    /// The type of `value`, if this function, which is no clone, made it.
    #[inline(always)]
    pub(crate) fn type_if_made(&self, value: Value) -> Option<Ty> {
        let data = self.values.get(value)?;
        self.owner().admits(value.owner).then_some(data.ty())
    }

    /// The type of `value`, if this function, which is no clone, made it and it is sure to be
    /// available in `block`: it was last seen there, or the entry defines it.
    #[inline(always)]
    pub(crate) fn type_if_available(&self, value: Value, block: Block) -> Option<Ty> {
        let data = self.values.get(value)?;
        let is_available = (data.seen_in == block.into()) | (data.block.raw() == 0);
        (value.owner == self.owner() && is_available).then_some(data.ty())
    }

    /// How many parameters `block` has, if this function, which is no clone, made it.
    #[inline(always)]
    pub(crate) fn param_count_if_made(&self, block: Block) -> Option<usize> {
        let data = self.blocks.get(block)?;
        self.owner().admits(block.owner).then(|| data.params.len())
    }

    #[track_caller]
    pub(crate) fn value_symbol(&self, value: Value) -> Symbol {
        self.values[self.own(value)].name
    }

    #[inline]
    pub(crate) fn symbol_name(&self, symbol: Symbol) -> Option<&str> {
        Some(self.symbols.name(symbol)).filter(|name| !name.is_empty())
    }

    /// Every operand and argument that was ever stored, in no order, among slots that hold no
    /// valid handle. Those of deleted instructions count too.
    pub(crate) fn use_slots(&self) -> impl Iterator<Item = Value> {
        self.operands.slots().iter().chain(self.args.slots()).copied()
    }

    /// Whether any block declares a merge.
    pub(crate) fn has_merges(&self) -> bool {
        self.merges.items().iter().any(|[block, _]| block.is_some())
    }

    /// Every block that was ever made, placed or not.
    pub(crate) fn all_blocks(&self) -> impl Iterator<Item = Block> + use<> {
        let ownership = self.ownership.clone();
        let indices = 0..self.blocks.len() as u32;
        indices.map(move |index| Block::of(index, ownership.of::<Block>(index)))
    }
}
