//! Leaving out a loop's empty latch.
//!
//! A loop's *latch* is the block that jumps back to its header. In a structured function, the latch
//! is the only block of the loop's update that may leave the loop. An update that ends in
//! `break_unless` leaves it one block too early:
//!
//! ```text
//! update: branch %more, latch, exit
//! latch:  jump header
//! ```
//!
//! So the branch takes the place of the latch, and goes straight to the header. The latch is left
//! out only at the end, since variables may be written in it until the loop has ended.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;

use super::Merges;
use crate::builder::Body;
use crate::draft::Draft;
use crate::ir::{Block, Skeleton};

impl Body<'_> {
    /// Notes that `latch` only jumps back to `header`, just after a conditional break.
    pub(in crate::builder) fn note_empty_latch(&mut self, latch: Block, header: Block) {
        self.merges.empty_latches.push(latch);
        if let Some(folding) = &mut self.folding {
            folding.branches.redirect_left_out_edge(latch, header);
        }
    }
}

impl Merges {
    pub(in crate::builder) fn skip_empty_latches(&self, draft: &mut Draft<'_>) {
        if self.empty_latches.is_empty() {
            return;
        }
        let (function, _) = draft.placed_function();
        if function.has_debug_info() {
            restate_marks(function, &self.empty_latches);
        }
        for &latch in &self.empty_latches {
            let mut edges = function.incoming(latch);
            let (Some(edge), None) = (edges.next(), edges.next()) else {
                continue;
            };
            let back = function.outgoing(latch)[0];
            let (header, args) = (function.target(back), Vec::from(function.args(back)));
            let exit = function.merge(header).map(|it| it.block);
            if function.successors(function.source(edge)).any(|it| Some(it) == exit) {
                function.discard_block(latch);
                function.set_target(edge, header);
                function.set_args(edge, &args);
            }
        }
    }
}

/// Removing a latch also removes its marks. So this first marks the locations of those variables at
/// the loop's header, while they can still be computed.
fn restate_marks(function: &mut Skeleton, latches: &[Block]) {
    let (mut holdings, mut restated) = (None, Vec::new());
    for jump in latches.iter().filter_map(|&latch| function.terminator(latch)) {
        let header = function.target(function.edges_of(jump)[0]);
        let first = function.insts(header).next().expect("the header has ended");
        for (var, _) in function.marks(jump) {
            let holdings = holdings.get_or_insert_with(|| function.holdings());
            restated.push((first, var, holdings.get(first, var.index())));
        }
    }
    for (first, var, value) in restated {
        function.prepend_mark(first, var, value);
    }
}
