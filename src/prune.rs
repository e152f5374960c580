//! Removing dead and redundant phis straight from a skeleton.
//!
//! This serves the library's own last steps on a function. A pass does the same through the editor,
//! which also keeps its lists of uses and checks each change.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use crate::analysis::{dead_code, origins};
use crate::ir::{AnyFunction, AnyTerms, Edge, Skeleton, Value};

/// Replaces each phi that only one value flows into by that value. `fixed` parameters stay.
/// Returns whether there was any.
pub(crate) fn remove_redundant_phis(
    function: &mut Skeleton,
    terms: &dyn AnyTerms,
    fixed: &EntitySet<Value>,
) -> bool {
    let phis: Vec<_> =
        function.blocks().skip(1).flat_map(|it| function.params(it)).copied().collect();
    let replacements =
        origins::find_redundant(AnyFunction { skeleton: function, terms }, &phis, fixed.clone());
    if replacements.is_empty() {
        return false;
    }
    remove_params(function, replacements.iter().map(|it| it.0));
    for (phi, replacement) in replacements {
        function.alias(phi, replacement);
    }
    function.resolve_uses();
    true
}

/// Removes the phis on which no operand, `fixed` parameter or `kept` value depends.
pub(crate) fn remove_dead_phis(function: &mut Skeleton, fixed: &EntitySet<Value>, kept: &[Value]) {
    let mut needed = fixed.clone();
    needed.extend(kept.iter().map(|&it| function.resolve(it)));
    let dead = dead_code::find_dead(function, &needed, None).phis;
    if !dead.is_empty() {
        remove_params(function, dead.into_iter());
    }
}

fn remove_params(function: &mut Skeleton, params: impl Iterator<Item = Value>) {
    let mut removed = EntitySet::new();
    removed.extend(params);
    let mut next = function.next_block(function.entry());
    while let Some(block) = next {
        next = function.next_block(block);
        for position in (0..function.params(block).len()).rev() {
            if removed.contains(function.params(block)[position]) {
                function.remove_param(block, position);
                for edge in SmallVec::<[Edge; 8]>::from_iter(function.incoming(block)) {
                    function.remove_arg(edge, position);
                }
            }
        }
    }
}
