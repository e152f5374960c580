//! Moving all of a block's children at once.
//!
//! Once a block has a reachable copy, it stops dominating all that follows both. Copy the joins of
//! a row of ifs from the last to the first, and each time every later block gets a new parent.
//! Handing *all* of a block's children to its parent keeps the tree's rule, and needs no look at
//! them. It may hide dominance as a deleted edge does, so the uses of the block's values must be
//! checked again.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::nodes::{ROOT, TreeNode};
use super::program::NodeProgram;
use super::{EditorView, Tree};
use crate::budgets::{CROWD, CROWD_STEPS_PER_ITEM};
use crate::graph::dominators::Program;
use crate::ir::{Block, Use};

impl Tree {
    /// Prepares for edges that revive code: the crowded blocks that this code will bypass give up
    /// their children. Returns the uses of their values.
    pub(super) fn disperse_crowds(
        &mut self,
        view: &EditorView<'_>,
        source: Block,
        targets: impl Iterator<Item = Block>,
    ) -> Vec<Option<Use>> {
        let (exits, size) = self.exits_of_revived(view, targets);
        let mut steps = CROWD_STEPS_PER_ITEM.get() * size;
        let mut unproved = Vec::new();
        for mut block in exits {
            while steps > 0
                && let Some(parent) = self.parent(self.nodes.of(block))
                && !self.shows(parent, self.nodes.of(source))
            {
                steps -= 1;
                if self.children(parent).nth(CROWD.get()).is_none() {
                    block = self.nodes.block(view.function, parent);
                    continue;
                }
                let nodes = &self.nodes;
                let count = unproved.len();
                let program = NodeProgram { view, nodes };
                unproved.extend(program.uses_of(parent).take(steps).map(|(place, _)| place));
                steps -= unproved.len() - count;
                if steps == 0 {
                    unproved.truncate(count);
                } else {
                    self.hand_children_up(parent);
                    self.has_deleted_edges = true;
                }
            }
        }
        unproved
    }

    /// The blocks in the tree that the code outside it behind `targets` leads to, and its size.
    fn exits_of_revived(
        &self,
        view: &EditorView<'_>,
        targets: impl Iterator<Item = Block>,
    ) -> (Vec<Block>, usize) {
        let mut pending: Vec<Block> = targets.filter(|&it| !self.contains(it)).collect();
        let mut seen = HashSet::new();
        let mut exits = Vec::new();
        let mut size = 0;
        while let Some(block) = pending.pop() {
            if self.contains(block) {
                exits.push(block);
            } else if seen.insert(block) {
                let function = view.function;
                size += 1 + function.insts(block).count() + function.uses_in(block).count();
                pending.extend(function.successors(block));
            }
        }
        (exits, size)
    }

    /// Makes the children of `node` its siblings. This costs the fewer of those two, and may trade
    /// `node` with its parent.
    pub(super) fn hand_children_up(&mut self, node: TreeNode) {
        let parent = self.parent(node).expect("the root has no siblings");
        let fewer = self.children(node).zip(self.children(parent)).count();
        if parent == ROOT || self.children(node).nth(fewer).is_none() {
            return self.adopt(parent, self.children(node).collect());
        }
        self.set_parent(node, self.parent(parent));
        self.adopt(node, self.children(parent).collect());
        self.set_parent(parent, Some(node));
        self.nodes.trade(node, parent);
    }
}
