//! What the edges into a block agree on.

use core::hint::select_unpredictable as select;

use super::{Coverage, LANE_BITS, LANES, Lanes, Mark, Snapshot, Snapshots, TAG_BIT};
use crate::ssa::ids::Block;

/// Meets the snapshots at the ends of a block's predecessors, one at a time. A variable keeps its
/// holding where all agree, and gets the block's tag where they differ.
///
/// A later snapshot may hold that tag itself, as a back edge does for what its loop leaves alone.
/// That is no disagreement: it is why `phi(x, itself)` is trivial.
pub(in crate::ssa) struct Meet<'a> {
    snapshots: &'a mut Snapshots,
    tag: u32,
    /// Nodes from here on belong to the result so far, and change in place.
    private: Mark,
    /// How many more nodes may be compared. After that, groups that differ get the tag as a whole.
    pub(in crate::ssa) steps_left: usize,
}

impl<'a> Meet<'a> {
    #[inline(always)]
    pub(in crate::ssa) fn new(snapshots: &'a mut Snapshots, block: Block, steps: usize) -> Self {
        Self {
            tag: Snapshot::top_of(block).0,
            private: snapshots.now(),
            steps_left: steps,
            snapshots,
        }
    }

    #[inline(always)]
    pub(in crate::ssa) fn of(&mut self, so_far: Snapshot, other: Snapshot) -> Snapshot {
        Snapshot(match self.snapshots.root_shift {
            _ if so_far == other => so_far.0,
            0 => self.leaves(so_far.0, other.0, 0),
            shift => self.branches(so_far.0, other.0, 0, shift),
        })
    }

    #[inline(always)]
    fn leaves(&mut self, so_far: u32, other: u32, first: u32) -> u32 {
        let (ours, theirs) = (self.snapshots.lanes(so_far), self.snapshots.lanes(other));
        let agreed = self.agreed(&ours, &theirs);
        self.store(so_far, &ours, agreed, Coverage::new(first, 0))
    }

    /// The recursion is as deep as the trie, which is at most eight levels.
    fn branches(&mut self, so_far: u32, other: u32, first: u32, shift: u32) -> u32 {
        let (ours, theirs) = (self.snapshots.lanes(so_far), self.snapshots.lanes(other));
        let mut agreed = self.agreed(&ours, &theirs);
        // Where two children differ, some of their lanes may still agree.
        let mut to_compare = 0_u32;
        for i in 0..LANES {
            let is_worth_a_look = (agreed[i] != ours[i]) & (ours[i] & theirs[i] < TAG_BIT);
            to_compare |= select(is_worth_a_look, 1 << i, 0);
        }
        while to_compare != 0 && self.steps_left > 0 {
            let i = to_compare.trailing_zeros() as usize % LANES;
            to_compare &= to_compare - 1;
            self.steps_left -= 1;
            let first = first | (i as u32) << shift;
            agreed[i] = match shift - LANE_BITS {
                0 => self.leaves(ours[i], theirs[i], first),
                below => self.branches(ours[i], theirs[i], first, below),
            };
        }
        self.store(so_far, &ours, agreed, Coverage::new(first, shift))
    }

    #[inline(always)]
    fn agreed(&self, ours: &Lanes, theirs: &Lanes) -> Lanes {
        let mut agreed = *ours;
        for (lane, &theirs) in agreed.iter_mut().zip(theirs) {
            *lane = select((*lane == theirs) | (theirs == self.tag), *lane, self.tag);
        }
        agreed
    }

    /// What takes the place of `entry`, whose lanes were `old`, to hold the lanes `new`.
    #[inline(always)]
    fn store(&mut self, entry: u32, old: &Lanes, new: Lanes, coverage: Coverage) -> u32 {
        if are_alike(&new, old) {
            return entry;
        }
        // A node that is all one tag must become that tag. Otherwise each loop of a long chain of
        // irreducible ones would keep a whole tree of them.
        if are_alike(&new, &[self.tag; LANES]) {
            return self.tag;
        }
        if !self.private.precedes(entry) {
            return self.snapshots.push(new, coverage);
        }
        self.snapshots.nodes[entry as usize] = new;
        entry
    }
}

/// Unlike `==`, this is a few vector instructions and no call.
#[inline(always)]
fn are_alike(a: &Lanes, b: &Lanes) -> bool {
    let mut differences = 0;
    for i in 0..LANES {
        differences |= a[i] ^ b[i];
    }
    differences == 0
}
