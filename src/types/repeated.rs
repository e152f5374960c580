//! Removes the guards that an equal one dominates, once the graph is final.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;
use hashbrown::{HashMap, HashSet};

use crate::budgets::GUARD_ROUNDS;
use crate::graph::dominators::DominatorTree;
use crate::ir::{AnyTerms, Definition, Inst, Skeleton, StoredKind, Ty, Value};
use crate::prune::remove_redundant_phis;

/// What a guard tests: a value for a type, or a condition. Equal guards have equal tests.
pub(crate) type Test = (Value, Option<Ty>);

/// The guard that `value` is the result of, if that is one for `ty`.
pub(crate) fn passed_guard(function: &Skeleton, value: Value, ty: Ty) -> Option<Inst> {
    let Definition::Result(inst, _) = function.definition(value)? else {
        return None;
    };
    matches!(function.stored_kind(inst), StoredKind::Guard { ty: tested, .. } if tested == ty)
        .then_some(inst)
}

/// Removes the guards that an equal one dominates, and the phis that this makes redundant, apart
/// from `fixed` parameters. Returns whether it has removed any guard. Phis may then be dead.
///
/// Removing a guard can make a phi redundant. Removing that phi can in turn make two more guards
/// test the same value. So the two steps repeat.
pub(crate) fn remove_repeated_guards(
    function: &mut Skeleton,
    terms: &dyn AnyTerms,
    fixed: &EntitySet<Value>,
) -> bool {
    let mut rounds = 0;
    while rounds < GUARD_ROUNDS.get() && remove_once(function, terms) {
        remove_redundant_phis(function, terms, fixed);
        rounds += 1;
    }
    rounds > 0
}

/// Returns whether it has removed any. Phis may then be dead or redundant.
fn remove_once(function: &mut Skeleton, terms: &dyn AnyTerms) -> bool {
    if !has_equal_guards(function) {
        return false;
    }
    let dominators = DominatorTree::new(&*function);
    let mut guards = Vec::new();
    for block in dominators.preorder() {
        guards.extend(function.insts(block).filter(|&it| test_of(function, it).is_some()));
    }
    // In this order, a guard that does not dominate the next equal one dominates no later one.
    let mut latest = HashMap::with_capacity(guards.len());
    let mut has_removed = false;
    for guard in guards {
        let Some(test) = test_of(function, guard) else {
            continue;
        };
        let earlier = latest.insert(test, guard).filter(|&it| {
            dominators.dominates(function.inst_block(it), function.inst_block(guard))
        });
        if let Some(earlier) = earlier.or_else(|| passed_guard(function, test.0, test.1?))
            && replace(function, terms, guard, earlier)
        {
            latest.insert(test, earlier);
            has_removed = true;
        }
    }
    if has_removed {
        function.resolve_uses();
    }
    has_removed
}

#[inline]
fn test_of(function: &Skeleton, inst: Inst) -> Option<Test> {
    let ty = match function.stored_kind(inst) {
        StoredKind::Guard { ty, .. } => Some(ty),
        StoredKind::ExitUnless { .. } => None,
        _ => return None,
    };
    Some((function.resolve(function.operands(inst)[0]), ty))
}

/// Most functions have none, and so need no dominators.
fn has_equal_guards(function: &Skeleton) -> bool {
    let mut seen = HashSet::new();
    let insts = (0..function.inst_bound()).map(|it| function.handle::<Inst>(it));
    let mut tests = insts.filter_map(|it| function.contains(it).then(|| test_of(function, it))?);
    tests.any(|(value, ty)| {
        !seen.insert((value, ty))
            || ty.is_some_and(|ty| passed_guard(function, value, ty).is_some())
    })
}

/// Puts `earlier` in the place of `guard`, unless less is known of its result.
fn replace(function: &mut Skeleton, terms: &dyn AnyTerms, guard: Inst, earlier: Inst) -> bool {
    if let Some((old, new)) = function.results(guard).zip(function.results(earlier)).next() {
        if !terms.fits(function.ty(new), function.ty(old)) {
            return false;
        }
        function.alias(old, new);
    }
    function.pass_marks_on(guard);
    function.unplace_inst(guard);
    true
}
