//! Ending a block.

use core::panic::Location;

use super::Builder;
use crate::draft::SlowFlags;
use crate::ir::{Block, Dialect, Label, StoredKind, Target, Types, Value};

impl<D: Dialect> Builder<D> {
    /// Ends the current block with a jump. Call [`switch_to`](Self::switch_to) next.
    #[inline]
    #[track_caller]
    pub fn jump<'a>(&mut self, target: impl Into<Target<'a>>) {
        match target.into() {
            Target { block, args: [] } => self.jump_without_args(block),
            target => self.jump_in_general(target),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn jump_without_args(&mut self, block: Block) {
        if !self.draft_mut().fast_jump(block, Location::caller()) {
            self.jump_in_general(block.into());
        }
    }

    #[inline(never)]
    #[track_caller]
    fn jump_in_general(&mut self, target: Target<'_>) {
        self.attempt(|b| b.body().jump(target));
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
        let (targets, line) = ([then, otherwise], Location::caller());
        if !self.draft_mut().fast_branch(condition, targets, line, SlowFlags::OF_OPS) {
            self.attempt(|b| {
                b.body().check_condition(condition)?;
                b.body().branch_to(condition, targets)
            });
        }
    }

    #[inline(never)]
    #[track_caller]
    fn branch_in_general(&mut self, condition: Value, targets: [Target<'_>; 2]) {
        self.attempt(|b| b.body().branch(condition, targets));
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
            b.body.switch_edges.begin(default.into());
            for (key, target) in cases {
                b.body.switch_edges.push(Label::Case(key), target.into());
            }
            b.body().switch_on_listed_edges(selector)
        });
    }

    /// Declares the types that the function returns. Otherwise the first return settles them.
    #[track_caller]
    pub fn returns(&mut self, types: impl IntoIterator<Item = D::Type>) {
        self.attempt(|b| {
            let mut numbers = Types::new();
            types.into_iter().for_each(|ty| numbers.push(b.terms().intern(ty)));
            b.draft_mut().declare_returns(numbers)
        });
    }

    /// Returns `values`, after running each `finally` around this point. Code that follows goes into
    /// an unreachable block, which is dropped.
    #[inline(always)]
    #[track_caller]
    pub fn ret(&mut self, values: impl AsRef<[Value]>) {
        self.ret_slice(values.as_ref());
    }

    #[inline(never)]
    #[track_caller]
    fn ret_slice(&mut self, values: &[Value]) {
        self.attempt(|b| b.control.ret(&mut b.body, values));
    }

    /// Declares that this point is never reached. Code that follows is dropped, as after a return.
    #[inline(never)]
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.attempt(|b| {
            b.draft().check_open()?;
            b.body().exit(StoredKind::Unreachable, &[]);
            Ok(())
        });
    }
}
