//! Dominators among a few blocks, at a cost that does not depend on the function's size.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::nodes::TreeNode;
use crate::graph::dominators::SemiNca;

pub(super) struct Subgraph {
    /// The root, and then the ends of edges as they were first seen.
    nodes: Vec<TreeNode>,
    numbers: HashMap<TreeNode, u32>,
    successors: Vec<SmallVec<[u32; 4]>>,
}

impl Subgraph {
    pub(super) fn new(root: TreeNode) -> Self {
        Self {
            nodes: vec![root],
            numbers: HashMap::from([(root, 0)]),
            successors: vec![SmallVec::new()],
        }
    }

    pub(super) fn nodes(&self) -> &[TreeNode] {
        &self.nodes
    }

    pub(super) fn add(&mut self, node: TreeNode) -> u32 {
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.successors.push(SmallVec::new());
            self.nodes.len() as u32 - 1
        })
    }

    pub(super) fn add_edge(&mut self, from: TreeNode, to: TreeNode) {
        let (from, to) = (self.add(from), self.add(to));
        self.successors[from as usize].push(to);
    }

    /// Each node but the root, after its immediate dominator. An unreachable one has none.
    pub(super) fn parents(&self) -> Vec<(TreeNode, Option<TreeNode>)> {
        let mut semi_nca = SemiNca::default();
        semi_nca.run(0, |node| self.successors[node as usize].iter().copied());
        let named = |number: u32| self.nodes[number as usize];
        let reachable = semi_nca.parents();
        let unreachable = (0..self.nodes.len() as u32).filter(|&it| !semi_nca.is_reachable(it));
        reachable
            .map(|(node, parent)| (named(node), Some(named(parent))))
            .chain(unreachable.map(|node| (named(node), None)))
            .collect()
    }
}
