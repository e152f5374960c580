//! Ranges of points, and sets of them.

use alloc::collections::BTreeMap;

/// The points from `start` up to, but without, `end`.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// Ranges that do not overlap, as ends by starts.
#[derive(Clone, Default)]
pub(super) struct RangeSet(BTreeMap<u32, u32>);

impl RangeSet {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn overlaps(&self, range: Range) -> bool {
        let before = self.0.range(..range.end).next_back();
        before.is_some_and(|(_, &end)| end > range.start)
    }

    pub(super) fn extend(&mut self, ranges: impl Iterator<Item = Range>) {
        self.0.extend(ranges.map(|range| (range.start, range.end)));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Range> {
        self.0.iter().map(|(&start, &end)| Range { start, end })
    }
}
