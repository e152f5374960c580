//! Ending a function: its blocks are checked, and then it gets its phis, labels and stack maps.

use alloc::{format, vec::Vec};
use core::panic::Location;

use cranelift_codegen::ir::{RelSourceLoc, Type, ValueLabelAssignments, ValueLabelStart};

use super::host::{Ir, MAX_PARAMS};
use super::{FunctionBuilder, stack_maps};
use crate::{Error, ErrorKind};

impl FunctionBuilder<'_> {
    /// Completes the function, or returns the first error. Stack maps need the target's
    /// `pointer_type`.
    #[track_caller]
    pub fn finalize(mut self, pointer_type: Type) -> Result<(), Error> {
        self.check_terminators();
        if self.error.is_none() {
            let mut ir = Ir::new(self.func, &mut self.context.tables);
            ir.branches_with_args = &self.context.branches_with_args;
            if let Err(error) = self.context.ssa.finish(&mut ir) {
                self.refuse(Location::caller(), error);
            }
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        if let Some(block) = self.context.tables.overfull {
            let message = format!("{block} needs more than Cranelift's {MAX_PARAMS} parameters");
            return Err(Error::new(ErrorKind::Limit, message).at_caller());
        }
        self.attach_labels();
        if !self.context.tables.references.is_empty() {
            stack_maps::insert(self.func, &self.context.tables.references, pointer_type);
        }
        Ok(())
    }

    /// A block that is empty and has no edges is dropped, as the one after a `return` often is.
    #[track_caller]
    fn check_terminators(&mut self) {
        let tables = &self.context.tables;
        for (block, state) in tables.blocks.iter().filter(|(_, state)| !state.is_ended) {
            let is_empty = self.func.layout.first_inst(block).is_none();
            if state.has_edges() || !is_empty || block == tables.entry {
                let message = format_args!("{block} has no terminator");
                return self.fail(ErrorKind::Unterminated, message);
            }
            if state.is_begun {
                self.func.layout.remove_block(block);
            }
        }
    }

    /// Cranelift discards the labels of an alias, so those of a removed phi go to its replacement.
    fn attach_labels(&mut self) {
        for &(value, label, from) in &self.context.tables.labels {
            let value = self.func.dfg.resolve_aliases(value);
            if !self.func.dfg.value_is_attached(value) {
                continue;
            }
            let from = RelSourceLoc::from_base_offset(self.func.params.base_srcloc(), from);
            let labels = self.func.dfg.values_labels.get_or_insert_default();
            let none = || ValueLabelAssignments::Starts(Vec::new());
            if let ValueLabelAssignments::Starts(starts) = labels.entry(value).or_insert_with(none)
            {
                starts.push(ValueLabelStart { from, label });
            }
        }
    }
}
