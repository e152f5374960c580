//! An instruction's kind in four bytes.
//!
//! The common kinds need one number at most: an op, a callee, or where the edges of a jump or a
//! branch begin. The others keep their kind and their edges in a side table.

use super::pool::List;
use super::{Inst, OpId, Skeleton, StoredKind, Symbol};

/// A tag in the low bits, and a number above them.
#[derive(Clone, Copy)]
pub(super) struct PackedKind(u32);

/// A kind that needs more than a tag and a number.
#[derive(Clone, Copy)]
pub(super) struct OtherKind {
    kind: StoredKind,
    /// The edges, or `None` if the instruction is not a terminator. This field is used only while
    /// instructions are packed.
    edges: Option<List>,
}

const TAG_BITS: u32 = 3;
const OP: u32 = 0;
const CALL: u32 = 1;
const JUMP: u32 = 2;
const BRANCH: u32 = 3;
const RETURN: u32 = 4;
const OTHER: u32 = 5;

impl PackedKind {
    /// The largest size limit keeps a builder's numbers in range.
    #[inline(always)]
    fn new(tag: u32, number: u32) -> Self {
        assert!(number < 1 << (u32::BITS - TAG_BITS), "the function has too many instructions");
        Self(number << TAG_BITS | tag)
    }

    #[inline(always)]
    fn parts(self) -> (u32, u32) {
        (self.0 % (1 << TAG_BITS), self.0 >> TAG_BITS)
    }
}

impl Skeleton {
    /// Packs the kind of an instruction with these edges, which it has only if it is a terminator.
    #[inline(always)]
    pub(super) fn pack_kind(&mut self, kind: StoredKind, edges: Option<List>) -> PackedKind {
        match (kind, edges) {
            (StoredKind::Op(op), None) => PackedKind::new(OP, op.0),
            (StoredKind::Call(callee), None) if callee != Symbol::NONE => {
                PackedKind::new(CALL, callee.0)
            }
            (StoredKind::Jump, Some(it)) if it.len() == 1 => PackedKind::new(JUMP, it.start()),
            (StoredKind::Branch, Some(it)) if it.len() == 2 => PackedKind::new(BRANCH, it.start()),
            (StoredKind::Return, Some(it)) if it.len() == 0 => PackedKind::new(RETURN, 0),
            _ => self.pack_other_kind(OtherKind { kind, edges }),
        }
    }

    #[inline(never)]
    fn pack_other_kind(&mut self, other: OtherKind) -> PackedKind {
        self.other_kinds.push(other);
        PackedKind::new(OTHER, self.other_kinds.len() as u32 - 1)
    }

    /// Gives `inst` another kind or other edges.
    pub(super) fn repack_kind(&mut self, inst: Inst, kind: StoredKind, edges: Option<List>) {
        match self.insts[inst].kind.parts() {
            (OTHER, index) => self.other_kinds[index as usize] = OtherKind { kind, edges },
            _ => self.insts[inst].kind = self.pack_kind(kind, edges),
        }
    }

    /// Notes that `inst` has got the last edge. A jump and a branch count on theirs from the start.
    #[inline(always)]
    pub(super) fn count_packed_edge(&mut self, inst: Inst) {
        if let (OTHER, index) = self.insts[inst].kind.parts()
            && let Some(edges) = &mut self.other_kinds[index as usize].edges
        {
            *edges = List::between(edges.start(), self.successors.len());
        }
    }

    /// What `inst` does.
    #[inline]
    pub(crate) fn stored_kind(&self, inst: Inst) -> StoredKind {
        match self.insts[inst].kind.parts() {
            (OP, op) => StoredKind::Op(OpId(op)),
            (CALL, callee) => StoredKind::Call(Symbol(callee)),
            (JUMP, _) => StoredKind::Jump,
            (BRANCH, _) => StoredKind::Branch,
            (RETURN, _) => StoredKind::Return,
            (_, index) => self.other_kinds[index as usize].kind,
        }
    }

    /// The edges of `inst` while instructions are packed, or none unless it is a terminator.
    #[inline]
    pub(super) fn packed_edges(&self, inst: Inst) -> Option<List> {
        match self.insts[inst].kind.parts() {
            (OP | CALL, _) => None,
            (tag @ (JUMP | BRANCH), start) => Some(List::between(start, start + 1 + tag - JUMP)),
            (RETURN, _) => Some(List::default()),
            (_, index) => self.other_kinds[index as usize].edges,
        }
    }
}
