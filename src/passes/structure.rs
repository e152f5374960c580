//! What the passes must know of structured code in order to keep it so.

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
        if function.blocks().all(|it| function.merge(it).is_none()) {
            return None;
        }
        let mut roles = Self::default();
        roles.reachable.extend(function.constructs().ok()?.order().iter().copied());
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
