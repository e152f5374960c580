//! Deciding the tests that a write dominates, if their variable is never unwritten.
//!
//! Most tests in loops are of this kind, and the [search](super::search) would decide them too. But
//! a test stops every look-up of its variable, as a write does. So in `x = 1; loop { loop { test x } }`
//! both the search and the choice of phis would visit each loop around the test, for each variable.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;
use hashbrown::{HashMap, HashSet};

use super::Tests;
use crate::draft::{Draft, Known, Presence};
use crate::graph::Groups;
use crate::graph::dominators::DominatorTree;
use crate::ir::Edge;

impl Tests {
    /// Returns the edges on which such tests fail, and lets look-ups pass those tests again.
    pub(super) fn settle_dominated(&mut self, draft: &mut Draft<'_>) -> Vec<Edge> {
        let function = draft.function();
        let tested: HashMap<_, _> =
            (self.open.iter().copied()).filter(|&(_, var)| !self.unwrites.includes(var)).collect();
        let variables: HashSet<_> = tested.values().map(|var| var.index()).collect();
        let is_written =
            |var, block| draft.known_at_end(var, block) == Known::Always(Presence::Written);
        let writes: Vec<_> = (draft.writes())
            .filter(|&(var, block)| variables.contains(&var.index()) && is_written(var, block))
            .map(|(var, block)| (block.index, var.index()))
            .collect();
        let writes = Groups::new(function.block_bound(), &writes);

        // In this order, a write that does not dominate a block dominates no later one either.
        let dominators = DominatorTree::new(function);
        let (mut highest_writes, mut failures) = (HashMap::new(), Vec::new());
        let mut idle_stops = HashSet::new();
        for block in dominators.preorder() {
            for &variable in &writes[block.index()] {
                let highest = highest_writes.entry(variable).or_insert(block);
                if !dominators.dominates(*highest, block) {
                    *highest = block;
                }
            }
            if let Some(&var) = tested.get(&block)
                && highest_writes
                    .get(&var.index())
                    .is_some_and(|&it| dominators.dominates(it, block))
            {
                failures.push(function.outgoing(block)[1]);
                for arm in function.successors(block) {
                    self.arms.remove(&arm);
                    idle_stops.extend((!is_written(var, arm)).then_some((var.index(), arm)));
                }
            }
        }
        draft.forget_stops(&|var, block| idle_stops.contains(&(var.index(), block)));
        failures
    }
}
