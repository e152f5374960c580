//! What Sealant's own tests and benchmarks need of its insides. This is no part of the API.

use core::ops::Deref;
use core::panic::Location;

use crate::graph::dominators;
use crate::ir::{Block, Dialect, Edge, Function, Label, Symbol, Value};

pub use crate::budgets::shrinking::Budgets;
pub use crate::ir::StoredKind;

/// A function that is written with no builder and no checks, by the same methods that the builder
/// uses. The benchmarks' other ways to construct SSA build this.
pub struct RawFunction<D: Dialect>(Function<D>);

impl<D: Dialect> Deref for RawFunction<D> {
    type Target = Function<D>;

    #[inline(always)]
    fn deref(&self) -> &Function<D> {
        &self.0
    }
}

macro_rules! forward {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline(always)]
        pub fn $name(&mut self, $($arg: $ty),*) $(-> $result)? {
            self.0.$name($($arg),*)
        }
    )*};
}

impl<D: Dialect> RawFunction<D> {
    pub fn new(dialect: D) -> Self {
        Self(Function::new(dialect, ""))
    }

    forward! {
        fn reset(name: &str);
        fn set_return_types(types: impl IntoIterator<Item = D::Type>);
        fn make_block(name: &str) -> Block;
        fn place_block(block: Block, before: Option<Block>);
        fn discard_block(block: Block);
        fn set_tail(block: Block);
        fn push_edge(label: Label<D::Type>, target: Block, args: &[Value]);
        fn make_undefined(ty: D::Type) -> Value;
        fn reserve_phis(params: usize, args: usize);
        fn append_params(block: Block, values: impl ExactSizeIterator<Item = Value>);
        fn append_args(edge: Edge, args: impl ExactSizeIterator<Item = Value>);
        fn alias(phi: Value, replacement: Value);
        fn resolve_uses();
    }

    #[inline(always)]
    pub fn value_bound(&self) -> usize {
        self.0.value_bound()
    }

    pub fn add_param(&mut self, ty: D::Type) -> Value {
        self.0.push_param(self.0.entry(), ty, Symbol::NONE)
    }

    #[inline(always)]
    pub fn make_pending_phi(&mut self, block: Block, ty: D::Type) -> Value {
        self.0.make_pending_phi(block, ty, Symbol::NONE)
    }

    /// Appends to the tail block, and returns the index of the first result.
    #[inline(always)]
    #[track_caller]
    pub fn push_inst(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        results: &[D::Type],
    ) -> u32 {
        (self.0).push_inst(kind, operands, results, Some(Location::caller()))
    }
}

/// The library's search for dominators, which keeps its tables from one graph to the next.
#[derive(Default)]
pub struct SemiNca(dominators::SemiNca);

impl SemiNca {
    #[inline]
    pub fn run<I: Iterator<Item = u32>>(&mut self, entry: u32, successors: impl Fn(u32) -> I) {
        self.0.run(entry, successors);
    }

    /// Each reachable node but the entry, with its immediate dominator, which comes earlier.
    #[inline]
    pub fn parents(&self) -> impl DoubleEndedIterator<Item = (u32, u32)> + ExactSizeIterator {
        self.0.parents()
    }
}
