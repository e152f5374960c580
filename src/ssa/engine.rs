//! The construction's state and its basic calls, on raw indices that the caller has checked.

use alloc::vec::Vec;
use core::panic::Location;

use cranelift_entity::EntityRef;

use super::Host;
use super::def::{Def, Found};
use super::focus::Focus;
use super::graph::Graph;
use super::handover::Handover;
use super::lookup::Search;
use super::minimize::Minimizer;
use super::phis::{PhiTable, State};
use super::regions::Regions;
use super::renumber::Renumbering;
use super::undefined::WatchedRead;
use super::variables::{Cache, Variables, Write};
use crate::graph::dominators::{NONE, SemiNca};

/// Look-up steps are paid for by the calls that make the function larger. Once the fuel is spent,
/// a look-up leaves an incomplete phi where it stands, for the end to resolve.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    initial: i64,
    per_call: i64,
    /// How many of a variable's writes may be moved to keep them sorted, for one more.
    most_moved: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            initial: 1 << 16,
            per_call: 16,
            most_moved: 512,
        }
    }
}

impl Budget {
    /// A budget that calls do not add to. Tests vary `steps` to reach both fall-backs, alone and
    /// together.
    pub(crate) fn fixed(steps: u32) -> Self {
        Self {
            initial: steps.into(),
            per_call: 0,
            most_moved: steps as usize % 4,
        }
    }
}

const UNLIMITED_FUEL: i64 = i64::MAX / 2;

#[derive(Clone, Default)]
pub(crate) struct Engine {
    pub(super) graph: Graph,
    pub(super) regions: Regions,
    pub(super) focus: Focus,
    pub(super) variables: Variables,
    pub(super) phis: PhiTable,
    pub(super) incomplete_count: usize,
    pub(super) watched_reads: Vec<WatchedRead>,
    pub(super) fuel: i64,
    budget: Budget,

    pub(super) search: Search,
    pub(super) minimizer: Minimizer,
    pub(super) handover: Handover,
    pub(super) semi_nca: SemiNca,
    renumbering: Renumbering,
    old_numbers: Vec<u32>,
}

/// Blocks and edges.
impl Engine {
    pub(crate) fn reset(&mut self, entry: u32) {
        if let Some(tree) = self.regions.enclosing_tree.take() {
            self.renumbering.spare_tree = tree;
        }
        self.graph.reset(entry);
        self.regions.reset();
        self.variables.reset();
        self.variables.set_most_moved(self.budget.most_moved);
        self.phis.reset();
        self.watched_reads.clear();
        (self.incomplete_count, self.fuel) = (0, self.budget.initial);
        self.regions.add(&mut self.graph, entry, 0);
        self.focus.reset(&mut self.graph);
    }

    pub(crate) fn set_budget(&mut self, budget: Budget) {
        (self.budget, self.fuel) = (budget, budget.initial);
        self.variables.set_most_moved(budget.most_moved);
    }

    #[inline]
    pub(crate) fn include_block(&mut self, block: u32) {
        self.graph.include(block);
    }

    /// Must precede the block's writes and outgoing edges.
    #[inline]
    pub(crate) fn begin(&mut self, block: u32) {
        if self.graph[block].number == 0 {
            self.regions.begin(&mut self.graph, block);
        }
    }

    /// Begins `block` if need be, and puts it in focus for reads.
    #[inline(always)]
    pub(crate) fn enter(&mut self, block: u32) {
        // The commonest move is on to a new block that only the one in focus leads to.
        if self.graph[block].number == 0
            && self.graph.only_predecessor(block) == Some(self.focus.block)
        {
            self.regions
                .begin_below(&mut self.graph, block, self.focus.block);
            return self.focus.descend(&mut self.graph, block);
        }
        self.begin(block);
        if block != self.focus.block {
            self.focus
                .move_to(&mut self.graph, &mut self.regions, block);
        }
    }

    /// Adds an edge to an unsealed block, and seals it if that was the last one expected.
    #[inline(always)]
    pub(crate) fn add_edge(&mut self, host: &mut impl Host, from: u32, to: u32) {
        self.fuel += self.budget.per_call;
        self.graph.add_edge(from, to);
        if self.graph[to].edge_count == self.graph[to].expected_edges {
            self.seal_by_count(host, to);
        }
    }

    #[inline(never)]
    fn seal_by_count(&mut self, host: &mut impl Host, block: u32) {
        self.seal(host, block);
    }

    /// Seals an unsealed block when it has `count` edges, which must be no fewer than it has now.
    pub(crate) fn seal_after(&mut self, host: &mut impl Host, block: u32, count: u32) {
        self.graph[block].expected_edges = count;
        if self.graph[block].edge_count == count {
            self.seal(host, block);
        }
    }

    /// Seals an unsealed block.
    #[inline]
    pub(crate) fn seal(&mut self, host: &mut impl Host, block: u32) {
        self.graph.seal(block);
        if self.graph[block].number != 0 {
            self.complete_block(host, block);
        }
    }

    #[inline(never)]
    fn complete_block(&mut self, host: &mut impl Host, block: u32) {
        self.regions.try_to_close(&self.graph, block);
        let mut next = self.graph[block].incomplete;
        while next != NONE {
            let phi = next;
            next = self.phis[phi].link;
            self.complete_announced(host, phi);
        }
    }

    /// If the host knows `phi` and it folds, the host gets to know its replacement too, so that
    /// [`resolve`](Self::resolve) always has an answer.
    fn complete_announced(&mut self, host: &mut impl Host, phi: u32) {
        self.complete(phi);
        if self.phis[phi].value != NONE && !self.phis.is_live(phi) {
            self.variables[self.phis[phi].variable].cache = Cache::EMPTY;
            let replacement = self.phis.identify(Def::phi(phi));
            let value = self.host_value(host, replacement, self.phis[phi].variable);
            if replacement == Def::DEAD {
                self.phis.forward(phi, Def::written(value));
            }
        }
    }

    /// Does the look-ups that were put off, and puts off no more. Returns whether that is news.
    pub(crate) fn catch_up(&mut self, host: &mut impl Host) -> bool {
        if self.fuel > UNLIMITED_FUEL / 2 {
            return false;
        }
        let fuel = core::mem::replace(&mut self.fuel, UNLIMITED_FUEL);
        let mut was_behind = false;
        for phi in self.phis.all() {
            if self.phis[phi].state == State::Incomplete && self.is_sealed(self.phis[phi].block) {
                self.complete_announced(host, phi);
                was_behind = true;
            }
        }
        if !was_behind {
            self.fuel = fuel;
        }
        was_behind
    }

    /// Seals every block and completes every phi.
    pub(crate) fn seal_all(&mut self) {
        self.graph.seal_all();
        if self.incomplete_count == 0 {
            return;
        }
        self.focus.unmark_all(&mut self.graph);
        self.focus.reset(&mut self.graph);
        self.old_numbers.clear();
        self.old_numbers
            .extend(self.regions.nodes.iter().map(|node| node.block));
        self.renumbering
            .run(&mut self.graph, &mut self.regions, &mut self.semi_nca);
        self.variables
            .renumber(|old| self.graph[self.old_numbers[old as usize]].number);
        self.fuel = UNLIMITED_FUEL;
        for phi in self.phis.all() {
            if self.phis[phi].state == State::Incomplete {
                self.complete(phi);
            }
        }
    }

    #[inline]
    pub(crate) fn is_sealed(&self, block: u32) -> bool {
        self.graph[block].is_sealed
    }

    #[inline]
    pub(crate) fn is_reachable(&self, block: u32) -> bool {
        self.graph[block].is_reachable
    }

    #[inline]
    pub(crate) fn has_branched(&self, block: u32) -> bool {
        self.graph[block].has_branched()
    }

    pub(crate) fn edge_count(&self, block: u32) -> u32 {
        self.graph[block].edge_count
    }

    /// How many more edges the block takes before it seals itself, if it will.
    #[inline]
    pub(crate) fn edges_until_seal(&self, block: u32) -> Option<u32> {
        let block = &self.graph[block];
        (block.expected_edges != NONE).then(|| block.expected_edges - block.edge_count)
    }
}

/// Variables.
impl Engine {
    #[inline]
    pub(crate) fn include_variable(&mut self, variable: u32) {
        self.variables.include(variable);
    }

    /// Stops reporting reads of `variable` that may precede its writes.
    pub(crate) fn allow_unwritten(&mut self, variable: u32) {
        self.variables[variable].needs_watching = false;
    }

    /// Whether a read has been given what `variable` holds before any write.
    pub(crate) fn has_been_unwritten(&self, variable: u32) -> bool {
        self.variables[variable].unwritten_value != NONE
    }

    /// Writes in a begun block that has not branched.
    #[inline]
    pub(crate) fn write(&mut self, block: u32, variable: u32, value: u32) {
        let number = self.graph[block].number;
        let data = &mut self.variables[variable];
        // After an undefined read, the variable is still watched so that the read is reported.
        data.needs_watching &= (number != 1) | data.has_reached_entry;
        self.variables
            .record(variable, Write { number, value }, block);
    }

    /// Reads at the end of the block in focus. `tag` comes back if the read proves to be undefined.
    #[inline]
    pub(crate) fn read(
        &mut self,
        host: &mut impl Host,
        variable: u32,
        location: &'static Location<'static>,
        tag: u32,
    ) -> u32 {
        let Cache { block, number, .. } = self.variables[variable].cache;
        // The outcome is hard to predict, so this is one branch and not three.
        if !(self.graph.is_marked(block) & (number >= self.focus.top) | (block == self.focus.block))
        {
            self.fill_cache(host, variable);
        }
        let data = &self.variables[variable];
        if data.needs_watching && data.cache.def.as_written().is_none() {
            let (block, def) = (self.focus.block, data.cache.def);
            self.watched_reads.push(WatchedRead {
                variable,
                block,
                def,
                location,
                tag,
            });
        }
        data.cache.value
    }

    #[inline(never)]
    fn fill_cache(&mut self, host: &mut impl Host, variable: u32) {
        self.fuel += self.budget.per_call;
        let here = self.graph[self.focus.block].number;
        let (stop, written) = self.skip_to_write(variable, here);
        let (def, value) = match written {
            Some(value) => (Def::written(value), value),
            None => {
                let def = self.look_up_above(variable, stop);
                (def, self.host_value(host, def, variable))
            }
        };
        // The higher the block, the more reads the cache serves.
        let data = &mut self.variables[variable];
        let number = if data.last_number <= stop { stop } else { here };
        let block = self.regions.node(number).block;
        let number = if data.last_number <= number {
            number
        } else {
            0
        };
        data.cache = Cache {
            block,
            number,
            def,
            value,
        };
    }

    /// The host's value for a settled definition of `variable`, which is made on first need.
    #[inline(always)]
    pub(super) fn host_value<H: Host>(&mut self, host: &mut H, def: Def, variable: u32) -> u32 {
        let variable = match def.unpack() {
            Found::Written(value) => return value,
            Found::Phi(phi) => {
                let data = self.phis[phi];
                if data.value == NONE {
                    let value = host.new_phi(id(data.block), id(data.variable));
                    self.phis.announce(phi, value.index() as u32);
                }
                return self.phis[phi].value;
            }
            Found::Unwritten(variable) => variable,
            Found::Dead => variable,
        };
        let value = &mut self.variables[variable].unwritten_value;
        if *value == NONE {
            *value = host.unwritten(id(variable)).index() as u32;
        }
        *value
    }

    /// The value that stands for `value`, after the folds so far.
    pub(crate) fn resolve(&mut self, value: u32) -> u32 {
        self.phis.identify(Def::written(value));
        self.peek_resolved(value)
    }

    /// Like [`resolve`](Self::resolve), without shortening the way for next time.
    pub(crate) fn peek_resolved(&self, value: u32) -> u32 {
        let mut def = Def::written(value);
        while self.phis.step(def) != def {
            def = self.phis.step(def);
        }
        self.known_value(def).unwrap_or(value)
    }

    /// The host's value for `def`, if it has been made.
    #[inline]
    pub(super) fn known_value(&self, def: Def) -> Option<u32> {
        let value = match def.unpack() {
            Found::Written(value) => value,
            Found::Phi(phi) => self.phis[phi].value,
            Found::Unwritten(variable) => self.variables[variable].unwritten_value,
            Found::Dead => NONE,
        };
        (value != NONE).then_some(value)
    }
}

#[inline]
pub(super) fn id<Id: EntityRef>(index: u32) -> Id {
    Id::new(index as usize)
}
