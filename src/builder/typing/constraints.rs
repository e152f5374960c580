//! Stating what uses need of types, and handing that on with the finished function.
//!
//! Constraints are only listed here. They travel once the function is finished, so it makes no
//! difference whether the phis on their way were complete.

use alloc::{boxed::Box, vec::Vec};

use crate::builder::{Body, BodyIn, Builder};
use crate::ir::error::Error;
use crate::ir::{Definition, Dialect, FunctionRef, Inst, StoredKind, Value};
use crate::language::Language;
use crate::types::needs::{Flow, Needs};
use crate::types::{Constraint, Guarded, Ladder};
use crate::verify::types::is_caught_as;

type Stated<Level> = (Value, Constraint<Level>);

struct Ledger<Level: Clone> {
    stated: Vec<Stated<Level>>,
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
        self.attempt(|b| {
            b.draft().check_value(value)?;
            let mut ledger = b.body().take_ledger();
            ledger.stated.push((value, constraint.into()));
            b.body.typing.ledger = Some(ledger);
            b.draft_mut().charge(1);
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
        let answer = self.attempt(|b| {
            b.draft().check_value(value)?;
            let mut ledger = b.body_with_lattice().take_ledger();
            let (function, needs) = (b.body.draft.typed(), &mut ledger.preview);
            let insts =
                (ledger.previewed.insts..function.inst_bound()).map(|it| function.handle(it));
            let is_known = |&it: &Inst| !b.body.typing.any_provisional(function.operands(it));
            let progress = (&ledger.stated[..], ledger.previewed);
            ledger.previewed =
                Body::gather(&b.body, function, insts.filter(is_known), progress, needs);
            let answer =
                needs.would_tighten(&mut Unfinished(&mut b.body), value, constraint.into());
            b.body.typing.ledger = Some(ledger);
            Ok(answer)
        });
        answer.unwrap_or(true)
    }

    /// Like [`finish`](Self::finish), but keeps the constraints, so that the guards can be relaxed.
    ///
    /// A phi that only a constraint has used, or a fold since inference began, is kept too.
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
        let prepared = self.attempt(|b| {
            let ledger = b.body_with_lattice().take_ledger::<D::Level>();
            let kept = b.body().relied_on(&ledger.stated);
            b.body.typing.ledger = Some(ledger);
            Ok(kept)
        });
        let function = self.finish_keeping(&prepared.unwrap_or_default(), |body| {
            body.typing.infer_types(&mut body.draft);
        })?;
        let body = self.body();
        let (ledger, inferred) = (body.take_ledger(), body.typing.inferred_phis(&function));
        Ok(Guarded::new(function, inferred, |function, order, needs| {
            let insts = order.iter().flat_map(|&block| function.insts(block));
            body.gather(function.typed(), insts, (&ledger.stated, Progress::default()), needs);
        }))
    }
}

impl Body<'_> {
    fn take_ledger<Level: Copy + Ord + Send + Sync + 'static>(&mut self) -> Box<Ledger<Level>> {
        let kept = self.typing.ledger.take().and_then(|it| it.downcast().ok());
        kept.unwrap_or_else(|| {
            Box::new(Ledger {
                stated: Vec::new(),
                preview: Needs::new(),
                previewed: Progress::default(),
            })
        })
    }

    /// The values that constraints must pass through, whose phis must not be pruned.
    fn relied_on<Level>(&self, stated: &[Stated<Level>]) -> Vec<Value> {
        let draft = &self.draft;
        let folded = self.folded_ops().iter().flat_map(|fold| fold.values());
        let is_live =
            |&it: &Value| (draft.function().home(it)).is_some_and(|it| draft.is_reachable(it));
        stated.iter().map(|it| it.0).chain(folded).filter(is_live).collect()
    }

    /// Adds to `needs` what `insts` need, and all that has been stated, written and folded `since`
    /// some point.
    fn gather<D: Ladder>(
        &self,
        function: FunctionRef<'_, D>,
        insts: impl Iterator<Item = Inst>,
        (stated, since): (&[Stated<D::Level>], Progress),
        needs: &mut Needs<D::Level>,
    ) -> Progress {
        let (draft, terms) = (&self.draft, function.terms);
        for &(value, constraint) in &stated[since.stated..] {
            needs.require(value, constraint);
        }
        let scratch = &mut Vec::new();
        for inst in insts {
            needs.require_valid(function, inst, scratch);
            for &edge in function.edges_of(inst) {
                let inputs = function.args(edge).iter().zip(function.params(function.target(edge)));
                for (&input, &phi) in
                    inputs.filter(|&(_, &phi)| !self.typing.is_inferred(draft, phi))
                {
                    if !is_caught_as(function.erased(), edge, input, function.type_of(phi)) {
                        needs.require_type(function, input, function.ty(phi));
                    }
                }
            }
            if let StoredKind::Call(_) = function.stored_kind(inst)
                && (function.operands(inst).iter()).any(|&it| needs.is_loose(&function, it))
            {
                for (&arg, &ty) in function.operands(inst).iter().zip(draft.callee_params(inst)) {
                    needs.require_type(function, arg, terms.ty(ty));
                }
            }
        }
        for write in &self.typing.writes()[since.writes..] {
            needs.require_type(function, write.value, terms.ty(write.ty));
        }
        for fold in &self.folded_ops()[since.folds..] {
            needs.require_op(function, (terms.op(fold.op), &fold.operands), scratch, |_| true);
            for &(value, ty) in &fold.reliances {
                needs.require_type(function, value, terms.ty(ty));
            }
        }
        Progress {
            stated: stated.len(),
            insts: function.inst_bound(),
            writes: self.typing.writes().len(),
            folds: self.folded_ops().len(),
        }
    }
}

/// A function that is still being built, as constraints travel through it.
struct Unfinished<'a, D: Dialect>(&'a mut BodyIn<Language<D>>);

impl<D: Dialect> Flow<D> for Unfinished<'_, D> {
    fn function(&self) -> FunctionRef<'_, D> {
        self.0.draft.typed()
    }

    fn settled(&mut self, value: Value) -> Option<Value> {
        let Body { typing, draft, .. }: &mut Body<'_> = self.0;
        let value = draft.resolve(value);
        let value = typing.refine(draft, value);
        (!typing.any_provisional(&[value])).then_some(value)
    }

    fn inputs(&mut self, phi: Value, visit: impl FnMut(Value)) -> bool {
        match self.function().definition(phi) {
            Some(Definition::Param(block, _)) => {
                self.0.draft.erased().is_sealed(block) && self.function().inputs(phi, visit)
            }
            Some(_) => true,
            None => self.0.draft.erased().visit_operands(phi, visit),
        }
    }
}
