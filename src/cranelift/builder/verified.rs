//! Building the translation of a function that is in verified SSA form already.
//!
//! The back-end brings its own block parameters, and few of its hooks have variables. So the engine
//! is left alone until the end, and as a rule is not needed then.

use alloc::vec::Vec;
use core::panic::Location;

use cranelift_codegen::ir::{Type, Value};

use super::{FunctionBuilder, Root};
use crate::Error;

impl FunctionBuilder<'_> {
    /// Prepares for a function of about these sizes, once the entry is in the layout.
    pub(in crate::cranelift) fn begin_verified(&mut self, [blocks, edges, insts]: [usize; 3]) {
        self.is_stale = true;
        self.context.flow.reserve(blocks, edges);
        // Some ops become more than one instruction.
        self.context.lines.reserve(insts + insts / 4);
    }

    /// The values that have been declared to need stack maps, in order and with repeats.
    #[inline]
    pub(in crate::cranelift) fn marked_values(&self) -> &[Value] {
        &self.context.variables.references
    }

    /// Unless a hook has declared a variable or left a block open, there is no phi to place and
    /// nothing to survey. Only a hook's own values can then break dominance. Looking for that would
    /// slow every translation, so a build without debug assertions leaves it to Cranelift's verifier.
    #[track_caller]
    pub(in crate::cranelift) fn finish_verified(
        mut self,
        pointer_type: Type,
    ) -> Result<Vec<Root>, Error> {
        let context = &mut *self.context;
        context.flow.include(self.func.dfg.num_blocks());
        if !context.variables.declarations.is_empty() || !context.flow.has_ended_all_blocks() {
            return self.finish(pointer_type);
        }
        self.take_error()?;
        if cfg!(debug_assertions)
            && let Some(entry) = self.func.layout.entry_block()
        {
            self.read_edges();
            self.check_dominance(Location::caller(), entry)?;
        }
        self.annotate(Location::caller(), pointer_type)
    }
}
