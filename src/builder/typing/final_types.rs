//! Inferring the final types of a finished function, and making the checks that were put off.

use alloc::vec::Vec;
use core::fmt;

use cranelift_entity::EntitySet;

use super::Typing;
use super::untyped::{Inference, Write};
use crate::draft::Draft;
use crate::ir::error::Error;
use crate::ir::{Inst, Skeleton, StoredKind, Types, Value};
use crate::prune;
use crate::verify::types;

impl Typing {
    /// Retypes and checks again what the calls' own checks do not vouch for, which is often nothing.
    pub(in crate::builder) fn infer_final_types(&self, draft: &mut Draft<'_>) -> Result<(), Error> {
        let Some(inference) = &self.inference else {
            return Ok(());
        };
        let (retyped, inferred) =
            (self.retyped(draft.function()), self.inferred_phis(draft.function()));
        let has_changes = !retyped.is_empty() || !inferred.is_empty();
        let mut unchecked = Vec::new();
        if has_changes {
            let (function, language) = draft.retyped_function();
            unchecked.extend_from_slice(language.lattice().infer(function, &inferred, &retyped)?);
        }
        if inference.joins_returns {
            unchecked.extend(join_returns(draft));
        }
        let checks_all_writes = draft.settings().wants_checks && !draft.is_checking();
        if checks_all_writes || has_changes && draft.is_checking() {
            for write in &inference.writes {
                let value = draft.function().resolve(write.value);
                if checks_all_writes || draft.language_mut().lattice().has_changed(value) {
                    inference.check_write(draft, write, value)?;
                }
            }
        }
        draft.check_retyped(&unchecked)
    }

    /// Whether inference may merge two undefined values. It gives an untyped variable's undefined
    /// value the type of the phi that takes it, and that type may already have an undefined value.
    #[inline]
    pub(in crate::builder) fn may_equate_undefined(&self, function: &Skeleton) -> bool {
        self.inference.as_ref().is_some_and(|it| function.has_undefined_besides(it.top))
    }

    /// Removes the phis whose inputs inference has made one undefined value, and infers anew.
    pub(in crate::builder) fn remove_phis_of_undefined(
        &self,
        draft: &mut Draft<'_>,
        fixed: &EntitySet<Value>,
        kept: &[Value],
    ) -> Result<(), Error> {
        loop {
            let (function, terms) = draft.placed_function();
            if !prune::remove_redundant_phis(function, terms, fixed) {
                return Ok(());
            }
            self.remove_repeated_guards(draft, fixed, kept);
            self.infer_final_types(draft)?;
        }
    }

    /// The values whose uses were excused, or were checked with the type of a phi that they replace.
    fn retyped(&self, function: &Skeleton) -> Vec<Value> {
        let mut values: Vec<_> = self.provisional.iter().map(|it| function.resolve(it)).collect();
        if !function.is_verified() {
            for value in (0..function.value_bound()).map(|it| function.handle(it)) {
                let replacement = function.resolve(value);
                if replacement != value && function.ty(replacement) != function.ty(value) {
                    values.push(replacement);
                }
            }
        }
        values
    }
}

impl Inference {
    /// Checks a write against the final type of its `value`.
    fn check_write(&self, draft: &Draft<'_>, write: &Write, value: Value) -> Result<(), Error> {
        let function = draft.any_function();
        let is_live = function.contains(write.block) && function.contains(value);
        if !is_live || self.is_unwritten(&function, value) {
            return Ok(());
        }
        let name = fmt::from_fn(|f| write!(f, "variable `{}`", draft.show_var(write.var)));
        let checked = types::check_assignment(function, value, write.ty, &name);
        checked.map_err(|error| error.at(Some(write.at)).with_span(write.span))
    }
}

/// Makes each return type the join of what is returned there, and lists the returns.
fn join_returns(draft: &mut Draft<'_>) -> Vec<Inst> {
    let (function, language) = draft.retyped_function();
    let terminators = function.blocks().filter_map(|block| function.terminator(block));
    let returns: Vec<_> =
        terminators.filter(|&it| function.stored_kind(it) == StoredKind::Return).collect();
    let mut types = Types::from_slice(function.return_types());
    for (position, ty) in types.iter_mut().enumerate() {
        let returned = returns.iter().map(|&it| function.ty(function.operands(it)[position]));
        *ty = returned.reduce(|a, b| language.lattice().join(a, b)).unwrap_or(*ty);
    }
    function.set_return_types(types);
    returns
}
