//! The fast path for ops while folding is on.
//!
//! Most ops neither fold nor have an equal. This path asks the dialect directly, and appends such an
//! op or shares an equal one. It leaves to the general path each op that does fold.

use crate::builder::{BodyIn, Builder};
use crate::draft::{Caller, SlowFlags};
use crate::ir::{Dialect, Value};
use crate::language::{Language, hash_op};
use crate::types::Fold;
use crate::types::fold::{Reliances, offer};

/// What takes over from [`Builder::op`], for each number of operands from none to three or more.
/// One function for all would have to branch on that number, which is hard to predict.
pub(in crate::builder) type FastFolds<D> =
    [fn(&mut Builder<D>, <D as Dialect>::Op, &[Value], Caller) -> Value; 4];

pub(super) fn fast_folds<D: Fold>() -> FastFolds<D> {
    [
        |b, op, _, line| fold_op(b, op, &[], line),
        |b, op, operands, line| fold_op(b, op, &operands[..1], line),
        |b, op, operands, line| fold_op(b, op, &operands[..2], line),
        fold_op,
    ]
}

#[inline(always)]
fn fold_op<D: Fold>(b: &mut Builder<D>, op: D::Op, operands: &[Value], line: Caller) -> Value {
    match append_or_share(&mut b.body, op, operands, line) {
        Ok(result) => result,
        Err(op) => b.op_in_general(op, operands, line),
    }
}

/// Appends or shares an op with one result, or gives it back.
#[inline(always)]
fn append_or_share<D: Fold>(
    body: &mut BodyIn<Language<D>>,
    op: D::Op,
    operands: &[Value],
    line: Caller,
) -> Result<Value, D::Op> {
    let (Some(folding), draft) = (body.folding.as_mut().filter(|it| it.is_on), &mut body.draft)
    else {
        return Err(op);
    };
    let Some(&[ty]) = draft.fast_check(&op, operands, SlowFlags::OF_CHANGES) else {
        return Err(op);
    };
    if !operands.is_empty() {
        let resolve = |value| draft.peek_resolved(value);
        if operands.iter().any(|&it| resolve(it).index != it.index)
            || offer(draft.typed(), (&op, operands), &resolve, &Reliances::default()).is_some()
        {
            return Err(op);
        }
    }

    let (sharing, next) = (&mut folding.sharing, draft.function().inst_bound());
    let terms = draft.terms_mut();
    let may_have_equal = terms.dialect().is_pure(&op) && !sharing.is_first_user(operands, next);
    let hash = may_have_equal.then(|| hash_op(sharing.hasher(), &op, operands));
    let (ty, op) = (terms.intern(ty), terms.add_op(op));
    if let Some(hash) = hash {
        draft.erased().set_result_types([ty]);
        if let Some(results) = sharing.find_equal(draft, hash, op, operands) {
            draft.terms_mut().drop_ops_from(op);
            return Ok(results.first());
        }
    }
    Ok(draft.push_op(op, operands, ty, line))
}
