//! Debug information beyond spans: inlined calls, source variables, and their [`marks`].
//!
//! It all lives in one box, which a function has only once something is put in it. No other part of
//! a function refers to it, so it cannot change the code.

mod marks;
mod pending;
mod prune;
mod query;

use alloc::{boxed::Box, vec::Vec};
use core::iter::successors;

use cranelift_entity::{EntityRef, entity_impl};

use super::{Inst, Link, Skeleton, Span, Symbol, Ty};
use crate::table::Table;

pub(crate) use marks::{Anchor, Mark, MarkList};

use marks::Marks;
use pending::Pending;

/// A variable of the source program, whose location a function keeps.
///
/// [`Builder::track`](crate::Builder::track) makes one. A function numbers its own from zero, and
/// the text form keeps the numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceVar(u32);
entity_impl!(SourceVar, "variable");

/// A call whose callee has been copied into a function. A function numbers its own from zero.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InlinedCall(u32);
entity_impl!(InlinedCall, "inlined");

/// How a [`SourceVar`] was declared.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Declaration<'f, Type> {
    /// Its name, which may be empty and need not be unique.
    pub name: &'f str,
    /// Its declared type. A value that holds it may have a narrower one.
    pub ty: Type,
    /// The span that was current when the variable was declared.
    pub span: Option<Span>,
    /// The call whose callee declares it, unless the function itself does.
    pub inlined_at: Option<InlinedCall>,
}

/// Where an [`InlinedCall`] stood.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Inlining<'f> {
    /// The function whose code took its place.
    pub callee: &'f str,
    /// The span of the call, in its caller.
    pub span: Option<Span>,
    /// The call whose callee made this one, unless the function itself did. Its number is lower.
    pub inlined_at: Option<InlinedCall>,
}

/// Where in the source an instruction comes from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Provenance {
    pub(crate) span: Option<Span>,
    pub(crate) inlined_at: Option<InlinedCall>,
}

#[derive(Clone)]
pub(super) struct DebugInfo {
    /// Each one's callee and span, and the call around it.
    calls: Table<InlinedCall, (Symbol, Link<InlinedCall>)>,
    /// The calls of the first instructions. The rest have `current_call`.
    inlined_at: Table<Inst, Link<InlinedCall>>,
    current_call: Link<InlinedCall>,
    variables: Vec<(Symbol, Ty, Link<InlinedCall>)>,
    marks: Marks,
    pending: Pending,
}

impl DebugInfo {
    pub(super) fn size(&self) -> usize {
        self.calls.len() + self.variables.len() + self.pending.len()
    }
}

/// What [the public queries](query) of the same names ask.
impl Skeleton {
    #[inline]
    #[track_caller]
    pub(crate) fn inlined_at(&self, inst: Inst) -> Option<InlinedCall> {
        let (inst, debug) = (self.own(inst), self.debug.as_ref()?);
        (debug.inlined_at.get(inst).unwrap_or(&debug.current_call)).get()
    }

    #[track_caller]
    pub(crate) fn call_chain(&self, inst: Inst) -> impl Iterator<Item = Inlining<'_>> {
        let site = |call: Option<InlinedCall>| call.map(|it| self.inlining(it));
        successors(site(self.inlined_at(inst)), move |it| site(it.inlined_at))
    }

    #[inline]
    pub(crate) fn inlined_calls(&self) -> impl ExactSizeIterator<Item = InlinedCall> + use<> {
        (0..self.debug.as_ref().map_or(0, |it| it.calls.len())).map(InlinedCall::new)
    }

    #[track_caller]
    pub(crate) fn inlining(&self, call: InlinedCall) -> Inlining<'_> {
        let Some(&(symbol, outer)) = self.debug.as_ref().and_then(|it| it.calls.get(call)) else {
            panic!("`{}` has no {call}", self.name)
        };
        Inlining {
            callee: self.symbols.name(symbol),
            span: self.symbols.span(symbol),
            inlined_at: outer.get(),
        }
    }

    #[inline]
    pub(crate) fn source_vars(&self) -> impl ExactSizeIterator<Item = SourceVar> + use<> {
        (0..self.debug.as_ref().map_or(0, |it| it.variables.len())).map(SourceVar::new)
    }

    #[track_caller]
    pub(crate) fn declaration(&self, var: SourceVar) -> Declaration<'_, Ty> {
        let variables = self.debug.as_ref().map_or(&[][..], |it| &it.variables);
        let Some(&(symbol, ty, call)) = variables.get(var.index()) else {
            panic!("`{}` has no {var}", self.name)
        };
        Declaration {
            name: self.symbols.name(symbol),
            ty,
            span: self.symbols.span(symbol),
            inlined_at: call.get(),
        }
    }
}

impl Skeleton {
    #[inline(always)]
    pub(crate) fn has_debug_info(&self) -> bool {
        self.debug.is_some()
    }

    /// Whether any instruction has had a span.
    pub(crate) fn has_spans(&self) -> bool {
        self.current_span.is_some() || self.spans.items().iter().any(Option::is_some)
    }

    fn debug_mut(&mut self) -> &mut DebugInfo {
        self.debug.get_or_insert_with(|| {
            Box::new(DebugInfo {
                calls: Table::default(),
                inlined_at: Table::default(),
                current_call: Link::NONE,
                variables: Vec::new(),
                marks: Marks::default(),
                pending: Pending::default(),
            })
        })
    }

    pub(crate) fn add_inlined_call(&mut self, site: Inlining<'_>) -> InlinedCall {
        let symbol = self.add_symbol(site.callee, site.span);
        (self.debug_mut().calls).push((symbol, site.inlined_at.into()))
    }

    pub(crate) fn add_source_var(&mut self, declaration: Declaration<'_, Ty>) -> SourceVar {
        let symbol = self.add_symbol(declaration.name, declaration.span);
        let variables = &mut self.debug_mut().variables;
        variables.push((symbol, declaration.ty, declaration.inlined_at.into()));
        SourceVar::new(variables.len() - 1)
    }

    pub(crate) fn current_call(&self) -> Option<InlinedCall> {
        self.debug.as_ref()?.current_call.get()
    }

    /// Says that the instructions that are made from now on came through `call`.
    #[inline]
    pub(crate) fn set_current_call(&mut self, call: Option<InlinedCall>) {
        if call != self.current_call() {
            let (count, debug) = (self.insts.len(), self.debug_mut());
            debug.inlined_at.extend_to(count, debug.current_call);
            debug.current_call = call.into();
        }
    }

    #[inline]
    pub(crate) fn provenance(&self, inst: Inst) -> Provenance {
        Provenance { span: self.inst_span(inst), inlined_at: self.inlined_at(inst) }
    }

    /// Gives `provenance` to the instructions that are made from now on.
    #[inline]
    pub(crate) fn set_provenance(&mut self, provenance: Provenance) {
        self.set_span(provenance.span);
        self.set_current_call(provenance.inlined_at);
    }

    /// Gives `inst` this span, and returns the span that it had.
    pub(crate) fn replace_span(&mut self, inst: Inst, span: Option<Span>) -> Option<Span> {
        self.spans.extend_to(self.insts.len(), self.current_span);
        core::mem::replace(&mut self.spans[inst], span)
    }
}
