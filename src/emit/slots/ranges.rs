//! Where each value is live, as ranges of points on the line.
//!
//! A block has one point for its parameters and one for each instruction that is not inline. A
//! range starts at the point that writes the value, and ends just before the last that reads it.
//!
//! Most values never leave their block, and one pass along the line finds their one range. The
//! others get theirs by [walking](super::walk) back from the uses. With many values live through many
//! blocks that is quadratic, so the walks share a budget. Each value of a batch that finds it spent
//! gets one range without gaps, which may cost a copy or a slot but is always safe.

use alloc::{vec, vec::Vec};
use core::{array, cmp::Reverse, mem::take, slice};

use super::range_set::Range;
use super::sites::{FarUse, FarValue, Sites};
use super::walk::{BATCH, Walker};
use super::{Line, Place};
use crate::budgets::{SHARED_WALK_STEPS, WALK_STEPS_PER_USE};
use crate::graph::Groups;

pub(super) struct Ranges {
    /// Each value's range, from its first point to its last. A value without a slot ends at 0.
    hulls: Vec<Range>,
    /// For a value with gaps, where its ranges start and end in `pieces`.
    lists: Vec<[u32; 2]>,
    pieces: Vec<Range>,
    /// Each block's first point, and then the number of points.
    pub(super) block_starts: Vec<u32>,
    /// The values that have slots, in the order of their definitions.
    pub(super) written: Vec<u32>,
}

impl Ranges {
    /// The ranges of a value that has a slot, in order.
    #[inline]
    pub(super) fn of(&self, value: usize) -> &[Range] {
        match self.lists[value] {
            [_, 0] => slice::from_ref(&self.hulls[value]),
            [start, end] => &self.pieces[start as usize..end as usize],
        }
    }

    /// Gives `value` these ranges, which come by their starts, and joins those that meet.
    pub(super) fn set(&mut self, value: usize, ranges: impl Iterator<Item = Range>) {
        let first = self.pieces.len();
        for range in ranges {
            match self.pieces[first..].last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => self.pieces.push(range),
            }
        }
        let pieces = &self.pieces[first..];
        self.hulls[value] = Range {
            start: pieces.first().map_or(0, |it| it.start),
            end: pieces.last().map_or(0, |it| it.end),
        };
        self.lists[value] = [first as u32, self.pieces.len() as u32];
    }
}

pub(super) fn find(line: &Line<'_>, places: &[Place]) -> Ranges {
    let mut sites = Sites::new(line, places);
    let mut ranges = Ranges {
        hulls: take(&mut sites.local_ranges),
        lists: vec![[0; 2]; places.len()],
        pieces: Vec::with_capacity(2 * sites.far_uses.len()),
        block_starts: Vec::new(),
        written: take(&mut sites.written),
    };
    if !sites.far_uses.is_empty() {
        let given_up = walk_far_values(&sites, &mut ranges);
        give_ranges_without_gaps(&sites, given_up, &mut ranges);
    }
    ranges.block_starts = sites.starts;
    ranges
}

/// Returns the values that the budget did not suffice for.
fn walk_far_values(sites: &Sites, ranges: &mut Ranges) -> Vec<FarValue> {
    let point_count = sites.starts[sites.starts.len() - 1] as usize;
    let mut walker = Walker::new(sites, SHARED_WALK_STEPS.get() * (point_count + sites.use_count));
    let batches = sites.far_values.chunks(BATCH);
    let mut uses = Groups::default();
    let by_batch = |it: &FarUse| (it.number / BATCH as u32, *it);
    uses.refill(batches.len(), sites.far_uses.iter().map(by_batch));

    let mut found = Vec::with_capacity(4 * BATCH);
    let mut by_value = Groups::default();
    let mut given_up = Vec::new();
    for (batch, values) in batches.enumerate() {
        let shared = walker.budget;
        walker.budget += WALK_STEPS_PER_USE.get() * uses[batch].len();
        if walker.walk(values, &uses[batch]) {
            let value = |bit: usize| values[bit.min(values.len() - 1)].value as usize;
            found.clear();
            let local = array::from_fn(|bit| ranges.hulls[value(bit)]);
            walker.list_ranges(local, &uses[batch], &mut found);
            by_value.refill(values.len(), found.iter().copied());
            (0..values.len()).for_each(|bit| ranges.set(value(bit), by_value[bit].iter().copied()));
        } else {
            given_up.extend(values);
        }
        walker.budget = walker.budget.min(shared);
    }
    given_up
}

fn give_ranges_without_gaps(sites: &Sites, mut values: Vec<FarValue>, ranges: &mut Ranges) {
    if values.is_empty() {
        return;
    }
    let mut cycles = Cycles::new(&sites.edges);
    values.sort_unstable_by_key(|it| Reverse(it.home));
    for far in values {
        let last = cycles.last_live_block(far.home, far.last_use);
        ranges.hulls[far.value as usize].end = sites.starts[last as usize + 1];
    }
}

/// The spans of blocks that edges going back tie together.
struct Cycles {
    /// The targets and sources of such edges that are not yet in a span, by target.
    edges: Vec<(u32, u32)>,
    /// The first and last block of each span, from the end of the line.
    spans: Vec<(u32, u32)>,
}

impl Cycles {
    fn new(edges: &[(u32, u32)]) -> Self {
        let mut edges = edges.to_vec();
        edges.retain(|(target, source)| target <= source);
        edges.sort_unstable();
        Self { edges, spans: Vec::new() }
    }

    /// The last block that may reach `used`, or one before it, without passing `defined`. Calls
    /// must come with `defined` falling.
    fn last_live_block(&mut self, defined: u32, used: u32) -> u32 {
        while let Some((first, mut last)) = self.edges.pop_if(|edge| edge.0 > defined) {
            while let Some(overlap) = self.spans.pop_if(|span| span.0 <= last) {
                last = last.max(overlap.1);
            }
            self.spans.push((first, last));
        }
        let index = self.spans.partition_point(|span| span.0 > used);
        let span = self.spans.get(index);
        span.map_or(used, |span| span.1.max(used))
    }
}
