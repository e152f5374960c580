//! Which phis can yield only one value.
//!
//! Draw an edge from each value to the phis that it flows into, and from a root to every other kind
//! of value. A phi is redundant exactly if some value dominates it in that graph. The highest such
//! value is the phi's *origin*, and any other value is its own.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

use super::reachable::reachable_blocks;
use crate::entity::{EntityRef, EntitySet};
use crate::graph::Groups;
use crate::graph::dominators::SemiNca;
use crate::{Block, Definition, Dialect, Function, Inst, Value};

/// Finds origins on request, and looks at each phi once. Unreachable edges do not count.
pub(super) struct Origins<D: Dialect> {
    reachable: EntitySet<Block>,
    /// Whether the result at this position of a terminator may not be an origin.
    is_hidden: fn(&Function<D>, Inst, usize) -> bool,
    settled: EntitySet<Value>,
    redundant: HashMap<Value, Value>,
    /// The values in the current graph. Each one's node is its position plus one.
    values: Vec<Value>,
    /// By value. An entry holds only if `values` agrees with it.
    positions: Vec<u32>,
}

const ROOT: u32 = 0;

impl<D: Dialect> Origins<D> {
    pub(super) fn new(
        function: &Function<D>,
        is_hidden: fn(&Function<D>, Inst, usize) -> bool,
    ) -> Self {
        Self {
            reachable: reachable_blocks(function),
            is_hidden,
            settled: EntitySet::with_capacity(function.value_bound()),
            redundant: HashMap::new(),
            values: Vec::new(),
            positions: vec![0; function.value_bound()],
        }
    }

    /// The origin of a value that has been [settled](Self::settle).
    pub(super) fn of(&self, value: Value) -> Value {
        self.redundant.get(&value).copied().unwrap_or(value)
    }

    /// Finds the origins of `values`, and of all that flows into them.
    pub(super) fn settle(&mut self, function: &Function<D>, values: &[Value]) {
        self.values.clear();
        self.values.reserve(2 * values.len());
        for &value in values {
            self.node(self.of(value));
        }
        let edges = self.draw_edges(function);
        let (successors, mut tree) = (
            Groups::new(self.values.len() + 1, &edges),
            SemiNca::default(),
        );
        tree.run(ROOT, |node| successors[node as usize].iter().copied());
        for (node, parent) in tree.parents().filter(|&(_, parent)| parent != ROOT) {
            let [phi, above] = [node, parent].map(|it| self.values[it as usize - 1]);
            self.redundant.insert(phi, self.of(above));
        }
    }

    /// Walks back from the values in the graph. An earlier origin is a source like any other.
    fn draw_edges(&mut self, function: &Function<D>) -> Vec<(u32, u32)> {
        let (mut edges, mut node) = (Vec::with_capacity(2 * self.values.len()), ROOT);
        let mut inputs = Vec::new();
        while let Some(&value) = self.values.get(node as usize) {
            node += 1;
            match function.definition(value) {
                Some(Definition::Param(block, position))
                    if block != function.entry()
                        && self.settled.insert(value)
                        && self.list_inputs(function, block, position, &mut inputs) =>
                {
                    edges.extend(inputs.iter().map(|&input| (self.node(input), node)));
                }
                _ => edges.push((ROOT, node)),
            }
        }
        edges
    }

    /// Lists a phi's inputs, unless they plainly show that it is its own origin, as most do.
    fn list_inputs(
        &self,
        function: &Function<D>,
        block: Block,
        position: usize,
        inputs: &mut Vec<Value>,
    ) -> bool {
        let mut only_result = None;
        inputs.clear();
        for edge in function.incoming(block) {
            if !self.reachable.contains(function.source(edge)) {
                continue;
            }
            let input = self.of(function.args(edge)[position]);
            if let Some(Definition::Result(inst, position)) = function.definition(input)
                && (*only_result.get_or_insert(input) != input
                    || function.is_terminator(inst) && (self.is_hidden)(function, inst, position))
            {
                return false;
            }
            inputs.push(input);
        }
        true
    }

    fn node(&mut self, value: Value) -> u32 {
        let position = &mut self.positions[value.index()];
        if self.values.get(*position as usize) != Some(&value) {
            *position = self.values.len() as u32;
            self.values.push(value);
        }
        *position + 1
    }
}
