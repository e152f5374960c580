//! Stating what uses need of types, and handing that on with the finished function.
//!
//! Constraints are only listed here. They travel once the function is finished, so it makes no
//! difference whether the phis on their way were complete.

use alloc::{boxed::Box, vec::Vec};
use core::any::Any;

use super::folding::{FoldedOp, Folding};
use crate::builder::Builder;
use crate::ir::error::Error;
use crate::ir::{Definition, Dialect, Function, Inst, Kind, StoredKind, Value};
use crate::types::needs::{Flow, Needs};
use crate::types::{Constraint, Guarded, Ladder};

struct Ledger<Level: Clone> {
    stated: Vec<(Value, Constraint<Level>)>,
    /// How far the constraints get in the unfinished function. Only `would_tighten` looks.
    preview: Needs<Level>,
    previewed: Progress,
}

/// How many entries of each list of needs have been taken in.
#[derive(Clone, Copy, Default)]
struct Progress {
    stated: usize,
    insts: usize,
    writes: usize,
    folds: usize,
}

impl<D: Ladder> Builder<D> {
    /// States that the code being built relies on the type of `value`, as far as `constraint` says.
    ///
    /// Call it whenever you choose what to emit by looking at a type. What instructions need in
    /// order to be valid, and what folds rely on, is recorded without it. See
    /// [`finish_guarded`](Self::finish_guarded) for an example.
    #[track_caller]
    pub fn constrain(&mut self, value: Value, constraint: impl Into<Constraint<D::Level>>) {
        self.attempt(|b, _| {
            b.locate(value)?;
            b.with_ledger(|_, ledger| ledger.stated.push((value, constraint.into())));
            Ok(())
        });
    }

    /// Whether [`constrain`](Self::constrain) might make a guard stricter than it must be already.
    /// If not, the knowledge is free to use. This states no constraint.
    ///
    /// The answer is yes wherever it is too early to tell, as at the phi of an unfinished loop, and
    /// if it lies more than 1,000 definitions away.
    ///
    /// ```
    #[doc = crate::types::example!()]
    /// let argument = b.param("argument", ANY);
    /// let int = b.guard(argument, INT, 0, []);
    /// assert!(b.would_tighten(int, Level::IsNumber));
    /// b.constrain(int, Level::IsNumber);
    /// assert!(!b.would_tighten(int, Level::IsNumber));
    /// ```
    #[track_caller]
    pub fn would_tighten(
        &mut self,
        value: Value,
        constraint: impl Into<Constraint<D::Level>>,
    ) -> bool {
        let answer = self.attempt(|b, _| {
            b.locate(value)?;
            Ok(b.with_ledger(
                |b,
                 Ledger {
                     stated,
                     preview,
                     previewed,
                 }| {
                    *previewed = b.gather(&b.function, stated, *previewed, preview);
                    preview.would_tighten(b, value, constraint.into())
                },
            ))
        });
        answer.unwrap_or(true)
    }

    /// Like [`finish`](Self::finish), but keeps the constraints, so that the guards can be relaxed.
    ///
    /// A phi that only a constraint or a fold has used is kept too.
    ///
    /// ```
    #[doc = crate::types::example!()]
    /// let argument = b.param("argument", ANY);
    /// let int = b.guard(argument, INT, 0, []);
    /// b.constrain(int, Level::IsNumber);
    /// b.ret([]);
    /// let guarded = b.finish_guarded()?;
    /// assert_eq!(guarded.function().ty(int), INT);
    /// assert_eq!(guarded.relax()?.ty(int), INT | FLOAT);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn finish_guarded(&mut self) -> Result<Guarded<D>, Error> {
        let stated = self.with_ledger(|_, ledger| ledger.stated.clone());
        if !self.is_halted {
            self.infer_types();
            self.keep_alive(&stated);
        }
        let function = self.finish()?;
        let (inferred, mut needs) = (self.inferred_phis(&function), Needs::new());
        self.gather(&function, &stated, Progress::default(), &mut needs);
        Ok(Guarded::new(function, inferred, needs))
    }

    fn with_ledger<T>(&mut self, action: impl FnOnce(&mut Self, &mut Ledger<D::Level>) -> T) -> T {
        let kept = self.typed().ledger.take().and_then(|it| it.downcast().ok());
        let mut ledger = kept.unwrap_or_else(|| {
            Box::new(Ledger {
                stated: Vec::new(),
                preview: Needs::new(),
                previewed: Progress::default(),
            })
        });
        let result = action(self, &mut ledger);
        self.typed().ledger = Some(ledger as Box<dyn Any + Send + Sync>);
        result
    }

    /// Saves the phis that constraints must pass through from being pruned, by using them in an
    /// instruction that is in no block.
    fn keep_alive(&mut self, stated: &[(Value, Constraint<D::Level>)]) {
        let folded = self.folds().iter().flat_map(|fold| fold.values());
        let is_live = |&value: &Value| {
            self.function
                .home(value)
                .is_some_and(|it| self.is_reachable(it))
        };
        let values: Vec<Value> = stated
            .iter()
            .map(|it| it.0)
            .chain(folded)
            .filter(is_live)
            .collect();
        self.function
            .make_inst(None, StoredKind::Return, &values, &[], false, None);
    }

    /// Adds to `needs` all that has been stated, built and folded `since` some point.
    fn gather(
        &self,
        function: &Function<D>,
        stated: &[(Value, Constraint<D::Level>)],
        since: Progress,
        needs: &mut Needs<D::Level>,
    ) -> Progress {
        for &(value, constraint) in &stated[since.stated..] {
            needs.require(value, constraint);
        }
        for inst in (since.insts..function.inst_bound()).map(|it| function.handle::<Inst>(it)) {
            let must_wait = || !self.is_finished && self.any_provisional(function.operands(inst));
            if !function.contains(inst) || must_wait() {
                continue;
            }
            needs.require_valid(function, inst);
            for &edge in function.edges_of(inst) {
                let inputs = function
                    .args(edge)
                    .iter()
                    .zip(function.params(function.target(edge)));
                for (&input, &phi) in inputs.filter(|&(_, &phi)| !self.is_inferred(phi)) {
                    needs.require_type(function, input, function.ty(phi));
                }
            }
            if let Kind::Call(_) = function.kind(inst) {
                let params = self.typed.as_deref().and_then(|it| it.params_of(inst));
                for (position, &arg) in function.operands(inst).iter().enumerate() {
                    needs.require_type(
                        function,
                        arg,
                        params.map_or(function.ty(arg), |it| it[position]),
                    );
                }
            }
        }
        for write in &self.writes()[since.writes..] {
            needs.require_type(function, write.value, write.ty);
        }
        for fold in &self.folds()[since.folds..] {
            needs.require_op(function, &fold.op, &fold.operands, |_| true);
            for &(value, ty) in &fold.reliances {
                needs.require_type(function, value, ty);
            }
        }
        Progress {
            stated: stated.len(),
            insts: function.inst_bound(),
            writes: self.writes().len(),
            folds: self.folds().len(),
        }
    }

    fn folds(&self) -> &[FoldedOp<D>] {
        self.folding().map_or(&[], Folding::folds)
    }
}

impl<D: Dialect> Flow<D> for Builder<D> {
    fn function(&self) -> &Function<D> {
        &self.function
    }

    fn settled(&mut self, value: Value) -> Option<Value> {
        let value = self.resolve(value);
        let value = self.typed_read(value);
        (!self.any_provisional(&[value])).then_some(value)
    }

    fn inputs(&mut self, phi: Value, visit: impl FnMut(Value)) -> bool {
        match self.function.definition(phi) {
            Some(Definition::Param(block, _)) => {
                self.engine.is_sealed(block.index) && (&self.function).inputs(phi, visit)
            }
            Some(_) => true,
            None => self.visit_inputs(phi, visit),
        }
    }
}
