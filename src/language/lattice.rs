//! A dialect's [`Lattice`], on the numbers of types.

use alloc::boxed::Box;
use core::mem::replace;

use cranelift_entity::EntitySet;

use super::Language;
use crate::ir::error::Error;
use crate::ir::{Function, Inst, OpId, Skeleton, Ty, Value};
use crate::types::Lattice;
use crate::types::infer::{Solver, Start};

/// The methods of [`Lattice`], and the inference that ends a function.
pub(crate) trait AnyLattice {
    fn top(&mut self) -> Ty;
    fn join(&mut self, a: Ty, b: Ty) -> Ty;
    fn meet(&mut self, a: Ty, b: Ty) -> Option<Ty>;
    fn is_subtype(&self, a: Ty, b: Ty) -> bool;
    fn result_count(&self, op: OpId) -> usize;

    /// Gives their final types to the `inferred` phis, to the `retyped` values, and to all that
    /// depends on either. Returns the instructions whose types must be checked again.
    fn infer(
        &mut self,
        function: &mut Skeleton,
        inferred: &EntitySet<Value>,
        retyped: &[Value],
    ) -> Result<&[Inst], Error>;

    /// Whether the last [`infer`](Self::infer) has changed the type of `value`.
    fn has_changed(&self, value: Value) -> bool;
}

impl<D: Lattice> Language<D> {
    pub(crate) fn offer_lattice(&mut self) {
        self.as_lattice = Some(|language| language);
    }
}

impl<D: Lattice> AnyLattice for Language<D> {
    fn top(&mut self) -> Ty {
        self.terms.intern(self.terms.dialect().top())
    }

    fn join(&mut self, a: Ty, b: Ty) -> Ty {
        let terms = &mut self.terms;
        terms.intern(terms.dialect().join(terms.ty(a), terms.ty(b)))
    }

    fn meet(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        let terms = &mut self.terms;
        Some(terms.intern(terms.dialect().meet(terms.ty(a), terms.ty(b))?))
    }

    fn is_subtype(&self, a: Ty, b: Ty) -> bool {
        self.terms.dialect().is_subtype(self.terms.ty(a), self.terms.ty(b))
    }

    fn result_count(&self, op: OpId) -> usize {
        self.terms.dialect().result_count(self.terms.op(op))
    }

    fn infer(
        &mut self,
        skeleton: &mut Skeleton,
        inferred: &EntitySet<Value>,
        retyped: &[Value],
    ) -> Result<&[Inst], Error> {
        // The solver also serves finished functions, so the two parts are joined for it.
        let terms = self.terms.take(true);
        let mut function = Function { skeleton: replace(skeleton, Skeleton::blank()), terms };
        let order = function.reverse_postorder();
        let solver = self.solver.get_or_insert_with(|| Box::new(Solver::new()));
        let solved = solver.infer(&mut function, &order, (inferred, Start::Empty), retyped);
        *skeleton = function.skeleton;
        self.terms = function.terms;
        solved.map(|()| solver.unchecked())
    }

    fn has_changed(&self, value: Value) -> bool {
        self.solver.as_ref().is_some_and(|it| it.has_changed(value))
    }
}
