//! A function to be copied, with the way from its dialect to the builder's.

use alloc::boxed::Box;

use crate::ir::{Dialect, Function};

/// A function of the dialect `S`, to be copied by a builder for `D`.
///
/// If the two are the same, a `&Function` will do.
pub struct Source<'f, S: Dialect, D: Dialect> {
    pub(super) function: &'f Function<S>,
    types: Box<dyn Fn(S::Type) -> D::Type + 'f>,
    /// The op that stands for one which the hook keeps, if there can be any.
    pub(super) kept_op: fn(&S::Op) -> Option<D::Op>,
}

impl<'f, S: Dialect, D: Dialect> Source<'f, S, D> {
    /// A function whose types become what `types` says. The hook must replace every op, and may
    /// keep calls.
    ///
    /// ```
    /// # #[derive(Clone)] struct Calc;
    /// # #[derive(Clone, Debug)] struct Double;
    /// # impl sealant::Dialect for Calc {
    /// #     type Op = Double;
    /// #     type Type = ();
    /// #     fn check(&self, _: &Double, _: &[()], results: &mut Vec<()>) -> Result<(), String> {
    /// #         Ok(results.push(()))
    /// #     }
    /// # }
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    /// use sealant::{Builder, Kind, copy::Source};
    ///
    /// let mut b = Builder::new(Calc, "f");
    /// let x = b.param("x", ());
    /// let doubled = b.op(Double, [x]);
    /// b.ret([doubled]);
    /// let high = b.finish()?;
    ///
    /// let mut b = Builder::new(Basic, "");
    /// b.rebuild(Source::with_types(&high, |()| Type::Int), |b, site| {
    ///     if let (Kind::Op(Double), &[x]) = (site.kind(), site.operands()) {
    ///         site.replace([b.op(Op::Add, [x, x])]);
    ///     }
    /// });
    /// assert_eq!(basic::run(&b.finish()?, &[Int(21)])?, [Int(42)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn with_types(function: &'f Function<S>, types: impl Fn(S::Type) -> D::Type + 'f) -> Self {
        Self { function, types: Box::new(types), kept_op: |_| None }
    }

    pub(super) fn ty(&self, ty: S::Type) -> D::Type {
        (self.types)(ty)
    }
}

impl<'f, D: Dialect> From<&'f Function<D>> for Source<'f, D, D> {
    fn from(function: &'f Function<D>) -> Self {
        Self { kept_op: |op| Some(op.clone()), ..Self::with_types(function, |ty| ty) }
    }
}
