//! Ending a function: it is checked, and then it gets its phis, labels and stack maps.

use alloc::vec::Vec;
use core::panic::Location;

use cranelift_codegen::ir::{Block, Type};
use cranelift_codegen::isa::TargetFrontendConfig;

use super::errors::Caller;
use super::phis::{Ending, Ir, make_zeros, too_many_params};
use super::survey::Fault;
use super::{FunctionBuilder, Root, stack_maps};
use crate::Error;

/// Finishing.
impl FunctionBuilder<'_> {
    /// Completes the function.
    ///
    /// # Panics
    ///
    /// With the error that [`try_finalize`](Self::try_finalize) would return.
    #[track_caller]
    pub fn finalize(self, frontend_config: TargetFrontendConfig) {
        if let Err(error) = self.try_finalize(frontend_config) {
            panic!("{error}");
        }
    }

    /// Completes the function, or returns the first error. Blocks need not be sealed.
    #[track_caller]
    pub fn try_finalize(self, frontend_config: TargetFrontendConfig) -> Result<(), Error> {
        self.finish(frontend_config.pointer_type()).map(drop)
    }

    #[track_caller]
    pub(super) fn finish(mut self, pointer_type: Type) -> Result<Vec<Root>, Error> {
        let at = Location::caller();
        self.take_error()?;
        let Some(entry) = self.func.layout.entry_block() else {
            return Ok(Vec::new());
        };
        let context = &mut *self.context;
        context.flow.include(self.func.dfg.num_blocks());
        let surveyed = context.survey.run(self.func, &context.flow, &context.variables);
        surveyed.map_err(|fault| self.blame(at, fault))?;

        let is_changed = self.context.survey.is_changed || self.entry != Some(entry);
        self.is_stale |= is_changed;
        let is_plain = self.context.survey.is_plain && !self.is_stale;
        let claims = self.is_stale.then(|| self.replay(at, entry)).transpose()?;
        self.place_phis(at, entry)?;
        if let Some(claims) = claims {
            self.check_claims(&claims)?;
        }
        if !is_plain {
            self.check_dominance(at, entry)?;
        }

        self.annotate(at, pointer_type)
    }

    /// Attaches the labels, and spills the references.
    pub(super) fn annotate(&mut self, at: Caller, pointer_type: Type) -> Result<Vec<Root>, Error> {
        self.attach_labels();
        let references = &self.context.variables.references;
        if references.is_empty() {
            return Ok(Vec::new());
        }
        let spilled =
            stack_maps::insert(self.func, references, pointer_type, self.make_region.as_ref());
        spilled.map_err(|fault| self.blame(at, fault))
    }

    fn place_phis(&mut self, at: Caller, entry: Block) -> Result<(), Error> {
        for position in 0..self.context.survey.blocks.len() {
            let block = self.context.survey.blocks[position];
            if self.context.flow[block].has_untold_edge() {
                self.tell_edges(at, block);
            }
        }
        let (context, mut overfull) = (&mut *self.context, None);
        let (flow, operands) = (&context.flow, &context.survey.operands[..]);
        let mut ending = Ending { flow, operands, overfull: &mut overfull };
        let mut ir = Ir::new(self.func, &mut context.variables).with_ending(&mut ending);
        if let Err(error) = context.ssa.finish(&mut ir) {
            self.refuse(at, error.kind);
        }
        self.take_error()?;
        if let Some(block) = overfull {
            return Err(too_many_params(block).at(Some(at)));
        }
        make_zeros(self.func, entry, &self.context.variables.zeros);
        Ok(())
    }

    pub(super) fn take_error(&mut self) -> Result<(), Error> {
        self.error.take().map_or(Ok(()), Err)
    }

    /// Names the line that made the fault's instruction, or else the one that finalizes.
    #[cold]
    fn blame(&self, finalized_at: Caller, fault: Fault) -> Error {
        let line = fault.inst.and_then(|inst| self.context.lines.of_inst(inst));
        Error::new(fault.kind, fault.message).at(line.or(Some(finalized_at)))
    }
}
