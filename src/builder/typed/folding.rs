//! Replacing an op by what the dialect folds it to, or by an equal op that is sure to dominate it.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};
use smallvec::SmallVec;

use super::branches::{BranchHook, FoldedBranches};
use crate::builder::{Builder, Caller};
use crate::ir::error::Error;
use crate::ir::{Dialect, Inst, Kind, Value, Values};
use crate::types::fold::Reliances;
use crate::types::{Fold, Folded, Operand};
use crate::verify::types::fits;

/// How many of the latest equal ops are tried for sharing. Siblings' copies of one op pile up.
const CANDIDATES: usize = 4;

type Operands = SmallVec<[Value; 2]>;
type FoldHook<D> =
    fn(&mut Builder<D>, &<D as Dialect>::Op, &[Value], Caller) -> Result<Option<Values>, Error>;

pub(super) struct Folding<D: Dialect> {
    is_on: bool,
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
    set_folding: fn(&mut Builder<D>, bool),
    fold: FoldHook<D>,
    pub(super) branch: BranchHook<D>,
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

    pub(super) fn reset(&mut self) {
        // Clearing a map costs as much as the largest function that it has seen.
        self.shared = HashMap::new();
        self.folds.clear();
        self.branches.reset();
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    pub(super) fn folds(&self) -> &[FoldedOp<D>] {
        &self.folds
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
        if !on && self.folding().is_none() {
            return;
        }
        let hooks = Hooks {
            set_folding: Self::set_folding,
            fold: Self::fold_or_share,
            branch: Self::jump_if_constant,
            as_condition: D::as_condition,
            as_selector: D::as_selector,
        };
        let folding = self
            .typed()
            .folding
            .get_or_insert_with(|| Folding::new(hooks));
        folding.is_on = on;
    }

    fn fold_or_share(
        &mut self,
        op: &D::Op,
        operands: &[Value],
        at: Caller,
    ) -> Result<Option<Values>, Error> {
        let operands: Operands = operands.iter().map(|&it| self.resolve(it)).collect();
        if let (&[ty], [_, ..]) = (&self.scratch.result_types[..], &operands[..])
            && let Some(value) = self.ask_dialect(op, &operands, ty, at)?
        {
            return Ok(Some(Values::new(value.index, 1, self.function.owner())));
        }
        Ok(self.find_equal(op, &operands))
    }

    /// What the dialect puts in place of an op whose result has type `ty`.
    fn ask_dialect(
        &mut self,
        op: &D::Op,
        operands: &Operands,
        ty: D::Type,
        at: Caller,
    ) -> Result<Option<Value>, Error> {
        let reliances = Reliances::default();
        let resolve = |value: Value| Value::of(self.engine.peek_resolved(value.index), value.owner);
        let view = |&value: &Value| Operand::new(&self.function, value, &resolve, &reliances);
        let views: SmallVec<[_; 2]> = operands.iter().map(view).collect();
        let folded = self.dialect().fold(op, &views);
        drop(views);
        let value = match folded {
            None => return Ok(None),
            Some(Folded::Value(Operand { value, .. })) => self.typed_read(value),
            Some(Folded::Constant(constant)) => self.append_constant(constant, at)?,
        };
        if !fits(self.dialect(), self.function.ty(value), ty) {
            // The constant has used the scratch buffer.
            self.scratch.result_types.clear();
            self.scratch.result_types.push(ty);
            return Ok(None);
        }
        let fold = FoldedOp {
            op: op.clone(),
            operands: operands.clone(),
            reliances: reliances.into_inner(),
        };
        self.folding_mut().folds.push(fold);
        Ok(Some(value))
    }

    fn append_constant(&mut self, constant: D::Op, at: Caller) -> Result<Value, Error> {
        self.scratch.operand_types.clear();
        let result = self.typed_op(constant, &[], Some(1), at);
        let mut results =
            result.map_err(|error| error.note("the dialect's `fold` gave this op"))?;
        Ok(results.next().expect("it has one result"))
    }

    /// The results of an earlier copy of a pure op, whose types are in the scratch buffer.
    fn find_equal(&mut self, op: &D::Op, operands: &[Value]) -> Option<Values> {
        if !self.dialect().is_pure(op) {
            return None;
        }
        let folding = self.folding_mut();
        let hash = folding.hasher.hash_one((op, operands));
        let candidates = folding.shared.get(&hash).cloned().unwrap_or_default();
        let (function, engine) = (&self.function, &mut self.engine);
        let equal = candidates.into_iter().rev().find(|&inst| {
            let resolved = function
                .operands(inst)
                .iter()
                .map(|it| engine.resolve(it.index));
            let types = function.results(inst).map(|it| function.ty(it));
            matches!(function.kind(inst), Kind::Op(other) if other == op)
                && resolved.eq(operands.iter().map(|it| it.index))
                && types.eq(self.scratch.result_types.iter().copied())
                && engine.surely_dominates(function.inst_block(inst).index, self.current.index)
        });
        self.folding_mut().pending = equal.is_none().then_some(hash);
        equal.map(|inst| self.function.results(inst))
    }
}

/// What the ordinary calls ask.
impl<D: Dialect> Builder<D> {
    pub(super) fn folding(&self) -> Option<&Folding<D>> {
        self.typed.as_ref()?.folding.as_ref()
    }

    pub(super) fn folding_mut(&mut self) -> &mut Folding<D> {
        self.typed()
            .folding
            .as_mut()
            .expect("folding has been turned on")
    }

    /// Turns folding on if it is on in `outer`, the builder of an enclosing function.
    pub(super) fn fold_like(&mut self, outer: &Self) {
        if let Some(folding) = outer.folding().filter(|it| it.is_on) {
            (folding.hooks.set_folding)(self, true);
        }
    }

    /// The values that stand for the results of a checked op, if it need not be appended.
    pub(super) fn fold(
        &mut self,
        op: &D::Op,
        operands: &[Value],
        at: Caller,
    ) -> Result<Option<Values>, Error> {
        match self.folding().filter(|it| it.is_on) {
            Some(folding) => (folding.hooks.fold)(self, op, operands, at),
            None => Ok(None),
        }
    }

    /// Lets later ops share `inst`, if it was looked for and not found.
    pub(super) fn offer_for_sharing(&mut self, inst: Inst) {
        // The results of an op that has handlers exist only on its edges.
        let ends_block = self.function.is_terminator(inst);
        if let Some(folding) = &mut self.typed().folding
            && let Some(hash) = folding.pending.take().filter(|_| !ends_block)
        {
            let candidates = folding.shared.entry(hash).or_default();
            if candidates.len() == CANDIDATES {
                // The oldest is the likeliest to dominate, so it stays.
                candidates.remove(1);
            }
            candidates.push(inst);
        }
    }
}
