//! Relaxes each guard to what its uses need.

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;

use super::Ladder;
use super::infer::{Start, infer};
use super::needs::Needs;
use crate::edit::Editor;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Function, Inst, Kind, StoredKind, Value};
use crate::passes::remove_redundant_phis;

/// A function, together with what its uses need of its guards.
///
/// Only [`Builder::finish_guarded`](crate::Builder::finish_guarded) makes one, and it cannot be
/// edited. So the constraints always describe the code, and a function that has lost them, by
/// editing or by a trip through text, cannot be relaxed.
#[derive(Clone)]
pub struct Guarded<D: Ladder> {
    function: Function<D>,
    /// The phis without a declared type, which widen with their inputs.
    inferred: EntitySet<Value>,
    needs: Needs<D::Level>,
}

impl<D: Ladder> Guarded<D> {
    /// Carries `needs` to the guards.
    pub(crate) fn new(
        function: Function<D>,
        inferred: EntitySet<Value>,
        mut needs: Needs<D::Level>,
    ) -> Self {
        needs.propagate(&mut &function);
        Self {
            function,
            inferred,
            needs,
        }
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
    /// The result is verified, and every constraint is checked against its new types. That fails
    /// only if the dialect breaks a law of [`Lattice`](super::Lattice) or [`Ladder`], or if
    /// [`widen`](super::Lattice::widen) overshoots a constraint.
    pub fn relax(&self) -> Result<Function<D>, Error> {
        let mut function = self.function.clone();
        self.weaken_guards(&mut function);
        let blame = |error: Error| {
            error.note("after relaxing: check the laws of the dialect's `Lattice` and `Ladder`")
        };
        infer(&mut function, &self.inferred, Start::Current).map_err(blame)?;
        self.check_constraints(&function).map_err(blame)?;
        remove_implied_tests(&mut function);
        // Starting an editor verifies the function, if any type has changed.
        let mut editor = Editor::new(&mut function).map_err(blame)?;
        remove_redundant_phis(&mut editor)?;
        drop(editor);
        Ok(function)
    }

    fn weaken_guards(&self, function: &mut Function<D>) {
        let (original, dialect) = (&self.function, self.function.dialect());
        for (inst, result) in tests(original) {
            if let Kind::Guard { ty, exit } = original.kind(inst) {
                let relaxed = dialect.join(ty, self.needs.relaxed(dialect, result, ty));
                if relaxed != ty {
                    function.set_kind(inst, StoredKind::Guard { ty: relaxed, exit });
                    function.set_verified(false);
                }
            }
        }
    }

    fn check_constraints(&self, relaxed: &Function<D>) -> Result<(), Error> {
        for (value, constraint) in self.needs.iter() {
            let (old, new) = (self.function.ty(value), relaxed.ty(value));
            if !constraint.allows(relaxed.dialect(), old, new) {
                let message = format!(
                    "{} would widen from {} to {}, but a use relies on {constraint:?}",
                    relaxed.show_value(value),
                    relaxed.show_type(old),
                    relaxed.show_type(new),
                );
                let error = Error::new(ErrorKind::TypeMismatch, message);
                return Err(error.with_span(relaxed.value_span(value)));
            }
        }
        Ok(())
    }
}

/// The guards and assertions with their results, each after those that it depends on.
fn tests<D: Ladder>(function: &Function<D>) -> impl Iterator<Item = (Inst, Value)> {
    let blocks = function.reverse_postorder().into_iter();
    blocks
        .flat_map(|block| function.insts(block))
        .filter(|&inst| matches!(function.kind(inst), Kind::Assert(_) | Kind::Guard { .. }))
        .flat_map(|inst| function.results(inst).map(move |result| (inst, result)))
}

/// Removes each guard and assertion that its source's type implies. No type can widen any more.
fn remove_implied_tests<D: Ladder>(function: &mut Function<D>) {
    for (inst, result) in tests(function).collect::<Vec<_>>() {
        let source = function.resolve(function.operands(inst)[0]);
        if let Kind::Assert(ty) | Kind::Guard { ty, .. } = function.kind(inst)
            && function.dialect().is_subtype(function.ty(source), ty)
        {
            if function.ty(source) != function.ty(result) {
                function.set_verified(false);
            }
            function.pass_marks_on(inst);
            function.unplace_inst(inst);
            function.alias(result, source);
        }
    }
    function.resolve_uses();
}
