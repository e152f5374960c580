//! Reading through blocks that were sealed after they were begun.
//!
//! ```text
//! entry:  x = 1; jump head
//! head:   …                       begun unsealed, so the snapshots from here on hold its tag
//! exit:   seal head; read x       the seal has shown that `x` comes through `head` unchanged
//! ```
//!
//! A seal usually patches the snapshots that hold its block's tag, so the read finds the write at
//! once. But patching has a budget, and a snapshot that it has missed still holds the tag. The read
//! then *hops* from the tag to what the seal has shown, which may be the tag of another such block.
//! It may stop at any tag, since a phi there is always right, and `finish` removes a redundant one.

use crate::budgets::HOPS;
use crate::ssa::engine::Engine;
use crate::ssa::ids::{Block, Variable};
use crate::ssa::snapshots::Holding;

impl Engine {
    /// Follows `variable` up from the top of `block`, for which no value is remembered. It ends at a
    /// value, or at a block for which none is remembered either.
    #[inline(always)]
    pub(in crate::ssa) fn hop_over_late_seals(
        &self,
        mut block: Block,
        variable: Variable,
    ) -> Holding {
        let mut hops = 0;
        loop {
            match self.known_at_top(block, variable) {
                Some(Holding::Written(value)) => return Holding::Written(value),
                // The hop to the entry is free, since it is the last.
                Some(Holding::TopOf(above)) if hops < HOPS.get() || above == self.cfg.entry() => {
                    if let Some(value) = self.recall(above, variable) {
                        return Holding::Written(value);
                    }
                    block = above;
                    hops += 1;
                }
                _ => return Holding::TopOf(block),
            }
        }
    }
}
