//! Regions for a complete graph, in which every reachable block but the entry is closed.
//!
//! While building, a block stays open if it is sealed late or has a second way in, and look-ups
//! through many such blocks are put off. With the true dominator tree they can skip after all.
//!
//! A write that is numbered within a region's range stops the skip, even if it lies outside the
//! region. So the numbering walks backwards from the joins, and takes a block only when a region
//! needs it. Early returns, for one, then come after the loops that they leave.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::graph::Graph;
use super::regions::Regions;
use crate::graph::dominators::{JumpTree, NONE, SemiNca};

/// Scratch tables, kept for reuse.
#[derive(Clone, Default)]
pub(super) struct Renumbering {
    /// By block.
    marks: Vec<Mark>,
    by_rank: Vec<u32>,
    joins: Vec<u32>,
    tasks: Vec<Task>,
    /// The blocks whose regions have been begun, and may still grow.
    open: Vec<u32>,
    /// The dominator tree by rank, and then the memory for the tree of enclosing regions.
    pub(super) spare_tree: JumpTree,
}

#[derive(Clone, Copy)]
struct Mark {
    dominator: u32,
    /// The order in which the search for dominators met the block.
    rank: u32,
    /// The lowest place in `open` of a sibling whose region this one includes, as in Tarjan's
    /// search for cycles. `NONE` until the region is begun.
    low: u32,
}

#[derive(Clone, Copy)]
enum Task {
    /// Makes sure that the block and its dominators have numbers.
    Reach(u32),
    /// Goes on with the block's region, after this many of its predecessors.
    Resume(u32, u32),
}

impl Renumbering {
    /// Replaces `regions` and each block's number. An unreachable block gets 0.
    pub(super) fn run(&mut self, graph: &mut Graph, regions: &mut Regions, semi_nca: &mut SemiNca) {
        semi_nca.run(graph.entry, |block| graph.successors(block));
        self.marks.clear();
        self.marks.resize(
            graph.blocks().len(),
            Mark {
                dominator: NONE,
                rank: 0,
                low: NONE,
            },
        );
        self.spare_tree.reset();
        self.by_rank.clear();
        self.by_rank.push(graph.entry);
        for ((block, dominator), rank) in semi_nca.parents().zip(1..) {
            self.spare_tree.push(self.marks[dominator as usize].rank);
            self.by_rank.push(block);
            self.marks[block as usize] = Mark {
                dominator,
                rank,
                low: NONE,
            };
        }
        graph.blocks().for_each(|block| graph[block].number = 0);
        regions.reset();
        regions.add(graph, graph.entry, 0);

        // A join that is not skipped costs a step for each edge, so outer and wide ones go first.
        let blocks = semi_nca.parents().map(|(block, _)| block);
        let mut joins = core::mem::take(&mut self.joins);
        joins.extend(blocks.filter(|&block| graph[block].edge_count > 1));
        joins.sort_unstable_by_key(|&join| {
            let dominator = self.marks[join as usize].dominator;
            (
                self.marks[dominator as usize].rank,
                Reverse(graph[join].edge_count),
            )
        });
        for block in joins
            .drain(..)
            .chain(semi_nca.parents().map(|(block, _)| block))
        {
            self.reach(graph, regions, block);
        }
        self.joins = joins;
        self.link_enclosing(regions);
    }

    fn reach(&mut self, graph: &mut Graph, regions: &mut Regions, block: u32) {
        self.tasks.push(Task::Reach(block));
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Reach(block) if graph[block].number != 0 => {}
                Task::Reach(block) => {
                    self.tasks.push(task);
                    self.advance_towards(graph, regions, block);
                }
                Task::Resume(block, done) => self.resume(graph, regions, block, done),
            }
        }
    }

    /// Takes up the highest dominator of `block` that has no number, or else `block` itself.
    fn advance_towards(&mut self, graph: &mut Graph, regions: &mut Regions, block: u32) {
        let lacks_number = |rank: u32| graph[self.by_rank[rank as usize]].number == 0;
        let highest = self
            .spare_tree
            .highest(self.marks[block as usize].rank, lacks_number);
        let block = self.by_rank[highest as usize];
        if self.marks[block as usize].low == NONE {
            self.marks[block as usize].low = self.open.len() as u32;
            self.open.push(block);
            self.tasks.push(Task::Resume(block, 0));
        } else {
            // Its own region leads back to it, so its number cannot wait for the end of that.
            self.number(graph, regions, block);
        }
    }

    fn resume(&mut self, graph: &mut Graph, regions: &mut Regions, block: u32, done: u32) {
        let parent = graph[self.marks[block as usize].dominator].number;
        for (&source, position) in graph.sources(block)[done as usize..].iter().zip(done..) {
            if graph[source].is_dead || graph[source].number == parent {
                continue;
            }
            if graph[source].number == 0 {
                return self
                    .tasks
                    .extend([Task::Resume(block, position), Task::Reach(source)]);
            }
            let sibling = regions
                .tree
                .ancestor_at(graph[source].number, regions.tree.depth(parent) + 1);
            if regions.node(sibling).last == NONE {
                let low = self.marks[regions.node(sibling).block as usize].low;
                let mark = &mut self.marks[block as usize];
                mark.low = mark.low.min(low);
            }
        }
        if graph[block].number == 0 {
            self.number(graph, regions, block);
        }

        // Siblings on a cycle include each other's regions, so they close together.
        let low = self.marks[block as usize].low as usize;
        if self.open[low] == block {
            let last = regions.nodes.len() as u32 - 1;
            for member in self.open.drain(low..) {
                let live_edges = graph
                    .sources(member)
                    .iter()
                    .filter(|&&it| !graph[it].is_dead)
                    .count();
                let node = &mut regions.nodes[graph[member].number as usize];
                (node.last, node.follows_parent) = (last, live_edges == 1);
            }
        }
    }

    fn number(&self, graph: &mut Graph, regions: &mut Regions, block: u32) {
        let parent = graph[self.marks[block as usize].dominator].number;
        regions.add(graph, block, parent);
    }

    /// Links each block to its nearest ancestor whose region ends later.
    fn link_enclosing(&mut self, regions: &mut Regions) {
        let mut tree = core::mem::take(&mut self.spare_tree);
        tree.reset();
        for number in 1..regions.nodes.len() as u32 {
            let (parent, last) = (regions.tree.parent(number), regions.node(number).last);
            let ends_no_later = |above: u32| above > 1 && regions.node(above).last <= last;
            tree.push(match ends_no_later(parent) {
                true => tree.first_failing(parent, ends_no_later),
                false => parent,
            });
        }
        regions.enclosing_tree = Some(tree);
    }
}
