//! Ending a block.

use core::{iter::once, panic::Location};

use super::Builder;
use crate::ir::{Block, Dialect, Label, StoredKind, Target, Value};

impl<D: Dialect> Builder<D> {
    /// Ends the current block with a jump. Call [`switch_to`](Self::switch_to) next.
    #[inline]
    #[track_caller]
    pub fn jump<'a>(&mut self, target: impl Into<Target<'a>>) {
        let target = target.into();
        if !target.args.is_empty() || !self.body.draft.plain_jump(target.block, Location::caller())
        {
            core::hint::cold_path();
            self.jump_in_general(target);
        }
    }

    #[inline(never)]
    #[track_caller]
    fn jump_in_general(&mut self, target: Target<'_>) {
        self.attempt(|b| b.body.jump(target));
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
        let [then, otherwise] = [then.into(), otherwise.into()];
        match (then.args, otherwise.args) {
            ([], []) => self.branch_without_args(condition, then.block, otherwise.block),
            _ => self.branch_in_general(condition, [then, otherwise]),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn branch_without_args(&mut self, condition: Value, then: Block, otherwise: Block) {
        if !(self.body.draft).plain_branch(condition, [then, otherwise], Location::caller()) {
            core::hint::cold_path();
            self.branch_in_general(condition, [then.into(), otherwise.into()]);
        }
    }

    #[inline(never)]
    #[track_caller]
    fn branch_in_general(&mut self, condition: Value, targets: [Target<'_>; 2]) {
        self.attempt(|b| b.body.branch(condition, targets));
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
            let cases = cases.into_iter().map(|(key, to)| (Label::Case(key), to.into()));
            b.body.switch_on_list(selector, once((Label::Plain, default.into())).chain(cases))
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
