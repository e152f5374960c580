//! Skipping the code that does not write a variable, for graphs on which snapshots fall behind.
//!
//! ```text
//! entry:   x1 = …; x2 = …; … xV = …
//! b1 … bN: a row of ifs, whose joins are not sealed until the end
//! exit:    read x1, x2, … xV
//! ```
//!
//! Snapshots help only if blocks are sealed in time, and if few variables differ at each join. When
//! they do not, each of V variables may need a look at each of N blocks. Real functions stay far
//! from that, so this is set up only once the operands found have passed a budget.
//!
//! A block's *region* is all the code between its immediate dominator and its own top. If the region
//! does not write a variable, the block needs no phi for it. With a [numbering](super::numbering)
//! that gives each region a range, that is a comparison with the variable's nearest writes, and jump
//! pointers pass any number of regions in logarithmic time.

use alloc::boxed::Box;

use super::numbering::{ROOT, Walk};
use crate::graph::Groups;
use crate::graph::dominators::JumpTree;
use crate::ssa::engine::Engine;
use crate::ssa::ids::{Block, Variable};
use crate::ssa::snapshots::Holding;

/// Counts the steps of the look-ups in `finish`, and skips regions once there have been too many.
#[derive(Clone, Default)]
pub(in crate::ssa) struct RegionSkipper {
    steps: usize,
    budget: usize,
    /// The tables are kept for reuse, and describe this function only if `is_current`.
    regions: Option<Box<Regions>>,
    is_current: bool,
}

impl RegionSkipper {
    pub(in crate::ssa) fn reset(&mut self, budget: usize) {
        self.steps = 0;
        self.budget = budget;
        self.is_current = false;
    }

    #[inline(always)]
    pub(in crate::ssa) fn count_steps(&mut self, steps: usize) {
        self.steps += steps;
    }

    /// Like [`Engine::known_at_top`] for a reachable block, but past the budget it knows more.
    #[inline(always)]
    pub(in crate::ssa) fn known_at_top(
        &mut self,
        engine: &Engine,
        block: Block,
        variable: Variable,
    ) -> Option<Holding> {
        self.steps += 1;
        if self.steps > self.budget
            && let Some(holding) = self.skip(engine, block, variable)
        {
            return Some(holding);
        }
        engine.known_at_top(block, variable)
    }

    #[cold]
    #[inline(never)]
    fn skip(&mut self, engine: &Engine, block: Block, variable: Variable) -> Option<Holding> {
        let regions = self.regions.get_or_insert_default();
        if !core::mem::replace(&mut self.is_current, true) {
            regions.find(engine);
        }
        regions.skip(engine, block, variable)
    }
}

#[derive(Clone, Default)]
struct Regions {
    walk: Walk,
    /// Leads from each node to its nearest dominator whose region ends later.
    enclosing: JumpTree,
    /// For each variable, the sorted numbers of the reachable blocks that write it.
    writes: Groups<u32>,
}

impl Regions {
    fn find(&mut self, engine: &Engine) {
        self.walk.number(&engine.cfg);
        let numbering = &self.walk.numbering;
        let writes = engine.writes.iter().filter_map(|&(variable, block)| {
            Some((variable.0, numbering.number(numbering.node(block)?)))
        });
        self.writes.refill(engine.variable_count(), writes);
        self.writes.for_each_group(<[_]>::sort_unstable);
        self.find_enclosing();
    }

    fn find_enclosing(&mut self) {
        let numbering = &self.walk.numbering;
        let tree = &mut self.enclosing;
        tree.reset();
        for node in ROOT + 1..numbering.node_count() {
            let ends_no_later = |above: u32| numbering.last(above) <= numbering.last(node);
            let dominator = numbering.dominators.parent(node);
            tree.push(if ends_no_later(dominator) {
                tree.first_failing(dominator, ends_no_later)
            } else {
                dominator
            });
        }
    }

    /// What `variable` holds at the top of a reachable `block`, if that is found further up.
    fn skip(&self, engine: &Engine, block: Block, variable: Variable) -> Option<Holding> {
        let numbering = &self.walk.numbering;
        let writes = &self.writes[variable.0 as usize];
        let start = numbering.node(block)?;
        let later = writes.partition_point(|&write| write < numbering.number(start));
        let previous_write = writes[..later].last().copied().unwrap_or(0);
        let next_write = writes.get(later).copied().unwrap_or(u32::MAX);

        // A region is clear if it ends before the next write, and begins after the previous one.
        let ends_in_time = |node: u32| numbering.last(node) < next_write;
        let follows_write = |node: u32| node != ROOT && numbering.number(node) > previous_write;
        if !ends_in_time(start) {
            return None;
        }
        let first_too_long = self.enclosing.first_failing(start, ends_in_time);
        let highest = numbering.dominators.highest(start, follows_write);
        if numbering.number(first_too_long) >= numbering.number(highest) {
            return Some(Holding::TopOf(numbering.block(first_too_long)));
        }
        let above = numbering.dominators.parent(highest);
        if numbering.number(above) >= previous_write {
            return Some(engine.at_end(numbering.block(above), variable));
        }
        (highest != start).then(|| Holding::TopOf(numbering.block(highest)))
    }
}
