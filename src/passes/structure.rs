//! What the passes must know of structured code in order to keep it so.

use alloc::{vec, vec::Vec};

use crate::entity::EntitySet;
use crate::{Block, Dialect, Function, Kind};

/// What the headers of a function that passes `verify_structured` say of each block.
///
/// Here a block counts as reachable if a reachable header declares it.
#[derive(Default)]
pub(super) struct Roles {
    reachable: EntitySet<Block>,
    named: EntitySet<Block>,
    declared: EntitySet<Block>,
    break_targets: EntitySet<Block>,
}

impl Roles {
    pub(super) fn if_structured<D: Dialect>(function: &Function<D>) -> Option<Self> {
        if function.blocks().all(|it| function.merge(it).is_none())
            || function.verify_structured().is_err()
        {
            return None;
        }
        let mut roles = Self::default();
        visit(function, function.entry(), &mut roles.reachable, |_| false);
        for header in function.blocks() {
            let Some(merge) = function.merge(header) else {
                continue;
            };
            let ending = function.terminator(header).map(|it| function.kind(it));
            let is_breakable =
                merge.continue_target.is_some() || matches!(ending, Some(Kind::Switch));
            let continue_target = merge.continue_target.filter(|&it| it != header);
            for block in continue_target.into_iter().chain([merge.block]) {
                roles.named.insert(block);
                if roles.is_reachable(header) {
                    roles.declared.insert(block);
                    roles.break_targets.extend(is_breakable.then_some(block));
                }
            }
        }
        Some(roles)
    }

    pub(super) fn is_reachable(&self, block: Block) -> bool {
        self.reachable.contains(block)
    }

    /// Whether any header declares `block`, even an unreachable one.
    pub(super) fn is_named(&self, block: Block) -> bool {
        self.named.contains(block)
    }

    /// Whether a reachable header declares `block`.
    pub(super) fn is_declared(&self, block: Block) -> bool {
        self.declared.contains(block)
    }

    /// Whether a selection that is nested in the construct may exit to `block`.
    pub(super) fn is_break_target(&self, block: Block) -> bool {
        self.break_targets.contains(block)
    }
}

/// The dead blocks in continue constructs that are themselves `live`, if the function is structured.
///
/// Every path from a continue target must lead to the latch, so these cannot lose their edges.
pub(super) fn dead_ways_to_latches<D: Dialect>(
    function: &Function<D>,
    live: &EntitySet<Block>,
) -> Vec<Block> {
    let mut seen = EntitySet::new();
    for header in function.blocks().filter(|&it| live.contains(it)) {
        if let Some(merge) = function.merge(header)
            && let Some(target) = merge.continue_target.filter(|&it| live.contains(it))
        {
            visit(function, target, &mut seen, |it| it == header || it == merge.block);
        }
    }
    let is_dead_way = |&block: &Block| seen.contains(block) && !live.contains(block);
    let mut blocks: Vec<Block> = function.blocks().filter(is_dead_way).collect();
    if !blocks.is_empty() && function.verify_structured().is_err() {
        blocks.clear();
    }
    blocks
}

/// Adds to `seen` what `first` leads to or declares, short of the blocks at which the walk `stops`.
fn visit<D: Dialect>(
    function: &Function<D>,
    first: Block,
    seen: &mut EntitySet<Block>,
    stops: impl Fn(Block) -> bool,
) {
    let mut pending = vec![first];
    while let Some(block) = pending.pop() {
        if !stops(block) && seen.insert(block) {
            pending.extend(function.successors(block));
            if let Some(merge) = function.merge(block) {
                pending.extend(merge.continue_target.into_iter().chain([merge.block]));
            }
        }
    }
}
