//! Snapshots: for a point in the program, what every variable holds there.
//!
//! This module stores and compares them, and knows nothing of edges or phis.
//!
//! A snapshot is a persistent trie with 16 lanes to a node, so copying one is copying a word, and a
//! write copies one path. A lane holds a child, or in a leaf a value, or at any level a block's
//! *tag*: "whatever these variables hold at the top of that block". A block's own tag is always a
//! right answer at its top, so every comparison in here may give up and use it.
//!
//! ```text
//!        root ─┬─ [ %4 │ %1 │ top of 3 │ … ]     variables 0 to 15
//!              ├─ top of 3                       variables 16 to 31
//!              └─ top of 0                       …
//! ```

mod meet;
mod memos;

use super::ids::{Block, PhiId, Value, Variable};
use crate::table::LeanVec;

pub(super) use meet::Meet;
pub(super) use memos::{Memo, Memos};

const LANE_BITS: u32 = 4;
const LANES: usize = 1 << LANE_BITS;
const TAG_BIT: u32 = 1 << 31;

/// What a variable holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Holding {
    /// The value of a write.
    Written(Value),
    /// Whatever it held at the top of this block.
    TopOf(Block),
}

/// All variables' holdings, or those of a group: a node's index or a tag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Snapshot(u32);

impl Snapshot {
    #[inline(always)]
    pub(super) fn top_of(block: Block) -> Self {
        Self(TAG_BIT | block.0)
    }
}

/// What is known of the variables in one block.
#[derive(Clone, Copy)]
pub(super) struct BlockSnapshots {
    /// At its end, as far as it is filled.
    pub(super) end: Snapshot,
    /// At its top, if it was sealed after it was begun. Its tag was handed out too freely then, and
    /// this says which variables turned out to come from further up.
    pub(super) top: Snapshot,
    /// The values that reads have been given for its tag.
    pub(super) memo: Memo,
    /// No earlier node holds its tag.
    pub(super) first_node: Mark,
    /// The last phi that was made in it before it was sealed.
    pub(super) newest_incomplete: PhiId,
}

impl BlockSnapshots {
    #[inline(always)]
    pub(super) fn unknown(block: Block) -> Self {
        Self {
            end: Snapshot::top_of(block),
            top: Snapshot::top_of(block),
            memo: Memo::EMPTY,
            first_node: Mark(0),
            newest_incomplete: PhiId::END,
        }
    }
}

/// A moment in time, as the number of nodes that existed then.
#[derive(Clone, Copy)]
pub(super) struct Mark(u32);

impl Mark {
    /// Whether `entry` is a node made since. As a signed number, a tag is below every mark.
    #[inline(always)]
    fn precedes(self, entry: u32) -> bool {
        entry as i32 >= self.0 as i32
    }
}

type Lanes = [u32; LANES];

/// The variables that a node covers: those that agree with `first` above its lanes.
#[derive(Clone, Copy)]
struct Coverage(u32);

impl Coverage {
    #[inline(always)]
    fn new(first: u32, shift: u32) -> Self {
        Self(first & !(LANES as u32 - 1) | (shift / LANE_BITS))
    }

    fn first(self) -> u32 {
        self.0 & !(LANES as u32 - 1)
    }

    fn shift(self) -> u32 {
        self.0 % LANES as u32 * LANE_BITS
    }
}

/// The nodes of all a function's snapshots.
#[derive(Clone, Default)]
pub(super) struct Snapshots {
    nodes: LeanVec<Lanes>,
    coverages: LeanVec<Coverage>,
    /// How far a variable's index is shifted to pick a lane of a root. All roots are equally deep.
    root_shift: u32,
}

#[inline(always)]
fn lane(variable: u32, shift: u32) -> usize {
    (variable >> shift) as usize % LANES
}

impl Snapshots {
    pub(super) fn reset(&mut self) {
        self.nodes.clear();
        self.coverages.clear();
        self.root_shift = 0;
    }

    #[inline(always)]
    pub(super) fn now(&self) -> Mark {
        Mark(self.nodes.len() as u32)
    }

    pub(super) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn nodes_since(&self, mark: Mark) -> usize {
        self.nodes.len() - mark.0 as usize
    }

    #[inline(always)]
    pub(super) fn get(&self, snapshot: Snapshot, variable: Variable) -> Holding {
        match self.descend(snapshot.0, variable.0, 0) {
            value @ ..TAG_BIT => Holding::Written(Value(value)),
            tag => Holding::TopOf(Block(tag ^ TAG_BIT)),
        }
    }

    /// What `entry`, a root, has in the lane that `last_shift` picks for `variable`.
    #[inline(always)]
    fn descend(&self, mut entry: u32, variable: u32, last_shift: u32) -> u32 {
        let mut shift = self.root_shift;
        // A tag is past the end of the nodes, so the bounds check stops at one.
        while let Some(node) = self.nodes.get(entry as usize) {
            entry = node[lane(variable, shift)];
            if shift == last_shift {
                break;
            }
            shift -= LANE_BITS;
        }
        entry
    }

    /// `snapshot` after a write. Nodes made since `private` belong to it alone, and change in place.
    #[inline(always)]
    pub(super) fn set(
        &mut self,
        snapshot: Snapshot,
        private: Mark,
        variable: Variable,
        value: Value,
    ) -> Snapshot {
        let mut shift = self.root_shift;
        let root = self.make_private(snapshot.0, private, variable, shift);
        let mut node = root as usize;
        while shift > 0 {
            let lane = lane(variable.0, shift);
            shift -= LANE_BITS;
            let child = self.make_private(self.nodes[node][lane], private, variable, shift);
            self.nodes[node][lane] = child;
            node = child as usize;
        }
        self.nodes[node][lane(variable.0, 0)] = value.0;
        Snapshot(root)
    }

    /// Like [`set`](Self::set), for the tag of `block` in place of a value.
    pub(super) fn set_tag(
        &mut self,
        snapshot: Snapshot,
        private: Mark,
        variable: Variable,
        block: Block,
    ) -> Snapshot {
        self.set(snapshot, private, variable, Value(Snapshot::top_of(block).0))
    }

    #[inline(always)]
    fn make_private(&mut self, entry: u32, private: Mark, variable: Variable, shift: u32) -> u32 {
        if private.precedes(entry) {
            entry
        } else {
            self.push(self.lanes(entry), Coverage::new(variable.0, shift))
        }
    }

    /// A node's lanes, or those that a tag stands for.
    #[inline(always)]
    fn lanes(&self, entry: u32) -> Lanes {
        let node = self.nodes.get(entry as usize);
        node.copied().unwrap_or([entry; LANES])
    }

    #[inline(always)]
    fn push(&mut self, node: Lanes, coverage: Coverage) -> u32 {
        let index = self.nodes.len() as u32;
        self.coverages.push(coverage);
        self.nodes.push(node);
        index
    }

    /// Whether this many variables fit, with a lane to spare; see [`deepen`](Self::deepen).
    #[inline(always)]
    pub(super) fn can_hold(&self, variable_count: usize) -> bool {
        variable_count >> self.root_shift < LANES
    }

    /// Puts a level above each of `snapshots`, which must be all that are still needed.
    ///
    /// The last lane is never a declared variable's, so it shows what the new variables hold.
    pub(super) fn deepen<'a>(&mut self, snapshots: impl Iterator<Item = &'a mut Snapshot>) {
        let coverage = Coverage::new(0, self.root_shift + LANE_BITS);
        let mut previous = None;
        for Snapshot(root) in snapshots.filter(|it| it.0 < TAG_BIT) {
            let deeper = match previous {
                Some((old, new)) if old == *root => new,
                _ => {
                    let mut node = [self.descend(*root, u32::MAX, 0); LANES];
                    node[0] = *root;
                    self.push(node, coverage)
                }
            };
            previous = Some((core::mem::replace(root, deeper), deeper));
        }
        self.root_shift += LANE_BITS;
    }

    /// Puts what `top` says in the place of the tag of `block`, in the nodes from `from` to `to`.
    pub(super) fn replace_tag(&mut self, block: Block, top: Snapshot, from: Mark, to: Mark) {
        let tag = Snapshot::top_of(block).0;
        for index in from.0 as usize..to.0 as usize {
            let coverage = self.coverages[index];
            let known = self.lanes(if coverage.shift() == self.root_shift {
                top.0
            } else {
                self.descend(top.0, coverage.first(), coverage.shift() + LANE_BITS)
            });
            for (lane, known) in self.nodes[index].iter_mut().zip(known) {
                *lane = core::hint::select_unpredictable(*lane == tag, known, *lane);
            }
        }
    }
}
