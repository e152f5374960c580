//! The order in which blocks are copied.
//!
//! A block comes after the sources of its edges, apart from those that close a loop, so that it is
//! sealed early and sees their constants. Beyond that the original's order is kept. Reverse
//! postorder alone would not do: it may put all that follows a loop before the loop's body, and so
//! leave the header unsealed for that long.

use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::cmp::Reverse;

use cranelift_entity::EntityRef;

use crate::ir::{Block, Dialect, Function, Inst};

/// The reachable blocks. One that only the normal edge of an op or call enters comes just after it.
pub(super) fn copying_order<D: Dialect>(function: &Function<D>) -> Vec<Block> {
    if function.outgoing(function.entry()).is_empty() {
        return vec![function.entry()];
    }
    #[derive(Clone, Copy, Default)]
    struct State {
        in_search: u32,
        in_layout: u32,
        forward_edges_left: u32,
    }
    let mut order = function.reverse_postorder();
    let mut states = vec![State::default(); function.block_bound()];
    for (position, block) in (1..).zip(function.blocks()) {
        states[block.index()].in_layout = position;
    }
    for (position, block) in (1..).zip(&order) {
        states[block.index()].in_search = position;
        // An edge to a block that already has a position closes a loop, so it is not counted as a
        // forward edge.
        for target in function.successors(*block) {
            let target = &mut states[target.index()];
            target.forward_edges_left += u32::from(target.in_search == 0);
        }
    }

    order.clear();
    let mut ready = BinaryHeap::from([Reverse((0, function.entry().index))]);
    while let Some(Reverse((_, index))) = ready.pop() {
        let block: Block = function.handle(index as usize);
        order.push(block);
        let in_search = states[block.index()].in_search;
        let goes_on = (function.terminator(block)).is_some_and(|it| has_handlers(function, it));
        for (position, target) in function.successors(block).enumerate() {
            let state = &mut states[target.index()];
            if state.in_search > in_search {
                state.forward_edges_left -= 1;
                if state.forward_edges_left == 0 {
                    let is_next = goes_on && position == 0;
                    let rank = if is_next { 0 } else { state.in_layout };
                    ready.push(Reverse((rank, target.index)));
                }
            }
        }
    }
    order
}

/// Whether `inst` is an op or call that ends its block.
pub(super) fn has_handlers<D: Dialect>(function: &Function<D>, inst: Inst) -> bool {
    function.is_terminator(inst) && !function.stored_kind(inst).always_terminates()
}
