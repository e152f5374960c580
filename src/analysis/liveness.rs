//! Which values are live where, in two passes and with no iteration (Brandner et al., 2011).
//!
//! The first pass leaves out the edges that close loops. The second spreads what is live at a
//! header over its loop. Neighbouring blocks share most of their sets, so those are stored once.

use alloc::vec::Vec;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Subject;
use super::shared_sets::{Set, SharedSets};
use crate::graph::{Adjacency, NONE, Nest};
use crate::ir::{Block, Dialect, Function, Skeleton, Value};

impl<D: Dialect> Function<D> {
    /// The values that are still needed at each end of each reachable block.
    ///
    /// ```
    #[doc = super::example!()]
    /// let liveness = function.liveness();
    /// assert!(liveness.is_live_out(n, body));
    /// assert!(liveness.live_in(exit).eq([n]));
    /// ```
    pub fn liveness(&self) -> Liveness<'_> {
        Liveness::new(self)
    }
}

/// The result of [`Function::liveness`].
///
/// A value is live *into* a block if a path from there reaches a use before the definition, so a
/// block's own parameters are not. It is live *out of* a block if it is live into a successor. An
/// edge's arguments are used by its terminator, so passing a value does not make it live out.
/// Undefined values are never live.
pub struct Liveness<'f> {
    sets: SharedSets,
    live_in: SecondaryMap<Block, Set>,
    live_out: SecondaryMap<Block, Set>,
    /// The values that are used outside their blocks, each after those that dominate it.
    values: Vec<Value>,
    numbers: SecondaryMap<Value, u32>,
    subject: Subject<'f>,
}

impl<'f> Liveness<'f> {
    fn new(function: &'f Skeleton) -> Self {
        let graph = function.block_graph();
        let nest = Nest::new(&graph);
        let (mut liveness, first_numbers) = Self::with_numbers(function, &nest);
        liveness.flow_backwards(function, &graph, &nest, &first_numbers);
        liveness.spread_over_loops(&nest);
        liveness
    }

    /// Whether `value` is live into `block`, in logarithmic time.
    #[track_caller]
    pub fn is_live_in(&self, value: Value, block: Block) -> bool {
        self.contains(self.live_in[self.subject.block(block)], self.subject.value(value))
    }

    /// Whether `value` is live out of `block`, in logarithmic time.
    #[track_caller]
    pub fn is_live_out(&self, value: Value, block: Block) -> bool {
        self.contains(self.live_out[self.subject.block(block)], self.subject.value(value))
    }

    /// The values that are live into `block`, in the order of their definitions.
    #[track_caller]
    pub fn live_in(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        self.members(self.live_in[self.subject.block(block)])
    }

    /// The values that are live out of `block`, in the order of their definitions.
    #[track_caller]
    pub fn live_out(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        self.members(self.live_out[self.subject.block(block)])
    }

    fn contains(&self, set: Set, value: Value) -> bool {
        self.numbers[value] != NONE && self.sets.contains(set, self.numbers[value])
    }

    fn members(&self, set: Set) -> impl Iterator<Item = Value> + '_ {
        self.sets.members(set).map(|it| self.values[it as usize])
    }

    /// Numbers the values, and gives each block's first number. The values that are live into a
    /// block dominate it, so their numbers are all lower.
    fn with_numbers(function: &'f Skeleton, nest: &Nest) -> (Self, SecondaryMap<Block, u32>) {
        let blocks = nest.postorder.iter().rev().map(|&it| function.handle(it));
        let mut escapes = SecondaryMap::<Value, bool>::new();
        for block in blocks.clone() {
            used_from_elsewhere(function, block).for_each(|value| escapes[value] = true);
        }
        let mut values = Vec::new();
        let mut numbers = SecondaryMap::with_default(NONE);
        let mut first_numbers = SecondaryMap::new();
        for block in blocks.clone() {
            first_numbers[block] = values.len() as u32;
            let results = function.insts(block).flat_map(|it| function.results(it));
            let defined = function.params(block).iter().copied().chain(results);
            for value in defined.filter(|&it| escapes[it]) {
                numbers[value] = values.len() as u32;
                values.push(value);
            }
        }
        let liveness = Self {
            sets: SharedSets::new(values.len() as u32),
            live_in: SecondaryMap::new(),
            live_out: SecondaryMap::new(),
            values,
            numbers,
            subject: Subject::of(function),
        };
        (liveness, first_numbers)
    }

    fn flow_backwards(
        &mut self,
        function: &Skeleton,
        graph: &Adjacency,
        nest: &Nest,
        first_numbers: &SecondaryMap<Block, u32>,
    ) {
        let mut used = Vec::new();
        for &node in &nest.postorder {
            let block = function.handle(node);
            // An edge into the middle of a loop needs all that the header needs.
            let entered = nest.forward(graph, node).map(Block::new);
            let live_out =
                entered.fold(Set::default(), |set, next| self.sets.union(set, self.live_in[next]));
            used.clear();
            used.extend(used_from_elsewhere(function, block).map(|it| self.numbers[it]));
            used.retain(|&number| number != NONE);
            used.sort_unstable();
            let passing = self.sets.below(live_out, first_numbers[block]);
            self.live_in[block] = self.sets.with(passing, &used);
            self.live_out[block] = live_out;
        }
    }

    fn spread_over_loops(&mut self, nest: &Nest) {
        for &node in nest.postorder.iter().rev() {
            let block = Block::new(node);
            let outer = nest.parent(node).map(Block::new);
            let mut throughout = outer.map_or(Set::default(), |it| self.live_in[it]);
            self.live_in[block] = self.sets.union(self.live_in[block], throughout);
            if nest.is_header[node] {
                throughout = self.live_in[block];
            }
            self.live_out[block] = self.sets.union(self.live_out[block], throughout);
        }
    }
}

fn used_from_elsewhere(function: &Skeleton, block: Block) -> impl Iterator<Item = Value> + '_ {
    let used = function.uses_in(block).map(|(_, value)| value);
    used.filter(move |&value| function.defining_block(value).is_some_and(|it| it != block))
}
