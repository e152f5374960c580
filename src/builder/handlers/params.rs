//! Treating the parameters that receive exceptions as phis, once those are placed.
//!
//! To the engine such a parameter is a value like any other. But it may be unused, or get the same
//! value from every `throw`, and the phis around it may then be dead or redundant in their turn.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;

use super::Handlers;
use crate::analysis::origins::find_redundant;
use crate::draft::Draft;
use crate::ir::{Skeleton, Value};
use crate::prune;

impl Handlers {
    #[inline]
    pub(in crate::builder) fn has_had_any(&self) -> bool {
        !self.named_so_far.is_empty()
    }

    /// The parameters that the front-end has declared, and that stay whatever they receive. Call
    /// this before the phis are placed.
    pub(in crate::builder) fn fixed_params(&self, function: &Skeleton) -> EntitySet<Value> {
        let mut fixed = EntitySet::with_capacity(function.value_bound());
        fixed.extend(function.blocks().flat_map(|it| function.params(it)).copied());
        for &handler in &self.named_so_far {
            function.params(handler).first().inspect(|&&exception| _ = fixed.remove(exception));
        }
        fixed
    }

    /// Removes the handlers' parameters that are dead or redundant, and the phis that this makes so.
    pub(in crate::builder) fn prune_params(
        &self,
        draft: &mut Draft<'_>,
        fixed: &EntitySet<Value>,
        kept: &[Value],
    ) {
        if !self.has_had_any() {
            return;
        }
        let function = draft.function();
        let handlers = self.named_so_far.iter().filter(|&&it| function.contains(it));
        let exceptions: Vec<_> =
            handlers.filter_map(|&it| function.params(it).first()).copied().collect();
        // The engine has left no redundant phi, so one can arise only from a redundant exception.
        let has_redundant =
            !find_redundant(draft.any_function(), &exceptions, fixed.clone()).is_empty();
        let (function, terms) = draft.placed_function();
        if has_redundant {
            prune::remove_redundant_phis(function, terms, fixed);
        }
        prune::remove_dead_phis(function, fixed, kept);
    }
}
