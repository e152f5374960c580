//! A function: its skeleton, which has no type parameter, and the dialect's terms beside it.

use core::ops::{Deref, Range};

use super::{AnyFunction, Block, Dialect, Inst, Kind, Skeleton, StoredKind, Terms, Value};

/// A function in SSA form, as [`Builder::finish`](crate::Builder::finish) returns it.
///
/// A phi is a parameter of its block, and each incoming edge carries an argument for it.
///
/// ```
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::{Builder, Kind};
///
/// let mut b = Builder::new(Basic, "double");
/// let x = b.param("x", Type::Int);
/// let sum = b.op(Op::Add, [x, x]);
/// b.ret([sum]);
/// let function = b.finish()?;
///
/// let add = function.insts(function.entry()).next().unwrap();
/// assert!(matches!(function.kind(add), Kind::Op(Op::Add)));
/// assert_eq!(function.operands(add), [x, x]);
/// # Ok::<(), sealant::Error>(())
/// ```
///
/// # Panics
///
/// A query treats a handle as a slice treats an index. One from another function panics with the
/// caller's line, and so does asking for the block of a deleted instruction or edge.
/// [`contains`](Self::contains) tests a handle. Building and editing return errors instead.
pub struct Function<D: Dialect> {
    pub(crate) skeleton: Skeleton,
    pub(crate) terms: Terms<D>,
}

// The skeleton has no public method, so this serves only the library.
#[doc(hidden)]
impl<D: Dialect> Deref for Function<D> {
    type Target = Skeleton;

    #[inline(always)]
    fn deref(&self) -> &Skeleton {
        &self.skeleton
    }
}

impl<D: Dialect> Function<D> {
    /// A function with no blocks. The first block that is made must be placed first: it is the
    /// entry.
    pub(crate) fn new(dialect: D, name: &str) -> Self {
        let mut function = Self { skeleton: Skeleton::blank(), terms: Terms::new(dialect) };
        function.skeleton.reset(name);
        function.terms.reset();
        function
    }

    /// The function for code that is compiled once, and so cannot name the dialect.
    #[inline]
    pub(crate) fn erased(&self) -> AnyFunction<'_> {
        self.typed().erased()
    }

    #[inline(always)]
    pub(crate) fn typed(&self) -> FunctionRef<'_, D> {
        FunctionRef { skeleton: &self.skeleton, terms: &self.terms }
    }

    pub(crate) fn set_return_types(&mut self, types: impl IntoIterator<Item = D::Type>) {
        let types = types.into_iter().map(|ty| self.terms.intern(ty));
        self.skeleton.set_return_types(types.collect());
        self.terms.set_returns(self.skeleton.return_types());
    }

    pub(crate) fn set_type(&mut self, value: Value, ty: D::Type) {
        self.skeleton.set_type(value, self.terms.intern(ty));
    }

    /// A copy with the same owner, which is quicker to query than a clone. It must
    /// [part](Skeleton::part_from_twin) before a user gets it.
    pub(crate) fn twin(&self) -> Self {
        Self { skeleton: self.skeleton.twin(), terms: self.terms.clone() }
    }
}

/// The clone accepts the handles that exist now. Those that either makes later are its own.
impl<D: Dialect> Clone for Function<D> {
    fn clone(&self) -> Self {
        let mut clone = self.twin();
        clone.skeleton.part_from_twin();
        clone
    }
}

/// The two parts of a function, which a builder keeps apart until the end.
pub(crate) struct FunctionRef<'f, D: Dialect> {
    pub(crate) skeleton: &'f Skeleton,
    pub(crate) terms: &'f Terms<D>,
}

impl<D: Dialect> Clone for FunctionRef<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<D: Dialect> Copy for FunctionRef<'_, D> {}

impl<'f, D: Dialect> Deref for FunctionRef<'f, D> {
    type Target = &'f Skeleton;

    #[inline(always)]
    fn deref(&self) -> &&'f Skeleton {
        &self.skeleton
    }
}

impl<'f, D: Dialect> FunctionRef<'f, D> {
    pub(crate) fn erased(self) -> AnyFunction<'f> {
        AnyFunction { skeleton: self.skeleton, terms: self.terms }
    }

    #[inline(always)]
    pub(crate) fn dialect(self) -> &'f D {
        self.terms.dialect()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn ty(self, value: Value) -> D::Type {
        self.terms.ty(self.skeleton.ty(value))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn kind(self, inst: Inst) -> Kind<'f, D> {
        let Self { skeleton, terms } = self;
        match skeleton.stored_kind(skeleton.own(inst)) {
            StoredKind::Op(op) => Kind::Op(terms.op(op)),
            StoredKind::Call(callee) => Kind::Call(skeleton.symbols.name(callee)),
            StoredKind::Assert(ty) => Kind::Assert(terms.ty(ty)),
            StoredKind::Guard { ty, exit } => Kind::Guard { ty: terms.ty(ty), exit },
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
}

/// A range in the source text that the front-end is lowering, in units of its choice.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Span {
    /// The first position.
    pub start: u32,
    /// The position after the last.
    pub end: u32,
}

impl From<Range<u32>> for Span {
    fn from(range: Range<u32>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

/// What the header of a structured construct declares.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Merge {
    /// Where control flow rejoins after the construct.
    pub block: Block,
    /// Where the next iteration begins, if the construct is a loop.
    pub continue_target: Option<Block>,
}
