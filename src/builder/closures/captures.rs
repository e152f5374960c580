//! Bringing outer variables into a closure.
//!
//! An outer variable gets a local twin at its first use, which starts out as a new parameter. The
//! search for undefined reads finds the reads that may see this parameter. They are no faults of the
//! closure. But if the outer variable proves to be unwritten, the first of them is the one to report.

use alloc::{string::String, vec::Vec};

use hashbrown::HashSet;

use super::cells::Cell;
use super::indirect::Indirect;
use super::limit::CAPTURE_SIZE;
use super::{Bodies, Closures, Enclosing, Scope};
use crate::builder::{Body, Var, finish};
use crate::draft::{Caller, Draft, Suspects};
use crate::ir::error::{Error, UndefinedRead};
use crate::ir::{Span, Ty, Value};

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
    first_read: Option<FirstRead>,
    /// The place of that read or, without one, of the first use.
    used_at: Caller,
    span: Option<Span>,
}

/// The first read of a twin that some run can reach before any write.
#[derive(Clone, Copy)]
struct FirstRead {
    value: Value,
    /// Whether it may see a write in the closure instead of the outer value.
    is_overwritten: bool,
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
        function.append_params(entry, self.captures.iter().map(|it| it.param));
        for Capture { twin, param, first_read, .. } in &mut self.captures {
            if let Some(read) =
                first_read.as_mut().filter(|_| body.draft.first_write(*twin).is_some())
            {
                read.is_overwritten |= body.draft.function().resolve(read.value) != *param;
            }
        }
        Ok(())
    }

    /// Tells this function's undefined reads of the writes in its closures.
    pub(super) fn qualify(&self, reads: &mut [UndefinedRead]) {
        for read in reads {
            read.is_written_elsewhere =
                self.overwritten_reads.binary_search(&read.position).is_ok();
        }
    }

    /// Reads `var` for the sake of a closure's `capture`, and notes how to report that read.
    fn read_for(&mut self, body: &mut Body<'_>, var: Var, capture: &Capture) -> Value {
        let start = body.draft.watched_read_count();
        let value = body.read(var);
        let positions = start..body.draft.watched_read_count();
        match capture.first_read {
            None => self.idle_reads.extend(positions),
            Some(read) if read.is_overwritten => self.overwritten_reads.extend(positions),
            Some(_) => {}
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
            first_read: None,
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
    /// Takes the reads of twins out of `reads`, and those that only serve a capture that is never read.
    pub(in crate::builder) fn excuse_captures(&mut self, draft: &Draft<'_>, reads: &mut Suspects) {
        let Scope { captures, overwritten_reads, idle_reads, .. } = &mut self.scope;
        draft.excuse(reads, &mut |read| {
            if idle_reads.binary_search(&read.position).is_ok() {
                return true;
            }
            let Ok(found) = captures.binary_search_by_key(&read.var.index, |it| it.twin.index)
            else {
                return false;
            };
            let capture = &mut captures[found];
            if capture.first_read.is_none() {
                let is_overwritten = overwritten_reads.binary_search(&read.position).is_ok();
                capture.first_read = Some(FirstRead { value: read.value, is_overwritten });
                capture.used_at = read.line;
                capture.span = read.span;
            }
            true
        });
    }

    /// Reads each variable as if at its first read in the closure, where an error should point.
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
            Ok(self.scope.read_for(bodies.current(), var, capture))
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
        // A capture gives the variable a twin in every function between its own and this one. So
        // the functions that already have a twin are the outermost ones, and a binary search finds
        // the rest.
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
