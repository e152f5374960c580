//! What the construction asks of the caller's IR.

use alloc::vec::Vec;
use core::marker::PhantomData;

use cranelift_entity::EntityRef;

use super::ids;

/// An id that is a bare index, for a host whose own ids are plain integers, or come from another
/// version of cranelift-entity than [the one here](crate::entity).
///
/// ```
/// use sealant::ssa::{Index, Ssa};
///
/// let (entry, variable, value) = (0_u32, 3_u32, 7_u32);
/// let mut ssa = Ssa::new(Index(entry));
/// ssa.write(Index(entry), Index(variable), Index(value))?;
/// assert_eq!(ssa.resolve(Index(value)).0, value);
/// # Ok::<(), sealant::ssa::Error<Index, Index>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Index(pub u32);

impl EntityRef for Index {
    #[inline]
    fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// The same index as another kind of id.
#[inline(always)]
pub(super) fn cast<Id: EntityRef>(id: impl EntityRef) -> Id {
    Id::new(id.index())
}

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

    /// Makes a phi for `variable` at the top of `block`, without inputs so far. It must have
    /// an id of its own.
    ///
    /// This is asked only for a phi that a read returns, or that stays in the end.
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
    buffer: &'a PhiBuffer,
    ids: PhantomData<(Block, Value)>,
}

#[derive(Clone, Default)]
pub(super) struct PhiBuffer {
    pub(super) values: Vec<ids::Value>,
    pub(super) sources: Vec<ids::Block>,
    /// For each edge in turn, an input for each phi.
    pub(super) inputs: Vec<ids::Value>,
}

impl<'a, Block: EntityRef, Value: EntityRef> Phis<'a, Block, Value> {
    pub(super) fn new(buffer: &'a PhiBuffer) -> Self {
        let ids = PhantomData;
        Self { buffer, ids }
    }

    /// The phis themselves.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> {
        self.buffer.values.iter().copied().map(cast)
    }

    /// For phi nodes: each phi, with the predecessor and the input of each edge.
    pub fn by_phi(
        &self,
    ) -> impl Iterator<Item = (Value, impl ExactSizeIterator<Item = (Block, Value)>)> {
        self.values().enumerate().map(|(position, phi)| {
            let input = move |(from, inputs): (_, &[_])| (from, cast(inputs[position]));
            (phi, self.edges().map(input))
        })
    }

    /// For block parameters: each edge's source, with the argument for each phi.
    pub fn by_edge(&self) -> impl Iterator<Item = (Block, impl ExactSizeIterator<Item = Value>)> {
        self.edges().map(|(from, inputs)| (from, inputs.iter().copied().map(cast)))
    }

    fn edges(&self) -> impl ExactSizeIterator<Item = (Block, &'a [ids::Value])> {
        let sources = self.buffer.sources.iter().copied().map(cast);
        sources.zip(self.buffer.inputs.chunks(self.buffer.values.len()))
    }
}
