//! Finding an earlier copy of a pure op that is sure to dominate the current block.

use cranelift_entity::EntityRef;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::budgets::SHARING_CANDIDATES;
use crate::builder::LARGEST_REUSED_TABLE;
use crate::draft::Draft;
use crate::ir::{Inst, Link, OpId, StoredKind, Value, Values};
use crate::table::Table;

/// The capacity for equal ops: the first, and the [latest few](SHARING_CANDIDATES).
const CANDIDATES: usize = 4;

#[derive(Default)]
pub(super) struct Sharing {
    /// For each value, the first pure op that had it as its newest operand. Most values have only
    /// one user, so this spares most ops their hash.
    first_users: Table<Value, Link<Inst>>,
    /// The other pure ops, by a hash of the op and its operands.
    by_hash: HashTable<Candidates>,
    hasher: DefaultHashBuilder,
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
        if usize::from(self.count) == CANDIDATES.min(SHARING_CANDIDATES.get() + 1) {
            // The list is full. Its first op is the likeliest to dominate later ones, so the second
            // is dropped.
            self.insts.copy_within(2.., 1);
            self.count -= 1;
        }
        self.insts[usize::from(self.count)] = inst.index;
        self.count += 1;
    }
}

impl Sharing {
    pub(super) fn reset(&mut self) {
        self.first_users.clear();
        self.by_hash.clear();
        self.by_hash.shrink_to(LARGEST_REUSED_TABLE, |it| it.hash);
    }

    #[inline(always)]
    pub(super) fn hasher(&self) -> &DefaultHashBuilder {
        &self.hasher
    }

    /// Whether no earlier pure op had the same newest operand as the op that is to become `next`.
    /// If so, no earlier op can equal it, and it is remembered without a hash.
    #[inline(always)]
    pub(super) fn is_first_user(&mut self, operands: &[Value], next: usize) -> bool {
        let Some(newest) = newest(operands) else {
            return false;
        };
        let is_first = !self.first_user(newest).is_some();
        if is_first {
            self.first_users.set_or_extend(newest, Inst::new(next).into(), Link::NONE);
        }
        is_first
    }

    #[inline(always)]
    fn first_user(&self, newest: Value) -> Link<Inst> {
        self.first_users.get(newest).copied().unwrap_or(Link::NONE)
    }

    /// The results of an earlier copy of a pure op that has just been checked. The op must not be a
    /// [first user](Self::is_first_user). If there is no copy, the next instruction is recorded, so
    /// that later ops can share it.
    pub(super) fn find_equal(
        &mut self,
        draft: &mut Draft<'_>,
        hash: u64,
        op: OpId,
        operands: &[Value],
    ) -> Option<Values> {
        if let Some(first) = newest(operands).and_then(|it| self.first_user(it).get())
            && is_equal(draft, first, op, operands)
            && is_available(draft, first)
        {
            return Some(share(draft, first));
        }
        let entry = self.by_hash.entry(hash, |it| it.hash == hash, |it| it.hash);
        let candidates =
            entry.or_insert(Candidates { hash, insts: [0; CANDIDATES], count: 0 }).into_mut();
        for &index in candidates.insts[..candidates.count.into()].iter().rev() {
            // Ops with the same hash are almost always equal, so dominance is the test that rejects
            // most candidates, and it comes first.
            let inst = Inst::new(index as usize);
            if is_available(draft, inst) && is_equal(draft, inst, op, operands) {
                return Some(share(draft, inst));
            }
        }
        candidates.push(draft.next_inst());
        None
    }
}

#[inline(always)]
fn newest(operands: &[Value]) -> Option<Value> {
    operands.iter().map(|it| it.index()).max().map(Value::new)
}

/// Whether the results of `inst` are sure to be available in the current block.
#[inline(always)]
fn is_available(draft: &mut Draft<'_>, inst: Inst) -> bool {
    let home = draft.function().home_of_results(inst);
    home.is_some_and(|home| home.index == draft.current().index || draft.surely_dominates(home))
}

/// Whether `inst` is the op that has just been checked. If the call that offered it was rejected, it
/// may be anything or nothing.
#[inline(always)]
fn is_equal(draft: &mut Draft<'_>, inst: Inst, op: OpId, operands: &[Value]) -> bool {
    let function = draft.function();
    if inst.index() >= function.inst_bound() {
        return false;
    }
    let (StoredKind::Op(other), others) = (function.stored_kind(inst), function.operands_of(inst))
    else {
        return false;
    };
    let is_same = |(&a, &b): (&Value, &Value)| a.index == b.index || draft.peek_resolved(a) == b;
    others.len() == operands.len()
        && others.iter().zip(operands).all(is_same)
        && draft.language_mut().folding().are_equal(other, op)
        && {
            let function = draft.function();
            let types = function.normal_results(inst).map(|it| function.type_of(it));
            types.eq(draft.result_types().iter().copied())
        }
}

/// Hands out the results of `inst`, whose uses here then need no further check.
#[inline(always)]
fn share(draft: &mut Draft<'_>, inst: Inst) -> Values {
    let results = draft.function().normal_results(inst);
    // The results of an op with handlers are not noted as available for good, since they cease to
    // exist if another edge enters the target of its normal edge.
    if !draft.function().is_terminator(inst) {
        results.clone().for_each(|it| draft.note_available(it));
    }
    results
}
