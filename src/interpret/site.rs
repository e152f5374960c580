//! Where a run stands, for an op that reports its place or makes a traceback.

use core::iter::once;

use super::frame::Caller;
use crate::{Dialect, Function, Inst, Span};

/// The instruction that is running, and the calls that led to it.
///
/// [`Semantics::eval_at`](super::Semantics::eval_at) gets one, and has an example.
pub struct Site<'a, D: Dialect> {
    pub(super) function: &'a Function<D>,
    pub(super) inst: Inst,
    /// The outermost comes first.
    pub(super) callers: &'a [Caller<'a, D>],
}

impl<'a, D: Dialect> Site<'a, D> {
    /// The function that is running.
    pub fn source(&self) -> &'a Function<D> {
        self.function
    }

    /// The instruction that is running, which [`source`](Self::source) knows the types and span of.
    pub fn inst(&self) -> Inst {
        self.inst
    }

    /// The name of each active function with the span at which it stands, from the innermost out.
    ///
    /// A call that was [inlined](Function::call_chain) is listed as if it had been made.
    pub fn traceback(&self) -> impl Iterator<Item = (&'a str, Option<Span>)> + use<'a, D> {
        self.frames().flat_map(|(function, inst)| {
            let names = function.call_chain(inst).map(|call| call.callee);
            let spans = function.call_chain(inst).map(|call| call.span);
            names.chain([function.name()]).zip(once(function.inst_span(inst)).chain(spans))
        })
    }

    /// The instruction at which each call that was really made stands, from the innermost out.
    pub(super) fn frames(&self) -> impl Iterator<Item = (&'a Function<D>, Inst)> + use<'a, D> {
        let callers = self.callers.iter().rev().map(|it| (it.function, it.inst));
        once((self.function, self.inst)).chain(callers)
    }
}
