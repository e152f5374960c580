//! Making, entering and sealing blocks.

use core::panic::Location;

use cranelift_codegen::ir::{Block, Type, Value};
use smallvec::SmallVec;

use super::FunctionBuilder;
use super::errors::Caller;
use super::phis::{Ir, MAX_PARAMS, too_many_params};
use crate::ErrorKind;
use crate::ssa::{self, Index};

/// Blocks.
impl FunctionBuilder<'_> {
    /// Makes a block. It joins the end of the layout when it gets its first instruction.
    #[inline]
    pub fn create_block(&mut self) -> Block {
        let block = self.func.dfg.make_block();
        self.context.flow.include(self.func.dfg.num_blocks());
        block
    }

    /// Goes on at the end of `block`. Blocks may be filled in any order, and in pieces.
    #[inline]
    #[track_caller]
    pub fn switch_to_block(&mut self, block: Block) {
        if self.check_block(Location::caller(), block) {
            (self.current, self.open) = (Some(block), None);
        }
    }

    /// The block that was last switched to.
    #[inline]
    pub fn current_block(&self) -> Option<Block> {
        self.current
    }

    /// Whether the current block has its terminator.
    #[inline]
    pub fn is_ended(&self) -> bool {
        self.current.is_some_and(|block| self.has_terminator(block))
    }

    /// Whether the builder remembers the current block as lacking its terminator. This is quicker
    /// than [`is_ended`](Self::is_ended), but does not see a cursor's terminator.
    #[inline]
    pub(in crate::cranelift) fn seems_open(&self) -> bool {
        self.open.is_some()
    }

    /// Whether the current block is sealed, has no incoming edge, and is not first in the layout.
    pub fn is_unreachable(&self) -> bool {
        self.current.is_some_and(|block| {
            let state = &self.context.flow[block];
            let is_entry = self.func.layout.entry_block() == Some(block);
            state.is_sealed && !state.has_incoming_edge() && !is_entry
        })
    }

    /// Puts the current block at the end of the layout, unless it has a place there already.
    #[inline]
    #[track_caller]
    pub fn ensure_inserted_block(&mut self) {
        self.inserted_block(Location::caller());
    }

    /// Puts `block`, which has no place in the layout yet, straight after `after`.
    #[track_caller]
    pub fn insert_block_after(&mut self, block: Block, after: Block) {
        let at = Location::caller();
        if !self.check_block(at, block) || !self.check_block(at, after) {
            return;
        }
        if self.func.layout.is_block_inserted(block) {
            self.fail(ErrorKind::Misuse, format_args!("{block} is in the layout already"));
        } else if !self.func.layout.is_block_inserted(after) {
            self.fail(ErrorKind::Misuse, format_args!("{after} is not in the layout yet"));
        } else {
            self.func.layout.insert_block_after(block, after);
        }
    }

    /// Keeps `block` out of the way of the code that usually runs.
    #[track_caller]
    pub fn set_cold_block(&mut self, block: Block) {
        if self.check_block(Location::caller(), block) {
            self.func.layout.set_cold(block);
        }
    }

    /// The current block, which is in the layout after this.
    #[inline]
    pub(super) fn inserted_block(&mut self, at: Caller) -> Block {
        match self.open {
            Some(block) => block,
            None => self.open_block(at),
        }
    }

    #[inline(never)]
    fn open_block(&mut self, at: Caller) -> Block {
        let block = self.require_block(at);
        if !self.func.layout.is_block_inserted(block) {
            self.func.layout.append_block(block);
        } else if self.has_terminator(block) {
            self.require_engine(block);
            return block;
        }
        self.open = Some(block);
        self.require_engine(block);
        // A loop's header is filled before its seal. With its first edge, the engine can see that
        // the loop is reachable, which is its fast case.
        if self.context.flow[block].has_untold_edge() {
            self.tell_edges(at, block);
        }
        block
    }

    /// The current block. If there is none, a new one lets the caller go on until the error shows.
    #[inline]
    pub(super) fn require_block(&mut self, at: Caller) -> Block {
        self.current.unwrap_or_else(|| {
            let message = format_args!("there is no current block; call `switch_to_block` first");
            self.fail_at(at, ErrorKind::Misuse, message);
            let block = self.create_block();
            *self.current.insert(block)
        })
    }

    #[inline]
    pub(super) fn has_terminator(&self, block: Block) -> bool {
        let last = self.func.layout.last_inst(block);
        last.is_some_and(|inst| self.func.dfg.insts[inst].opcode().is_terminator())
    }

    #[inline]
    pub(super) fn check_block(&mut self, at: Caller, block: Block) -> bool {
        self.context.flow.contains(block) || self.adopt_block(at, block)
    }

    /// Takes in a block that was made directly in the function.
    #[cold]
    fn adopt_block(&mut self, at: Caller, block: Block) -> bool {
        self.context.flow.include(self.func.dfg.num_blocks());
        let is_known = self.context.flow.contains(block);
        if !is_known {
            let message = format_args!("{block} is not part of this function");
            self.fail_at(at, ErrorKind::ForeignHandle, message);
        }
        is_known
    }
}

/// Parameters of blocks.
impl FunctionBuilder<'_> {
    /// Gives `block` a parameter of your own, at any time. Each branch to it passes an argument.
    #[track_caller]
    pub fn append_block_param(&mut self, block: Block, ty: Type) -> Value {
        let at = Location::caller();
        if !self.check_block(at, block) {
            return self.placeholder(ty);
        }
        if self.func.dfg.num_block_params(block) >= MAX_PARAMS {
            self.error.get_or_insert_with(|| too_many_params(block).at(Some(at)));
            return self.placeholder(ty);
        }
        let param = self.func.dfg.append_block_param(block, ty);
        self.context.lines.add_param(param, at);
        param
    }

    /// Gives `block` a parameter for each of the function's, as its entry needs.
    #[track_caller]
    pub fn append_block_params_for_function_params(&mut self, block: Block) {
        for position in 0..self.func.signature.params.len() {
            self.append_block_param(block, self.func.signature.params[position].value_type);
        }
    }

    /// Gives `block` a parameter for each of the function's results, as a common exit needs.
    #[track_caller]
    pub fn append_block_params_for_function_returns(&mut self, block: Block) {
        for position in 0..self.func.signature.returns.len() {
            self.append_block_param(block, self.func.signature.returns[position].value_type);
        }
    }

    /// Your own parameters of `block`. Phis come after them, once the function is finalized.
    #[inline]
    pub fn block_params(&self, block: Block) -> &[Value] {
        self.func.dfg.block_params(block)
    }
}

/// Sealing.
impl FunctionBuilder<'_> {
    /// Declares that no edge into `block` will be added or moved. This is optional, and saves time.
    #[inline]
    #[track_caller]
    pub fn seal_block(&mut self, block: Block) {
        let at = Location::caller();
        if self.check_unsealed(at, block, ssa::ErrorKind::SealedTwice) {
            self.seal(at, block);
        }
    }

    /// Seals `block` as soon as `count` instructions branch to it. One that names it twice counts
    /// once.
    #[track_caller]
    pub fn seal_block_after(&mut self, block: Block, count: usize) {
        let at = Location::caller();
        if !self.check_unsealed(at, block, ssa::ErrorKind::SealedTwice) {
            return;
        }
        let flow = &mut self.context.flow;
        let mut sources: SmallVec<[Block; 8]> = flow.incoming(block).map(|edge| edge.0).collect();
        sources.sort_unstable();
        sources.dedup();
        match count.checked_sub(sources.len()) {
            Some(0) => self.seal(at, block),
            Some(awaited) => {
                flow[block].awaited = awaited.try_into().unwrap_or(u32::MAX);
                flow.has_counts = true;
            }
            None => self.refuse(at, ssa::ErrorKind::TooManyEdges(Index(block.as_u32()))),
        }
    }

    /// Seals each block that is not sealed yet.
    pub fn seal_all_blocks(&mut self) {
        // This is the last call as a rule, so the engine can wait until the function is finalized.
        self.context.flow.include(self.func.dfg.num_blocks());
        self.context.flow.seal_all();
    }

    /// Switches to a block that has all its edges.
    #[track_caller]
    pub(in crate::cranelift) fn seal_and_enter(&mut self, block: Block) {
        self.seal_block(block);
        self.switch_to_block(block);
    }

    /// Counts a new branch to `block`, if that is to be sealed by a count.
    pub(super) fn count_branch(&mut self, at: Caller, block: Block) {
        match self.context.flow[block].awaited {
            0 => {}
            1 => self.seal(at, block),
            _ => self.context.flow[block].awaited -= 1,
        }
    }

    /// Whether `block` is this function's and is unsealed. If it is sealed, the error is `refusal`.
    #[inline]
    pub(super) fn check_unsealed(
        &mut self,
        at: Caller,
        block: Block,
        refusal: fn(Index) -> ssa::ErrorKind<Index, Index>,
    ) -> bool {
        if !self.check_block(at, block) {
            return false;
        }
        let is_sealed = self.context.flow[block].is_sealed;
        if is_sealed {
            self.refuse(at, refusal(Index(block.as_u32())));
        }
        !is_sealed
    }

    fn seal(&mut self, at: Caller, block: Block) {
        let state = &mut self.context.flow[block];
        (state.is_sealed, state.awaited) = (true, 0);
        // A block that seems to have no edge may have been given one by hand. It stays unsealed for
        // the engine, so that its reads are answered at the end.
        if !state.has_incoming_edge() {
            return;
        }
        self.tell_edges(at, block);
        if !self.is_stale {
            let mut ir = Ir::new(self.func, &mut self.context.variables);
            if let Err(error) = self.context.ssa.seal(&mut ir, Index(block.as_u32())) {
                self.refuse(at, error.kind);
            }
        }
    }

    /// Tells the engine of the edges into `block` that it does not know yet.
    #[inline]
    pub(super) fn tell_edges(&mut self, at: Caller, block: Block) {
        // The engine takes no edge into its entry. Whether that is the entry still shows at the end.
        self.is_stale |= self.entry == Some(block);
        if self.is_stale {
            return;
        }
        let (context, mut refusal) = (&mut *self.context, None);
        let mut ir = Ir::new(self.func, &mut context.variables);
        context.flow.tell_edges(block, |source| {
            let (from, to) = (Index(source.as_u32()), Index(block.as_u32()));
            if let Err(error) = context.ssa.add_edge(&mut ir, from, to) {
                refusal = Some(error);
            }
        });
        if let Some(error) = refusal {
            self.refuse(at, error.kind);
        }
    }
}
