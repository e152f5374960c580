//! A dialect's [`Fold`], on the numbers of ops.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hash, Hasher};

use hashbrown::DefaultHashBuilder;

use super::Language;
use crate::ir::{FunctionRef, OpId, Skeleton, Ty, Value};
use crate::types::fold::{Reliances, offer};
use crate::types::{Fold, Folded};

/// What stands for the result of an op.
pub(crate) enum Replacement {
    Value(Value),
    Constant(OpId),
}

/// The methods of [`Fold`], and what sharing needs to know of ops.
pub(crate) trait AnyFold {
    /// Offers `op` to the dialect. If it folds, the types that it relied on go into `reliances`.
    fn fold(
        &mut self,
        function: &Skeleton,
        resolve: &dyn Fn(Value) -> Value,
        op: (OpId, &[Value]),
        reliances: &mut Vec<(Value, Ty)>,
    ) -> Option<Replacement>;
    fn is_pure(&self, op: OpId) -> bool;
    fn hash(&self, hasher: &DefaultHashBuilder, op: OpId, operands: &[Value]) -> u64;
    fn are_equal(&self, a: OpId, b: OpId) -> bool;
    fn as_condition(&self, op: OpId) -> Option<bool>;
    fn as_selector(&self, op: OpId) -> Option<i64>;
}

impl<D: Fold> Language<D> {
    pub(crate) fn offer_folding(&mut self) {
        self.as_fold = Some(|language| language);
    }
}

impl<D: Fold> AnyFold for Language<D> {
    fn fold(
        &mut self,
        skeleton: &Skeleton,
        resolve: &dyn Fn(Value) -> Value,
        (op, operands): (OpId, &[Value]),
        reliances: &mut Vec<(Value, Ty)>,
    ) -> Option<Replacement> {
        let (function, relied_on) =
            (FunctionRef { skeleton, terms: &self.terms }, Reliances::default());
        let replacement = match offer(function, (self.terms.op(op), operands), resolve, &relied_on)?
        {
            Folded::Value(operand) => Replacement::Value(operand.value),
            Folded::Constant(constant) => Replacement::Constant(self.terms.add_op(constant)),
        };
        for (value, ty) in relied_on.into_inner() {
            reliances.push((value, self.terms.intern(ty)));
        }
        Some(replacement)
    }

    fn is_pure(&self, op: OpId) -> bool {
        self.terms.dialect().is_pure(self.terms.op(op))
    }

    fn hash(&self, hasher: &DefaultHashBuilder, op: OpId, operands: &[Value]) -> u64 {
        hash_op(hasher, self.terms.op(op), operands)
    }

    fn are_equal(&self, a: OpId, b: OpId) -> bool {
        self.terms.op(a) == self.terms.op(b)
    }

    fn as_condition(&self, op: OpId) -> Option<bool> {
        self.terms.dialect().as_condition(self.terms.op(op))
    }

    fn as_selector(&self, op: OpId) -> Option<i64> {
        self.terms.dialect().as_selector(self.terms.op(op))
    }
}

/// Equal ops with the same operands have the same hash.
#[inline(always)]
pub(crate) fn hash_op(hasher: &DefaultHashBuilder, op: &impl Hash, operands: &[Value]) -> u64 {
    let mut hasher = hasher.build_hasher();
    op.hash(&mut hasher);
    operands.iter().for_each(|it| hasher.write_u32(it.index));
    hasher.finish()
}
