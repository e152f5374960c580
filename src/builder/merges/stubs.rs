//! Putting back the unreachable blocks that reachable headers declare.
//!
//! Structured targets need a construct's merge and continue target even if nothing reaches them.

use super::Merges;
use crate::draft::Draft;
use crate::ir::{Block, Label, StoredKind};

impl Merges {
    pub(in crate::builder) fn restore_stubs(&self, draft: &mut Draft<'_>) {
        if !draft.has_unreachable_blocks() || !draft.function().has_merges() {
            return;
        }
        // By now only reachable blocks are left in the function. The function is asked rather than
        // the engine, which has not seen the blocks that folding has put back.
        let is_reachable = |block: Block| draft.function().contains(block);
        let (stubs, line) = (draft.function().stubs(&is_reachable), draft.line());
        let (function, _) = draft.placed_function();
        for stub in stubs {
            function.place_block(stub.block, None);
            function.set_merge(stub.block, None);
            let kind = stub.jumps_to.map_or(StoredKind::Unreachable, |_| StoredKind::Jump);
            let args = stub.jumps_to.map(|target| (target, function.undefined_args(target)));
            let inst = function.make_inst(Some(stub.block), kind, &[], &[], false, Some(line));
            if let Some((target, args)) = args {
                function.make_edges(inst, [(Label::Plain, target, &args[..])].into_iter());
            }
        }
    }
}
