//! Bringing outer variables into a closure.
//!
//! An outer variable gets a local twin at its first use, which starts out as a new parameter.

use alloc::{string::String, vec::Vec};
use core::mem::take;

use hashbrown::HashSet;

use super::indirect::Indirect;
use crate::builder::{Builder, Caller, Var};
use crate::ir::error::Error;
use crate::ir::{Definition, Dialect, Function, Span, Value};

/// A variable of an enclosing function, and its first use in a closure.
struct OuterVariable<D: Dialect> {
    var: Var,
    name: String,
    ty: D::Type,
    indirect: Option<Indirect<D::Op, D::Type>>,
    used_at: Caller,
    span: Option<Span>,
}

pub(super) struct Capture {
    outer: Var,
    twin: Var,
    param: Value,
    /// Whether the place below is a read that may see the outer value, or only the first use.
    is_read: bool,
    used_at: Caller,
    span: Option<Span>,
}

impl<D: Dialect> Builder<D> {
    /// The finished function, and the captures that it turns out to use.
    pub(super) fn finish_nested(
        &mut self,
        at: Caller,
    ) -> Result<(Function<D>, Vec<Capture>), Error> {
        let mut captures = take(&mut self.closures.captures);
        let entry = self.function.entry();
        let declared = self.function.params(entry).len();
        self.function
            .append_params(entry, captures.iter().map(|it| it.param));
        (self.closures.begun_at, self.closures.defers_reads) = (None, true);
        let mut function = self.try_finish(at)?;

        for position in (declared..declared + captures.len()).rev() {
            function.remove_param(entry, position);
        }
        let mut unused: HashSet<Value> = captures.iter().map(|it| it.param).collect();
        for value in function.use_slots() {
            unused.remove(value);
        }
        captures.retain(|it| !unused.contains(&it.param));
        function.append_params(entry, captures.iter().map(|it| it.param));
        Ok((function, captures))
    }

    /// Reads each variable as if at its first use in the closure, where an error should point.
    pub(super) fn read_captures(&mut self, captures: &[Capture]) -> Result<Vec<Value>, Error> {
        let own_span = self.function.current_span();
        let values = captures.iter().map(|capture| {
            self.replace_span(capture.span);
            let var = self.local(capture.outer, capture.used_at)?;
            self.read_local(var, capture.used_at)
        });
        let values = values.collect();
        self.replace_span(own_span);
        values
    }

    /// Reads a variable of this function. If it is a twin, an error in capturing it should point at
    /// a read that may see the outer value.
    pub(super) fn read_local(&mut self, var: Var, at: Caller) -> Result<Value, Error> {
        let value = self.read_directly(var, at)?;
        let captures = &mut self.closures.captures;
        if let Ok(position) = captures.binary_search_by_key(&var.index, |it| it.twin.index)
            && let capture = &mut captures[position]
            && !capture.is_read
            && !matches!(
                self.function.definition(value),
                Some(Definition::Result(..))
            )
        {
            (capture.used_at, capture.span) = (at, self.function.current_span());
            capture.is_read = true;
        }
        Ok(value)
    }

    /// `var` itself if it is this function's, and otherwise its twin.
    pub(super) fn local(&mut self, var: Var, used_at: Caller) -> Result<Var, Error> {
        if let Some(local) = self.own_or_twin(var) {
            return Ok(local);
        }
        let mut enclosing = self.closures.enclosing.iter().enumerate().rev();
        let nearest = enclosing.find_map(|(depth, outer)| Some((depth, outer.own_or_twin(var)?)));
        let Some((depth, original)) = nearest else {
            return Err(self.foreign("variable", var.index, &{ var }));
        };
        let outer = &self.closures.enclosing[depth];
        let variable = &outer.variables[original];
        let outer = OuterVariable {
            var,
            name: outer
                .function
                .symbol_name(variable.name)
                .unwrap_or("")
                .into(),
            ty: variable.ty,
            indirect: outer.closures.indirect.get(&original).cloned(),
            used_at,
            span: self.function.current_span(),
        };
        // The functions between get their twins now, so that none of them has to search again.
        for between in &mut self.closures.enclosing[depth + 1..] {
            between.make_twin(&outer);
        }
        Ok(self.make_twin(&outer))
    }

    fn make_twin(&mut self, outer: &OuterVariable<D>) -> Var {
        let OuterVariable {
            var,
            ty,
            used_at,
            span,
            ..
        } = *outer;
        let twin = self.make_var(&outer.name, ty);
        self.closures.twins.insert((var.owner, var.index), twin);
        if !matches!(outer.indirect, Some(Indirect::External { .. })) {
            let (entry, name) = (self.function.entry(), self.variables[twin].name);
            let param = self.function.make_pending_phi(entry, ty, name);
            // The entry may have branched, but nothing has looked for this variable there yet.
            self.engine.write(entry.index, twin.index, param.index);
            self.closures.captures.push(Capture {
                outer: var,
                twin,
                is_read: false,
                param,
                used_at,
                span,
            });
        }
        self.set_indirect(twin, outer.indirect.clone());
        twin
    }

    pub(super) fn own_or_twin(&self, var: Var) -> Option<Var> {
        match self.owns(var) {
            true => Some(var),
            false => self.closures.twins.get(&(var.owner, var.index)).copied(),
        }
    }
}
