//! Treating the parameters that receive exceptions as phis, once those are placed.
//!
//! To the engine such a parameter is a value like any other. But it may be unused, or get the same
//! value from every `throw`, and the phis around it may then be dead or redundant in their turn.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;

use super::Handlers;
use crate::analysis::origins::find_redundant;
use crate::draft::Draft;
use crate::ir::{Block, Skeleton, Value};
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

    /// Keeps the parameter of `handler` if what is thrown to it has another type. A copy needs
    /// this, because an op that accepts the parameter's type need not accept the narrower type of
    /// the thrown value.
    pub(in crate::builder) fn keep_type(&mut self, handler: Block) {
        self.typed.push(handler);
    }

    /// The `fixed` parameters, and those that must keep their types.
    fn irreplaceable(&self, function: &Skeleton, fixed: &EntitySet<Value>) -> EntitySet<Value> {
        let (mut params, mut seen) = (fixed.clone(), EntitySet::new());
        for &handler in self.typed.iter().filter(|&&it| function.contains(it) && seen.insert(it)) {
            let Some(&param) = function.params(handler).first() else { continue };
            let mut thrown = function.incoming(handler).map(|it| function.args(it)[0]);
            if thrown.any(|it| function.type_of(it) != function.type_of(param)) {
                params.insert(param);
            }
        }
        params
    }

    /// Removes the handlers' parameters that are dead or redundant, and then the phis that have
    /// become dead or redundant as a result.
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
        let irreplaceable = self.irreplaceable(function, fixed);
        // The engine has left no redundant phi. A phi can become redundant only if a handler's
        // parameter is, so the whole function is searched only in that case.
        let has_redundant =
            !find_redundant(draft.any_function(), &exceptions, irreplaceable.clone()).is_empty();
        let (function, terms) = draft.placed_function();
        if has_redundant {
            prune::remove_redundant_phis(function, terms, &irreplaceable);
        }
        prune::remove_dead_phis(function, fixed, kept);
    }
}
