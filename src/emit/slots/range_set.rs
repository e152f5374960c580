//! Ranges of points, and sets of them.

use alloc::collections::BTreeMap;

use smallvec::SmallVec;

use crate::budgets::LISTED_RANGES;

/// The points from `start` up to, but without, `end`.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// Ranges that do not overlap.
#[derive(Clone, Default)]
pub(super) struct RangeSet {
    /// A short list of ranges, in order.
    few: SmallVec<[Range; 6]>,
    /// Ends by starts, for those that have overflowed the list.
    many: BTreeMap<u32, u32>,
}

impl RangeSet {
    pub(super) fn is_empty(&self) -> bool {
        self.few.is_empty()
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.few.clear();
        if !self.many.is_empty() {
            self.many.clear();
        }
    }

    #[inline]
    pub(super) fn overlaps(&self, range: Range) -> bool {
        let before = &self.few[..self.few.partition_point(|it| it.start < range.end)];
        let in_many = || self.many.range(..range.end).next_back();
        before.last().is_some_and(|it| it.end > range.start)
            || !self.many.is_empty() && in_many().is_some_and(|(_, &end)| end > range.start)
    }

    pub(super) fn extend(&mut self, ranges: impl Iterator<Item = Range>) {
        for range in ranges {
            if self.few.len() >= LISTED_RANGES.get() {
                self.many.insert(range.start, range.end);
            } else if self.few.last().is_none_or(|it| it.start < range.start) {
                self.few.push(range);
            } else {
                let position = self.few.partition_point(|it| it.start < range.start);
                self.few.insert(position, range);
            }
        }
    }

    /// The ranges, in no order.
    pub(super) fn iter(&self) -> impl Iterator<Item = Range> {
        let many = self.many.iter().map(|(&start, &end)| Range { start, end });
        self.few.iter().copied().chain(many)
    }
}
