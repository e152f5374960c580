//! Explaining an undefined read by the paths that a run [can take](super::paths).
//!
//! A search goes backwards from the read. It crosses a `finally` in one step, from a way out to the
//! gates for that way, since what happens in the cleanup code is the same for all of them. Clauses
//! inside that code end first, so one pass in their order finds what happens in each.

use alloc::{collections::VecDeque, sync::Arc, vec, vec::Vec};

use hashbrown::HashMap;

use super::steps::{Dispatch, Dispatches, Leg, Point};
use crate::builder::Control;
use crate::draft::Outline;
use crate::ir::Block;
use crate::ir::error::{Route, Witness};

struct Paths {
    outline: Outline,
    dispatches: Dispatches,
}

/// Each point that a search has found, with the way from there towards where it began.
type Trail = HashMap<Point, Option<(Leg, Point)>>;

impl Control {
    pub(in crate::builder) fn witness(&self, outline: Outline) -> Arc<dyn Witness> {
        Arc::new(Paths { outline, dispatches: Dispatches::new(&self.dispatches) })
    }
}

impl Paths {
    /// Searches breadth first from the top of `to` back to that of `from`, along the legs that
    /// `may_pass` allows. It ends at `from` if it `is_content` with one path.
    fn search(
        &self,
        [from, to]: [Block; 2],
        is_content: bool,
        mut may_pass: impl FnMut(Leg) -> bool,
    ) -> Trail {
        let mut trail = Trail::from([(Point::Block(to), None)]);
        let mut queue = VecDeque::from([Point::Block(to)]);
        while let Some(point) = queue.pop_front() {
            if point == Point::Block(from) {
                if is_content {
                    break;
                }
                continue;
            }
            let incoming = |block| self.outline.incoming(block).iter().copied();
            self.dispatches.step_back(point, incoming, |leg, earlier| {
                if may_pass(leg) && trail.try_insert(earlier, Some((leg, point))).is_ok() {
                    queue.push_back(earlier);
                }
            });
        }
        trail
    }

    /// The legs of a path between the tops of two blocks that does not write `variable`.
    fn clear_legs(
        &self,
        variable: usize,
        ends: [Block; 2],
        cleanups: &[Option<Vec<Leg>>],
    ) -> Option<Vec<Leg>> {
        let trail = self.search(ends, true, |leg| match leg {
            Leg::Block(block, _) => !self.outline.writes(variable, block),
            Leg::Cleanup(index, _) => matches!(cleanups.get(index), Some(Some(_))),
        });
        let first = *trail.get(&Point::Block(ends[0]))?;
        let legs = core::iter::successors(first, |(_, next)| trail[next]);
        Some(legs.map(|(leg, _)| leg).collect())
    }

    /// Whether some path between the tops of two blocks writes `variable`.
    fn has_write(&self, variable: usize, ends: [Block; 2], cleanups: &[bool]) -> bool {
        let mut has_write = false;
        self.search(ends, false, |leg| {
            has_write |= match leg {
                Leg::Block(block, _) => self.outline.writes(variable, block),
                Leg::Cleanup(index, _) => cleanups.get(index) == Some(&true),
            };
            !has_write
        });
        has_write
    }
}

impl Witness for Paths {
    fn route(&self, variable: usize, to: Block) -> Route {
        let mut cleanups = Vec::new();
        for &Dispatch { start, end, .. } in &self.dispatches.all {
            let legs = self.clear_legs(variable, [start, end], &cleanups);
            cleanups.push(legs.filter(|_| !self.outline.writes(variable, end)));
        }
        let legs = self.clear_legs(variable, [self.outline.entry, to], &cleanups);
        let (mut route, mut pending) = (Route::default(), vec![Leg::Block(to, None)]);
        pending.extend(legs.iter().flatten().rev());
        while let Some(leg) = pending.pop() {
            match leg {
                Leg::Block(block, branch) => {
                    route.blocks.push(block);
                    route.branches.extend(branch);
                }
                Leg::Cleanup(index, gate) => {
                    let after = gate.into_iter().chain([self.dispatches.all[index].end]);
                    pending.extend(after.map(|block| Leg::Block(block, None)));
                    pending.extend(cleanups[index].iter().flatten().rev());
                }
            }
        }
        route
    }

    fn may_be_written(&self, variable: usize, to: Block) -> bool {
        let mut cleanups = Vec::new();
        for &Dispatch { start, end, .. } in &self.dispatches.all {
            let writes_at_end = self.outline.writes(variable, end);
            cleanups.push(writes_at_end || self.has_write(variable, [start, end], &cleanups));
        }
        self.has_write(variable, [self.outline.entry, to], &cleanups)
    }

    fn block_name(&self, block: Block) -> &str {
        self.outline.block_name(block)
    }
}
