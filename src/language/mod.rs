//! A dialect as the builder sees it.
//!
//! The builder is compiled once, in the library, so it cannot name a dialect's ops and types. It
//! knows them by number, and asks its questions through [`AnyLanguage`]. These few methods and the
//! fast path are all of it that a user's crate compiles.

mod fold;
mod lattice;

use alloc::{boxed::Box, string::String, vec::Vec};

use crate::ir::{AnyTerms, Dialect, OpId, Terms, Ty};
use crate::types::infer::Solver;

pub(crate) use fold::{AnyFold, Replacement, hash_op};
pub(crate) use lattice::AnyLattice;

/// The questions that any builder has for its dialect.
pub(crate) trait AnyLanguage {
    fn terms(&self) -> &dyn AnyTerms;
    /// What [`terms`](Self::terms) would say, in one call, since every branch asks.
    fn is_condition(&self, ty: Ty) -> bool;
    /// Forgets the ops and types of the last function.
    fn reset(&mut self);
    /// Pushes the types of the results of `op`, or says why it cannot take these operands.
    fn check(&mut self, op: OpId, operands: &[Ty], results: &mut Vec<Ty>) -> Result<(), String>;
    /// Adds the op that [`Dialect::selector`] gives.
    fn selector(&mut self, key: i64) -> Option<OpId>;
    /// Drops `first` and the ops that were added after it. Nothing may refer to them.
    fn drop_ops_from(&mut self, first: OpId);
    /// How many ops and how many types have been given numbers.
    fn term_counts(&self) -> (usize, usize);
    /// The dialect's lattice, after [`Language::offer_lattice`].
    fn lattice(&mut self) -> &mut dyn AnyLattice;
    /// The dialect's rules for folding, after [`Language::offer_folding`].
    fn folding(&mut self) -> &mut dyn AnyFold;
}

/// The terms of the function that is being built, and the ways to the dialect's optional traits.
pub(crate) struct Language<D: Dialect> {
    pub(crate) terms: Terms<D>,
    /// The memory of type inference, which serves one function after another.
    solver: Option<Box<Solver<D::Type>>>,
    pub(crate) operand_types: Vec<D::Type>,
    pub(crate) result_types: Vec<D::Type>,
    /// Only a call that requires the trait can name these conversions. So a program that makes no
    /// such call compiles nothing for the trait.
    as_lattice: Option<fn(&mut Self) -> &mut dyn AnyLattice>,
    as_fold: Option<fn(&mut Self) -> &mut dyn AnyFold>,
}

impl<D: Dialect> Language<D> {
    /// It must be [reset](AnyLanguage::reset) before use.
    pub(crate) fn new(dialect: D) -> Self {
        Self {
            terms: Terms::new(dialect),
            solver: None,
            operand_types: Vec::new(),
            result_types: Vec::new(),
            as_lattice: None,
            as_fold: None,
        }
    }

    /// The language of a nested function, which has terms of its own.
    pub(crate) fn nested(&self) -> Self {
        let Self { as_lattice, as_fold, .. } = *self;
        Self { as_lattice, as_fold, ..Self::new(self.terms.dialect().clone()) }
    }
}

impl<D: Dialect> AnyLanguage for Language<D> {
    fn terms(&self) -> &dyn AnyTerms {
        &self.terms
    }

    fn is_condition(&self, ty: Ty) -> bool {
        self.terms.is_condition(ty)
    }

    fn reset(&mut self) {
        self.terms.reset();
    }

    fn check(&mut self, op: OpId, operands: &[Ty], results: &mut Vec<Ty>) -> Result<(), String> {
        let Self { terms, operand_types, result_types, .. } = self;
        operand_types.clear();
        result_types.clear();
        for &ty in operands {
            operand_types.push(terms.ty(ty));
        }
        terms.dialect().check(terms.op(op), operand_types, result_types)?;
        for &ty in &*result_types {
            results.push(terms.intern(ty));
        }
        Ok(())
    }

    fn selector(&mut self, key: i64) -> Option<OpId> {
        let op = self.terms.dialect().selector(key)?;
        Some(self.terms.add_op(op))
    }

    fn drop_ops_from(&mut self, first: OpId) {
        self.terms.drop_ops_from(first);
    }

    fn term_counts(&self) -> (usize, usize) {
        self.terms.counts()
    }

    fn lattice(&mut self) -> &mut dyn AnyLattice {
        self.as_lattice.expect("a typed call has offered it")(self)
    }

    fn folding(&mut self) -> &mut dyn AnyFold {
        self.as_fold.expect("`set_folding` has offered it")(self)
    }
}
