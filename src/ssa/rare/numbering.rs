//! Numbers for the reachable blocks, such that each [region](super::regions) lies in a range: after
//! the number of its block's immediate dominator, and up to its block's `last`.
//!
//! ```text
//! head:   branch body, exit
//! body:   branch early, head
//! early:  x = 1; return           no path from here reaches `head` or `exit`
//! ```
//!
//! Any write with a number in a region's range stops a skip, even if it is outside the region. A
//! forward order could number `early` inside the loop, which would then seem to write `x`. So the
//! numbering walks backwards from the joins, and takes a block only when a region needs it.

use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::graph::Groups;
use crate::graph::dominators::{JumpTree, SemiNca};
use crate::ssa::cfg::Cfg;
use crate::ssa::ids::Block;
use crate::table::LeanVec;

/// The entry. Each reachable block is a *node*, and comes after its dominators.
pub(super) const ROOT: u32 = 0;
const NONE: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Numbering {
    pub(super) dominators: JumpTree,
    node_of: LeanVec<u32>,
    nodes: Vec<Numbered>,
}

#[derive(Clone, Copy)]
struct Numbered {
    block: Block,
    /// From 1, or 0 until it is given.
    number: u32,
    /// `NONE` until the region is complete, and always for the entry.
    last: u32,
}

impl Numbering {
    /// Lists the reachable blocks in their dominator tree, without numbers so far.
    fn find_nodes(&mut self, cfg: &Cfg, successors: &Groups<u32>, semi_nca: &mut SemiNca) {
        semi_nca.run(cfg.entry().0, |it| successors[it as usize].iter().copied());
        self.node_of.refill(cfg.block_count(), NONE);
        self.nodes.clear();
        self.dominators.reset();
        self.add_node(cfg.entry());
        for (block, dominator) in semi_nca.parents() {
            self.dominators.push(self.node_of[dominator as usize]);
            self.add_node(Block(block));
        }
    }

    fn add_node(&mut self, block: Block) {
        self.node_of[block.0 as usize] = self.node_count();
        let number = 0;
        let last = NONE;
        self.nodes.push(Numbered { block, number, last });
    }

    pub(super) fn node_count(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// None if `block` is unreachable.
    pub(super) fn node(&self, block: Block) -> Option<u32> {
        Some(self.node_of[block.0 as usize]).filter(|&node| node != NONE)
    }

    pub(super) fn block(&self, node: u32) -> Block {
        self.nodes[node as usize].block
    }

    pub(super) fn number(&self, node: u32) -> u32 {
        self.nodes[node as usize].number
    }

    /// No block of the node's region has a larger number, nor has the node itself.
    pub(super) fn last(&self, node: u32) -> u32 {
        self.nodes[node as usize].last
    }
}

/// Makes a [`Numbering`], and keeps its tables for the next.
#[derive(Clone, Default)]
pub(super) struct Walk {
    pub(super) numbering: Numbering,
    successors: Groups<u32>,
    semi_nca: SemiNca,
    predecessors: Groups<u32>,
    joins: Vec<u32>,
    count: u32,
    tasks: Vec<Task>,
    /// The nodes whose regions have been begun, and may still grow.
    open: Vec<u32>,
    /// For a node in `open`, the lowest place there of a sibling whose region its own includes, as
    /// in Tarjan's search for cycles. `NONE` until its region is begun.
    low: LeanVec<u32>,
}

#[derive(Clone, Copy)]
enum Task {
    /// Makes sure that the node and its dominators have numbers.
    Reach(u32),
    /// Goes on with the node's region, after this many of its predecessors.
    Resume(u32, usize),
}

impl Walk {
    pub(super) fn number(&mut self, cfg: &Cfg) {
        let edges = |to: Block| cfg.sources(to).map(move |from| (from, to));
        let edges = cfg.begun().iter().copied().flat_map(edges);
        let forwards = edges.clone().map(|(from, to)| (from.0, to.0));
        self.successors.refill(cfg.block_count(), forwards);
        self.numbering.find_nodes(cfg, &self.successors, &mut self.semi_nca);

        let node = |it| self.numbering.node(it);
        let count = self.numbering.nodes.len();
        let backwards = edges.filter_map(|(from, to)| node(to).zip(node(from)));
        self.predecessors.refill(count, backwards);
        // The oldest edge goes first.
        self.predecessors.for_each_group(<[_]>::reverse);
        self.low.refill(count, NONE);
        self.count = 0;
        self.number_all();
    }

    fn number_all(&mut self) {
        self.give_number(ROOT);
        // A join that is not skipped costs a step for each edge, so outer and wide ones go first.
        let nodes = ROOT + 1..self.numbering.node_count();
        let width = |node: u32| self.predecessors[node as usize].len();
        let parent = |node: u32| self.numbering.dominators.parent(node);
        self.joins.clear();
        self.joins.extend(nodes.clone().filter(|&it| width(it) > 1));
        self.joins.sort_unstable_by_key(|&join| (parent(join), Reverse(width(join)), join));
        (0..self.joins.len()).for_each(|position| self.reach(self.joins[position]));
        nodes.for_each(|it| self.reach(it));
    }

    fn reach(&mut self, node: u32) {
        self.tasks.push(Task::Reach(node));
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Reach(node) if self.numbering.number(node) != 0 => {}
                Task::Reach(node) => {
                    self.tasks.push(task);
                    self.advance_towards(node);
                }
                Task::Resume(node, done) => self.resume(node, done),
            }
        }
    }

    /// Takes up the highest dominator of `node` that has no number, or else `node` itself.
    fn advance_towards(&mut self, node: u32) {
        let lacks_number = |node: u32| self.numbering.number(node) == 0;
        let node = self.numbering.dominators.highest(node, lacks_number);
        if self.low[node as usize] == NONE {
            self.low[node as usize] = self.open.len() as u32;
            self.open.push(node);
            self.tasks.push(Task::Resume(node, 0));
        } else {
            // Its own region leads back to it, so its number cannot wait for the end of that.
            self.give_number(node);
        }
    }

    fn resume(&mut self, node: u32, done: usize) {
        let dominators = &self.numbering.dominators;
        for (position, &source) in (done..).zip(&self.predecessors[node as usize][done..]) {
            if self.numbering.number(source) == 0 {
                let rest = [Task::Resume(node, position), Task::Reach(source)];
                return self.tasks.extend(rest);
            }
            let sibling = dominators.ancestor_at(source, dominators.depth(node));
            if source != dominators.parent(node) && self.numbering.last(sibling) == NONE {
                self.low[node as usize] = self.low[node as usize].min(self.low[sibling as usize]);
            }
        }
        if self.numbering.number(node) == 0 {
            self.give_number(node);
        }
        // Siblings on a cycle include each other's regions, so they are complete together.
        let low = self.low[node as usize] as usize;
        if self.open[low] == node {
            for member in self.open.drain(low..) {
                self.numbering.nodes[member as usize].last = self.count;
            }
        }
    }

    fn give_number(&mut self, node: u32) {
        self.count += 1;
        self.numbering.nodes[node as usize].number = self.count;
    }
}
