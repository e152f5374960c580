//! Replacing an op by what the dialect folds it to, or by an equal op that is sure to dominate it.

mod branches;
mod fast;
mod sharing;

use alloc::{boxed::Box, vec::Vec};

use smallvec::SmallVec;

use super::{Body, Builder};
use crate::draft::{Draft, SlowFlags};
use crate::ir::error::Error;
use crate::ir::{Block, OpId, StoredKind, Ty, Value, Values};
use crate::language::Replacement;
use crate::types::Fold;

pub(super) use branches::{Constant, FoldedBranches, FoldedJump};

pub(super) use fast::FastFolds;

use sharing::Sharing;

type Operands = SmallVec<[Value; 2]>;

#[derive(Default)]
pub(super) struct Folding {
    is_on: bool,
    sharing: Sharing,
    folded_ops: Vec<FoldedOp>,
    pub(super) branches: FoldedBranches,
}

/// What a fold rests on: that its op was valid, and what the dialect learnt of types.
pub(super) struct FoldedOp {
    pub(super) op: OpId,
    pub(super) operands: Operands,
    pub(super) reliances: Vec<(Value, Ty)>,
}

impl FoldedOp {
    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        let relied_on = self.reliances.iter().map(|it| it.0);
        self.operands.iter().copied().chain(relied_on)
    }
}

impl Folding {
    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    /// Begins the function that `draft` has just begun.
    pub(super) fn reset(&mut self, draft: &mut Draft<'_>) {
        self.sharing.reset();
        self.folded_ops.clear();
        self.branches.reset();
        draft.set_flag(SlowFlags::WATCH_OPS, self.is_on);
    }

    /// How many edges into `block` folding has left out.
    pub(super) fn edges_left_out(&self, block: Block) -> usize {
        self.branches.left_out_counts[block] as usize
    }
}

impl<D: Fold> Builder<D> {
    /// Turns folding on or off, for the calls that follow and for later functions. It is off at
    /// first.
    ///
    /// While it is on, an op may return a value that exists already, and a branch or switch on a
    /// constant makes only the edge that is taken. [`seal_after`](Self::seal_after) counts the
    /// other edges as if they had been made.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op, Type};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// b.set_folding(true);
    /// let (x, one, two) = (b.param("x", Type::Int), b.op(Op::Int(1), []), b.op(Op::Int(2), []));
    /// assert_eq!(b.op(Op::Mul, [x, one]), x);
    /// assert_eq!(b.op(Op::Add, [one, one]), two);
    /// assert_eq!(b.op(Op::Add, [x, two]), b.op(Op::Add, [x, two]));
    ///
    /// let (then, otherwise) = (b.block("then"), b.block("otherwise"));
    /// let is_less = b.op(Op::Lt, [one, two]);
    /// b.branch(is_less, then, otherwise);
    /// assert!(!b.is_reachable(otherwise));
    /// ```
    pub fn set_folding(&mut self, on: bool) {
        self.body.draft.language_mut().offer_folding();
        self.fast_folds = Some(fast::fast_folds());
        self.body().set_folding(on);
    }

    /// Whether [folding](Self::set_folding) is on.
    pub fn is_folding(&self) -> bool {
        Body::is_folding(&self.body)
    }
}

impl Body<'_> {
    pub(super) fn set_folding(&mut self, on: bool) {
        if on || self.folding.is_some() {
            self.folding.get_or_insert_with(Box::default).is_on = on;
            self.draft.set_flag(SlowFlags::WATCH_OPS, on);
        }
    }

    #[inline]
    pub(super) fn is_folding(&self) -> bool {
        self.folding.as_ref().is_some_and(|it| it.is_on)
    }

    /// The folds that were made while types were inferred.
    pub(super) fn folded_ops(&self) -> &[FoldedOp] {
        self.folding.as_ref().map_or(&[], |it| &it.folded_ops)
    }

    /// The values that stand for the results of an op that has just been checked, if it need not be
    /// appended.
    pub(super) fn fold(&mut self, op: OpId, operands: &[Value]) -> Result<Option<Values>, Error> {
        self.draft.open();
        let resolved: Operands;
        let mut operands = operands;
        if operands.iter().any(|&it| self.draft.resolve(it).index != it.index) {
            resolved = operands.iter().map(|&it| self.draft.resolve(it)).collect();
            operands = &resolved;
        }
        if let (&[ty], [_, ..]) = (self.draft.result_types(), operands)
            && let Some(value) = self.ask_dialect(op, operands, ty)?
        {
            return Ok(Some(Values::new(value.index, 1, self.draft.function().owner())));
        }
        let sharing = &mut self.folding.as_mut().expect("folding is on").sharing;
        let next = self.draft.function().inst_bound();
        let rules = self.draft.language_mut().folding();
        if !rules.is_pure(op) || sharing.is_first_user(operands, next) {
            return Ok(None);
        }
        let hash = rules.hash(sharing.hasher(), op, operands);
        Ok(sharing.find_equal(&mut self.draft, hash, op, operands))
    }

    /// What the dialect puts in place of an op whose result has type `ty`.
    fn ask_dialect(
        &mut self,
        op: OpId,
        operands: &[Value],
        ty: Ty,
    ) -> Result<Option<Value>, Error> {
        let mut reliances = Vec::new();
        let replacement = self.draft.consult(|language, function, resolve| {
            language.folding().fold(function, resolve, (op, operands), &mut reliances)
        });
        let value = match replacement {
            None => return Ok(None),
            Some(Replacement::Value(value)) => self.typing.refine(&mut self.draft, value),
            Some(Replacement::Constant(constant)) => self.append_constant(constant)?,
        };
        if !self.draft.terms().fits(self.draft.function().ty(value), ty) {
            // The op is kept after all. Checking the constant has overwritten the draft's result
            // types, so the op's own type is put back.
            self.draft.set_result_types([ty]);
            return Ok(None);
        }
        // Only a function that infers types needs a record of the fold. In any other, types are
        // declared or follow from declared ones, so relaxing a guard cannot widen them.
        if let Some(folding) = self.folding.as_mut().filter(|_| self.typing.infers_types()) {
            folding.folded_ops.push(FoldedOp { op, operands: operands.into(), reliances });
        }
        Ok(Some(value))
    }

    fn append_constant(&mut self, constant: OpId) -> Result<Value, Error> {
        let checked = self.draft.check_constant(constant);
        checked.map_err(|error| error.note("the dialect's `fold` gave this op"))?;
        let Some(shared) = self.fold(constant, &[])? else {
            return Ok(self.draft.append(StoredKind::Op(constant), &[]).first());
        };
        self.draft.language_mut().drop_ops_from(constant);
        Ok(shared.first())
    }
}
