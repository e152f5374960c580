//! What the construction asks of the caller's IR.

use core::marker::PhantomData;

use cranelift_entity::EntityRef;

use super::def::Def;
use super::engine::id;

/// An IR that [`Ssa`](super::Ssa) can place phis in. They may be phi nodes or block parameters.
///
/// Ids are the host's own, and must be dense: the tables grow to the largest index.
pub trait Host {
    /// A block's id.
    type Block: EntityRef;
    /// A mutable variable's id.
    type Variable: EntityRef;
    /// A value's id.
    type Value: EntityRef;

    /// Makes a phi for `variable` at the top of `block`, without inputs so far.
    fn new_phi(&mut self, block: Self::Block, variable: Self::Variable) -> Self::Value;

    /// What `variable` holds before any write, and on edges from unreachable blocks.
    ///
    /// The value must be available everywhere. Each variable is asked about at most once.
    fn unwritten(&mut self, variable: Self::Variable) -> Self::Value;

    /// Every value that an instruction uses, in any order and with repeats.
    ///
    /// This is asked once, at the end. A phi that none of them depends on is removed.
    fn operands(&self) -> impl Iterator<Item = Self::Value>;

    /// Removes `phi`, at the end. Its uses take `replacement`, which is never removed itself.
    ///
    /// There is no replacement only if the phi has no uses.
    fn remove_phi(&mut self, phi: Self::Value, replacement: Option<Self::Value>);

    /// Gives the remaining phis of `block` their inputs, after all removals.
    fn complete_phis(&mut self, block: Self::Block, phis: Phis<'_, Self::Block, Self::Value>);
}

/// One block's phis with their inputs, to be read by phi or by edge.
///
/// Phis are in the order that they were made, and edges in the order that they were added.
pub struct Phis<'a, Block, Value> {
    predecessors: &'a [u32],
    /// Each phi's value, and where its inputs begin.
    phis: &'a [(u32, u32)],
    inputs: &'a [Def],
    ids: PhantomData<(Block, Value)>,
}

impl<'a, Block: EntityRef, Value: EntityRef> Phis<'a, Block, Value> {
    pub(super) fn new(predecessors: &'a [u32], phis: &'a [(u32, u32)], inputs: &'a [Def]) -> Self {
        Self {
            predecessors,
            phis,
            inputs,
            ids: PhantomData,
        }
    }

    /// The phis themselves.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> {
        self.phis.iter().map(|&(value, _)| id(value))
    }

    /// For phi nodes: each phi, with the predecessor and the input of each edge.
    pub fn by_phi(
        &self,
    ) -> impl Iterator<Item = (Value, impl ExactSizeIterator<Item = (Block, Value)>)> {
        self.phis.iter().map(|&(value, first)| {
            let pairs = self.predecessors.iter().zip(&self.inputs[first as usize..]);
            (
                id(value),
                pairs.map(|(&from, input)| (id(from), id(input.index()))),
            )
        })
    }

    /// For block parameters: each edge's source, with the argument for each phi.
    pub fn by_edge(&self) -> impl Iterator<Item = (Block, impl ExactSizeIterator<Item = Value>)> {
        self.predecessors
            .iter()
            .enumerate()
            .map(move |(edge, &from)| {
                let input = move |&(_, first): &(u32, u32)| self.inputs[first as usize + edge];
                (
                    id(from),
                    self.phis.iter().map(move |phi| id(input(phi).index())),
                )
            })
    }
}
