//! The phis that have been made, and what has become of each.

use super::ids::{Block, PhiId, Value, Variable};
use crate::table::Table;

#[derive(Clone, Copy)]
pub(super) struct Phi {
    pub(super) value: Value,
    pub(super) block: Block,
    pub(super) variable: Variable,
    /// The incomplete phi that was made in the same block before this one.
    pub(super) older_incomplete: PhiId,
}

/// What is known of a value, in one word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fate(u32);

impl Fate {
    /// It is no phi, or one that is needed and not redundant.
    pub(super) const STAYS: Self = Self(u32::MAX);
    /// It is a phi that something needs, and may yet prove redundant.
    pub(super) const UNDECIDED: Self = Self(u32::MAX - 1);
    const FIRST_PENDING: u32 = 1 << 31;

    /// It is this phi, whose operands nothing has asked for.
    #[inline]
    fn pending(phi: PhiId) -> Self {
        Self(Self::FIRST_PENDING + phi.0)
    }

    /// It was a trivial or redundant phi, and `replacement` stands for it.
    #[inline]
    pub(super) fn replaced_by(replacement: Value) -> Self {
        Self(replacement.0)
    }

    #[inline(always)]
    fn replacement(self) -> Option<Value> {
        (self.0 < Self::FIRST_PENDING).then_some(Value(self.0))
    }

    #[inline(always)]
    pub(super) fn as_pending(self) -> Option<PhiId> {
        let is_pending = (Self::FIRST_PENDING..Self::UNDECIDED.0).contains(&self.0);
        is_pending.then(|| PhiId(self.0 - Self::FIRST_PENDING))
    }

    /// Whether it is [`STAYS`](Self::STAYS) or [`UNDECIDED`](Self::UNDECIDED).
    #[inline(always)]
    pub(super) fn is_known_and_present(self) -> bool {
        self.0 >= Self::UNDECIDED.0
    }
}

#[derive(Clone, Default)]
pub(super) struct PhiTable {
    pub(super) phis: Table<PhiId, Phi>,
    /// A value past the end of this is no phi.
    pub(super) fates: Table<Value, Fate>,
}

impl PhiTable {
    pub(super) fn reset(&mut self) {
        self.phis.clear();
        self.fates.clear();
    }

    #[inline(always)]
    pub(super) fn add(&mut self, phi: Phi) -> PhiId {
        let id = self.phis.push(phi);
        self.fates.set_or_extend(phi.value, Fate::pending(id), Fate::STAYS);
        id
    }

    /// Keeps only the first `count` phis, and forgets what has become of those.
    pub(super) fn go_back_to(&mut self, count: usize) {
        self.phis.truncate(count);
        self.fates.items_mut().fill(Fate::STAYS);
        for id in self.phis.ids() {
            self.fates[self.phis[id].value] = Fate::pending(id);
        }
    }

    #[inline]
    pub(super) fn fate(&self, value: Value) -> Fate {
        self.fates.get(value).copied().unwrap_or(Fate::STAYS)
    }

    /// The phi that `value` is, unless it is none or has been replaced.
    #[inline]
    pub(super) fn pending(&self, value: Value) -> Option<Phi> {
        self.fate(value).as_pending().map(|id| self.phis[id])
    }

    /// Follows replacements to their end. Front-ends hold old handles, so a phi that is removed
    /// must go on leading to what replaced it.
    #[inline]
    pub(super) fn peek_resolved(&self, mut value: Value) -> Value {
        while let Some(next) = self.fate(value).replacement() {
            value = next;
        }
        value
    }

    /// Like [`peek_resolved`](Self::peek_resolved), and shortens the way for next time.
    #[inline(always)]
    pub(super) fn resolve(&mut self, value: Value) -> Value {
        let next = self.fate(value).replacement();
        let next = core::hint::select_unpredictable(next.is_some(), next.unwrap_or(value), value);
        match self.fate(next).replacement() {
            None => next,
            Some(_) => self.resolve_chain(value),
        }
    }

    #[inline(never)]
    fn resolve_chain(&mut self, mut value: Value) -> Value {
        let end = self.peek_resolved(value);
        while let Some(next) = self.fate(value).replacement() {
            self.fates[value] = Fate::replaced_by(end);
            value = next;
        }
        end
    }
}
