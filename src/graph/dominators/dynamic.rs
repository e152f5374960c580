//! A dominator tree that stays exact while edges are added, and finds the uses that they break.
//!
//! An edge from `x` to `z` has the *anchor* `nca(x, z)`. Only the nodes strictly between the anchor
//! and `z` stop dominating anything, and every node that gets a new parent gets the anchor. Those
//! nodes can be found from two sides, and either side can be large: below `z`, or beside the path
//! above it. So the two searches take turns with a doubling budget, and the cheaper one wins.

use alloc::{collections::BinaryHeap, vec::Vec};

use super::{Forest, NONE, SemiNca};
use crate::budgets::FIRST_TURN_STEPS;

/// A graph with uses, each of which one node must dominate.
pub(crate) trait Program {
    type Use: Copy;

    fn successors(&self, node: u32) -> impl Iterator<Item = u32>;
    fn predecessors(&self, node: u32) -> impl Iterator<Item = u32>;
    /// The uses in `node`, each with its defining node. Local ones may be left out.
    fn uses_in(&self, node: u32) -> impl Iterator<Item = (Self::Use, u32)>;
    /// The uses of what `node` defines, each with its own node. Local ones may be left out.
    fn uses_of(&self, node: u32) -> impl Iterator<Item = (Self::Use, u32)>;
}

#[derive(Clone, Default)]
pub(crate) struct DynamicTree {
    pub(crate) forest: Forest,
    entry: u32,
    semi_nca: SemiNca,
    targets: Vec<u32>,
    /// The nodes that the latest edges have moved, each with its old parent.
    moves: Vec<(u32, u32)>,
    /// The nodes that the search below will move, if it ends within its budget.
    roots: Vec<u32>,
    /// By node: the moved node whose subtree it was found in, or `NONE`.
    found_under: Vec<u32>,
    found: Vec<u32>,
    deepest_first: BinaryHeap<(u32, u32)>,
    siblings: Vec<u32>,
}

/// A search has used up its steps.
struct Spent;

struct StepsLeft(usize);

impl StepsLeft {
    fn step(&mut self) -> Result<(), Spent> {
        self.0 = self.0.checked_sub(1).ok_or(Spent)?;
        Ok(())
    }
}

impl DynamicTree {
    /// Starts again from the whole graph.
    pub(crate) fn rebuild(&mut self, entry: u32, program: &impl Program) {
        self.entry = entry;
        self.forest.clear();
        self.forest.include(entry);
        self.semi_nca.run(entry, |node| program.successors(node));
        self.attach_found_nodes();
    }

    pub(crate) fn is_reachable(&self, node: u32) -> bool {
        node == self.entry || self.forest.parent(node) != NONE
    }

    /// Every node dominates an unreachable one.
    pub(crate) fn dominates(&mut self, a: u32, b: u32) -> bool {
        a == self.entry
            || !self.is_reachable(b)
            || self.is_reachable(a) && self.forest.nearest_common_ancestor(a, b) == a
    }

    /// Takes in new edges from `source` to `targets`, which are the only ones that `program` has
    /// gained. Pushes each use that has lost its dominator onto `broken`.
    pub(crate) fn add_edges<P: Program>(
        &mut self,
        program: &P,
        source: u32,
        targets: impl Iterator<Item = u32> + Clone,
        broken: &mut Vec<P::Use>,
    ) {
        if !self.is_reachable(source) {
            return;
        }
        self.targets.clear();
        self.moves.clear();
        let forest = &self.forest;
        let is_reachable = |node: u32| node == self.entry || forest.parent(node) != NONE;
        self.targets.extend(targets.clone().filter(|&node| is_reachable(node)));

        // The nodes that become reachable are entered only through the source.
        self.semi_nca.run(source, |node| {
            let (first, later) = if node == source {
                (Some(targets.clone()), None)
            } else {
                (None, Some(program.successors(node)))
            };
            first
                .into_iter()
                .flatten()
                .chain(later.into_iter().flatten())
                .filter(|&it| !is_reachable(it))
        });
        for (revived, _) in self.semi_nca.parents() {
            self.targets.extend(program.successors(revived).filter(|&node| is_reachable(node)));
        }
        self.attach_found_nodes();
        self.found.extend(self.semi_nca.parents().map(|(revived, _)| revived));
        self.check_found(program, broken);

        while let Some(target) = self.targets.pop() {
            let anchor = self.forest.nearest_common_ancestor(source, target);
            if anchor != target && anchor != self.forest.parent(target) {
                self.lift(program, target, anchor, broken);
            }
        }
    }

    /// Takes back the latest [`add_edges`](Self::add_edges), whose source must have been reachable.
    /// This costs no more than that call did.
    pub(crate) fn undo_edges(&mut self) {
        self.undo_moves(0);
        for (revived, _) in self.semi_nca.parents().rev() {
            self.forest.set_parent(revived, NONE);
        }
    }

    /// The nodes that became reachable when edges were last added from a reachable source.
    pub(crate) fn revived(&self) -> impl Iterator<Item = u32> {
        self.semi_nca.parents().map(|(node, _)| node)
    }

    fn attach_found_nodes(&mut self) {
        for (node, parent) in self.semi_nca.parents() {
            self.forest.include(node);
            self.forest.set_parent(node, parent);
        }
    }

    /// Checks every use in the found nodes, and forgets those nodes.
    fn check_found<P: Program>(&mut self, program: &P, broken: &mut Vec<P::Use>) {
        while let Some(node) = self.found.pop() {
            let uses = program.uses_in(node).filter(|&(_, home)| !self.dominates(home, node));
            broken.extend(uses.map(|(usage, _)| usage));
        }
    }

    /// Moves `target` under `anchor`, with all else that a path through it now reaches.
    fn lift<P: Program>(
        &mut self,
        program: &P,
        target: u32,
        anchor: u32,
        broken: &mut Vec<P::Use>,
    ) {
        let broken_before = broken.len();
        let moves_before = self.moves.len();
        let mut steps = FIRST_TURN_STEPS.get();
        loop {
            if self.search_below(program, target, anchor, StepsLeft(steps)).is_ok() {
                return self.check_found(program, broken);
            }
            if self.search_above(program, target, anchor, StepsLeft(steps), broken).is_ok() {
                return;
            }
            broken.truncate(broken_before);
            self.undo_moves(moves_before);
            steps *= 2;
        }
    }

    /// Walks the subtree of each node that moves. An edge that leaves such a subtree moves its
    /// target too, unless the anchor is that target's parent or lies below it.
    ///
    /// If this succeeds, the moves are made and `found` holds the subtrees.
    fn search_below(
        &mut self,
        program: &impl Program,
        target: u32,
        anchor: u32,
        budget: StepsLeft,
    ) -> Result<(), Spent> {
        let result = self.walk_subtrees(program, target, anchor, budget);
        self.found.iter().for_each(|&node| self.found_under[node as usize] = NONE);
        self.deepest_first.clear();
        match result {
            Ok(()) => (0..self.roots.len()).for_each(|at| self.move_node(self.roots[at], anchor)),
            Err(Spent) => self.found.clear(),
        }
        self.roots.clear();
        result
    }

    fn walk_subtrees(
        &mut self,
        program: &impl Program,
        target: u32,
        anchor: u32,
        mut budget: StepsLeft,
    ) -> Result<(), Spent> {
        let anchor_depth = self.forest.depth(anchor);
        self.deepest_first.push((0, target));
        // Deepest first, since a loop's header may move along with a node in its body.
        while let Some((_, root)) = self.deepest_first.pop() {
            let mut next = self.found.len();
            if !self.mark(root, root) {
                continue;
            }
            self.roots.push(root);
            while let Some(&node) = self.found.get(next) {
                next += 1;
                program.uses_in(node).try_for_each(|_| budget.step())?;
                // The children come from the tree and not from the edges, since the editor may have
                // deleted the edge that led to one.
                self.list_children(node, &mut budget)?;
                while let Some(child) = self.siblings.pop() {
                    self.mark(child, root);
                }
                for successor in program.successors(node) {
                    budget.step()?;
                    let parent = self.forest.parent(successor);
                    if self.found_under.get(parent as usize) != Some(&root) && successor != root {
                        let depth = self.forest.depth(successor);
                        self.deepest_first
                            .extend((depth > anchor_depth + 1).then_some((depth, successor)));
                    }
                }
            }
        }
        Ok(())
    }

    /// Notes that `node` is in the subtree of `root`, and returns whether it is new.
    fn mark(&mut self, node: u32, root: u32) -> bool {
        if self.found_under.len() <= node as usize {
            self.found_under.resize(node as usize + 1, NONE);
        }
        let is_new = self.found_under[node as usize] == NONE;
        if is_new {
            self.found_under[node as usize] = root;
            self.found.push(node);
        }
        is_new
    }

    /// Climbs from the target to the anchor. At each node it moves the children that have a
    /// predecessor outside that node's subtree, then checks the uses of what the node defines.
    fn search_above<P: Program>(
        &mut self,
        program: &P,
        target: u32,
        anchor: u32,
        mut budget: StepsLeft,
        broken: &mut Vec<P::Use>,
    ) -> Result<(), Spent> {
        let mut node = self.forest.parent(target);
        self.move_node(target, anchor);
        while node != anchor {
            budget.step()?;
            while self.move_children(program, node, anchor, &mut budget)? {}
            for (usage, place) in program.uses_of(node) {
                budget.step()?;
                if !self.dominates(node, place) {
                    broken.push(usage);
                }
            }
            node = self.forest.parent(node);
        }
        Ok(())
    }

    /// Returns whether any child moved, which may expose another.
    fn move_children(
        &mut self,
        program: &impl Program,
        parent: u32,
        anchor: u32,
        budget: &mut StepsLeft,
    ) -> Result<bool, Spent> {
        let moves_before = self.moves.len();
        self.list_children(parent, budget)?;
        while let Some(child) = self.siblings.pop() {
            for predecessor in program.predecessors(child) {
                budget.step()?;
                if !self.dominates(parent, predecessor) {
                    self.move_node(child, anchor);
                    break;
                }
            }
        }
        Ok(self.moves.len() > moves_before)
    }

    fn list_children(&mut self, parent: u32, budget: &mut StepsLeft) -> Result<(), Spent> {
        self.siblings.clear();
        for child in self.forest.children(parent) {
            budget.step()?;
            self.siblings.push(child);
        }
        Ok(())
    }

    /// Undoes all moves but the first `kept`.
    fn undo_moves(&mut self, kept: usize) {
        for (node, old_parent) in self.moves.drain(kept..).rev() {
            self.forest.set_parent(node, old_parent);
        }
    }

    fn move_node(&mut self, node: u32, anchor: u32) {
        self.moves.push((node, self.forest.parent(node)));
        self.forest.set_parent(node, anchor);
    }
}
