//! Where an instruction that throws goes.

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::draft::{Detours, Draft, Purpose};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Label, StoredKind, Value, Values};
use crate::verify::rules;

/// Handlers in the order that they are tried.
pub(super) type HandlerList<Type> = SmallVec<[(Label<Type>, Block); 2]>;

/// For each try region around this point, all the handlers that apply within it.
pub(super) struct Handlers<Type>(Vec<HandlerList<Type>>);

impl<Type: Copy> Handlers<Type> {
    pub(super) const fn new() -> Self {
        Self(Vec::new())
    }

    pub(super) fn reset(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub(super) fn are_active(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn active(&self) -> &[(Label<Type>, Block)] {
        self.0.last().map_or(&[], |list| list)
    }

    pub(super) fn push<D: Dialect>(&mut self, draft: &mut Draft<D>, list: HandlerList<Type>) {
        self.0.push(list);
        draft.set_detour(Detours::OPS_WATCHED, true);
    }

    pub(super) fn pop<D: Dialect>(&mut self, draft: &mut Draft<D>) {
        self.0.pop();
        draft.set_detour(Detours::OPS_WATCHED, self.are_active());
    }

    /// Checks that an instruction here may throw to the active handlers.
    pub(super) fn check<D: Dialect<Type = Type>>(&self, draft: &mut Draft<D>) -> Result<(), Error> {
        draft.check_handlers(self.active())
    }

    /// Appends a checked instruction that may throw to the active handlers.
    pub(super) fn append<D: Dialect<Type = Type>>(
        &self,
        draft: &mut Draft<D>,
        kind: StoredKind<D::Op, Type>,
        operands: &[Value],
    ) -> Result<Values, Error> {
        let ty = exception_type(draft)?;
        draft.open_past_header();
        draft.append_with_handlers(kind, operands, ty, self.active())
    }

    pub(super) fn throw<D: Dialect<Type = Type>>(
        &self,
        draft: &mut Draft<D>,
        exception: Value,
    ) -> Result<(), Error> {
        let expected = exception_type(draft)?;
        draft.check_open()?;
        draft.check_use(exception, Purpose::Operand)?;
        draft.check_stored(exception, expected, "a throw")?;
        let args = [exception];
        let edges = (self.active().iter()).map(|&(label, block)| (label, block.with(&args)));
        draft.terminate(StoredKind::Throw, &args, edges)?;
        draft.leave();
        Ok(())
    }
}

pub(super) fn exception_type<D: Dialect>(draft: &Draft<D>) -> Result<D::Type, Error> {
    let advice = "implement `Dialect::exception_type` to throw and catch";
    rules::exception_type(draft.dialect()).map_err(|error| error.note(advice))
}

/// Makes a block whose parameter is an exception of type `ty`.
pub(super) fn make_handler<D: Dialect>(draft: &mut Draft<D>, name: &str, ty: D::Type) -> Block {
    let block = draft.make_block(name);
    draft.add_unnamed_param(block, ty);
    block
}
