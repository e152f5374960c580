//! Finds where values are live by walking back from their uses, 64 values at a time.
//!
//! Each value is a bit. A sweep from the last block to the first takes all of them through a block
//! at once, and only what comes round a loop needs a block to be visited again.

use alloc::{vec, vec::Vec};

use super::range_set::Range;
use super::sites::{FarUse, FarValue, Sites};
use crate::graph::Groups;

/// How many values walk together.
pub(super) const BATCH: usize = u64::BITS as usize;

pub(super) struct Walker<'a> {
    starts: &'a [u32],
    predecessors: Groups<u32>,
    blocks: Vec<Liveness>,
    /// A bit for each block that the walk has reached. All lie within `words`.
    reached: Vec<u64>,
    words: core::ops::Range<usize>,
    /// The blocks that have gained a live value after the sweep has passed them.
    late: Vec<u32>,
    /// How many more steps may be taken: an edge, a value in a block, or a word of `reached`.
    pub(super) budget: usize,
}

#[derive(Clone, Copy, Default)]
struct Liveness {
    defined: u64,
    at_start: u64,
    at_end: u64,
}

impl<'a> Walker<'a> {
    pub(super) fn new(sites: &'a Sites, budget: usize) -> Self {
        let count = sites.starts.len() - 1;
        Self {
            starts: &sites.starts,
            predecessors: Groups::new(count, &sites.edges),
            blocks: vec![Liveness::default(); count],
            reached: vec![0; count.div_ceil(BATCH)],
            words: 0..0,
            late: Vec::new(),
            budget,
        }
    }

    /// Walks for one batch of values, with their uses in the order of the line. Returns whether the
    /// budget sufficed.
    pub(super) fn walk(&mut self, values: &[FarValue], uses: &[FarUse]) -> bool {
        self.clear();
        let first = values.iter().map(|it| it.home).min().unwrap_or(0);
        let last = uses.last().map_or(0, |it| it.site.block);
        let words = first as usize / BATCH..last as usize / BATCH + 1;
        let Some(budget) = self.budget.checked_sub(words.len()) else {
            return false;
        };
        self.budget = budget;
        self.words = words;
        for (bit, value) in values.iter().enumerate() {
            self.reach(value.home).defined |= 1 << bit;
        }
        for usage in uses {
            self.reach(usage.site.block).at_start |= 1 << usage.bit();
        }
        for word in self.words.clone().rev() {
            let mut unswept = u64::MAX;
            while let Some(bit) = (self.reached[word] & unswept).checked_ilog2() {
                let block = (word * BATCH) as u32 + bit;
                if !self.pass_up(block, block) {
                    return false;
                }
                unswept = (1 << bit) - 1;
            }
        }
        while let Some(block) = self.late.pop() {
            if !self.pass_up(block, 0) {
                return false;
            }
        }
        true
    }

    #[inline]
    fn reach(&mut self, block: u32) -> &mut Liveness {
        self.reached[block as usize / BATCH] |= 1 << (block as usize % BATCH);
        &mut self.blocks[block as usize]
    }

    /// Makes what is live at the start of `block` live at the end of each predecessor. The sweep has
    /// passed the blocks from `swept` on.
    #[inline]
    fn pass_up(&mut self, block: u32, swept: u32) -> bool {
        let live = self.blocks[block as usize].at_start;
        let count = self.predecessors[block as usize].len();
        if live == 0 || count > self.budget {
            return live == 0;
        }
        self.budget -= count;
        for position in 0..count {
            let source = self.predecessors[block as usize][position];
            let state = self.reach(source);
            let gained = live & !state.defined & !state.at_start;
            state.at_end |= live;
            state.at_start |= gained;
            // Each value that is live here may get a range for this block, so each one is charged
            // to the budget.
            self.budget = self.budget.saturating_sub(gained.count_ones() as usize);
            if source >= swept {
                self.words.end = self.words.end.max(source as usize / BATCH + 1);
                self.late.extend((gained != 0).then_some(source));
            }
        }
        true
    }

    /// Gives `found` the ranges of the last walk's values, each value's in order. `local` has each
    /// value's range in its own block.
    pub(super) fn list_ranges(
        &self,
        mut local: [Range; BATCH],
        uses: &[FarUse],
        found: &mut Vec<(u32, Range)>,
    ) {
        let mut uses = uses.iter().peekable();
        let mut open = 0;
        let mut point = 0;
        for block in reached_blocks(&self.reached, self.words.clone()) {
            let state = self.blocks[block];
            let start = self.starts[block];
            let goes_on = open & state.at_start & if start == point { u64::MAX } else { 0 };
            for bit in bits(open & !goes_on) {
                let start = local[bit].start;
                let end = point;
                found.push((bit as u32, Range { start, end }));
            }
            bits(state.at_start & !goes_on).for_each(|bit| local[bit].start = start);
            while let Some(usage) = uses.next_if(|it| it.site.block as usize == block) {
                local[usage.bit()].end = usage.site.point;
            }
            for bit in bits((state.at_start | state.defined) & !state.at_end) {
                found.push((bit as u32, local[bit]));
            }
            open = state.at_end;
            point = self.starts[block + 1];
        }
        for bit in bits(open) {
            let start = local[bit].start;
            let end = point;
            found.push((bit as u32, Range { start, end }));
        }
    }

    fn clear(&mut self) {
        for block in reached_blocks(&self.reached, self.words.clone()) {
            self.blocks[block] = Liveness::default();
        }
        self.reached[core::mem::take(&mut self.words)].fill(0);
        self.late.clear();
    }
}

fn reached_blocks(reached: &[u64], words: core::ops::Range<usize>) -> impl Iterator<Item = usize> {
    words.flat_map(|word| bits(reached[word]).map(move |bit| word * BATCH + bit))
}

/// The positions of the bits that are set, from the lowest.
#[inline]
fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize % BATCH)?;
        word &= word - 1;
        Some(bit)
    })
}
