//! Depth-first search, and the order of nodes that it gives.

use alloc::{vec, vec::Vec};

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::Graph;

/// The record of a search from one root, or from several in turn.
pub(crate) struct DepthFirst<Node: EntityRef> {
    /// The nodes that were met, in the order in which the search left them.
    pub(crate) postorder: Vec<Node>,
    met: EntitySet<Node>,
}

impl<Node: EntityRef> DepthFirst<Node> {
    pub(crate) fn new() -> Self {
        Self { postorder: Vec::new(), met: EntitySet::new() }
    }

    /// Visits all that `root` reaches, and that no earlier search has met.
    pub(crate) fn extend<I: Iterator<Item = Node>>(
        &mut self,
        root: Node,
        next: impl Fn(Node) -> I,
    ) {
        if !self.met.insert(root) {
            return;
        }
        let mut stack = vec![(root, next(root))];
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(child) = rest.find(|&it| !self.has_met(it)) {
                self.met.insert(child);
                stack.push((child, next(child)));
            } else {
                self.postorder.push(*node);
                stack.pop();
            }
        }
    }

    pub(crate) fn has_met(&self, node: Node) -> bool {
        self.met.contains(node)
    }

    /// The edges by which a search of `graph` returns to a node that it has not yet left.
    pub(crate) fn retreating_edges(graph: &impl Graph<Node = Node>) -> Vec<(Node, Node)> {
        let mut search = Self::new();
        search.extend(graph.entry(), |node| graph.successors(node));
        let (mut is_left, mut edges) = (SecondaryMap::<Node, bool>::new(), Vec::new());
        for node in search.postorder {
            let open = graph.successors(node).filter(|&next| !is_left[next]);
            edges.extend(open.map(|next| (node, next)));
            is_left[node] = true;
        }
        edges
    }
}
