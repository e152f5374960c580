//! A graph with its edges turned round, whose dominators are the post-dominators of the original.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;

use super::{DepthFirst, Graph, Groups};

/// Its entry is one more node, which stands for all that lies beyond the exits.
pub(crate) struct Reversed<Node> {
    predecessors: Groups<Node>,
    outside: Node,
    exits: Vec<Node>,
}

impl<Node: EntityRef> Reversed<Node> {
    /// Reverses the edges that leave `nodes`. The index of `outside` is above all others.
    pub(crate) fn new(
        graph: &impl Graph<Node = Node>,
        nodes: &[Node],
        outside: Node,
        is_exit: impl Fn(Node) -> bool,
    ) -> Self {
        let mut edges = Vec::with_capacity(nodes.len());
        for &node in nodes {
            edges.extend(graph.successors(node).map(|next| (next.index() as u32, node)));
        }
        Self {
            predecessors: Groups::new(outside.index(), &edges),
            outside,
            exits: nodes.iter().copied().filter(|&it| is_exit(it)).collect(),
        }
    }

    /// Gives each loop with no way out an exit, at its first node in the original's `postorder`.
    ///
    /// As in Kosaraju's algorithm, the backward search finishes last with a node that leads to no
    /// other component. So only such loops get an exit, and never the code before them.
    pub(crate) fn add_exits_of_endless_loops(&mut self, postorder: &[Node]) {
        let predecessors = |node: Node| self.predecessors[node.index()].iter().copied();
        let mut backward = DepthFirst::new();
        let mut leaving = DepthFirst::new();
        for &node in postorder {
            backward.extend(node, predecessors);
        }
        for &exit in &self.exits {
            leaving.extend(exit, predecessors);
        }
        for &node in backward.postorder.iter().rev() {
            if !leaving.has_met(node) {
                leaving.extend(node, predecessors);
                self.exits.push(node);
            }
        }
    }
}

impl<Node: EntityRef> Graph for Reversed<Node> {
    type Node = Node;

    fn entry(&self) -> Node {
        self.outside
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        let next =
            if node == self.outside { &self.exits[..] } else { &self.predecessors[node.index()] };
        next.iter().copied()
    }
}
