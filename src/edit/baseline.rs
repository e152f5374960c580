//! Keeping the locations of variables true when edges change.
//!
//! `locations` follows marks along paths, so changing the paths changes its answers:
//!
//! ```text
//! entry: #set x = %p; branch %c, copy, other
//! copy:  #set x = %q; jump end          it has no code, so a pass may lead the branch past it
//! end:   return                         and then the only path says that `x` is `%p`
//! ```
//!
//! The editor cannot tell whether such an edit keeps the program's meaning, so it takes no risk.
//! Before the first edit of an edge, it records a *baseline*: what the marks say at every point. It
//! then keeps one rule: **where an edge brings anything else for a variable than the baseline has at
//! its target, the target begins with a mark for that variable.** A mark that is added for this rule
//! says "none". So no edge, and no loss of an edge, makes a location differ from the baseline,
//! except by making it "none".
//!
//! The baseline names the values of its own time, and is only ever compared with itself. So it
//! needs no care when values are replaced or cloned.

use alloc::{boxed::Box, vec, vec::Vec};

use cranelift_entity::EntityRef;
use hashbrown::{HashMap, HashSet};

use super::Editor;
use super::change::Change;
use crate::analysis::holdings::{Held, Holdings};
use crate::ir::{Block, Dialect, Edge, Inst, Skeleton, SourceVar};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Point {
    /// Ahead of all the marks of a block.
    Top(Block),
    /// Behind the marks in front of an instruction.
    At(Inst),
    /// Behind all the marks of a block that has lost its terminator in the middle of an edit.
    End(Block),
}

/// A block gets its baseline when an edge leads there from a block that has one. So every reachable
/// block has a baseline.
pub(super) struct Baseline {
    holdings: Holdings,
    /// What holds at the points that edits have made or moved.
    edited: HashMap<Point, Held>,
}

impl Baseline {
    fn new(function: &Skeleton) -> Self {
        Self { holdings: function.holdings_as_marked(), edited: HashMap::new() }
    }

    fn get(&self, point: Point) -> Option<Held> {
        self.edited.get(&point).copied().or_else(|| match point {
            Point::Top(block) => self.holdings.top(block),
            Point::At(inst) => Some(self.holdings.at(inst)),
            Point::End(_) => None,
        })
    }

    /// Sets what is held at `point`, and returns the old entry, with which the change can be
    /// undone.
    pub(super) fn replace(&mut self, point: Point, held: Option<Held>) -> Option<Held> {
        match held {
            Some(held) => self.edited.insert(point, held),
            None => self.edited.remove(&point),
        }
    }

    /// What `edge` brings, if its source has a baseline.
    fn along(&self, function: &Skeleton, edge: Edge) -> Option<Held> {
        self.get(Point::Top(function.source(edge)))?;
        self.get(Point::At(function.edge_inst(edge)))
    }

    /// The variables that need a mark at the top of `block` for the sake of these `edges` into it.
    fn lacking_marks(
        &self,
        function: &Skeleton,
        block: Block,
        edges: &mut dyn Iterator<Item = Edge>,
    ) -> Vec<SourceVar> {
        let Some(mut previous) = self.get(Point::Top(block)) else {
            return Vec::new();
        };
        // Comparing each edge with the one before finds the same variables as comparing each with
        // the top, but neighbours differ in far fewer.
        let mut differing = HashSet::new();
        for held in edges.filter_map(|edge| self.along(function, edge)) {
            let differences = self.holdings.differences(previous, held);
            differing.extend(differences.map(|(var, _)| SourceVar::new(var)));
            previous = held;
        }
        if let Some(first) = function.insts(block).next().filter(|_| !differing.is_empty()) {
            function.marks(first).for_each(|(var, _)| _ = differing.remove(&var));
        }
        let mut vars = Vec::from_iter(differing);
        vars.sort_unstable();
        vars
    }

    /// The marks that make the rule hold for every edge, unless they are too many.
    fn all_lacking_marks(&self, function: &Skeleton) -> Option<Vec<(Block, Vec<SourceVar>)>> {
        let mut allowed = function.most_added_marks();
        let lacking = function.blocks().map(|block| {
            let vars = self.lacking_marks(function, block, &mut function.incoming(block));
            allowed = allowed.checked_sub(vars.len())?;
            Some((block, vars))
        });
        lacking.collect()
    }

    /// What holds at each point of `block`, if `top` holds as control enters it.
    fn trace(&mut self, function: &Skeleton, block: Block, top: Held) -> Vec<(Point, Held)> {
        let (mut held, mut points) = (top, vec![(Point::Top(block), top)]);
        for inst in function.insts(block) {
            for mark in function.mark_ids(inst) {
                let var = function.marked_var(mark).as_u32();
                held = self.holdings.with(held, var, function.named_value(mark));
            }
            points.push((Point::At(inst), held));
        }
        points
    }
}

impl<D: Dialect> Editor<'_, D> {
    /// Records the baseline, unless that is done. Call it before an edit changes any path.
    pub(super) fn record_baseline(&mut self) {
        if self.baseline.is_some() || self.source_vars().len() == 0 {
            return;
        }
        let mut baseline = Baseline::new(self);
        if let Some(lacking) = baseline.all_lacking_marks(self) {
            lacking.into_iter().for_each(|(block, vars)| self.mark_none(block, vars));
        } else {
            for mark in Vec::from_iter(self.all_marks()) {
                self.change(Change::SetMarked(mark, None));
            }
            baseline = Baseline::new(self);
        }
        self.change(Change::SetBaseline(Some(Box::new(baseline))));
    }

    /// Makes the rule hold for an edge that is new, or has a new target.
    pub(super) fn compare_with_baseline(&mut self, edge: Edge) {
        if self.baseline.is_none() {
            return;
        }
        let mut edges = vec![edge];
        while let (Some(edge), Some(baseline)) = (edges.pop(), &mut self.baseline) {
            let function = &self.function.skeleton;
            let target = function.target(edge);
            if baseline.get(Point::Top(target)).is_some() {
                let vars = baseline.lacking_marks(function, target, &mut [edge].into_iter());
                self.mark_none(target, vars);
            } else if let Some(top) = baseline.along(function, edge) {
                edges.extend(function.outgoing(target));
                for (point, held) in baseline.trace(function, target, top) {
                    self.change(Change::SetHeld(point, Some(held)));
                }
            }
        }
    }

    /// Gives the points that `change`, which is about to be made, brings their part of the baseline.
    pub(super) fn extend_baseline(&mut self, change: &Change<D>) {
        match *change {
            Change::PlaceInst(inst, block, next) => {
                let from = next.map_or(Point::End(block), |it| self.point_ahead_of_marks(it));
                self.copy_baseline(block, from, Point::At(inst));
            }
            Change::UnplaceInst(inst) if self.next_inst(inst).is_none() => {
                let block = self.inst_block(inst);
                self.copy_baseline(block, Point::At(inst), Point::End(block));
            }
            Change::Split { first, tail } => {
                let (head, seam) = (self.inst_block(first), self.point_ahead_of_marks(first));
                self.copy_baseline(head, seam, Point::End(head));
                self.copy_baseline(head, seam, Point::Top(tail));
            }
            _ => {}
        }
    }

    /// Says that the same holds at `to` as at `from`, which is a point of `block`.
    pub(super) fn copy_baseline(&mut self, block: Block, from: Point, to: Point) {
        let baseline = self.baseline.as_ref().filter(|it| it.get(Point::Top(block)).is_some());
        if let Some(held) = baseline.and_then(|it| it.get(from)) {
            self.change(Change::SetHeld(to, Some(held)));
        }
    }

    fn point_ahead_of_marks(&self, inst: Inst) -> Point {
        self.previous_inst(inst).map_or(Point::Top(self.inst_block(inst)), Point::At)
    }

    fn mark_none(&mut self, block: Block, vars: Vec<SourceVar>) {
        self.add_marks(self.top_of(block), vars.into_iter().map(|var| (var, None)));
    }
}
