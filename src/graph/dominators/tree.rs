//! The dominator tree of a graph that does not change.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntityRef;

use super::{Graph, NONE, SemiNca};

/// Answers dominance queries in constant time, after a near-linear start.
///
/// ```
/// use sealant::dominators::{DominatorTree, Graph};
///
/// #[derive(Clone, Copy, PartialEq, Eq, Debug)]
/// struct Node(u32);
/// sealant::entity::entity_impl!(Node);
///
/// struct Diamond;
/// impl Graph for Diamond {
///     type Node = Node;
///     fn entry(&self) -> Node { Node(0) }
///     fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
///         [&[1, 2][..], &[3], &[3], &[]][node.0 as usize].iter().map(|&next| Node(next))
///     }
/// }
///
/// let tree = DominatorTree::new(&Diamond);
/// assert_eq!(tree.parent(Node(3)), Some(Node(0)));
/// assert!(!tree.dominates(Node(1), Node(3)));
/// ```
#[derive(Clone)]
pub struct DominatorTree<Node> {
    /// Each node's position in `preorder`, or `NONE` if it is unreachable.
    positions: Vec<u32>,
    preorder: Vec<Entry<Node>>,
}

#[derive(Clone, Copy)]
struct Entry<Node> {
    node: Node,
    parent: u32,
    depth: u32,
    /// The position after the last node that this one dominates.
    end: u32,
}

impl<Node: EntityRef> DominatorTree<Node> {
    /// Finds the dominators of every node that the entry reaches.
    pub fn new(graph: &impl Graph<Node = Node>) -> Self {
        let mut tree = Self::of_indices(graph, 0);
        // Ids from the graph itself may carry more than an index.
        for position in 0..tree.preorder.len() {
            for next in graph.successors(tree.preorder[position].node) {
                tree.preorder[tree.positions[next.index()] as usize].node = next;
            }
        }
        tree
    }

    /// Like [`new`](Self::new) for about this many nodes, but it gives them back as bare indices.
    pub(crate) fn of_indices(graph: &impl Graph<Node = Node>, node_count: usize) -> Self {
        let entry = graph.entry();
        let mut semi_nca = SemiNca::with_capacity(node_count);
        semi_nca.run(entry.index() as u32, |node| {
            graph.successors(Node::new(node as usize)).map(|next| next.index() as u32)
        });
        let bound = semi_nca.parents().fold(entry.index(), |max, (node, _)| max.max(node as usize));
        let mut sizes = vec![1; bound + 1];
        for (node, parent) in semi_nca.parents().rev() {
            sizes[parent as usize] += sizes[node as usize];
        }

        let root = Entry { node: entry, parent: NONE, depth: 0, end: sizes[entry.index()] };
        let mut tree =
            Self { positions: vec![NONE; bound + 1], preorder: vec![root; root.end as usize] };
        tree.positions[entry.index()] = 0;
        // The search meets successors last to first, so subtrees are laid out from the end.
        let mut free_until = sizes;
        for (node, parent) in semi_nca.parents() {
            let node = node as usize;
            let end = free_until[parent as usize];
            let position = end - free_until[node];
            free_until[parent as usize] = position;
            free_until[node] = end;
            tree.positions[node] = position;
            let parent = tree.positions[parent as usize];
            let depth = tree.preorder[parent as usize].depth + 1;
            tree.preorder[position as usize] = Entry { node: Node::new(node), parent, depth, end };
        }
        tree
    }

    /// Whether a path leads from the entry to `node`.
    pub fn is_reachable(&self, node: Node) -> bool {
        self.position(node).is_some()
    }

    /// Whether every path from the entry to `b` includes `a`.
    ///
    /// A node dominates itself, and every node dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, a: Node, b: Node) -> bool {
        self.position(b).is_none_or(|b| {
            self.position(a).is_some_and(|a| (a..self.preorder[a].end as usize).contains(&b))
        })
    }

    /// The immediate dominator. The entry and unreachable nodes have none.
    pub fn parent(&self, node: Node) -> Option<Node> {
        let parent = self.preorder[self.position(node)?].parent;
        self.preorder.get(parent as usize).map(|entry| entry.node)
    }

    /// The nodes whose immediate dominator is `node`.
    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> + '_ {
        let (mut next, end) =
            self.position(node).map_or((0, 0), |at| (at + 1, self.preorder[at].end as usize));
        core::iter::from_fn(move || {
            let child = self.preorder[..end].get(next)?;
            next = child.end as usize;
            Some(child.node)
        })
    }

    /// The number of other nodes that dominate a reachable node.
    pub fn depth(&self, node: Node) -> Option<usize> {
        Some(self.preorder[self.position(node)?].depth as usize)
    }

    /// The reachable nodes, each followed at once by all those that it dominates.
    pub fn preorder(&self) -> impl DoubleEndedIterator<Item = Node> + ExactSizeIterator + '_ {
        self.preorder.iter().map(|entry| entry.node)
    }

    fn position(&self, node: Node) -> Option<usize> {
        self.positions.get(node.index()).filter(|&&at| at != NONE).map(|&at| at as usize)
    }
}
