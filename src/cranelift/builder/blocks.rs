//! Making, entering and sealing blocks.

use core::panic::Location;

use cranelift_codegen::ir::{Block, Type, Value};

use super::FunctionBuilder;
use super::errors::Caller;
use super::host::Ir;
use crate::ErrorKind;

/// Blocks.
impl FunctionBuilder<'_> {
    /// The block where execution begins. No edge may enter it.
    pub fn entry(&self) -> Block {
        self.context.tables.entry
    }

    /// The block that instructions are added to.
    pub fn current_block(&self) -> Block {
        self.current
    }

    /// Whether the current block has its terminator.
    pub fn is_ended(&self) -> bool {
        self.is_ended
    }

    /// Whether `block` can never be reached, whatever edges follow, so that its code may be left
    /// out. A sealed block without edges is dead, and so is one that only dead blocks lead to.
    pub fn is_dead(&self, block: Block) -> bool {
        self.context.ssa.is_dead(block)
    }

    /// Makes a block. It takes its place in the layout when it is first switched to.
    #[inline]
    pub fn create_block(&mut self) -> Block {
        let block = self.func.dfg.make_block();
        self.context.tables.add_block(block);
        block
    }

    /// Gives `block` a parameter of your own, at any time. Each branch to it passes an argument.
    #[track_caller]
    pub fn append_block_param(&mut self, block: Block, ty: Type) -> Value {
        let is_known = self.check_block(Location::caller(), block);
        let block = if is_known { block } else { self.current };
        self.func.dfg.append_block_param(block, ty)
    }

    /// Your own parameters of `block`. Phis come after them, once the function is finalized.
    pub fn block_params(&self, block: Block) -> &[Value] {
        self.func.dfg.block_params(block)
    }

    /// Goes on at the end of `block`. Blocks may be filled in any order, and in pieces.
    #[inline]
    #[track_caller]
    pub fn switch_to_block(&mut self, block: Block) {
        if !self.check_block(Location::caller(), block) {
            return;
        }
        let state = &mut self.context.tables.blocks[block];
        if !core::mem::replace(&mut state.is_begun, true)
            && !self.func.layout.is_block_inserted(block)
        {
            self.func.layout.append_block(block);
        }
        (self.current, self.is_ended) = (block, state.is_ended);
    }

    /// Declares that no more edges will enter `block`. This is optional, and saves time.
    #[inline]
    #[track_caller]
    pub fn seal_block(&mut self, block: Block) {
        if self.check_block(Location::caller(), block) {
            let mut ir = Ir::new(self.func, &mut self.context.tables);
            if let Err(error) = self.context.ssa.seal(&mut ir, block) {
                self.refuse(Location::caller(), error);
            }
        }
    }

    /// Seals `block` as soon as `count` instructions branch to it. One that names it twice counts
    /// once.
    #[track_caller]
    pub fn seal_block_after(&mut self, block: Block, count: usize) {
        if self.check_block(Location::caller(), block) {
            let mut ir = Ir::new(self.func, &mut self.context.tables);
            if let Err(error) = self.context.ssa.seal_after(&mut ir, block, count) {
                self.refuse(Location::caller(), error);
            }
        }
    }

    /// Keeps `block` out of the way of the code that usually runs.
    #[track_caller]
    pub fn set_cold_block(&mut self, block: Block) {
        if self.check_block(Location::caller(), block) {
            self.func.layout.set_cold(block);
        }
    }

    /// Switches to a block that has all its edges.
    pub(in crate::cranelift) fn seal_and_enter(&mut self, block: Block) {
        self.seal_block(block);
        self.switch_to_block(block);
    }

    #[inline]
    pub(super) fn check_block(&mut self, at: Caller, block: Block) -> bool {
        let is_known = self.func.dfg.block_is_valid(block);
        if !is_known {
            let message = format_args!("{block} is not part of this function");
            self.fail_at(at, ErrorKind::ForeignHandle, message);
        }
        is_known
    }
}
