//! Which value each of a set of holders, such as variables or slots, is sure to have where.
//!
//! A holder has a value at a point if the last assignment on every path there gave it that value.
//! The search sweeps over the blocks until nothing changes. That takes about two sweeps more than
//! the loops are deep, however many there are. For a deeper nest, one pass works from a summary of
//! what each loop assigns.

use alloc::{vec, vec::Vec};

use cranelift_entity::{EntityRef, SecondaryMap};

use super::shared_maps::{MIXED, Map, SharedMaps};
use super::trie::EMPTY;
use crate::budgets::MOST_SWEEPS;
use crate::graph::Nest;
use crate::ir::{Block, Edge, Inst, Skeleton, Value};

/// A moment at which holders can be assigned.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    /// Between an instruction and the one before it, or the top of its block.
    Before(Inst),
    Along(Edge),
}

/// Holders by number, each with its new value.
pub(crate) type Assignments = Vec<(u32, Option<Value>)>;

/// What all the holders have at one point. Only the [`Holdings`] that made it can read it.
#[derive(Clone, Copy)]
pub(crate) struct Held(Map);

pub(crate) struct Holdings {
    maps: SharedMaps,
    /// What holds as control enters each reachable block.
    tops: SecondaryMap<Block, Option<Map>>,
    /// What holds as each instruction begins. Nothing does in unreachable code.
    at: SecondaryMap<Inst, Map>,
}

impl Holdings {
    /// `assign` adds what happens at a moment, in order.
    pub(crate) fn new(
        function: &Skeleton,
        holder_count: usize,
        mut assign: impl FnMut(Moment, &mut Assignments),
    ) -> Self {
        let maps = SharedMaps::new(holder_count as u32);
        let found = Self { maps, tops: SecondaryMap::new(), at: SecondaryMap::new() };
        let mut search = Search { function, assign: &mut assign, assignments: Vec::new(), found };
        if holder_count > 0 && !search.sweep() {
            search.pass_with_summaries();
        }
        search.found
    }

    /// What `holder` has as `inst` begins, as a bare index.
    pub(crate) fn get(&self, inst: Inst, holder: usize) -> Option<Value> {
        let value = self.maps.get(self.at[inst], holder as u32)?;
        Some(Value::new(value as usize))
    }

    /// The holders that differ at `inst` from what they have at `since`, or from having nothing.
    pub(crate) fn changes(
        &self,
        since: Option<Inst>,
        inst: Inst,
    ) -> impl Iterator<Item = (usize, Option<usize>)> {
        self.differences(since.map_or(Held(EMPTY), |it| self.at(it)), self.at(inst))
    }

    /// What holds as `inst` begins.
    pub(crate) fn at(&self, inst: Inst) -> Held {
        Held(self.at[inst])
    }

    /// What holds ahead of all the assignments in `block`, if that is reachable.
    pub(crate) fn top(&self, block: Block) -> Option<Held> {
        self.tops[block].map(Held)
    }

    /// What holds after one more assignment.
    pub(crate) fn with(&mut self, held: Held, holder: u32, value: Option<Value>) -> Held {
        Held(self.maps.with(held.0, holder, value.map(|it| it.index)))
    }

    /// The holders for which `new` differs from `old`, each with what it has in `new`.
    pub(crate) fn differences(
        &self,
        old: Held,
        new: Held,
    ) -> impl Iterator<Item = (usize, Option<usize>)> {
        let changes = self.maps.changes(old.0, new.0);
        changes.map(|(holder, value)| (holder as usize, value.map(|it| it as usize)))
    }

    /// What two paths have in common, where `None` stands for no path.
    fn meet(&mut self, a: Option<Map>, b: Option<Map>) -> Option<Map> {
        a.zip(b).map(|(a, b)| self.maps.meet(a, b)).or(a).or(b)
    }
}

struct Search<'a> {
    function: &'a Skeleton,
    assign: &'a mut dyn FnMut(Moment, &mut Assignments),
    assignments: Assignments,
    found: Holdings,
}

impl Search<'_> {
    /// Finds the exact answer, or returns false if that takes too many sweeps.
    ///
    /// A change at a loop's header waits for the next sweep. If the search went back at once, it
    /// would visit an interpreter's loop again for each of its cases.
    fn sweep(&mut self) -> bool {
        let function = self.function;
        let order = function.reverse_postorder();
        let mut is_stale = SecondaryMap::<Block, bool>::new();
        self.found.tops[function.entry()] = Some(EMPTY);
        is_stale[function.entry()] = true;
        for _ in 0..MOST_SWEEPS.get() {
            for &block in &order {
                if !core::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let end = self.pass_through(block);
                for &edge in function.outgoing(block) {
                    let arriving = self.pass(end, Moment::Along(edge));
                    let target = function.target(edge);
                    is_stale[target] |= self.arrive(target, arriving);
                }
            }
            if !is_stale.values().any(|&it| it) {
                return true;
            }
        }
        false
    }

    /// Visits each block once, and never follows an edge back to a header.
    ///
    /// A holder keeps its value at a header if it has that value on every edge into the loop, and
    /// the loop assigns it no other. Unlike the sweeps, this misses that a loop restores a value.
    fn pass_with_summaries(&mut self) {
        let (function, graph) = (self.function, self.function.block_graph());
        let nest = Nest::new(&graph);
        let (summaries, side_entries) = (self.summarize(&nest), nest.side_entries(&graph));
        // For each header, what the edges that enter its loop elsewhere have in common.
        let mut from_side = vec![None; graph.node_count()];
        self.found.tops.clear();
        self.found.tops[function.entry()] = Some(EMPTY);
        for &node in nest.postorder.iter().rev() {
            let block = function.handle(node);
            if !side_entries[node].is_empty() {
                // An edge that enters several loops is listed at the outermost.
                let outer = nest.parent(node).and_then(|it| from_side[it]);
                from_side[node] = self.found.meet(from_side[node], outer);
            }
            if nest.is_header[node] {
                let entering = self.found.meet(self.found.tops[block], from_side[node]);
                let kept = entering.map(|it| self.found.maps.agreeing(it, summaries[node]));
                self.found.tops[block] = kept;
            }
            let end = self.pass_through(block);
            for (&edge, number) in function.outgoing(block).iter().zip(graph.edges(node)) {
                let Some(entered) = nest.entry(number) else { continue };
                let arriving = self.pass(end, Moment::Along(edge));
                let target = function.target(edge);
                self.arrive(target, arriving);
                if entered != target.index() {
                    from_side[entered] = self.found.meet(from_side[entered], Some(arriving));
                }
            }
        }
    }

    /// For each header, the holders that its loop assigns, each with its only value or [`MIXED`].
    fn summarize(&mut self, nest: &Nest) -> Vec<Map> {
        let (function, maps) = (self.function, &mut self.found.maps);
        let mut summaries = vec![EMPTY; nest.depths.len()];
        for &node in nest.postorder.iter().filter(|&&it| nest.depths[it] > 0) {
            let block = function.handle(node);
            let edges = function.outgoing(block).iter().map(|&it| Moment::Along(it));
            for moment in function.insts(block).map(Moment::Before).chain(edges) {
                (self.assign)(moment, &mut self.assignments);
            }
            for (holder, value) in self.assignments.drain(..) {
                let single = maps.with(EMPTY, holder, Some(value.map_or(MIXED, |it| it.index)));
                summaries[node] = maps.unite(summaries[node], single);
            }
            if let Some(outer) = nest.parent(node) {
                summaries[outer] = maps.unite(summaries[outer], summaries[node]);
            }
        }
        summaries
    }

    /// Notes what holds at each instruction of `block`, and returns what holds at its end.
    fn pass_through(&mut self, block: Block) -> Map {
        let mut map = self.found.tops[block].expect("a predecessor comes first");
        for inst in self.function.insts(block) {
            map = self.pass(map, Moment::Before(inst));
            self.found.at[inst] = map;
        }
        map
    }

    fn pass(&mut self, map: Map, moment: Moment) -> Map {
        (self.assign)(moment, &mut self.assignments);
        let assignments = self.assignments.drain(..);
        assignments.fold(Held(map), |held, (holder, value)| self.found.with(held, holder, value)).0
    }

    /// Returns whether this changes what holds at the top of `block`.
    fn arrive(&mut self, block: Block, arriving: Map) -> bool {
        let old = self.found.tops[block];
        self.found.tops[block] = self.found.meet(old, Some(arriving));
        self.found.tops[block] != old
    }
}
