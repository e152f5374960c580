//! A function of any dialect, for code that is compiled once but has questions for the dialect.
//!
//! The verifier, the printer and the wording of errors all work on an [`AnyFunction`].

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::fmt::{self, Display, Formatter};
use core::ops::Deref;

use super::{Dialect, OpId, Skeleton, Terms, Ty, Value, Values};

/// What the [`Dialect`] says about ops and types that are given by number.
pub(crate) trait AnyTerms {
    fn assignable(&self, from: Ty, to: Ty) -> bool;
    fn narrows_to(&self, from: Ty, stated: Ty, to: Ty) -> bool;
    fn is_condition(&self, ty: Ty) -> bool;
    fn is_selector(&self, ty: Ty) -> bool;
    fn exception_type(&self) -> Option<Ty>;
    fn may_throw(&self, op: OpId) -> bool;
    fn fmt_op(&self, op: OpId, f: &mut Formatter<'_>) -> fmt::Result;
    fn fmt_type(&self, ty: Ty, f: &mut Formatter<'_>) -> fmt::Result;
    fn op_checker(&self) -> Box<dyn OpChecker + '_>;
}

/// Applies the dialect's type rule to ops that a function has already.
pub(crate) trait OpChecker {
    /// How many results `op` yields, or why it cannot take `operands`.
    fn check(&mut self, function: &Skeleton, op: OpId, operands: &[Value])
    -> Result<usize, String>;

    /// The first of the last op's `results` whose type cannot hold what the op yields, together
    /// with the name of the type that the op yields.
    fn next_misfit(&self, function: &Skeleton, results: &mut Values) -> Option<(Value, String)>;
}

impl dyn AnyTerms + '_ {
    /// Whether a value of type `from` may go where `to` is expected.
    #[inline]
    pub(crate) fn fits(&self, from: Ty, to: Ty) -> bool {
        from == to || self.assignable(from, to)
    }

    pub(crate) fn show_op(&self, op: OpId) -> impl Display {
        fmt::from_fn(move |f| self.fmt_op(op, f))
    }

    pub(crate) fn show_type(&self, ty: Ty) -> impl Display {
        fmt::from_fn(move |f| self.fmt_type(ty, f))
    }
}

/// A skeleton with the terms that explain it.
#[derive(Clone, Copy)]
pub(crate) struct AnyFunction<'f> {
    pub(crate) skeleton: &'f Skeleton,
    pub(crate) terms: &'f dyn AnyTerms,
}

impl<'f> Deref for AnyFunction<'f> {
    type Target = &'f Skeleton;

    #[inline(always)]
    fn deref(&self) -> &&'f Skeleton {
        &self.skeleton
    }
}

impl<D: Dialect> AnyTerms for Terms<D> {
    fn assignable(&self, from: Ty, to: Ty) -> bool {
        self.dialect().assignable(self.ty(from), self.ty(to))
    }

    fn narrows_to(&self, from: Ty, stated: Ty, to: Ty) -> bool {
        self.dialect().narrows_to(self.ty(from), self.ty(stated), self.ty(to))
    }

    fn is_condition(&self, ty: Ty) -> bool {
        self.dialect().is_condition(self.ty(ty))
    }

    fn is_selector(&self, ty: Ty) -> bool {
        self.dialect().is_selector(self.ty(ty))
    }

    fn exception_type(&self) -> Option<Ty> {
        Terms::exception_type(self)
    }

    fn may_throw(&self, op: OpId) -> bool {
        self.dialect().may_throw(self.op(op))
    }

    fn fmt_op(&self, op: OpId, f: &mut Formatter<'_>) -> fmt::Result {
        self.dialect().fmt_op(self.op(op), f)
    }

    fn fmt_type(&self, ty: Ty, f: &mut Formatter<'_>) -> fmt::Result {
        self.dialect().fmt_type(self.ty(ty), f)
    }

    fn op_checker(&self) -> Box<dyn OpChecker + '_> {
        Box::new(Checker { terms: self, operands: Vec::new(), results: Vec::new() })
    }
}

struct Checker<'a, D: Dialect> {
    terms: &'a Terms<D>,
    operands: Vec<D::Type>,
    results: Vec<D::Type>,
}

impl<D: Dialect> OpChecker for Checker<'_, D> {
    fn check(
        &mut self,
        function: &Skeleton,
        op: OpId,
        operands: &[Value],
    ) -> Result<usize, String> {
        self.operands.clear();
        self.results.clear();
        for &operand in operands {
            self.operands.push(self.terms.ty(function.type_of(operand)));
        }
        self.terms.dialect().check(self.terms.op(op), &self.operands, &mut self.results)?;
        Ok(self.results.len())
    }

    fn next_misfit(&self, function: &Skeleton, results: &mut Values) -> Option<(Value, String)> {
        let dialect = self.terms.dialect();
        for &yielded in &self.results[self.results.len() - results.len()..] {
            let result = results.next()?;
            let declared = self.terms.ty(function.type_of(result));
            if yielded != declared && !dialect.assignable(yielded, declared) {
                return Some((result, format!("{}", show_type(dialect, yielded))));
            }
        }
        None
    }
}

/// Shows a type, which need not be in any function's table.
pub(crate) fn show_type<D: Dialect>(dialect: &D, ty: D::Type) -> impl Display {
    fmt::from_fn(move |f| dialect.fmt_type(ty, f))
}

/// Shows an op, which need not be in any function's table.
pub(crate) fn show_op<D: Dialect>(dialect: &D, op: &D::Op) -> impl Display {
    fmt::from_fn(move |f| dialect.fmt_op(op, f))
}
