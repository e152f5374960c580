//! The unreachable blocks that a function must keep, because a reachable header declares them.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::{Block, Dialect, Function};

/// An unreachable merge or continue target. It keeps nothing but a terminator.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Stub {
    /// The block that a reachable header declares.
    pub block: Block,
    /// A continue target jumps to its header with undefined arguments. The rest are `unreachable`.
    pub jumps_to: Option<Block>,
}

impl<D: Dialect> Function<D> {
    /// The unreachable blocks that a pass may empty but not delete, since reachable headers declare
    /// them. Each comes once, by its header's index, and a loop's continue target before its merge.
    ///
    /// ```
    /// let mut b = sealant::Builder::new(sealant::basic::Basic, "forever");
    /// let the_loop = b.begin_loop();
    /// b.end_loop(the_loop);
    /// let function = b.finish()?;
    /// let tree = function.dominators();
    /// assert_eq!(function.stubs(|block| tree.is_reachable(block)).len(), 1, "the loop's merge");
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn stubs(&self, is_reachable: impl Fn(Block) -> bool) -> Vec<Stub> {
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
