//! Putting back the unreachable blocks that reachable headers declare.
//!
//! Structured targets need a construct's merge and continue target even if nothing reaches them.

use super::Merges;
use crate::draft::Draft;
use crate::ir::{Label, StoredKind};

impl Merges {
    pub(in crate::builder) fn restore_stubs(&self, draft: &mut Draft<'_>) {
        if !draft.has_unreachable_blocks() || !draft.function().has_merges() {
            return;
        }
        let (stubs, line) =
            (draft.function().stubs(&|block| draft.is_reachable(block)), draft.line());
        let (function, _) = draft.placed_function();
        for stub in stubs {
            function.place_block(stub.block, None);
            function.set_merge(stub.block, None);
            let kind = stub.jumps_to.map_or(StoredKind::Unreachable, |_| StoredKind::Jump);
            let args = stub.jumps_to.map(|header| (header, function.undefined_args(header)));
            let inst = function.make_inst(Some(stub.block), kind, &[], &[], false, Some(line));
            if let Some((header, args)) = args {
                function.make_edges(inst, [(Label::Plain, header, &args[..])].into_iter());
            }
        }
    }
}
