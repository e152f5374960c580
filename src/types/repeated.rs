//! Removes the guards that an equal one dominates, once the graph is final.

use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use crate::graph::dominators::DominatorTree;
use crate::ir::{Definition, Dialect, Function, Inst, StoredKind, Value};
use crate::verify::types::fits;

/// Removing guards can make phis redundant, and that more guards equal. This many rounds are made.
pub(crate) const ROUNDS: usize = 8;

/// What a guard tests: a value for a type, or a condition. Equal guards have equal tests.
pub(crate) type Test<Type> = (Value, Option<Type>);

/// The guard that `value` is the result of, if that is one for `ty`.
pub(crate) fn passed_guard<D: Dialect>(
    function: &Function<D>,
    value: Value,
    ty: D::Type,
) -> Option<Inst> {
    let Definition::Result(inst, _) = function.definition(value)? else {
        return None;
    };
    matches!(*function.stored_kind(inst), StoredKind::Guard { ty: tested, .. } if tested == ty)
        .then_some(inst)
}

/// Returns whether it has removed any. Phis may then be dead or redundant.
pub(crate) fn remove_repeated_guards<D: Dialect>(function: &mut Function<D>) -> bool {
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
            && replace(function, guard, earlier)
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
fn test_of<D: Dialect>(function: &Function<D>, inst: Inst) -> Option<Test<D::Type>> {
    let ty = match *function.stored_kind(inst) {
        StoredKind::Guard { ty, .. } => Some(ty),
        StoredKind::ExitUnless { .. } => None,
        _ => return None,
    };
    Some((function.resolve(function.operands(inst)[0]), ty))
}

/// Most functions have none, and so need no dominators.
fn has_equal_guards<D: Dialect>(function: &Function<D>) -> bool {
    let mut seen = HashSet::new();
    let insts = (0..function.inst_bound()).map(|it| function.handle::<Inst>(it));
    let mut tests = insts.filter_map(|it| function.contains(it).then(|| test_of(function, it))?);
    tests.any(|(value, ty)| {
        !seen.insert((value, ty))
            || ty.is_some_and(|ty| passed_guard(function, value, ty).is_some())
    })
}

/// Puts `earlier` in the place of `guard`, unless less is known of its result.
fn replace<D: Dialect>(function: &mut Function<D>, guard: Inst, earlier: Inst) -> bool {
    if let Some((old, new)) = function.results(guard).zip(function.results(earlier)).next() {
        if !fits(function.dialect(), function.ty(new), function.ty(old)) {
            return false;
        }
        function.set_verified(function.is_verified() && function.ty(new) == function.ty(old));
        function.alias(old, new);
    }
    function.pass_marks_on(guard);
    function.unplace_inst(guard);
    true
}
