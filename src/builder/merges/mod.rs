//! Declared merges, and the shapes that structured targets need around them.
//!
//! While merges are off, nothing here changes a function. While they are on:
//! - a loop's header may end only in a jump or a branch, so anything else begins a new block;
//! - [`breakable`] gives a labelled block or an inlined callee a construct to break from;
//! - [`latches`] leaves out a loop's last block where it may not stand;
//! - [`folded`] turns back into branches the folded jumps that a construct cannot do without;
//! - [`stubs`] keeps the unreachable blocks that headers declare.

mod breakable;
mod folded;
mod latches;
mod stubs;

use alloc::{format, vec::Vec};

use super::{Body, Builder};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Merge};

pub(super) struct Merges {
    is_on: bool,
    /// The latest header of a loop that is declared, or is going to be.
    loop_header: Option<Block>,
    empty_latches: Vec<Block>,
}

impl Merges {
    pub(super) fn new() -> Self {
        Self { is_on: true, loop_header: None, empty_latches: Vec::new() }
    }

    pub(super) fn reset(&mut self) {
        self.loop_header = None;
        self.empty_latches.clear();
    }

    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    pub(super) fn set_on(&mut self, on: bool) {
        self.is_on = on;
    }
}

impl<D: Dialect> Builder<D> {
    /// Makes the current block the header of a structured construct. The control helpers do this
    /// themselves.
    #[track_caller]
    pub fn declare_merge(&mut self, merge: Merge) {
        self.attempt(|b| b.body().declare_merge(merge));
    }

    /// Turns declared merges on or off, for the constructs that follow and for later functions.
    /// They are on at first, and only [structured targets](crate::Function::verify_structured) need
    /// them.
    ///
    /// While they are off, neither the helpers nor [`declare_merge`](Self::declare_merge) declare
    /// any. So [`finish`](Self::finish) leaves no unreachable block, and no declaration stands in
    /// the way of an edit. Nor does a [copy](Self::copy) add blocks to keep a function structured.
    ///
    /// To change the merge of one block in a finished function, use
    /// [`Editor::set_merge`](crate::edit::Editor::set_merge).
    ///
    /// ```
    /// let mut b = sealant::Builder::new(sealant::basic::Basic, "forever");
    /// b.set_merges(false);
    /// let the_loop = b.begin_loop();
    /// b.end_loop(the_loop);
    /// assert_eq!(b.finish()?.blocks().count(), 2, "the loop's exit is gone");
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn set_merges(&mut self, on: bool) {
        self.body.merges.set_on(on);
    }

    /// Whether declared merges are [on](Self::set_merges).
    pub fn declares_merges(&self) -> bool {
        self.body.merges.is_on()
    }
}

impl Body<'_> {
    fn declare_merge(&mut self, merge: Merge) -> Result<(), Error> {
        self.draft.check_block(merge.block)?;
        merge.continue_target.map_or(Ok(()), |block| self.draft.check_block(block))?;
        self.check_undeclared()?;
        self.open_past_header();
        self.declare(self.draft.current(), merge.block, merge.continue_target);
        Ok(())
    }

    /// Makes `header` declare a construct that ends at `block`, unless merges are off.
    #[inline]
    pub(super) fn declare(&mut self, header: Block, block: Block, continue_target: Option<Block>) {
        if self.merges.is_on {
            self.draft.set_merge(header, Merge { block, continue_target });
        }
    }

    /// Checks that the block that is about to be ended can become a header.
    #[inline]
    pub(super) fn check_undeclared(&self) -> Result<(), Error> {
        let (function, here) = (self.draft.function(), self.draft.current());
        if function.merge(here).is_none() || self.draft.has_left() || self.is_at_loop_header() {
            return Ok(());
        }
        let message = format!("{} declares a merge already", function.show_block(here));
        Err(Error::new(ErrorKind::DuplicateDefinition, message))
    }

    /// Says that the current block is a loop's header, which matters only if it is to be declared.
    pub(super) fn mark_loop_header(&mut self) {
        self.merges.loop_header = self.merges.is_on.then_some(self.draft.current());
    }

    #[inline]
    pub(super) fn is_at_loop_header(&self) -> bool {
        self.merges.loop_header == Some(self.draft.current()) && self.draft.is_open()
    }

    /// Opens a block for a terminator or a merge that a loop's header cannot have.
    #[inline]
    pub(super) fn open_past_header(&mut self) {
        self.draft.open();
        if self.is_at_loop_header() {
            self.begin_loop_body();
        }
    }

    #[inline(never)]
    fn begin_loop_body(&mut self) {
        let body = self.draft.make_block("body");
        self.draft.jump_to_new(body);
        self.draft.seal_and_enter(body);
    }
}
