//! The bodies of a closure and of the functions around it, for code that is compiled once.

use super::Closures;
use crate::builder::{Body, BodyIn, Builder};
use crate::ir::{Dialect, OpId, Ty};
use crate::language::Language;

/// The functions that are being built, each at its *depth*. The outermost has depth 0.
///
/// Each function has its own numbers for ops and types, so those must be carried over.
pub(in crate::builder) trait Bodies {
    /// The body of the innermost function, which the front-end's calls go to.
    fn current(&mut self) -> &mut Body<'_>;
    fn at(&mut self, depth: usize) -> &mut Body<'_>;
    /// The innermost function's body, with a look at the body at `depth`.
    fn current_and(&self, depth: usize) -> [&Body<'_>; 2];
    fn carry_type(&mut self, ty: Ty, from_to: [usize; 2]) -> Ty;
    fn carry_op(&mut self, op: OpId, from_to: [usize; 2]) -> OpId;
}

struct Stack<'a, D: Dialect> {
    enclosing: &'a mut [BodyIn<Language<D>>],
    current: &'a mut BodyIn<Language<D>>,
}

impl<D: Dialect> Builder<D> {
    #[inline(always)]
    pub(in crate::builder) fn with_bodies<T>(
        &mut self,
        call: impl FnOnce(&mut Closures, &mut dyn Bodies) -> T,
    ) -> T {
        call(
            &mut self.closures,
            &mut Stack { enclosing: &mut self.enclosing, current: &mut self.body },
        )
    }
}

impl<D: Dialect> Stack<'_, D> {
    fn typed(&mut self, depth: usize) -> &mut BodyIn<Language<D>> {
        if depth < self.enclosing.len() { &mut self.enclosing[depth] } else { self.current }
    }
}

impl<D: Dialect> Bodies for Stack<'_, D> {
    fn current(&mut self) -> &mut Body<'_> {
        self.current
    }

    fn at(&mut self, depth: usize) -> &mut Body<'_> {
        self.typed(depth)
    }

    fn current_and(&self, depth: usize) -> [&Body<'_>; 2] {
        let other =
            if depth < self.enclosing.len() { &self.enclosing[depth] } else { &*self.current };
        [self.current, other]
    }

    fn carry_type(&mut self, ty: Ty, [from, to]: [usize; 2]) -> Ty {
        let ty = self.typed(from).draft.terms_mut().ty(ty);
        self.typed(to).draft.terms_mut().intern_anew(ty)
    }

    fn carry_op(&mut self, op: OpId, [from, to]: [usize; 2]) -> OpId {
        let op = self.typed(from).draft.terms_mut().op(op).clone();
        self.typed(to).draft.terms_mut().add_op(op)
    }
}
