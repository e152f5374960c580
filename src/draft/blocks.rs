//! Making blocks, moving between them, and sealing them.

use alloc::{format, string::String};

use super::variables::PhiMaker;
use super::{Draft, SlowFlags, Var};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Block, Merge, Symbol, Ty, Value};
use crate::ssa::Refusal;
use crate::verify::rules;

impl Draft<'_> {
    #[inline(always)]
    pub(crate) fn make_block(&mut self, name: &str) -> Block {
        self.function.make_block(name);
        let block = self.engine.add_block();
        self.audit_at(block.0);
        self.block(block)
    }

    #[inline(always)]
    pub(crate) fn check_block(&self, block: Block) -> Result<(), Error> {
        match self.function.param_count_if_made(block) {
            Some(_) => Ok(()),
            None => Err(self.foreign_block(block)),
        }
    }

    /// Checks that `block` can still get a parameter.
    pub(crate) fn check_new_param(&self, block: Block) -> Result<(), Error> {
        self.check_block(block)?;
        if !self.engine.cfg()[block.into()].has_incoming_edge() {
            return Ok(());
        }
        let block = self.function.show_block(block);
        let message = format!("{block} gets a parameter, but an edge enters it already");
        let advice = "add parameters before the first edge, or use a variable";
        Err(Error::new(ErrorKind::CountMismatch, message).note(advice))
    }

    pub(crate) fn add_param(&mut self, block: Block, name: &str, ty: Ty) -> Value {
        let name = self.function.add_symbol(name, self.span());
        self.push_param(block, name, ty)
    }

    /// Adds a parameter that takes the name of the first variable to hold it.
    pub(crate) fn add_unnamed_param(&mut self, block: Block, ty: Ty) -> Value {
        self.push_param(block, Symbol::NONE, ty)
    }

    fn push_param(&mut self, block: Block, name: Symbol, ty: Ty) -> Value {
        let value = self.function.push_param(block, ty, name);
        self.function.set_seen_in(value, block);
        self.audit_at(value.index);
        value
    }

    /// Whether the current block can take an instruction as it is.
    #[inline(always)]
    pub(crate) fn is_open(&self) -> bool {
        !self.has_flag(SlowFlags::ENDED)
    }

    /// Whether the next instruction would begin an unreachable block, as after a return.
    #[inline(always)]
    pub(crate) fn has_left(&self) -> bool {
        self.has_flag(SlowFlags::LEFT)
    }

    /// Makes what follows the current block's terminator dead code, and not an error.
    #[inline(always)]
    pub(crate) fn leave(&mut self) {
        self.set_flag(SlowFlags::TERMINATED, false);
        self.set_flag(SlowFlags::LEFT, true);
    }

    #[inline(always)]
    pub(crate) fn try_switch_to(&mut self, block: Block) -> Result<(), Error> {
        self.check_block(block)?;
        if self.is_open() {
            // Reads make no instruction, and so trigger no audit of the size. Yet they may have
            // given the block that is being left a phi for each variable.
            self.hasten_audit(self.variables.len());
        }
        self.switch_to(block);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn switch_to(&mut self, block: Block) {
        self.set_flag(SlowFlags::ENDED, false);
        if self.engine.switch_to(block.into()) {
            self.function.place_block(block, None);
            self.function.set_tail(block);
        } else {
            self.go_back_to(block);
        }
    }

    #[inline(never)]
    fn go_back_to(&mut self, block: Block) {
        match self.function.terminator(block) {
            Some(_) => self.set_flag(SlowFlags::TERMINATED, true),
            None => self.function.set_tail(block),
        }
    }

    /// Checks that an instruction may be added here.
    #[inline]
    pub(crate) fn check_open(&self) -> Result<(), Error> {
        if self.has_flag(SlowFlags::TERMINATED) {
            Err(self.after_terminator("an instruction is added"))
        } else {
            Ok(())
        }
    }

    #[cold]
    pub(super) fn after_terminator(&self, action: &str) -> Error {
        let block = self.function.show_block(self.current());
        let message = format!("{action} after {block} has ended");
        let mut error = Error::new(ErrorKind::AfterTerminator, message);
        let terminator = self.function.terminator(self.current());
        if let Some(origin) = terminator.and_then(|it| self.function.origin(it)) {
            let place = show_location(origin);
            error = error.note(format!("its terminator was added at {place}"));
        }
        error.note("do this before the terminator, or `switch_to` another block first")
    }

    /// Begins an unreachable block, if control has left.
    #[inline]
    pub(crate) fn open(&mut self) {
        if self.has_left() {
            self.begin_dead_block();
        }
    }

    #[cold]
    fn begin_dead_block(&mut self) {
        let block = self.make_block("");
        self.seal_and_enter(block);
    }

    #[inline(always)]
    pub(crate) fn seal(&mut self, block: Block) -> Result<(), Error> {
        self.check_block(block)?;
        let ir = PhiMaker::new(&mut self.function, &self.variables);
        let sealed = self.engine.seal(ir, block.into());
        self.note_seal(block, sealed)
    }

    /// Seals `block` as soon as it has `edge_count` incoming edges in all.
    pub(crate) fn seal_after(&mut self, block: Block, edge_count: usize) -> Result<(), Error> {
        let ir = PhiMaker::new(&mut self.function, &self.variables);
        match self.engine.seal_after(ir, block.into(), edge_count) {
            Err(Refusal::TooManyEdges(_, so_far)) => {
                Err(self.too_many_edges(block, edge_count, so_far))
            }
            sealed => self.note_seal(block, sealed),
        }
    }

    #[cold]
    pub(crate) fn too_many_edges(&self, block: Block, count: usize, so_far: usize) -> Error {
        let block = self.function.show_block(block);
        let message = format!("{block} is to have {count} incoming edges, but has {so_far}");
        Error::new(ErrorKind::SealedTarget, message)
    }

    #[inline(always)]
    fn note_seal(&mut self, block: Block, sealed: Result<(), Refusal>) -> Result<(), Error> {
        sealed.map_err(|refusal| self.refused(refusal))?;
        self.seal_lines.set_or_extend(block, self.line, self.line);
        Ok(())
    }

    /// Seals a block that a helper has made, unless the front-end has done so itself.
    #[inline]
    pub(crate) fn seal_if_unsealed(&mut self, block: Block) {
        let ir = PhiMaker::new(&mut self.function, &self.variables);
        if self.engine.seal(ir, block.into()).is_ok() {
            self.seal_lines.set_or_extend(block, self.line, self.line);
        }
    }

    /// A block that is sealed before it is begun never has an incomplete phi.
    #[inline(never)]
    pub(crate) fn seal_and_enter(&mut self, block: Block) {
        self.seal_if_unsealed(block);
        self.switch_to(block);
    }

    /// Counts an edge into `block` that is left out, if that block seals itself after a count.
    pub(crate) fn skip_edge(&mut self, block: Block) {
        let ir = PhiMaker::new(&mut self.function, &self.variables);
        self.engine.skip_edge(ir, block.into());
    }

    #[cold]
    pub(super) fn refused(&self, refusal: Refusal) -> Error {
        let (Refusal::SealedTarget(block)
        | Refusal::SealedTwice(block)
        | Refusal::TooManyEdges(block, _)) = refusal;
        let block = self.block(block);
        let name = self.function.show_block(block);
        if block == self.function.entry() {
            let advice = "to loop back to the start, begin with a jump to a block of its own";
            return rules::edge_into_entry(&self.function).note(advice);
        }
        let (kind, message) = refusal.into_kind::<Block, Var>().explain(&|_| format!("{name}"));
        Error::new(kind, message).note(self.where_sealed(block))
    }

    fn where_sealed(&self, block: Block) -> String {
        let place = show_location(self.seal_lines[block]);
        format!("it was sealed at {place}")
    }

    pub(crate) fn is_sealed(&self, block: Block) -> bool {
        self.engine.cfg()[block.into()].is_sealed()
    }

    /// Whether the edges so far lead from the entry to `block`.
    #[inline]
    pub(crate) fn is_reachable(&self, block: Block) -> bool {
        self.engine.cfg()[block.into()].is_reachable()
    }

    /// Whether `block` is known to be unreachable whatever edges follow.
    pub(crate) fn is_dead(&self, block: Block) -> bool {
        self.engine.cfg().is_dead(block.into())
    }

    /// Makes `header` declare a construct.
    pub(crate) fn set_merge(&mut self, header: Block, merge: Merge) {
        self.function.set_merge(header, Some(merge));
    }

    pub(crate) fn clear_merge(&mut self, header: Block) {
        self.function.set_merge(header, None);
    }
}
