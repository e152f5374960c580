//! Dominators of any graph. This module sees nodes and edges, never instructions.
//!
//! Node A *dominates* B if every path from the entry to B includes A.

mod checker;
mod dynamic;
mod forest;
mod jump_tree;
mod pairs;
mod path;
mod raw_checker;
mod semi_nca;
mod tree;

pub use super::Graph;
pub use checker::{DominanceChecker, Violation};
pub use path::path_avoiding;
pub use tree::DominatorTree;

pub(crate) use super::NONE;
pub(crate) use dynamic::{DynamicTree, Program};
pub(crate) use forest::Forest;
pub(crate) use jump_tree::JumpTree;
pub(crate) use semi_nca::SemiNca;
