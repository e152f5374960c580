//! Replacing an op by what the dialect folds it to, or by an equal op that is sure to dominate it.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};
use smallvec::SmallVec;

use super::Typing;
use super::branches::FoldedBranches;
use crate::builder::Builder;
use crate::draft::Draft;
use crate::ir::error::Error;
use crate::ir::{Dialect, Inst, Kind, StoredKind, Value, Values};
use crate::types::fold::Reliances;
use crate::types::{Fold, Folded, Operand};
use crate::verify::types::fits;

/// How many of the latest equal ops are tried for sharing. Siblings' copies of one op pile up.
const CANDIDATES: usize = 4;

type Operands = SmallVec<[Value; 2]>;
type FoldHook<D> = fn(
    &mut Typing<D>,
    &mut Draft<D>,
    &<D as Dialect>::Op,
    &[Value],
) -> Result<Option<Values>, Error>;

pub(super) struct Folding<D: Dialect> {
    pub(super) is_on: bool,
    /// The pure ops, by a hash of the op and its operands, the latest last.
    shared: HashMap<u64, SmallVec<[Inst; CANDIDATES]>>,
    hasher: DefaultHashBuilder,
    /// The hash of the op that is about to be appended, if it may be shared.
    pending: Option<u64>,
    folds: Vec<FoldedOp<D>>,
    pub(super) branches: FoldedBranches,
    pub(super) hooks: Hooks<D>,
}

pub(super) struct Hooks<D: Dialect> {
    pub(super) fold: FoldHook<D>,
    pub(super) as_condition: fn(&D, &D::Op) -> Option<bool>,
    pub(super) as_selector: fn(&D, &D::Op) -> Option<i64>,
}

/// What a fold rests on: that its op was valid, and what the dialect learnt of types.
pub(super) struct FoldedOp<D: Dialect> {
    pub(super) op: D::Op,
    pub(super) operands: Operands,
    pub(super) reliances: Vec<(Value, D::Type)>,
}

impl<D: Dialect> FoldedOp<D> {
    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        let relied_on = self.reliances.iter().map(|it| it.0);
        self.operands.iter().copied().chain(relied_on)
    }
}

impl<D: Dialect> Folding<D> {
    fn new(hooks: Hooks<D>) -> Self {
        Self {
            is_on: true,
            shared: HashMap::new(),
            hasher: DefaultHashBuilder::default(),
            pending: None,
            folds: Vec::new(),
            branches: FoldedBranches::default(),
            hooks,
        }
    }

    /// The state in which a nested function begins.
    pub(super) fn fresh(&self) -> Self {
        Self::new(Hooks { ..self.hooks })
    }

    pub(super) fn reset(&mut self) {
        // Clearing a map costs as much as the largest function that it has seen.
        self.shared = HashMap::new();
        self.folds.clear();
        self.branches.reset();
    }

    pub(super) fn folds(&self) -> &[FoldedOp<D>] {
        &self.folds
    }

    /// Lets later ops share the last instruction, if it was looked for and not found.
    pub(super) fn offer_for_sharing(&mut self, draft: &Draft<D>) {
        if let Some(hash) = self.pending.take() {
            let candidates = self.shared.entry(hash).or_default();
            if candidates.len() == CANDIDATES {
                // The oldest is the likeliest to dominate, so it stays.
                candidates.remove(1);
            }
            let function = draft.function();
            candidates.push(function.handle(function.inst_bound() - 1));
        }
    }
}

impl<D: Fold> Builder<D> {
    /// Turns folding on or off, for the calls that follow and for later functions. It is off at
    /// first.
    ///
    /// While it is on, an op may return a value that exists already, and a branch or switch on a
    /// constant makes only the edge that is taken. [`seal_after`](Self::seal_after) counts the
    /// other edges as if they had been made.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op, Type};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// b.set_folding(true);
    /// let (x, one, two) = (b.param("x", Type::Int), b.op(Op::Int(1), []), b.op(Op::Int(2), []));
    /// assert_eq!(b.op(Op::Mul, [x, one]), x);
    /// assert_eq!(b.op(Op::Add, [one, one]), two);
    /// assert_eq!(b.op(Op::Add, [x, two]), b.op(Op::Add, [x, two]));
    ///
    /// let (then, otherwise) = (b.block("then"), b.block("otherwise"));
    /// let is_less = b.op(Op::Lt, [one, two]);
    /// b.branch(is_less, then, otherwise);
    /// assert!(!b.is_reachable(otherwise));
    /// ```
    pub fn set_folding(&mut self, on: bool) {
        if !on && self.body.typing.is_none() {
            return;
        }
        let hooks = Hooks {
            fold: Typing::fold_or_share,
            as_condition: D::as_condition,
            as_selector: D::as_selector,
        };
        let folding = &mut self.body.typing().0.folding;
        folding.get_or_insert_with(|| Folding::new(hooks)).is_on = on;
    }

    /// Whether [folding](Self::set_folding) is on.
    pub fn is_folding(&self) -> bool {
        (self.body.typing.as_ref()).is_some_and(|it| it.active_folding().is_some())
    }
}

impl<D: Fold> Typing<D> {
    fn folding_mut(&mut self) -> &mut Folding<D> {
        self.folding.as_mut().expect("folding has been turned on")
    }

    fn fold_or_share(
        &mut self,
        draft: &mut Draft<D>,
        op: &D::Op,
        operands: &[Value],
    ) -> Result<Option<Values>, Error> {
        let operands: Operands = operands.iter().map(|&it| draft.resolve(it)).collect();
        if let (&[ty], [_, ..]) = (draft.result_types(), &operands[..])
            && let Some(value) = self.ask_dialect(draft, op, &operands, ty)?
        {
            return Ok(Some(Values::new(value.index, 1, draft.function().owner())));
        }
        Ok(self.folding_mut().find_equal(draft, op, &operands))
    }

    /// What the dialect puts in place of an op whose result has type `ty`.
    fn ask_dialect(
        &mut self,
        draft: &mut Draft<D>,
        op: &D::Op,
        operands: &Operands,
        ty: D::Type,
    ) -> Result<Option<Value>, Error> {
        let reliances = Reliances::default();
        let resolve = |value: Value| draft.peek_resolved(value);
        let view = |&value: &Value| Operand::new(draft.function(), value, &resolve, &reliances);
        let views: SmallVec<[_; 2]> = operands.iter().map(view).collect();
        let folded = draft.dialect().fold(op, &views);
        drop(views);
        let value = match folded {
            None => return Ok(None),
            Some(Folded::Value(Operand { value, .. })) => self.refine(draft, value),
            Some(Folded::Constant(constant)) => self.append_constant(draft, constant)?,
        };
        if !fits(draft.dialect(), draft.function().ty(value), ty) {
            // The constant has replaced the result types.
            draft.set_result_types([ty]);
            return Ok(None);
        }
        self.folding_mut().folds.push(FoldedOp {
            op: op.clone(),
            operands: operands.clone(),
            reliances: reliances.into_inner(),
        });
        Ok(Some(value))
    }

    fn append_constant(&mut self, draft: &mut Draft<D>, constant: D::Op) -> Result<Value, Error> {
        let shared = self.check_and_fold(draft, &constant, &[], Some(1));
        let shared = shared.map_err(|error| error.note("the dialect's `fold` gave this op"))?;
        let results = shared.unwrap_or_else(|| {
            let results = draft.append(StoredKind::Op(constant), &[]);
            self.note_op(draft, results.clone(), &[]);
            results
        });
        Ok(results.first())
    }
}

impl<D: Fold> Folding<D> {
    /// The results of an earlier copy of a pure op that has just been checked.
    fn find_equal(
        &mut self,
        draft: &mut Draft<D>,
        op: &D::Op,
        operands: &[Value],
    ) -> Option<Values> {
        if !draft.dialect().is_pure(op) {
            return None;
        }
        let hash = self.hasher.hash_one((op, operands));
        let mut candidates = self.shared.get(&hash).into_iter().flatten().copied().rev();
        let equal = candidates.find(|&inst| {
            let function = draft.function();
            let resolved = function
                .operands(inst)
                .iter()
                .map(|&it| draft.peek_resolved(it));
            let types = function.normal_results(inst).map(|it| function.ty(it));
            // An op with handlers has done its work only on the normal way on.
            let normal = function.edges_of(inst).first();
            let block = normal.map_or(function.inst_block(inst), |&it| function.target(it));
            matches!(function.kind(inst), Kind::Op(other) if other == op)
                && resolved.eq(operands.iter().copied())
                && types.eq(draft.result_types().iter().copied())
                && draft.surely_dominates(block)
        });
        self.pending = equal.is_none().then_some(hash);
        equal.map(|inst| draft.function().normal_results(inst))
    }
}
