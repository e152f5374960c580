//! Dominators of any graph. This module sees nodes and edges, never instructions.
//!
//! Node A *dominates* B if every path from the entry to B includes A.

mod checker;
mod dynamic;
mod forest;
mod jump_tree;
mod pairs;
mod path;
mod semi_nca;
mod tree;

use cranelift_entity::EntityRef;

pub use checker::{DominanceChecker, Violation};
pub use path::path_avoiding;
pub use tree::DominatorTree;

pub(crate) use dynamic::{DynamicTree, Program};
pub(crate) use forest::Forest;
pub(crate) use jump_tree::JumpTree;
pub(crate) use semi_nca::SemiNca;

/// Stands for no node in tables of raw indices.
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
