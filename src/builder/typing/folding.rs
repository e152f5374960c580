//! Replacing an op by what the dialect folds it to, or by an equal op that is sure to dominate it.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

use super::branches::FoldedBranches;
use super::{LARGEST_REUSED_TABLE, Typing};
use crate::builder::Builder;
use crate::draft::Draft;
use crate::ir::error::Error;
use crate::ir::{Dialect, Inst, StoredKind, Value, Values};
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
    /// The pure ops, by a hash of the op and its operands.
    shared: HashTable<Candidates>,
    hasher: DefaultHashBuilder,
    folds: Vec<FoldedOp<D>>,
    pub(super) branches: FoldedBranches,
    pub(super) hooks: Hooks<D>,
}

/// The indices of the instructions that have one hash, the latest last.
struct Candidates {
    hash: u64,
    insts: [u32; CANDIDATES],
    count: u8,
}

impl Candidates {
    #[inline]
    fn push(&mut self, inst: Inst) {
        if usize::from(self.count) == CANDIDATES {
            // The oldest is the likeliest to dominate, so it stays.
            self.insts.copy_within(2.., 1);
            self.count -= 1;
        }
        self.insts[usize::from(self.count)] = inst.index;
        self.count += 1;
    }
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
            shared: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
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
        self.shared.clear();
        self.shared.shrink_to(LARGEST_REUSED_TABLE, |it| it.hash);
        self.folds.clear();
        self.branches.reset();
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
        if !on && self.body.typing.is_none() {
            return;
        }
        let hooks = Hooks {
            fold: Typing::fold_or_share,
            as_condition: D::as_condition,
            as_selector: D::as_selector,
        };
        let (typing, draft) = self.body.typing();
        (typing.folding.get_or_insert_with(|| Folding::new(hooks))).is_on = on;
        typing.set_detours(draft);
    }

    /// Whether [folding](Self::set_folding) is on.
    pub fn is_folding(&self) -> bool {
        (self.body.typing.as_ref()).is_some_and(|it| it.active_folding().is_some())
    }
}

impl<D: Fold> Typing<D> {
    #[inline]
    fn folding_mut(&mut self) -> &mut Folding<D> {
        self.folding.as_mut().expect("folding has been turned on")
    }

    fn fold_or_share(
        &mut self,
        draft: &mut Draft<D>,
        op: &D::Op,
        operands: &[Value],
    ) -> Result<Option<Values>, Error> {
        let resolved: Operands;
        let mut operands = operands;
        if operands.iter().any(|&it| draft.resolve(it).index != it.index) {
            resolved = operands.iter().map(|&it| draft.resolve(it)).collect();
            operands = &resolved;
        }
        if let (&[ty], [_, ..]) = (draft.result_types(), operands)
            && let Some(value) = self.ask_dialect(draft, op, operands, ty)?
        {
            return Ok(Some(Values::new(value.index, 1, draft.function().owner())));
        }
        Ok(self.folding_mut().find_equal(draft, op, operands))
    }

    /// What the dialect puts in place of an op whose result has type `ty`.
    #[inline]
    fn ask_dialect(
        &mut self,
        draft: &mut Draft<D>,
        op: &D::Op,
        operands: &[Value],
        ty: D::Type,
    ) -> Result<Option<Value>, Error> {
        let reliances = Reliances::default();
        let resolve = |value: Value| draft.peek_resolved(value);
        let view = |&value: &Value| Operand::new(draft.function(), value, &resolve, &reliances);
        let fold = |views: &[_]| draft.dialect().fold(op, views);
        let folded = match operands {
            [a] => fold(&[view(a)]),
            [a, b] => fold(&[view(a), view(b)]),
            _ => fold(&operands.iter().map(view).collect::<SmallVec<[_; 8]>>()),
        };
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
        // Before inference begins, types are declared or follow from such, and no guard can widen them.
        if self.inference.is_some() {
            self.folding_mut().folds.push(FoldedOp {
                op: op.clone(),
                operands: operands.into(),
                reliances: reliances.into_inner(),
            });
        }
        Ok(Some(value))
    }

    #[inline(never)]
    fn append_constant(&mut self, draft: &mut Draft<D>, constant: D::Op) -> Result<Value, Error> {
        let shared = self.check_and_fold(draft, &constant, &[], Some(1));
        let shared = shared.map_err(|error| error.note("the dialect's `fold` gave this op"))?;
        let results = shared.unwrap_or_else(|| draft.append(StoredKind::Op(constant), &[]));
        Ok(results.first())
    }
}

impl<D: Fold> Folding<D> {
    /// The results of an earlier copy of a pure op that has just been checked. If there is none, the
    /// next instruction is offered to later ones.
    #[inline]
    fn find_equal(
        &mut self,
        draft: &mut Draft<D>,
        op: &D::Op,
        operands: &[Value],
    ) -> Option<Values> {
        if !draft.dialect().is_pure(op) {
            return None;
        }
        let mut hasher = self.hasher.build_hasher();
        op.hash(&mut hasher);
        operands.iter().for_each(|it| hasher.write_u32(it.index));
        let hash = hasher.finish();
        let (insts, count) = ([0; CANDIDATES], 0);
        let entry = self.shared.entry(hash, |it| it.hash == hash, |it| it.hash);
        let candidates = entry.or_insert(Candidates { hash, insts, count }).into_mut();
        for &index in candidates.insts[..candidates.count.into()].iter().rev() {
            let function = draft.function();
            let inst = function.handle(index as usize);
            if !is_equal(draft, inst, op, operands) {
                continue;
            }
            // An op with handlers has done its work only on the normal way on.
            let normal = function.edges_of(inst).first();
            let block = normal.map_or(function.inst_block(inst), |&it| function.target(it));
            if draft.surely_dominates(block) {
                return Some(draft.function().normal_results(inst));
            }
        }
        candidates.push(draft.next_inst());
        None
    }
}

/// Whether `inst` is the op that has just been checked. If the call that offered it was rejected, it
/// may be anything or nothing.
#[inline]
fn is_equal<D: Fold>(draft: &Draft<D>, inst: Inst, op: &D::Op, operands: &[Value]) -> bool {
    let function = draft.function();
    if !function.made(inst) {
        return false;
    }
    let view = function.view(inst);
    let resolved = view.operands.iter().map(|&it| draft.peek_resolved(it));
    let types = view.normal_results().map(|it| function.type_of(it));
    matches!(view.kind, StoredKind::Op(other) if other == op)
        && resolved.eq(operands.iter().copied())
        && types.eq(draft.result_types().iter().copied())
}
