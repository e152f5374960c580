//! Dropping the records of inlined calls that have left no code.

use alloc::vec::Vec;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Anchor, InlinedCall, MarkList, SourceVar};
use crate::ir::{Dialect, Function, Inst, Link, Skeleton};

impl<D: Dialect> Function<D> {
    /// How many inlined calls, source variables and marks the function holds. A
    /// [copy](crate::Builder::copy) brings them all.
    pub fn debug_record_count(&self) -> usize {
        self.skeleton.debug_record_count()
    }

    /// Forgets each inlined call that no instruction came through, with the variables that its callee
    /// declares. A debugger could never stop in such a call.
    ///
    /// The other calls and their variables are numbered anew. The function's own variables keep their
    /// numbers. [`inline`](crate::transform::inline) ends with this, and an inliner of your own should
    /// too, or its records can double at each level of calls while its code stays small.
    ///
    /// ```
    /// let source = "\
    /// function @main() {
    ///     #inlined nothing.0 #40..47
    /// entry.0:
    ///     return #50..56
    /// }";
    /// let mut main = sealant::text::parse(sealant::basic::Basic, source)?.remove("main").unwrap();
    /// assert_eq!(main.debug_record_count(), 1);
    /// main.prune_inlined_calls();
    /// assert_eq!(main.debug_record_count(), 0);
    /// # Ok::<(), sealant::text::ParseError>(())
    /// ```
    pub fn prune_inlined_calls(&mut self) {
        self.skeleton.prune_inlined_calls();
    }
}

impl Skeleton {
    fn debug_record_count(&self) -> usize {
        if !self.has_debug_info() {
            return 0;
        }
        let insts = self.blocks().flat_map(|it| self.insts(it));
        let marks: usize = insts.map(|it| self.mark_ids(it).count()).sum();
        self.inlined_calls().len() + self.source_vars().len() + marks
    }

    fn prune_inlined_calls(&mut self) {
        if self.inlined_calls().len() == 0 {
            return;
        }
        let insts: Vec<Inst> = self.blocks().flat_map(|it| self.insts(it)).collect();
        let is_kept = self.calls_in_use(&insts);
        if self.inlined_calls().all(|it| is_kept[it]) {
            return;
        }

        let debug = self.debug_mut();
        let mut calls = SecondaryMap::<InlinedCall, Option<InlinedCall>>::new();
        let old_calls = core::mem::take(&mut debug.calls);
        for call in old_calls.ids().filter(|&it| is_kept[it]) {
            let (symbol, outer) = old_calls[call];
            let outer = outer.get().and_then(|it| calls[it]);
            calls[call] = Some(debug.calls.push((symbol, outer.into())));
        }
        let renumber = |call: Link<InlinedCall>| Link::from(call.get().and_then(|it| calls[it]));
        debug.current_call = renumber(debug.current_call);
        for index in 0..debug.inlined_at.len() {
            let call = &mut debug.inlined_at[Inst::new(index)];
            *call = renumber(*call);
        }

        let mut vars = Vec::new();
        for (symbol, ty, call) in core::mem::take(&mut debug.variables) {
            let stays = call.get().is_none_or(|it| is_kept[it]);
            vars.push(stays.then(|| SourceVar::new(debug.variables.len())));
            debug.variables.extend(stays.then(|| (symbol, ty, renumber(call))));
        }
        if vars.contains(&None) {
            self.renumber_marks(&insts, &vars);
        }
    }

    fn calls_in_use(&self, insts: &[Inst]) -> SecondaryMap<InlinedCall, bool> {
        let declaring = |var| self.declaration(var).inlined_at;
        // Dropping a variable renumbers those after it, and the function's own variables must keep
        // their numbers. So a call stays if it declares a variable before the last of those.
        let last_own = self.source_vars().filter(|&it| declaring(it).is_none()).last();
        let fixed = self.source_vars().take_while(|&it| Some(it) < last_own).map(declaring);
        let mut is_used = SecondaryMap::<InlinedCall, bool>::new();
        for mut next in insts.iter().map(|&it| self.inlined_at(it)).chain(fixed) {
            while let Some(call) = next.filter(|&it| !is_used[it]) {
                is_used[call] = true;
                next = self.inlining(call).inlined_at;
            }
        }
        is_used
    }

    /// Makes the marks anew, without those of the variables that have no new number.
    fn renumber_marks(&mut self, insts: &[Inst], vars: &[Option<SourceVar>]) {
        let mut kept = Vec::new();
        for &inst in insts {
            kept.extend(
                self.marks(inst).filter_map(|(var, value)| Some((inst, vars[var.index()]?, value))),
            );
        }
        self.debug_mut().marks = Default::default();
        for marks in kept.chunk_by(|a, b| a.0 == b.0) {
            let mut list = MarkList::default();
            for &(_, var, value) in marks {
                self.push_mark(&mut list, var, value);
            }
            self.anchor_marks(Anchor::Inst(marks[0].0), list);
        }
    }
}
