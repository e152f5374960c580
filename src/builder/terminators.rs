//! Ending a block.

use core::iter::once;

use super::Builder;
use crate::draft::Detours;
use crate::ir::{Dialect, Label, StoredKind, Target, Value};

impl<D: Dialect> Builder<D> {
    /// Ends the current block with a jump. Call [`switch_to`](Self::switch_to) next.
    #[inline]
    #[track_caller]
    pub fn jump<'a>(&mut self, target: impl Into<Target<'a>>) {
        let target = target.into();
        let Some(draft) = self.plain(Detours::OF_CHANGES) else {
            self.attempt(|b| b.body.jump(target));
            return;
        };
        let result = draft.jump(target);
        self.keep_error(result);
    }

    /// Ends the current block with a two-way branch. Call [`switch_to`](Self::switch_to) next.
    #[inline]
    #[track_caller]
    pub fn branch<'a>(
        &mut self,
        condition: Value,
        then: impl Into<Target<'a>>,
        otherwise: impl Into<Target<'a>>,
    ) {
        let targets = [then.into(), otherwise.into()];
        let Some(draft) = self.plain(Detours::OF_BRANCHES) else {
            self.attempt(|b| b.body.branch(condition, targets));
            return;
        };
        let result = draft.branch(condition, targets);
        self.keep_error(result);
    }

    /// Ends the current block with a switch over distinct keys. Call
    /// [`switch_to`](Self::switch_to) next.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Type};
    ///
    /// let mut b = Builder::new(Basic, "classify");
    /// let n = b.param("n", Type::Int);
    /// let (small, other) = (b.block("small"), b.block("other"));
    /// b.switch(n, other, [(0, small), (1, small)]);
    /// assert!(b.is_reachable(small));
    /// ```
    #[track_caller]
    pub fn switch<'a>(
        &mut self,
        selector: Value,
        default: impl Into<Target<'a>>,
        cases: impl IntoIterator<Item = (i64, impl Into<Target<'a>>)>,
    ) {
        self.attempt(|b| {
            let cases = cases
                .into_iter()
                .map(|(key, to)| (Label::Case(key), to.into()));
            b.body
                .switch_on_list(selector, once((Label::Plain, default.into())).chain(cases))
        });
    }

    /// Declares the types that the function returns. Otherwise the first return settles them.
    #[track_caller]
    pub fn returns(&mut self, types: impl IntoIterator<Item = D::Type>) {
        self.attempt(|b| b.body.draft.declare_returns(types));
    }

    /// Returns `values`, after running each `finally` around this point. Code that follows goes into
    /// an unreachable block, which is dropped.
    #[inline]
    #[track_caller]
    pub fn ret(&mut self, values: impl AsRef<[Value]>) {
        self.attempt(|b| b.control.ret(&mut b.body, values.as_ref()));
    }

    /// Declares that this point is never reached. Code that follows is dropped, as after a return.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.attempt(|b| {
            b.body.draft.check_open()?;
            b.body.draft.exit(StoredKind::Unreachable, &[]);
            Ok(())
        });
    }
}
