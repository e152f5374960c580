//! Bringing outer variables into a closure.
//!
//! An outer variable gets a local twin at its first use, which starts out as a new parameter.

use alloc::{string::String, vec::Vec};

use hashbrown::HashSet;

use super::cells::Cell;
use super::indirect::Indirect;
use super::limit::CAPTURE_SIZE;
use super::{Closures, Enclosing, Scope};
use crate::builder::{Body, Var};
use crate::draft::{Caller, Draft};
use crate::ir::error::{Error, UndefinedRead};
use crate::ir::{Definition, Dialect, Function, Span, Value};

/// A variable of an enclosing function, and its first use in a closure.
struct OuterVariable<D: Dialect> {
    var: Var,
    name: String,
    ty: D::Type,
    is_tracked: bool,
    cell: Option<Cell<D::Op, D::Type>>,
    used_at: Caller,
    span: Option<Span>,
}

pub(super) struct Capture {
    outer: Var,
    twin: Var,
    param: Value,
    /// What the read at the place below gave, unless that place is only the first use.
    seen: Option<Value>,
    /// Whether that read may see a write in the closure instead of the outer value.
    is_overwritten: bool,
    used_at: Caller,
    span: Option<Span>,
}

impl<D: Dialect> Scope<D> {
    /// Finishes a solved closure, and keeps only the captures that it turns out to use.
    pub(super) fn finish(&mut self, body: &mut Body<D>) -> Result<Function<D>, Error> {
        let params = self.captures.iter().map(|it| it.param);
        let declared = body.draft.add_late_params(params.clone());
        body.finish()?;
        let mut function = body.draft.take_function();

        let entry = function.entry();
        for position in (declared..declared + self.captures.len()).rev() {
            function.remove_param(entry, position);
        }
        let mut unused: HashSet<Value> = params.collect();
        for (_, value) in function.blocks().flat_map(|block| function.uses_in(block)) {
            unused.remove(&value);
        }
        self.captures.retain(|it| !unused.contains(&it.param));
        for capture in &mut self.captures {
            let seen = capture.seen.map(|it| function.resolve(it));
            capture.is_overwritten |= seen != Some(capture.param);
        }
        function.append_params(entry, self.captures.iter().map(|it| it.param));
        Ok(function)
    }

    /// Tells this function's undefined reads of the writes in its closures.
    pub(super) fn qualify(&self, reads: &mut [UndefinedRead]) {
        for read in reads {
            read.is_written_elsewhere =
                self.overwritten_reads.binary_search(&read.position).is_ok();
        }
    }

    /// Reads a variable of this function. If it is a twin, an error in capturing it should point at
    /// a read that may see the outer value.
    ///
    /// The read `is_overwritten` if it is made for a closure that may write the variable first.
    pub(super) fn read_local(
        &mut self,
        body: &mut Body<D>,
        var: Var,
        is_overwritten: bool,
    ) -> Value {
        let position = body.draft.watched_read_count();
        let (value, draft) = (body.read(var), &body.draft);
        if is_overwritten {
            self.overwritten_reads.extend(position..draft.watched_read_count());
        }
        if let Ok(position) = self.captures.binary_search_by_key(&var.index, |it| it.twin.index)
            && let capture = &mut self.captures[position]
            && capture.seen.is_none()
            && !matches!(draft.function().definition(value), Some(Definition::Result(..)))
        {
            (capture.used_at, capture.span) = (draft.line(), draft.span());
            (capture.seen, capture.is_overwritten) = (Some(value), is_overwritten);
        }
        value
    }

    fn make_twin(&mut self, draft: &mut Draft<D>, outer: &OuterVariable<D>) -> Var {
        let twin = draft.make_var(&outer.name, outer.ty);
        if outer.is_tracked {
            draft.track(twin);
        }
        self.twins.insert((outer.var.owner, outer.var.index), twin);
        self.captures.push(Capture {
            outer: outer.var,
            twin,
            seen: None,
            is_overwritten: false,
            param: draft.start_as_late_param(twin),
            used_at: outer.used_at,
            span: outer.span,
        });
        if let Some(cell) = &outer.cell {
            self.set_indirect(draft, twin, Some(Indirect::Shared(cell.clone())));
        }
        twin
    }

    fn own_or_twin(&self, draft: &Draft<D>, var: Var) -> Option<Var> {
        match draft.owns(var) {
            true => Some(var),
            false => self.twins.get(&(var.owner, var.index)).copied(),
        }
    }
}

impl<D: Dialect> Closures<D> {
    /// Reads each variable as if at its first use in the closure, where an error should point.
    pub(super) fn read_captures(
        &mut self,
        body: &mut Body<D>,
        captures: &[Capture],
    ) -> Result<Vec<Value>, Error> {
        let (own_line, own_span) = (body.draft.line(), body.draft.span());
        let values = captures.iter().map(|capture| {
            body.draft.set_line(capture.used_at);
            body.draft.set_span(capture.span);
            let var = self.local(&mut body.draft, capture.outer)?;
            Ok(self.scope.read_local(body, var, capture.is_overwritten))
        });
        let values = values.collect();
        body.draft.set_line(own_line);
        body.draft.set_span(own_span);
        values
    }

    /// The depth of the function that declares `var`. This function's is `enclosing.len()`.
    pub(super) fn home(&self, draft: &Draft<D>, var: Var) -> Result<usize, Error> {
        if draft.owns(var) {
            return Ok(self.enclosing.len());
        }
        let depth = self.depths.get(&var.owner).copied();
        depth.ok_or_else(|| draft.foreign("variable", var.index, &{ var }))
    }

    /// The function at `depth`, where `draft` is this one's.
    pub(super) fn at<'a>(
        &'a self,
        depth: usize,
        draft: &'a Draft<D>,
    ) -> (&'a Scope<D>, &'a Draft<D>) {
        let outer = self.enclosing.get(depth);
        outer.map_or((&self.scope, draft), |it| (&it.scope, &it.body.draft))
    }

    /// Like [`at`](Self::at), for changes.
    pub(super) fn at_mut<'a>(
        &'a mut self,
        depth: usize,
        draft: &'a mut Draft<D>,
    ) -> (&'a mut Scope<D>, &'a mut Draft<D>) {
        match self.enclosing.get_mut(depth) {
            Some(outer) => (&mut outer.scope, &mut outer.body.draft),
            None => (&mut self.scope, draft),
        }
    }

    /// `var` itself if it is this function's, and otherwise its twin.
    ///
    /// This may make the twin, so a call comes here after all its other checks.
    pub(super) fn local(&mut self, draft: &mut Draft<D>, var: Var) -> Result<Var, Error> {
        if let Some(local) = self.scope.own_or_twin(draft, var) {
            return Ok(local);
        }
        let depth = self.home(draft, var)?;
        let (scope, home) = self.at(depth, draft);
        let outer = OuterVariable {
            var,
            name: home.var_name(var).unwrap_or("").into(),
            ty: home.var_type(var),
            is_tracked: home.is_tracked(var),
            cell: match scope.indirect.get(&var) {
                Some(Indirect::Shared(cell)) => Some(cell.clone()),
                _ => None,
            },
            used_at: draft.line(),
            span: draft.span(),
        };
        // The functions between get their twins too, so those that have one come first.
        let has_var = |it: &Enclosing<D>| it.scope.own_or_twin(&it.body.draft, var).is_some();
        let first_without = depth + self.enclosing[depth..].partition_point(has_var);
        let count = self.enclosing.len() - first_without + 1;
        self.charge(draft, count.saturating_mul(CAPTURE_SIZE + outer.name.len()))?;
        for between in &mut self.enclosing[first_without..] {
            between.scope.make_twin(&mut between.body.draft, &outer);
        }
        Ok(self.scope.make_twin(draft, &outer))
    }
}
