//! The path that shows why one node does not dominate another.

use alloc::{collections::VecDeque, vec::Vec};

use cranelift_entity::SecondaryMap;

use super::Graph;

/// A shortest path from the entry to `target`, on which no earlier node is `avoided`.
///
/// To explain a use that its definition does not dominate, avoid the definition's block.
pub fn path_avoiding<G: Graph>(
    graph: &G,
    target: G::Node,
    avoided: impl Fn(G::Node) -> bool,
) -> Option<Vec<G::Node>> {
    let entry = graph.entry();
    let mut came_from: SecondaryMap<G::Node, Option<G::Node>> = SecondaryMap::new();
    came_from[entry] = Some(entry);
    let mut queue = VecDeque::from([entry]);
    while let Some(node) = queue.pop_front() {
        if node == target {
            let step_back = |&node: &G::Node| came_from[node].filter(|_| node != entry);
            let mut path: Vec<G::Node> = core::iter::successors(Some(node), step_back).collect();
            path.reverse();
            return Some(path);
        }
        if avoided(node) {
            continue;
        }
        for next in graph.successors(node) {
            if came_from[next].is_none() {
                came_from[next] = Some(node);
                queue.push_back(next);
            }
        }
    }
    None
}
