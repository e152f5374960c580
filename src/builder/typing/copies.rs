//! What copying needs of typing, for a dialect that is not known to have a lattice.

use crate::builder::Body;
use crate::ir::error::Error;
use crate::ir::{Dialect, StoredKind, Value, Values};

impl<D: Dialect> Body<D> {
    pub(in crate::builder) fn infers_types(&self) -> bool {
        (self.typing.as_ref()).is_some_and(|it| it.inference.is_some())
    }

    /// Appends an assertion, a guard or a conditional exit whose result, if any, has type `ty`.
    pub(in crate::builder) fn copy_test(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        ty: Option<D::Type>,
    ) -> Result<Values, Error> {
        let (draft, tested) = (&mut self.draft, operands[0]);
        draft.check_open()?;
        draft.check_operands(operands)?;
        let guarded = match kind {
            StoredKind::Guard { ty, .. } => Some(Some(ty)),
            StoredKind::ExitUnless { .. } => draft.check_condition(tested).map(|()| Some(None))?,
            _ => None,
        };
        draft.open();
        if let (Some(typing), Some(guarded)) = (&mut self.typing, guarded) {
            if let Some(passed) = typing.guards.find(draft, tested, guarded) {
                draft.accept_uses();
                return Ok(draft.function().results(passed));
            }
            typing.guards.offer_next(draft, tested, guarded);
        }
        draft.set_result_types(ty);
        let results = draft.append(kind, operands);
        if let Some(inference) = self.typing.as_mut().and_then(|it| it.inference.as_mut()) {
            inference.mark_results(draft, results.clone(), &[tested]);
        }
        Ok(results)
    }
}
