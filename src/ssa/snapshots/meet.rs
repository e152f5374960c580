//! What the edges into a block agree on.

use core::hint::select_unpredictable as select;

use super::{LANE_BITS, LANES, Mark, Node, Place, Snapshot, Snapshots, TAG_BIT};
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
        let agreed = core::array::from_fn(|i| {
            let agrees = (ours[i] == theirs[i]) | (theirs[i] == self.tag);
            select(agrees, ours[i], self.tag)
        });
        self.store(so_far, agreed, Place::new(first, 0))
    }

    /// The recursion is as deep as the trie, which is at most eight levels.
    fn branches(&mut self, so_far: u32, other: u32, first: u32, shift: u32) -> u32 {
        let (mut ours, theirs) = (self.snapshots.lanes(so_far), self.snapshots.lanes(other));
        let tag = self.tag;
        let differs = |i: usize| (ours[i] != theirs[i]) & (theirs[i] != tag) & (ours[i] != tag);
        let mut differing = (0..LANES).fold(0_u32, |mask, i| mask | u32::from(differs(i)) << i);
        if differing == 0 {
            return so_far;
        }
        while differing != 0 {
            let i = differing.trailing_zeros() as usize % LANES;
            differing &= differing - 1;
            let are_both_tags = ours[i] & theirs[i] >= TAG_BIT;
            ours[i] = if are_both_tags || self.steps_left == 0 {
                tag
            } else {
                self.steps_left -= 1;
                let first = first | (i as u32) << shift;
                match shift - LANE_BITS {
                    0 => self.leaves(ours[i], theirs[i], first),
                    below => self.branches(ours[i], theirs[i], first, below),
                }
            };
        }
        self.store(so_far, ours, Place::new(first, shift))
    }

    #[inline(always)]
    fn store(&mut self, old: u32, node: Node, place: Place) -> u32 {
        // A node that is all one tag must become that tag. Otherwise each loop of a long chain of
        // irreducible ones would keep a whole tree of them.
        if node
            .iter()
            .fold(0, |others, lane| others | (lane ^ self.tag))
            == 0
        {
            return self.tag;
        }
        if !self.private.precedes(old) {
            return self.snapshots.push(node, place);
        }
        self.snapshots.nodes[old as usize] = node;
        old
    }
}
