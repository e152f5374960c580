//! The unreachable blocks that a function must keep, because a reachable header declares them.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::HashMap;

use super::{Block, Merge, Skeleton, StoredKind};

/// An unreachable merge or continue target. It keeps nothing but a terminator.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Stub {
    /// The block that a reachable header declares.
    pub block: Block,
    /// Where it must jump, with undefined arguments, if it does not end in `unreachable`.
    ///
    /// A continue target jumps to its header. Every path through a continue construct must lead to
    /// the back edge, so a merge in there jumps to the end of the construct around it.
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
                // A continue target jumps to its header, unless that is the entry, which no edge
                // may enter.
                keep(target, Some(header).filter(|&it| it != self.entry()));
            }
            keep(merge.block, None);
        }
        if stubs.iter().any(|it| it.jumps_to.is_none()) {
            for (merge, onward) in self.dead_ends_in_continue_constructs(is_reachable) {
                stubs[positions[&merge]].jumps_to.get_or_insert(onward);
            }
        }
        stubs
    }

    /// Each unreachable merge in a continue construct, with the block that it may lead on to.
    ///
    /// ```text
    /// update:  jump inner                            ; the outer loop's continue target
    /// inner:   merge rest, continue inner; jump inner
    /// rest:    jump outer                            ; never runs, but is the outer loop's latch
    /// ```
    fn dead_ends_in_continue_constructs(
        &self,
        is_reachable: &dyn Fn(Block) -> bool,
    ) -> Vec<(Block, Block)> {
        let (mut seen, mut dead_ends) = (EntitySet::new(), Vec::new());
        for header in self.all_blocks().filter(|&it| is_reachable(it)) {
            let Some(Merge { block: exit, continue_target: Some(first) }) = self.merge(header)
            else {
                continue;
            };
            if first == header || !is_reachable(first) || !seen.insert(first) {
                continue;
            }
            // Each block goes with the end of the innermost construct around it. A header's merge
            // and continue target are seen before any break or continue can lead to them.
            let (mut pending, found_before) = (vec![(first, header)], dead_ends.len());
            while let Some((block, end)) = pending.pop() {
                if !self.only_leads_on(block) {
                    // The function is not structured, and this walk may have left the loop.
                    dead_ends.truncate(found_before);
                    break;
                }
                let mut visit = |next: Block, end: Block| {
                    if next != header && next != exit && is_reachable(next) && seen.insert(next) {
                        pending.push((next, end));
                    }
                };
                let merge = self.merge(block);
                if let Some(merge) = merge {
                    visit(merge.block, end);
                    merge.continue_target.into_iter().for_each(|it| visit(it, block));
                    if !is_reachable(merge.block) && self.takes_another_edge(end) {
                        dead_ends.push((merge.block, end));
                    }
                }
                let inner_end = merge.map_or(end, |it| it.block);
                self.successors(block).for_each(|it| visit(it, inner_end));
            }
        }
        dead_ends
    }

    /// Whether `block` ends in a jump, a branch or a switch.
    fn only_leads_on(&self, block: Block) -> bool {
        let ending = self.terminator(block).map(|it| self.stored_kind(it));
        matches!(ending, Some(StoredKind::Jump | StoredKind::Branch | StoredKind::Switch))
    }

    /// Whether another edge may enter `block`. None may enter the entry, or a block in which the
    /// results of an op with handlers begin.
    fn takes_another_edge(&self, block: Block) -> bool {
        let first_source = self.predecessors(block).next();
        block != self.entry() && first_source.is_none_or(|it| self.only_leads_on(it))
    }
}
