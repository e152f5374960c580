//! For each block, the value that stands for each variable at its top, once a read has needed one.
//!
//! These are tries like snapshots, but none is shared, so they change in place.

use super::{LANE_BITS, LANES, Lanes, lane};
use crate::ssa::ids::{Value, Variable};
use crate::table::LeanVec;

/// One block's memo: the index of its root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::ssa) struct Memo(u32);

impl Memo {
    /// Lanes 0 is all zeros, and so its own child. A look-up needs no test on the way down.
    pub(in crate::ssa) const EMPTY: Self = Self(0);
}

#[derive(Clone, Default)]
pub(in crate::ssa) struct Memos {
    /// A leaf holds one more than each value.
    nodes: LeanVec<Lanes>,
    root_shift: u32,
}

impl Memos {
    pub(in crate::ssa) fn reset(&mut self) {
        self.forget_all();
        self.root_shift = 0;
    }

    /// Every memo must be made [`EMPTY`](Memo::EMPTY) too.
    pub(in crate::ssa) fn forget_all(&mut self) {
        self.nodes.clear();
        self.nodes.push([0; LANES]);
    }

    #[inline(always)]
    pub(in crate::ssa) fn get(&self, memo: Memo, variable: Variable) -> Option<Value> {
        let mut node = memo.0;
        let mut shift = self.root_shift;
        while shift > 0 {
            node = self.nodes[node as usize][lane(variable.0, shift)];
            shift -= LANE_BITS;
        }
        let stored = self.nodes[node as usize][lane(variable.0, 0)];
        stored.checked_sub(1).map(Value)
    }

    #[inline(always)]
    pub(in crate::ssa) fn set(&mut self, memo: &mut Memo, variable: Variable, value: Value) {
        memo.0 = self.or_new(memo.0);
        let mut node = memo.0 as usize;
        let mut shift = self.root_shift;
        while shift > 0 {
            let child = self.or_new(self.nodes[node][lane(variable.0, shift)]);
            self.nodes[node][lane(variable.0, shift)] = child;
            node = child as usize;
            shift -= LANE_BITS;
        }
        self.nodes[node][lane(variable.0, 0)] = value.0 + 1;
    }

    #[inline(always)]
    fn or_new(&mut self, node: u32) -> u32 {
        if node != 0 {
            return node;
        }
        self.nodes.push([0; LANES]);
        self.nodes.len() as u32 - 1
    }

    pub(in crate::ssa) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Puts a level above each of `memos`, which must be all of them.
    pub(in crate::ssa) fn deepen<'a>(&mut self, memos: impl Iterator<Item = &'a mut Memo>) {
        for memo in memos.filter(|it| **it != Memo::EMPTY) {
            let root = self.or_new(0);
            self.nodes[root as usize][0] = core::mem::replace(&mut memo.0, root);
        }
        self.root_shift += LANE_BITS;
    }
}
