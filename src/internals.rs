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
            self.0.skeleton.$name($($arg),*)
        }
    )*};
}

impl<D: Dialect> RawFunction<D> {
    pub fn new(dialect: D) -> Self {
        Self(Function::new(dialect, ""))
    }

    pub fn reset(&mut self, name: &str) {
        self.0.skeleton.reset(name);
        self.0.terms.reset();
    }

    pub fn set_return_types(&mut self, types: impl IntoIterator<Item = D::Type>) {
        self.0.set_return_types(types);
    }

    forward! {
        fn make_block(name: &str) -> Block;
        fn place_block(block: Block, before: Option<Block>);
        fn discard_block(block: Block);
        fn set_tail(block: Block);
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

    #[inline(always)]
    pub fn push_edge(&mut self, label: Label<D::Type>, target: Block, args: &[Value]) {
        let label = label.map(|ty| self.0.terms.intern(ty));
        self.0.skeleton.push_edge(label, target, args);
    }

    pub fn make_undefined(&mut self, ty: D::Type) -> Value {
        self.0.skeleton.make_undefined(self.0.terms.intern(ty))
    }

    pub fn add_param(&mut self, ty: D::Type) -> Value {
        let (entry, ty) = (self.0.entry(), self.0.terms.intern(ty));
        self.0.skeleton.push_param(entry, ty, Symbol::NONE)
    }

    #[inline(always)]
    pub fn make_pending_phi(&mut self, block: Block, ty: D::Type) -> Value {
        self.0.skeleton.make_pending_phi(block, self.0.terms.intern(ty), Symbol::NONE)
    }

    /// Appends an op to the tail block, and returns the index of its one result.
    #[inline(always)]
    #[track_caller]
    pub fn push_op(&mut self, op: D::Op, operands: &[Value], ty: D::Type) -> u32 {
        let (op, ty) = (self.0.terms.add_op(op), self.0.terms.intern(ty));
        self.0.skeleton.push_inst(StoredKind::Op(op), operands, &[ty], Some(Location::caller()))
    }

    /// Appends a terminator to the tail block. Its edges must be pushed next.
    #[inline(always)]
    #[track_caller]
    pub fn push_terminator(&mut self, kind: StoredKind, operands: &[Value]) {
        self.0.skeleton.push_inst(kind, operands, &[], Some(Location::caller()));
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
