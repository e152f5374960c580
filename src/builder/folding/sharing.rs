//! Finding an earlier copy of a pure op that is sure to dominate the current block.

use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::budgets::SHARING_CANDIDATES;
use crate::builder::LARGEST_REUSED_TABLE;
use crate::draft::Draft;
use crate::ir::{Inst, OpId, StoredKind, Value, Values};

/// The capacity for equal ops: the first, and the [latest few](SHARING_CANDIDATES).
const CANDIDATES: usize = 4;

#[derive(Default)]
pub(super) struct Sharing {
    /// The pure ops, by a hash of the op and its operands.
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
            // The oldest is the likeliest to dominate, so it stays.
            self.insts.copy_within(2.., 1);
            self.count -= 1;
        }
        self.insts[usize::from(self.count)] = inst.index;
        self.count += 1;
    }
}

impl Sharing {
    pub(super) fn reset(&mut self) {
        self.by_hash.clear();
        self.by_hash.shrink_to(LARGEST_REUSED_TABLE, |it| it.hash);
    }

    /// The results of an earlier copy of an op that has just been checked. If the op is pure and
    /// there is none, the next instruction is offered to later ones.
    pub(super) fn find_equal(
        &mut self,
        draft: &mut Draft<'_>,
        op: OpId,
        operands: &[Value],
    ) -> Option<Values> {
        let rules = draft.language_mut().folding();
        if !rules.is_pure(op) {
            return None;
        }
        let hash = self.hasher.hash_one((rules.hash(op, &self.hasher), operands));
        let entry = self.by_hash.entry(hash, |it| it.hash == hash, |it| it.hash);
        let candidates =
            entry.or_insert(Candidates { hash, insts: [0; CANDIDATES], count: 0 }).into_mut();
        for &index in candidates.insts[..candidates.count.into()].iter().rev() {
            let inst = draft.function().handle(index as usize);
            if !is_equal(draft, inst, op, operands) {
                continue;
            }
            // An op with handlers has done its work only on the normal way on.
            let function = draft.function();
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
fn is_equal(draft: &mut Draft<'_>, inst: Inst, op: OpId, operands: &[Value]) -> bool {
    let function = draft.function();
    if !function.made(inst) {
        return false;
    }
    let view = function.view(inst);
    let resolved = view.operands.iter().map(|&it| draft.peek_resolved(it));
    let types = view.normal_results().map(|it| function.type_of(it));
    let StoredKind::Op(other) = view.kind else {
        return false;
    };
    resolved.eq(operands.iter().copied())
        && types.eq(draft.result_types().iter().copied())
        && draft.language_mut().folding().are_equal(other, op)
}
