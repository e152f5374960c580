//! Numbers for the reachable blocks, such that each [region](super::regions) lies in a range: after
//! the number of its block's immediate dominator, and up to its block's `last`.
//!
//! A write that merely has a number in that range stops a skip too. So the numbering walks backwards
//! from the joins, and takes a block only when a region needs it. Early returns, for one, then come
//! after the loops that they leave.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use crate::graph::Groups;
use crate::graph::dominators::{JumpTree, SemiNca};
use crate::ssa::cfg::Cfg;
use crate::ssa::ids::Block;

/// The entry. Each reachable block is a *node*, and comes after its dominators.
pub(super) const ROOT: u32 = 0;
const NONE: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Numbering {
    pub(super) dominators: JumpTree,
    node_of: Vec<u32>,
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
    pub(super) fn of(cfg: &Cfg) -> Self {
        let blocks = cfg.begun().iter().copied();
        let edges = blocks.flat_map(|to| cfg.sources(to).map(move |from| (from.0, to.0)));
        let edges: Vec<_> = edges.collect();
        let mut numbering = Self::unnumbered(cfg, &edges);

        let node = |block: u32| numbering.node(Block(block));
        let backwards = edges.iter().rev();
        let backwards = backwards.filter_map(|&(from, to)| node(to).zip(node(from)));
        let predecessors = Groups::new(numbering.nodes.len(), &backwards.collect::<Vec<_>>());
        Walk::new(&mut numbering, &predecessors).number_all();
        numbering
    }

    fn unnumbered(cfg: &Cfg, edges: &[(u32, u32)]) -> Self {
        let successors = Groups::new(cfg.block_count(), edges);
        let mut semi_nca = SemiNca::default();
        semi_nca.run(cfg.entry().0, |it| successors[it as usize].iter().copied());

        let mut numbering = Self {
            dominators: JumpTree::default(),
            node_of: vec![NONE; cfg.block_count()],
            nodes: Vec::new(),
        };
        numbering.dominators.reset();
        numbering.add_node(cfg.entry());
        for (block, dominator) in semi_nca.parents() {
            (numbering.dominators).push(numbering.node_of[dominator as usize]);
            numbering.add_node(Block(block));
        }
        numbering
    }

    fn add_node(&mut self, block: Block) {
        self.node_of[block.0 as usize] = self.node_count();
        let (number, last) = (0, NONE);
        self.nodes.push(Numbered {
            block,
            number,
            last,
        });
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

struct Walk<'a> {
    numbering: &'a mut Numbering,
    predecessors: &'a Groups<u32>,
    count: u32,
    tasks: Vec<Task>,
    /// The nodes whose regions have been begun, and may still grow.
    open: Vec<u32>,
    /// For a node in `open`, the lowest place there of a sibling whose region its own includes, as
    /// in Tarjan's search for cycles. `NONE` until its region is begun.
    low: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Task {
    /// Makes sure that the node and its dominators have numbers.
    Reach(u32),
    /// Goes on with the node's region, after this many of its predecessors.
    Resume(u32, usize),
}

impl<'a> Walk<'a> {
    fn new(numbering: &'a mut Numbering, predecessors: &'a Groups<u32>) -> Self {
        Self {
            low: vec![NONE; numbering.nodes.len()],
            numbering,
            predecessors,
            count: 0,
            tasks: Vec::new(),
            open: Vec::new(),
        }
    }

    fn number_all(mut self) {
        self.give_number(ROOT);
        // A join that is not skipped costs a step for each edge, so outer and wide ones go first.
        let nodes = ROOT + 1..self.numbering.node_count();
        let width = |node: u32| self.predecessors[node as usize].len();
        let mut joins: Vec<u32> = nodes.clone().filter(|&node| width(node) > 1).collect();
        joins.sort_by_key(|&join| (self.numbering.dominators.parent(join), Reverse(width(join))));
        joins.into_iter().chain(nodes).for_each(|it| self.reach(it));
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
