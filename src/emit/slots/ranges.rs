//! Where each value is live, as ranges of points on the line.
//!
//! A block has one point for its parameters and one for each instruction that is not inline. A
//! range starts at the point that writes the value, and ends just before the last that reads it.
//!
//! Most values never leave their block, and one pass along the line finds their one range. The
//! others get theirs by walking back from the uses. With many values live through many blocks
//! that is quadratic, so the walks share a budget. A value that finds it spent gets one range
//! without gaps, which may cost a copy or a slot but is always safe.

use alloc::{vec, vec::Vec};
use core::{cmp::Reverse, slice};

use super::range_set::Range;
use super::sites::{Site, Sites};
use super::{Line, Place};
use crate::graph::Groups;
use crate::ir::Dialect;

/// The edges that a walk may follow for each use, before it draws on the shared budget.
const STEPS_PER_USE: usize = 16;
/// The shared budget, for each point and use of the function.
const SHARED_STEPS: usize = 32;

pub(super) struct Ranges {
    /// Each value's range, from its first point to its last. A value without a slot ends at 0.
    hulls: Vec<Range>,
    /// For a value with gaps, where its ranges start and end in `pieces`.
    lists: Vec<[u32; 2]>,
    pieces: Vec<Range>,
    /// Each block's first point, and then the number of points.
    pub(super) block_starts: Vec<u32>,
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

    /// Each value that has ranges, after the point where they start.
    pub(super) fn starts(&self) -> impl Iterator<Item = (u32, u32)> {
        let hulls = self.hulls.iter().zip(0..).filter(|(hull, _)| hull.end > 0);
        hulls.map(|(hull, value)| (hull.start, value))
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

pub(super) fn find<D: Dialect>(line: &Line<'_, D>, places: &[Place]) -> Ranges {
    let mut sites = Sites::new(line, places);
    let mut ranges = Ranges {
        hulls: sites.local_ranges,
        lists: vec![[0; 2]; places.len()],
        pieces: Vec::with_capacity(2 * sites.far_uses.len()),
        block_starts: Vec::new(),
    };
    if !sites.far_uses.is_empty() {
        let count = line.blocks.len();
        let mut walker = Walker {
            starts: &sites.starts,
            predecessors: &Groups::new(count, &sites.edges),
            budget: SHARED_STEPS * (sites.starts[count] as usize + sites.use_count),
            ends: vec![0; count],
            live: Vec::with_capacity(count),
        };
        let mut cycles = None;
        sites
            .far_uses
            .sort_unstable_by_key(|it| Reverse(u64::from(it.home) << 32 | u64::from(it.value)));
        for uses in sites.far_uses.chunk_by(|a, b| a.value == b.value) {
            let (home, value) = (uses[0].home, uses[0].value as usize);
            let (local, uses) = (ranges.hulls[value], uses.iter().map(|it| it.site));
            if walker.walk(home, local.end, uses.clone()) {
                ranges.set(value, walker.ranges(local.start));
            } else {
                let last = uses.fold(0, |last, site| site.block.max(last));
                let cycles = cycles.get_or_insert_with(|| Cycles::new(&sites.edges));
                let last = cycles.last_live_block(home, last);
                ranges.hulls[value].end = sites.starts[last as usize + 1];
            }
            walker.clear();
        }
    }
    ranges.block_starts = sites.starts;
    ranges
}

/// Finds the blocks where one value is live.
struct Walker<'a> {
    starts: &'a [u32],
    predecessors: &'a Groups<u32>,
    budget: usize,
    /// Where the value stops being live in each block, or 0 if it is not live there.
    ends: Vec<u32>,
    live: Vec<u32>,
}

impl Walker<'_> {
    /// Walks for a value that lives until `end` in its block `home`. Returns whether the budget
    /// sufficed.
    fn walk(&mut self, home: u32, end: u32, uses: impl ExactSizeIterator<Item = Site>) -> bool {
        let mut steps = self.budget + STEPS_PER_USE * uses.len();
        self.reach(home, end);
        for site in uses {
            self.reach(site.block, site.point);
        }
        // The walk stops at the defining block, which is the first.
        let mut next = 1;
        while let Some(&block) = self.live.get(next) {
            let sources = &self.predecessors[block as usize];
            if sources.len() > steps {
                break;
            }
            for &source in sources {
                self.reach(source, self.starts[source as usize + 1]);
            }
            (steps, next) = (steps - sources.len(), next + 1);
        }
        self.budget = self.budget.min(steps);
        next == self.live.len()
    }

    #[inline]
    fn reach(&mut self, block: u32, point: u32) {
        let end = &mut self.ends[block as usize];
        if *end == 0 {
            self.live.push(block);
        }
        *end = point.max(*end);
    }

    /// A range for each block that the walk has reached, for a value that is written at `start`.
    fn ranges(&mut self, start: u32) -> impl Iterator<Item = Range> {
        let (first, count) = (self.live[0], self.live.len());
        let last = self.live.iter().fold(first, |last, &it| it.max(last));
        // Picking out the blocks is cheaper than sorting them, unless they are far apart.
        if (last - first) as usize <= 8 * count {
            self.live.clear();
            self.live
                .extend((first..=last).filter(|&it| self.ends[it as usize] > 0));
        } else {
            self.live.sort_unstable();
        }
        let (starts, ends) = (self.starts, &self.ends);
        self.live.iter().map(move |&block| Range {
            start: starts[block as usize].max(start),
            end: ends[block as usize],
        })
    }

    fn clear(&mut self) {
        for block in self.live.drain(..) {
            self.ends[block as usize] = 0;
        }
    }
}

/// The stretches of blocks that edges going back tie together.
struct Cycles {
    /// The targets and sources of such edges that are not yet in a stretch, by target.
    edges: Vec<(u32, u32)>,
    /// The first and last block of each stretch, from the end of the line.
    stretches: Vec<(u32, u32)>,
}

impl Cycles {
    fn new(edges: &[(u32, u32)]) -> Self {
        let mut edges = edges.to_vec();
        edges.retain(|(target, source)| target <= source);
        edges.sort_unstable();
        Self {
            edges,
            stretches: Vec::new(),
        }
    }

    /// The last block that may reach `used`, or one before it, without passing `defined`. Calls
    /// must come with `defined` falling.
    fn last_live_block(&mut self, defined: u32, used: u32) -> u32 {
        while let Some((first, mut last)) = self.edges.pop_if(|edge| edge.0 > defined) {
            while let Some(overlap) = self.stretches.pop_if(|stretch| stretch.0 <= last) {
                last = last.max(overlap.1);
            }
            self.stretches.push((first, last));
        }
        let index = self.stretches.partition_point(|stretch| stretch.0 > used);
        let stretch = self.stretches.get(index);
        stretch.map_or(used, |stretch| stretch.1.max(used))
    }
}
