//! Which phis can yield only one value.
//!
//! Draw an edge from each value to the phis that it flows into, and from a root to every other kind
//! of value. A phi is redundant exactly if some value dominates it in that graph. The highest such
//! value is the phi's *origin*, and any other value is its own.

use alloc::{collections::BTreeMap, vec::Vec};

use super::reachable::reachable_blocks;
use crate::dominators::{DominatorTree, Graph};
use crate::entity::{EntityRef, EntitySet, SecondaryMap, entity_impl};
use crate::{Block, Definition, Dialect, Edge, Function, Kind, Value};

/// Whether the argument at this position of an edge may not be the origin of its parameter. It is
/// asked only about the edges of an op, a call or a throw.
type IsHidden<D> = fn(&Function<D>, Edge, usize) -> bool;

/// Finds origins on request, and looks at each phi once. Unreachable edges do not count.
pub(super) struct Origins<D: Dialect> {
    reachable: EntitySet<Block>,
    is_hidden: IsHidden<D>,
    settled: EntitySet<Value>,
    redundant: BTreeMap<Value, Value>,
    /// The values in the current graph. Each one's node is its position plus one.
    values: Vec<Value>,
    /// An entry holds only if `values` agrees with it.
    positions: SecondaryMap<Value, u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Node(u32);
entity_impl!(Node);

const ROOT: Node = Node(0);

/// Edges, sorted by the nodes that they leave.
struct Flow(Vec<(Node, Node)>);

impl Graph for Flow {
    type Node = Node;

    fn entry(&self) -> Node {
        ROOT
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        let edges = &self.0[self.0.partition_point(|edge| edge.0.0 < node.0)..];
        edges.iter().map_while(move |&(from, to)| (from == node).then_some(to))
    }
}

impl<D: Dialect> Origins<D> {
    pub(super) fn new(function: &Function<D>, is_hidden: IsHidden<D>) -> Self {
        Self {
            reachable: reachable_blocks(function),
            is_hidden,
            settled: EntitySet::new(),
            redundant: BTreeMap::new(),
            values: Vec::new(),
            positions: SecondaryMap::new(),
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
        let mut edges = self.draw_edges(function);
        if edges.iter().all(|&(from, _)| from == ROOT) {
            return;
        }
        edges.sort_unstable_by_key(|edge| edge.0.0);
        let tree = DominatorTree::new(&Flow(edges));
        for node in tree.preorder() {
            if let Some(parent) = tree.parent(node).filter(|&it| it != ROOT) {
                let [phi, above] = [node, parent].map(|it| self.values[it.index() - 1]);
                self.redundant.insert(phi, self.of(above));
            }
        }
    }

    /// Walks back from the values in the graph. An earlier origin is a source like any other.
    fn draw_edges(&mut self, function: &Function<D>) -> Vec<(Node, Node)> {
        let (mut edges, mut node) = (Vec::with_capacity(2 * self.values.len()), ROOT);
        let mut inputs = Vec::new();
        while let Some(&value) = self.values.get(node.index()) {
            node.0 += 1;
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
            let end = function.terminator(function.source(edge));
            let may_throw =
                |it| matches!(function.kind(it), Kind::Op(_) | Kind::Call(_) | Kind::Throw);
            if end.is_some_and(may_throw) && (self.is_hidden)(function, edge, position) {
                return false;
            }
            let input = self.of(function.args(edge)[position]);
            if let Some(Definition::Result(..)) = function.definition(input)
                && *only_result.get_or_insert(input) != input
            {
                return false;
            }
            inputs.push(input);
        }
        true
    }

    fn node(&mut self, value: Value) -> Node {
        let position = &mut self.positions[value];
        if self.values.get(*position as usize) != Some(&value) {
            *position = self.values.len() as u32;
            self.values.push(value);
        }
        Node(*position + 1)
    }
}

/// If an edge passes a result of its own terminator at `position`, whether that is the exception.
pub(super) fn passes_own_result<D: Dialect>(
    function: &Function<D>,
    edge: Edge,
    position: usize,
) -> Option<bool> {
    let end = function.terminator(function.source(edge))?;
    let own = function.results(end).rev().position(|it| it == function.args(edge)[position]);
    own.map(|from_last| from_last == 0)
}
