//! Algorithms on any graph: searches, dominators and loops. This module knows nothing of functions.

mod adjacency;
mod depth_first;
pub mod dominators;
mod groups;
mod nest;
mod reversed;
mod value_flow;

use cranelift_entity::EntityRef;

pub(crate) use adjacency::Adjacency;
pub(crate) use depth_first::DepthFirst;
pub(crate) use groups::Groups;
pub(crate) use nest::Nest;
pub(crate) use reversed::Reversed;
pub(crate) use value_flow::ValueFlow;

/// Stands for no node or edge in tables of raw indices.
pub(crate) const NONE: u32 = u32::MAX;

/// A directed graph with an entry, whose nodes have dense indices.
pub trait Graph {
    /// A node's id.
    type Node: EntityRef;

    /// The node where every path begins.
    fn entry(&self) -> Self::Node;

    /// The targets of the edges that leave `node`.
    fn successors(&self, node: Self::Node) -> impl Iterator<Item = Self::Node>;
}

/// Follows `links` from `member` to the one that links to itself, and halves the way.
pub(crate) fn find_root(links: &mut [usize], mut member: usize) -> usize {
    while links[member] != member {
        links[member] = links[links[member]];
        member = links[member];
    }
    member
}
