//! The function as the dominator tree sees it.

use core::iter::once;

use super::nodes::{Nodes, TreeNode};
use crate::edit::use_lists::UseLists;
use crate::graph::dominators::Program;
use crate::ir::{Block, Skeleton, Use, Value};

/// What the tree needs of its editor.
pub(in crate::edit) struct EditorView<'a> {
    pub(in crate::edit) function: &'a Skeleton,
    pub(in crate::edit) uses: &'a UseLists,
}

/// The function, with its blocks called by their nodes.
pub(super) struct NodeProgram<'a> {
    pub(super) view: &'a EditorView<'a>,
    pub(super) nodes: &'a Nodes,
}

impl NodeProgram<'_> {
    fn block(&self, node: TreeNode) -> Block {
        self.nodes.block(self.view.function, node)
    }
}

/// A search is charged for each use that it sees. An instruction or a value without uses yields a
/// `None`, which is always valid, so that the search is charged for visiting it too.
impl Program for NodeProgram<'_> {
    type Use = Option<Use>;

    fn successors(&self, node: TreeNode) -> impl Iterator<Item = TreeNode> {
        let successors = self.view.function.successors(self.block(node));
        successors.map(|it| self.nodes.of(it))
    }

    fn predecessors(&self, node: TreeNode) -> impl Iterator<Item = TreeNode> {
        let predecessors = self.view.function.predecessors(self.block(node));
        predecessors.map(|it| self.nodes.of(it))
    }

    fn uses_in(&self, node: TreeNode) -> impl Iterator<Item = (Option<Use>, TreeNode)> {
        let function = self.view.function;
        let nodes = self.nodes;
        function.insts(self.block(node)).flat_map(move |inst| {
            let home = move |value| match function.home(value) {
                Some(home) if !function.is_own_result(inst, value) => nodes.of(home),
                _ => node,
            };
            let uses = function.uses_by(inst);
            once((None, node)).chain(uses.map(move |(place, value)| (Some(place), home(value))))
        })
    }

    fn uses_of(&self, node: TreeNode) -> impl Iterator<Item = (Option<Use>, TreeNode)> {
        let EditorView { function, uses } = self.view;
        let nodes = self.nodes;
        let uses_of = move |value: Value| {
            let places = uses.of::<()>(function, value);
            let places =
                places.filter(move |&it| !function.is_own_result(function.use_inst(it), value));
            once((None, node)).chain(places.map(|it| (Some(it), nodes.of(function.use_block(it)))))
        };
        let results = function.insts(self.block(node)).flat_map(move |inst| {
            let results = function.results(inst).filter(move |_| !function.is_terminator(inst));
            once((None, node)).chain(results.flat_map(uses_of))
        });
        let params = function.params(self.block(node)).iter().copied();
        let arriving = function.arriving_results(self.block(node));
        params.chain(arriving).flat_map(uses_of).chain(results)
    }
}
