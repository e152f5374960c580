//! Ending a block with edges to handlers: blocks that take an exception, or no argument.
//!
//! How many of a front-end's instructions may throw is hard to foresee, so these edges do not count
//! towards [`seal_after`](Draft::seal_after).

use alloc::format;

use smallvec::SmallVec;

use super::Draft;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Label, StoredKind, Ty, Value, Values};
use crate::ssa::{Refusal, ids};

/// Which exceptions go to a block.
pub(crate) type Handler = (Label<Ty>, Block);

impl Draft<'_> {
    /// Checks that each of this function's `handlers` takes another edge, with an exception of its
    /// label's type or else of `exception_type`.
    pub(crate) fn check_handlers(
        &self,
        handlers: &[Handler],
        exception_type: Ty,
    ) -> Result<(), Error> {
        for &(label, block) in handlers {
            if self.is_sealed(block) {
                return Err(self.refused(Refusal::SealedTarget(block.into())));
            }
            let caught = match label {
                Label::Catch(ty) => ty,
                _ => exception_type,
            };
            let is_fit = |ty, param| self.terms().fits(ty, self.function.ty(param));
            match *self.function.params(block) {
                [] => {}
                [param] if is_fit(caught, param) || is_fit(exception_type, param) => {}
                _ => return Err(self.unfit_handler(block, caught)),
            }
        }
        Ok(())
    }

    #[cold]
    fn unfit_handler(&self, block: Block, caught: Ty) -> Error {
        let (function, name) = (&self.function, self.function.show_block(block));
        let &[param] = function.params(block) else {
            let count = function.params(block).len();
            let message = format!("{name} takes {count} arguments, but a handler gets only one");
            return Error::new(ErrorKind::CountMismatch, message);
        };
        let (caught, needed) =
            (self.terms().show_type(caught), self.terms().show_type(function.ty(param)));
        let message = format!("the exception has type {caught}, but {name} needs {needed}");
        Error::new(ErrorKind::TypeMismatch, message)
    }

    /// Checks that edges to checked `handlers` break no use. If so, it counts on them being made by
    /// the next change, and opens the block for that.
    pub(crate) fn accept_handlers(&mut self, handlers: &[Handler]) -> Result<(), Error> {
        self.open();
        let cfg = self.engine.cfg();
        let is_late = handlers.iter().any(|it| cfg[it.1.into()].is_begun());
        if is_late || self.dominance.needs_every_edge() {
            self.accept_late_edges(&blocks_of(handlers))
        } else {
            Ok(())
        }
    }

    /// Checks that edges from here to `handlers` would break no use, without making them.
    pub(crate) fn check_late_handlers(&mut self, handlers: &[Handler]) -> Result<(), Error> {
        let mut begun = blocks_of(handlers);
        begun.retain(|&mut it| self.engine.cfg()[it].is_begun());
        if begun.is_empty() || self.has_left() { Ok(()) } else { self.check_late_edges(&begun) }
    }

    /// Like [`append`](Self::append), for an instruction that may throw to
    /// [accepted](Self::accept_handlers) `handlers`. It ends its block, and a new one goes on.
    pub(crate) fn append_with_handlers(
        &mut self,
        kind: StoredKind,
        operands: &[Value],
        exception_type: Ty,
        handlers: &[Handler],
    ) -> Values {
        let normal = self.make_block("");
        if self.dominance.needs_every_edge() {
            self.accept_late_edges(&[normal.into()])
                .expect("an edge into an empty block breaks nothing");
        }
        let (block, line) = (Some(self.current()), Some(self.line));
        self.result_types.push(exception_type);
        let inst = self.function.make_inst(block, kind, operands, &self.result_types, true, line);
        self.function.push_edge(Label::Plain, normal, &[]);
        let mut results = self.function.results(inst);
        let exception = results.next_back().expect("it has just been given one");
        self.tell_engine_of_edge(normal);
        self.end_with_handlers(exception, handlers);
        self.seal_and_enter(normal);
        (results.clone()).for_each(|it| self.function.set_seen_in(it, normal));
        results
    }

    /// Ends the block by throwing a checked `exception` to accepted `handlers`.
    pub(crate) fn throw(&mut self, exception: Value, handlers: &[Handler]) {
        self.function.push_inst(StoredKind::Throw, &[exception], &[], Some(self.line));
        self.end_with_handlers(exception, handlers);
        self.leave();
    }

    fn end_with_handlers(&mut self, exception: Value, handlers: &[Handler]) {
        for &(label, block) in handlers {
            let args = &[exception][..self.function.params(block).len()];
            self.function.push_edge(label, block, args);
            self.engine.expect_another_edge(block.into());
            self.tell_engine_of_edge(block);
        }
        self.note_terminator();
        self.hasten_audit(handlers.len());
    }
}

fn blocks_of(handlers: &[Handler]) -> SmallVec<[ids::Block; 8]> {
    handlers.iter().map(|it| it.1.into()).collect()
}
