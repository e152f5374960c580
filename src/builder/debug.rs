//! Asking for variable locations, and keeping them through the last steps of building.

use alloc::vec::Vec;

use cranelift_entity::packed_option::ReservedValue;

use super::{Body, Builder, Var};
use crate::ir::{Anchor, Dialect, MarkList, SourceVar};

impl<D: Dialect> Builder<D> {
    /// Makes the function keep the [locations](crate::Function::locations) of `var`, for a debugger.
    /// That changes no code. Call it before the variable is written or read.
    ///
    /// A closure that captures the variable tracks it too. A [shared](Self::shared_var) variable
    /// lives in a cell and not in a value, so it cannot be tracked.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op, Type};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let count = b.var("count", Type::Int);
    /// let tracked = b.track(count);
    /// let one = b.op(Op::Int(1), []);
    /// b.write(count, one);
    /// b.ret([]);
    /// let function = b.finish()?;
    ///
    /// let locations = function.locations();
    /// let held = function.insts(function.entry()).map(|inst| locations.value(tracked, inst));
    /// assert!(held.eq([None, Some(one)]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn track(&mut self, var: Var) -> SourceVar {
        let tracked = self.attempt(|b| {
            b.body.draft.check_trackable(var)?;
            Ok(b.body.draft.track(var))
        });
        tracked.unwrap_or(SourceVar::reserved_value())
    }
}

impl<D: Dialect> Body<D> {
    /// A latch without code may be left out, with its marks. So its header is told where their
    /// variables are, while that can still be found.
    #[inline(never)]
    pub(super) fn restate_latch_marks(&mut self) {
        let function = self.draft.function();
        let (mut locations, mut restated) = (None, Vec::new());
        let latches = self.draft.empty_latches().iter();
        for jump in latches.filter_map(|&latch| function.terminator(latch)) {
            let header = function.target(function.edges_of(jump)[0]);
            let first = function.insts(header).next().expect("the header has ended");
            for (var, _) in function.marks(jump) {
                let locations = locations.get_or_insert_with(|| function.locations());
                restated.push((Anchor::Inst(first), var, locations.value(var, first)));
            }
        }
        drop(locations);
        let function = self.draft.placed_function();
        for (anchor, var, value) in restated {
            let mut list = MarkList::default();
            function.push_mark(&mut list, var, value);
            let list = function.join_marks(list, function.mark_list(anchor));
            function.anchor_marks(anchor, list);
        }
    }
}
