//! Bringing outer variables into a closure.
//!
//! An outer variable gets a local twin at its first use, which starts out as a new parameter.

use alloc::{string::String, vec::Vec};

use hashbrown::HashSet;

use super::cells::Cell;
use super::indirect::Indirect;
use super::limit::CAPTURE_SIZE;
use super::{Bodies, Closures, Enclosing, Scope};
use crate::builder::{Body, Var, finish};
use crate::draft::{Caller, Draft};
use crate::ir::error::{Error, UndefinedRead};
use crate::ir::{Definition, Span, Ty, Value};

/// A variable of an enclosing function, and its first use in a closure.
struct OuterVariable {
    var: Var,
    name: String,
    is_tracked: bool,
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

impl Scope {
    /// Finishes a solved closure, and keeps only the captures that it turns out to use.
    pub(super) fn finish(&mut self, body: &mut Body<'_>) -> Result<(), Error> {
        let (entry, params) =
            (body.draft.function().entry(), self.captures.iter().map(|it| it.param));
        let declared = body.draft.function().params(entry).len();
        body.draft.add_late_params(params.clone());
        finish::complete(body, &[])?;

        let (function, _) = body.draft.placed_function();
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
        Ok(())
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
        body: &mut Body<'_>,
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

    fn make_twin(
        &mut self,
        draft: &mut Draft<'_>,
        outer: &OuterVariable,
        ty: Ty,
        cell: Option<Cell>,
    ) -> Var {
        let twin = draft.make_var(&outer.name, ty);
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
        if let Some(cell) = cell {
            self.set_indirect(draft, twin, Some(Indirect::Shared(cell)));
        }
        twin
    }

    pub(super) fn own_or_twin(&self, draft: &Draft<'_>, var: Var) -> Option<Var> {
        if draft.owns(var) { Some(var) } else { self.twins.get(&(var.owner, var.index)).copied() }
    }
}

impl Closures {
    /// Reads each variable as if at its first use in the closure, where an error should point.
    pub(super) fn read_captures(
        &mut self,
        bodies: &mut dyn Bodies,
        captures: &[Capture],
    ) -> Result<Vec<Value>, Error> {
        let draft = &bodies.current().draft;
        let (own_line, own_span) = (draft.line(), draft.span());
        let values = captures.iter().map(|capture| {
            let draft = &mut bodies.current().draft;
            draft.set_line(capture.used_at);
            draft.set_span(capture.span);
            let var = self.local(bodies, capture.outer)?;
            Ok(self.scope.read_local(bodies.current(), var, capture.is_overwritten))
        });
        let values = values.collect();
        let draft = &mut bodies.current().draft;
        draft.set_line(own_line);
        draft.set_span(own_span);
        values
    }

    /// The depth of the function that declares `var`. This function's is `enclosing.len()`.
    pub(super) fn home(&self, draft: &Draft<'_>, var: Var) -> Result<usize, Error> {
        if draft.owns(var) {
            return Ok(self.enclosing.len());
        }
        let depth = self.depths.get(&var.owner).copied();
        depth.ok_or_else(|| draft.foreign("variable", var.index, &{ var }))
    }

    /// The scope of the function at `depth`.
    pub(super) fn scope_at(&self, depth: usize) -> &Scope {
        self.enclosing.get(depth).map_or(&self.scope, |it| &it.scope)
    }

    pub(super) fn scope_at_mut(&mut self, depth: usize) -> &mut Scope {
        self.enclosing.get_mut(depth).map_or(&mut self.scope, |it| &mut it.scope)
    }

    /// `var` itself if it is this function's, and otherwise its twin.
    ///
    /// This may make the twin, so a call comes here after all its other checks.
    pub(super) fn local(&mut self, bodies: &mut dyn Bodies, var: Var) -> Result<Var, Error> {
        let draft = &bodies.current().draft;
        if let Some(local) = self.scope.own_or_twin(draft, var) {
            return Ok(local);
        }
        let (home, used_at, span) = (self.home(draft, var)?, draft.line(), draft.span());
        let declarer = &bodies.at(home).draft;
        let name = declarer.var_name(var).unwrap_or("").into();
        let outer =
            OuterVariable { var, name, is_tracked: declarer.is_tracked(var), used_at, span };
        let ty = declarer.var_type(var);
        let cell = match self.scope_at(home).indirect.get(&var) {
            Some(&Indirect::Shared(cell)) => Some(cell),
            _ => None,
        };
        // The functions between get their twins too, so those that have one come first.
        let has_twin = |it: &Enclosing| it.scope.twins.contains_key(&(var.owner, var.index));
        let first_without = home + 1 + self.enclosing[home + 1..].partition_point(has_twin);
        let depths = first_without..self.enclosing.len() + 1;
        self.charge(bodies, depths.len().saturating_mul(CAPTURE_SIZE + outer.name.len()))?;
        let mut twin = var;
        for depth in depths {
            let ty = bodies.carry_type(ty, [home, depth]);
            let cell = cell.map(|it| it.carry(bodies, [home, depth]));
            twin =
                self.scope_at_mut(depth).make_twin(&mut bodies.at(depth).draft, &outer, ty, cell);
        }
        Ok(twin)
    }
}
