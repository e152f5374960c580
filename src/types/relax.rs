//! Relaxes each guard to what its uses need.

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;

use super::Ladder;
use super::infer::{Solver, Start};
use super::needs::Needs;
use super::repeated::remove_repeated_guards;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Function, Inst, Kind, StoredKind, Value, show_type};
use crate::prune::remove_redundant_phis;
use crate::verify::inst::check_types;

/// A function, together with what its uses need of its guards.
///
/// Only [`Builder::finish_guarded`](crate::Builder::finish_guarded) makes one, and it cannot be
/// edited. So the constraints always describe the code, and a function that has lost them, by
/// editing or by a trip through text, cannot be relaxed.
#[derive(Clone)]
pub struct Guarded<D: Ladder> {
    function: Function<D>,
    /// Its blocks in reverse postorder, if it has tests.
    order: Vec<Block>,
    /// The guards and assertions with their results, each after those that it depends on.
    tests: Vec<(Inst, Value)>,
    /// The phis without a declared type, which widen with their inputs.
    inferred: EntitySet<Value>,
    needs: Needs<D::Level>,
}

impl<D: Ladder> Guarded<D> {
    /// Carries to the guards what `gather` requires, given the blocks in reverse postorder.
    pub(crate) fn new(
        function: Function<D>,
        inferred: EntitySet<Value>,
        gather: impl FnOnce(&Function<D>, &[Block], &mut Needs<D::Level>),
    ) -> Self {
        let is_test = |&inst: &Inst| {
            matches!(function.stored_kind(inst), StoredKind::Assert(_) | StoredKind::Guard { .. })
        };
        let (mut order, mut tests, mut needs) = (Vec::new(), Vec::new(), Needs::new());
        if (0..function.inst_bound()).any(|it| is_test(&function.handle(it))) {
            order = function.reverse_postorder();
            needs = Needs::with_capacity(function.value_bound());
            for &block in &order {
                let found = function.insts(block).filter(is_test);
                tests.extend(found.map(|inst| (inst, function.results(inst).first())));
            }
            gather(&function, &order, &mut needs);
            needs.propagate(&mut function.typed());
        }
        Self { function, order, tests, inferred, needs }
    }

    /// The function as it was built, with every guard at full strength.
    pub fn function(&self) -> &Function<D> {
        &self.function
    }

    /// A copy of the function in which each guard tests only what is needed.
    ///
    /// Inferred types widen with their guards, and declared ones hold. Guards that cannot fail are
    /// removed, as are assertions that say nothing new and the phis that this makes redundant. The
    /// handles of what remains are valid in the copy.
    ///
    /// # Errors
    ///
    /// Every use and every constraint is checked against its new types. That fails
    /// only if the dialect breaks a law of [`Lattice`](super::Lattice) or [`Ladder`], or if
    /// [`widen`](super::Lattice::widen) overshoots a constraint.
    pub fn relax(&self) -> Result<Function<D>, Error> {
        let blame = |error: Error| {
            error.note("after relaxing: check the laws of the dialect's `Lattice` and `Ladder`")
        };
        let mut function = self.function.twin();
        let weakened = self.weaken_guards(&mut function);
        if !weakened.is_empty() {
            self.retype(&mut function, &weakened).map_err(blame)?;
        }
        let has_removed = remove_implied_tests(&mut function, &self.tests);
        let (Function { skeleton, terms }, fixed) = (&mut function, EntitySet::new());
        if has_removed {
            remove_redundant_phis(skeleton, terms, &fixed);
        }
        if has_removed || !weakened.is_empty() {
            remove_repeated_guards(skeleton, terms, &fixed);
        }
        // Removing tests and phis may have replaced a value by one of another type, so the function
        // is verified again.
        function.require_valid().map_err(blame)?;
        function.skeleton.set_verified(true);
        function.skeleton.part_from_twin();
        Ok(function)
    }

    /// Returns the results of the guards that it has changed.
    fn weaken_guards(&self, function: &mut Function<D>) -> Vec<Value> {
        let (dialect, mut weakened) = (self.function.dialect(), Vec::new());
        for &(inst, result) in &self.tests {
            if let Kind::Guard { ty, exit } = self.function.kind(inst) {
                let relaxed = dialect.join(ty, self.needs.relaxed(dialect, result, ty));
                if relaxed != ty {
                    let ty = function.terms.intern(relaxed);
                    function.skeleton.set_kind(inst, StoredKind::Guard { ty, exit });
                    weakened.push(result);
                }
            }
        }
        weakened
    }

    /// Widens what depends on the `weakened` guards, and checks each use of that.
    fn retype(&self, function: &mut Function<D>, weakened: &[Value]) -> Result<(), Error> {
        let mut solver = Solver::new();
        solver.infer(function, &self.order, (&self.inferred, Start::Current), weakened)?;
        self.check_constraints(function)?;
        let mut unchecked = solver.unchecked().iter().filter(|_| function.is_verified());
        unchecked.try_for_each(|&inst| check_types(function.erased(), inst))
    }

    fn check_constraints(&self, relaxed: &Function<D>) -> Result<(), Error> {
        for (value, constraint) in self.needs.iter() {
            let (old, new) = (self.function.ty(value), relaxed.ty(value));
            if !constraint.allows(relaxed.dialect(), old, new) {
                let message = format!(
                    "{} would widen from {} to {}, but a use relies on {constraint:?}",
                    relaxed.show_value(value),
                    show_type(relaxed.dialect(), old),
                    show_type(relaxed.dialect(), new),
                );
                let error = Error::new(ErrorKind::TypeMismatch, message);
                return Err(error.with_span(relaxed.value_span(value)));
            }
        }
        Ok(())
    }
}

/// Removes each guard and assertion that its source's type implies, and returns whether there was
/// one. No type can widen any more.
fn remove_implied_tests<D: Ladder>(function: &mut Function<D>, tests: &[(Inst, Value)]) -> bool {
    let mut has_removed = false;
    for &(inst, result) in tests {
        let source = function.resolve(function.operands(inst)[0]);
        if let Kind::Assert(ty) | Kind::Guard { ty, .. } = function.kind(inst)
            && function.dialect().is_subtype(function.ty(source), ty)
        {
            function.skeleton.pass_marks_on(inst);
            function.skeleton.unplace_inst(inst);
            function.skeleton.alias(result, source);
            has_removed = true;
        }
    }
    if has_removed {
        function.skeleton.resolve_uses();
    }
    has_removed
}
