//! A construct whose only purpose is that code inside it can break to its end.

use alloc::format;

use crate::builder::Body;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, OpId};

impl Body<'_> {
    /// Checks that a switch can select on the result of `key`.
    pub(in crate::builder) fn check_key(&mut self, key: OpId) -> Result<(), Error> {
        let ty = self.draft.check_constant(key)?;
        if self.draft.terms().is_selector(ty) {
            return Ok(());
        }
        let ty = self.draft.terms().show_type(ty);
        let message = format!("a switch cannot select on {ty}, which `Dialect::selector` gives");
        Err(Error::new(ErrorKind::TypeMismatch, message))
    }

    /// Goes on in `start`, inside a construct that ends at `exit`. That is a switch on `key` with only
    /// a default or, without a key, a loop that never repeats.
    pub(in crate::builder) fn begin_breakable(
        &mut self,
        key: Option<OpId>,
        start: Block,
        exit: Block,
    ) -> Result<(), Error> {
        if let Some(key) = key {
            let selector = self.new_op(key, &[], Some(1))?.first();
            self.switch_edges.begin(start.into());
            self.switch_on_listed_edges(selector)?;
            self.declare(self.draft.current(), exit, None);
            self.draft.seal_and_enter(start);
        } else {
            self.jump(start.into())?;
            self.draft.seal_and_enter(start);
            let never = self.draft.make_block("continue");
            self.declare(start, exit, Some(never));
            self.mark_loop_header();
        }
        Ok(())
    }
}
