//! Writes that came so far out of order that keeping their list sorted would take quadratic time.

use alloc::collections::BTreeMap;

use super::variables::Write;
use crate::graph::dominators::NONE;

/// Values, by variable and block number.
#[derive(Clone, Default)]
pub(super) struct Scattered(BTreeMap<(u32, u32), u32>);

impl Scattered {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn insert(&mut self, variable: u32, write: Write) {
        self.0.insert((variable, write.number), write.value);
    }

    /// The writes of `variable` with numbers from `first` to `last`, in order.
    pub(super) fn between(
        &self,
        variable: u32,
        first: u32,
        last: u32,
    ) -> impl DoubleEndedIterator<Item = Write> {
        let entries = self.0.range((variable, first)..=(variable, last));
        entries.map(|(&(_, number), &value)| Write { number, value })
    }

    pub(super) fn all(&self, variable: u32) -> impl Iterator<Item = Write> {
        self.between(variable, 0, NONE)
    }

    /// Moves the listed writes on either side of `number` to nearer ones, where there are any.
    #[cold]
    pub(super) fn narrow(&self, variable: u32, number: u32, listed: (Write, u32)) -> (Write, u32) {
        let before = self.between(variable, listed.0.number, number).next_back();
        let after = self.between(variable, number + 1, listed.1).next();
        (
            before.unwrap_or(listed.0),
            after.map_or(listed.1, |write| write.number),
        )
    }
}
