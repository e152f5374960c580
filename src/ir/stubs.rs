//! The unreachable blocks that a function must keep, because a reachable header declares them.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::{Block, Skeleton};

/// An unreachable merge or continue target. It keeps nothing but a terminator.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Stub {
    /// The block that a reachable header declares.
    pub block: Block,
    /// A continue target jumps to its header with undefined arguments. The rest are `unreachable`.
    pub jumps_to: Option<Block>,
}

impl Skeleton {
    pub(crate) fn stubs(&self, is_reachable: &dyn Fn(Block) -> bool) -> Vec<Stub> {
        let mut stubs: Vec<Stub> = Vec::new();
        let mut positions = HashMap::new();
        let mut keep = |block: Block, jumps_to: Option<Block>| {
            if is_reachable(block) {
                return;
            }
            let position = *positions.entry(block).or_insert(stubs.len());
            match stubs.get_mut(position) {
                Some(stub) => stub.jumps_to = stub.jumps_to.or(jumps_to),
                None => stubs.push(Stub { block, jumps_to }),
            }
        };
        for header in self.all_blocks() {
            let Some(merge) = self.merge(header).filter(|_| is_reachable(header)) else {
                continue;
            };
            if let Some(target) = merge.continue_target {
                // No edge may enter the entry.
                keep(target, Some(header).filter(|&it| it != self.entry()));
            }
            keep(merge.block, None);
        }
        stubs
    }
}
