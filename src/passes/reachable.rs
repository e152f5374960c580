//! The blocks that a path from the entry reaches.

use alloc::vec::Vec;

use crate::entity::EntitySet;
use crate::{Block, Dialect, Function};

/// This costs half of what an order of the blocks does.
pub(super) fn reachable_blocks<D: Dialect>(function: &Function<D>) -> EntitySet<Block> {
    let (mut reached, mut pending) = (EntitySet::new(), Vec::with_capacity(16));
    reached.insert(function.entry());
    pending.push(function.entry());
    while let Some(block) = pending.pop() {
        for successor in function.successors(block) {
            if !reached.contains(successor) {
                reached.insert(successor);
                pending.push(successor);
            }
        }
    }
    reached
}
