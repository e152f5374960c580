//! Keeps references and other data in different Cranelift values.
//!
//! A stack map lists Cranelift values, but a hook may pass one through under another type: a
//! payload that narrows to a reference in one arm and to an integer in the other is one value. If
//! that value were marked, the collector would follow the integer, and might change it. So a part
//! that changes its role gets a copy, which costs no machine code.

use alloc::format;

use cranelift_codegen::entity::{EntityRef, EntitySet};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, ValueDef};

use super::{Backend, Site, Step, Translator};
use crate::Dialect;

#[derive(Default)]
pub(super) struct References {
    marked: EntitySet<ir::Value>,
    /// How many of the builder's marks, which include those of hooks, are in `marked`.
    mark_count: usize,
    /// The number of the first value that the running hook has made.
    first_new: usize,
    /// The parameters of the blocks in which a `try_call` goes on.
    call_results: EntitySet<ir::Value>,
}

impl References {
    pub(super) fn note_call_results(&mut self, results: &[ir::Value]) {
        self.call_results.extend(results.iter().copied());
    }
}

impl<D: Dialect> Site<'_, D> {
    /// Values that are made from now on have no role yet.
    #[inline]
    pub(super) fn begin_hook(&mut self) {
        self.references.first_new = self.func.dfg.num_values();
    }

    pub(super) fn mark_reference(&mut self, part: ir::Value) {
        self.references.marked.insert(part);
        self.declare_value_needs_stack_map(part);
    }

    #[inline]
    pub(super) fn has_new_marks(&self) -> bool {
        self.marked_values().len() != self.references.mark_count
    }

    pub(super) fn is_reference(&self, part: ir::Value) -> bool {
        self.references.marked.contains(part)
    }

    fn may_be_reference(&self, part: ir::Value) -> bool {
        !self.marked_values().is_empty() && (self.is_reference(part) || self.may_be_alias(part))
    }

    /// Whether `part` is an alias, or may become one. A block parameter may be the phi of a hook's
    /// variable, which becomes an alias if it is needless. The results of a `try_call` never do.
    fn may_be_alias(&self, part: ir::Value) -> bool {
        let dfg = &self.func.dfg;
        let is_result = || {
            dfg.resolve_aliases(part) == part && matches!(dfg.value_def(part), ValueDef::Result(..))
        };
        !(self.references.call_results.contains(part) || is_result())
    }

    /// The marked value that stands for `part`.
    fn as_reference(&mut self, mut part: ir::Value) -> ir::Value {
        if !self.is_reference(part) {
            if part.index() < self.references.first_new || self.may_be_alias(part) {
                part = self.copy(part);
            }
            self.mark_reference(part);
        }
        part
    }

    fn copy(&mut self, part: ir::Value) -> ir::Value {
        let ty = self.func.dfg.value_type(part);
        self.ins().bitcast(ty, MemFlagsData::new(), part)
    }
}

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    /// Takes note of the values that hooks have marked themselves. It is too late to copy one of
    /// those, since the hook has used it.
    pub(super) fn adopt_marks(&mut self) -> Step {
        while let Some(&value) = self.site.marked_values().get(self.site.references.mark_count) {
            let references = &mut self.site.references;
            references.mark_count += 1;
            if references.marked.insert(value)
                && value.index() < references.first_new
                && self.parts.contains(value)
            {
                return Err(format!(
                    "a hook marks {value} for stack maps, but it is a part that is not collected; \
                     mark a `bitcast` of it"
                ));
            }
        }
        Ok(())
    }

    /// Marks the collected ones among `parts`, which a hook has just given for values of `types`,
    /// and leaves no other part in a marked value.
    pub(super) fn separate_references(
        &mut self,
        parts: &mut [ir::Value],
        types: impl Iterator<Item = D::Type> + Clone,
    ) -> Step {
        self.adopt_marks()?;
        let (backend, site) = (&*self.backend, &mut self.site);
        let roles = types.flat_map(|ty| {
            (0..backend.parts(ty).len()).map(move |position| backend.is_collected(ty, position))
        });
        // References come first, since one new value, such as a zero, may be given in both roles.
        for (part, is_collected) in parts.iter_mut().zip(roles.clone()) {
            if is_collected {
                *part = site.as_reference(*part);
            }
        }
        for (part, is_collected) in parts.iter_mut().zip(roles) {
            if !is_collected && site.may_be_reference(*part) {
                *part = site.copy(*part);
            }
        }
        Ok(())
    }
}
