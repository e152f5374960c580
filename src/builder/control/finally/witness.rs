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

/// Stands for a variable that no block writes, where any path will do.
pub(in crate::builder::control) const ANY_PATH: usize = usize::MAX;

/// What a block, or a path, leaves in a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::builder) enum Effect {
    Nothing,
    Writes,
    Unwrites,
}

struct Paths {
    outline: Outline,
    dispatches: Dispatches,
    /// What some blocks really do to a variable. The outline lists these blocks among the
    /// variable's writes, although they may unwrite it or leave it alone.
    effects: HashMap<(usize, Block), Effect>,
}

/// A point, and whether the path from there unwrites the variable. If so, what comes before that
/// point does not matter.
type Place = (Point, bool);

/// Each place that a search has found, with the way from there towards where it began.
type Trail = HashMap<Place, Option<(Leg, Place)>>;

/// A path through a `finally`'s code or a whole function, which does not leave the variable written.
struct Passage {
    /// Each leg, with whether a later one unwrites the variable.
    legs: Vec<(Leg, bool)>,
    effect: Effect,
}

impl Control {
    pub(in crate::builder) fn witness(
        &self,
        outline: Outline,
        effects: HashMap<(usize, Block), Effect>,
    ) -> Arc<dyn Witness> {
        Arc::new(Paths { outline, dispatches: Dispatches::new(&self.dispatches), effects })
    }
}

impl Paths {
    fn effect(&self, variable: usize, block: Block) -> Effect {
        match self.effects.get(&(variable, block)) {
            Some(&effect) => effect,
            None if variable != ANY_PATH && self.outline.writes(variable, block) => Effect::Writes,
            None => Effect::Nothing,
        }
    }

    /// Searches breadth first from `start` back to the top of `from`, and returns the first place
    /// there that `is_enough`, or else any. `pass` says what a leg makes of a place's flag, if a
    /// path may take that leg.
    fn search(
        &self,
        (from, start): (Block, Place),
        is_enough: impl Fn(bool) -> bool,
        mut pass: impl FnMut(Leg, bool) -> Option<bool>,
    ) -> Option<(Place, Trail)> {
        let (mut trail, mut queue) = (Trail::from([(start, None)]), VecDeque::from([start]));
        let mut found = None;
        while let Some(place @ (point, is_unwritten)) = queue.pop_front() {
            if point == Point::Block(from) {
                found = Some(place);
                if is_enough(is_unwritten) {
                    break;
                }
                continue;
            }
            let incoming = |block| self.outline.incoming(block).iter().copied();
            self.dispatches.step_back(point, incoming, |leg, earlier| {
                if let Some(flag) = pass(leg, is_unwritten)
                    && trail.try_insert((earlier, flag), Some((leg, place))).is_ok()
                {
                    queue.push_back((earlier, flag));
                }
            });
        }
        Some((found?, trail))
    }

    /// A passage from the top of `from` to `end`, given those through the `cleanups` inside it.
    fn passage(
        &self,
        variable: usize,
        (from, end): (Block, Place),
        cleanups: &[Option<Passage>],
    ) -> Option<Passage> {
        // A passage that unwrites the variable suits a path whatever came before the `finally`, so
        // it is preferred. Any passage will do from the entry, or if nothing unwrites.
        let is_content = from == self.outline.entry || self.effects.is_empty();
        let pass = |leg, is_unwritten| {
            let effect = match leg {
                _ if is_unwritten => Effect::Unwrites,
                Leg::Block(block, _) => self.effect(variable, block),
                Leg::Cleanup(index, _) => cleanups.get(index)?.as_ref()?.effect,
            };
            (effect != Effect::Writes).then_some(effect == Effect::Unwrites)
        };
        let (first, trail) = self.search((from, end), |it| it || is_content, pass)?;
        let steps = core::iter::successors(trail[&first], |(_, next)| trail[next]);
        Some(Passage {
            legs: steps.map(|(leg, next)| (leg, next.1)).collect(),
            effect: if first.1 { Effect::Unwrites } else { Effect::Nothing },
        })
    }

    /// A passage through the code of each `finally`, where there is one.
    fn cleanups(&self, variable: usize) -> Vec<Option<Passage>> {
        let mut cleanups = Vec::new();
        for &Dispatch { start, end, .. } in &self.dispatches.all {
            let effect = self.effect(variable, end);
            let ends = (start, (Point::Block(end), effect == Effect::Unwrites));
            let is_open = effect != Effect::Writes;
            cleanups.push(is_open.then(|| self.passage(variable, ends, &cleanups)).flatten());
        }
        cleanups
    }

    /// `Writes` if some path between the tops of two blocks leaves `variable` written, and
    /// otherwise `Nothing` if some path leaves it alone.
    fn best_effect(&self, variable: usize, [from, to]: [Block; 2], cleanups: &[Effect]) -> Effect {
        let mut has_write = false;
        let pass = |leg, _| {
            let effect = match leg {
                Leg::Block(block, _) => self.effect(variable, block),
                Leg::Cleanup(index, _) => cleanups.get(index).copied().unwrap_or(Effect::Nothing),
            };
            has_write |= effect == Effect::Writes;
            (!has_write && effect == Effect::Nothing).then_some(false)
        };
        let found = self.search((from, (Point::Block(to), false)), |_| false, pass);
        match found {
            _ if has_write => Effect::Writes,
            Some(_) => Effect::Nothing,
            None => Effect::Unwrites,
        }
    }
}

impl Witness for Paths {
    fn route(&self, variable: usize, to: Block) -> Route {
        let cleanups = self.cleanups(variable);
        let any_cleanups = core::cell::LazyCell::new(|| self.cleanups(ANY_PATH));
        let legs_of = |passage: &Option<Passage>, is_unwritten: bool| {
            let legs = passage.iter().flat_map(|it| &it.legs).rev();
            legs.map(|&(leg, flag)| (leg, flag || is_unwritten)).collect::<Vec<_>>()
        };
        let ends = (self.outline.entry, (Point::Block(to), false));
        let (mut route, mut pending) = (Route::default(), vec![(Leg::Block(to, None), false)]);
        pending.extend(legs_of(&self.passage(variable, ends, &cleanups), false));
        while let Some((leg, is_unwritten)) = pending.pop() {
            match leg {
                Leg::Block(block, branch) => {
                    route.blocks.push(block);
                    route.branches.extend(branch);
                }
                Leg::Cleanup(index, gate) => {
                    let after = gate.into_iter().chain([self.dispatches.all[index].end]);
                    pending.extend(after.map(|block| (Leg::Block(block, None), is_unwritten)));
                    let passages = if is_unwritten { &*any_cleanups } else { &cleanups };
                    pending.extend(legs_of(&passages[index], is_unwritten));
                }
            }
        }
        route
    }

    fn may_be_written(&self, variable: usize, to: Block) -> bool {
        let mut cleanups = Vec::new();
        for &Dispatch { start, end, .. } in &self.dispatches.all {
            cleanups.push(match self.effect(variable, end) {
                Effect::Nothing => self.best_effect(variable, [start, end], &cleanups),
                effect => effect,
            });
        }
        self.best_effect(variable, [self.outline.entry, to], &cleanups) == Effect::Writes
    }

    fn block_name(&self, block: Block) -> &str {
        self.outline.block_name(block)
    }
}
