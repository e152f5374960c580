//! What copying needs of typing, for a dialect that is not known to have a lattice.

use crate::builder::Body;
use crate::ir::error::Error;
use crate::ir::{StoredKind, Ty, Value, Values};

impl Body<'_> {
    /// Appends an assertion, a guard or a conditional exit whose result, if any, has type `ty`.
    pub(in crate::builder) fn copy_test(
        &mut self,
        kind: StoredKind,
        operands: &[Value],
        ty: Option<Ty>,
    ) -> Result<Values, Error> {
        let tested = operands[0];
        self.draft.check_open()?;
        self.draft.check_operands(operands)?;
        let guarded = match kind {
            StoredKind::Guard { ty, .. } => Some(Some(ty)),
            StoredKind::ExitUnless { .. } => self.check_condition(tested).map(|()| Some(None))?,
            _ => None,
        };
        self.draft.open();
        // Equal guards are shared only if the builder folds or infers types, so that a plain copy
        // keeps every guard.
        let shares = self.is_folding() || self.typing.infers_types();
        let Self { typing, draft, .. } = self;
        if let Some(guarded) = guarded.filter(|_| shares) {
            if let Some(passed) = typing.guards.find(draft, tested, guarded) {
                return Ok(draft.function().results(passed));
            }
            typing.guards.offer_next(draft, tested, guarded);
        }
        draft.set_result_types(ty);
        let results = draft.append(kind, operands);
        typing.note_results(results.clone(), &[tested]);
        Ok(results)
    }
}
