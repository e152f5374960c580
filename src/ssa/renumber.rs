//! Regions for a complete graph, in which every reachable block but the entry is closed.
//!
//! While building, a block stays open if it is sealed late or has a second way in, and look-ups
//! through many such blocks are put off. With the true dominator tree they can skip after all.

use alloc::vec::Vec;

use super::graph::Graph;
use super::regions::{Node, Regions};
use crate::dominators::{JumpTree, NONE, SemiNca};

/// Scratch tables, kept for reuse.
#[derive(Clone, Default)]
pub(super) struct Renumbering {
    /// By block.
    subtrees: Vec<Subtree>,
    /// By new number.
    climbs: Vec<Climb>,
    path: Vec<u32>,
    joins: Vec<u32>,
    pub(super) spare_tree: JumpTree,
}

#[derive(Clone, Copy)]
struct Subtree {
    size: u32,
    largest_child: u32,
    next_number: u32,
}

/// A link in the forest of finished subtrees.
#[derive(Clone, Copy)]
struct Climb {
    /// An ancestor, or `NONE` at a root.
    ancestor: u32,
    /// The largest `last` from here up to `ancestor`, which is left out.
    last: u32,
}

impl Renumbering {
    /// Replaces `regions` and each block's number. An unreachable block gets 0.
    pub(super) fn run(&mut self, graph: &mut Graph, regions: &mut Regions, semi_nca: &mut SemiNca) {
        semi_nca.run(graph.entry, |block| graph.successors(block));
        self.number_blocks(graph, regions, semi_nca);
        self.close_all(graph, regions);
        self.link_enclosing(regions);
    }

    /// Numbers in preorder, each block's largest subtree last. Otherwise the rest of the function
    /// could fall between a loop's header and its body, and so inside that loop's range.
    fn number_blocks(&mut self, graph: &mut Graph, regions: &mut Regions, semi_nca: &SemiNca) {
        let subtrees = &mut self.subtrees;
        subtrees.clear();
        subtrees.resize(
            graph.blocks().len(),
            Subtree {
                size: 1,
                largest_child: NONE,
                next_number: 2,
            },
        );
        for (block, parent) in semi_nca.parents().rev() {
            let size = subtrees[block as usize].size;
            let rival = subtrees.get(subtrees[parent as usize].largest_child as usize);
            if rival.is_none_or(|rival| rival.size < size) {
                subtrees[parent as usize].largest_child = block;
            }
            subtrees[parent as usize].size += size;
        }

        graph.blocks().for_each(|block| graph[block].number = 0);
        let entry = graph.entry;
        graph[entry].number = 1;
        regions.reset();
        regions
            .nodes
            .resize(semi_nca.parents().len() + 2, Node::open(entry, 0));
        (1..regions.nodes.len()).for_each(|_| regions.tree.push_detached());
        regions.tree.attach(1, 0);
        for (block, parent) in semi_nca.parents() {
            let (size, above) = (
                subtrees[block as usize].size,
                &mut subtrees[parent as usize],
            );
            let number = if above.largest_child == block {
                graph[parent].number + above.size - size
            } else {
                above.next_number += size;
                above.next_number - size
            };
            (graph[block].number, subtrees[block as usize].next_number) = (number, number + 1);
            regions.nodes[number as usize].block = block;
            regions.tree.attach(number, graph[parent].number);
        }
    }

    /// Works upwards, one family of siblings at a time. A region is made of the regions on the tree
    /// paths down to the block's predecessors.
    fn close_all(&mut self, graph: &Graph, regions: &mut Regions) {
        self.climbs.clear();
        self.climbs.resize(
            regions.nodes.len(),
            Climb {
                ancestor: NONE,
                last: 0,
            },
        );
        for parent in (1..regions.nodes.len() as u32).rev() {
            let mut family_last = 0;
            let mut child = parent + 1;
            let end = self.end_of_subtree(regions, parent);
            while child < end {
                let (mut last, mut live_edges, mut has_sibling_edge) = (child, 0, false);
                let sources = graph.sources(regions.node(child).block).iter();
                for from in sources
                    .map(|&from| graph[from].number)
                    .filter(|&from| from != 0)
                {
                    live_edges += 1;
                    if from != parent {
                        let (sibling, last_below) = self.climb(from);
                        last = last.max(last_below);
                        family_last = family_last.max(last_below);
                        has_sibling_edge |= sibling != child;
                    }
                }
                let node = &mut regions.nodes[child as usize];
                (node.last, node.follows_parent) = (last, live_edges == 1);
                self.joins.extend(has_sibling_edge.then_some(child));
                child = self.end_of_subtree(regions, child);
            }
            // Siblings may reach each other in cycles, so those that are reached share one bound.
            for join in self.joins.drain(..) {
                let node = &mut regions.nodes[join as usize];
                node.last = node.last.max(family_last);
            }
            child = parent + 1;
            while child < end {
                self.climbs[child as usize] = Climb {
                    ancestor: parent,
                    last: regions.node(child).last,
                };
                child = self.end_of_subtree(regions, child);
            }
        }
    }

    fn end_of_subtree(&self, regions: &Regions, number: u32) -> u32 {
        number + self.subtrees[regions.node(number).block as usize].size
    }

    /// The root above `number` in the forest, and the largest number on the way down from it.
    fn climb(&mut self, number: u32) -> (u32, u32) {
        let mut root = number;
        while self.climbs[root as usize].ancestor != NONE {
            self.path.push(root);
            root = self.climbs[root as usize].ancestor;
        }
        let mut last = root;
        while let Some(below) = self.path.pop() {
            last = last.max(self.climbs[below as usize].last);
            self.climbs[below as usize] = Climb {
                ancestor: root,
                last,
            };
        }
        (root, last)
    }

    /// Links each block to its nearest ancestor whose region ends later.
    fn link_enclosing(&mut self, regions: &mut Regions) {
        let mut tree = core::mem::take(&mut self.spare_tree);
        tree.reset();
        for number in 1..regions.nodes.len() as u32 {
            let (parent, last) = (regions.tree.parent(number), regions.node(number).last);
            let ends_no_later = |above: u32| above > 1 && regions.node(above).last <= last;
            let enclosing = match ends_no_later(parent) {
                true => tree.parent(tree.highest(parent, ends_no_later)),
                false => parent,
            };
            tree.push_detached();
            tree.attach(number, enclosing);
        }
        regions.enclosing_tree = Some(tree);
    }
}
