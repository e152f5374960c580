//! Immediate dominators of a whole graph, by Georgiadis's Semi-NCA.

use alloc::{vec, vec::Vec};

use super::NONE;

const SMALL_GRAPH: usize = 16;

/// The algorithm's tables, kept for reuse. All but `numbers` are indexed by preorder number.
#[derive(Clone, Default)]
pub(crate) struct SemiNca {
    /// Each node's preorder number, or `NONE` if it is unreachable.
    numbers: Vec<u32>,
    visits: Vec<Visit>,
    /// Lists of predecessors: a preorder number, and the next entry.
    predecessors: Vec<(u32, u32)>,
    /// Edges still to follow: a node, and the preorder number of its predecessor.
    pending: Vec<(u32, u32)>,
    ancestors: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    /// The parent in the search.
    parent: u32,
    /// An ancestor in the search, which path compression moves up.
    ancestor: u32,
    /// The least semidominator between this node and `ancestor`.
    least: u32,
    semi: u32,
    first_predecessor: u32,
    /// The result.
    place: TreePosition,
}

/// A node's place in the dominator tree. A `JumpTree` holds the same, but keeping it beside the
/// visit saves a table, which shows on small graphs.
#[derive(Clone, Copy, Default)]
struct TreePosition {
    dominator: u32,
    /// A dominator further up.
    jump: u32,
    depth: u32,
}

impl SemiNca {
    pub(crate) fn with_capacity(node_count: usize) -> Self {
        Self {
            numbers: vec![NONE; node_count],
            visits: Vec::with_capacity(node_count),
            pending: Vec::with_capacity(node_count),
            ..Self::default()
        }
    }

    /// Finds the dominators of all that `entry` reaches.
    pub(crate) fn run<I: Iterator<Item = u32>>(
        &mut self,
        entry: u32,
        successors: impl Fn(u32) -> I,
    ) {
        self.search(entry, successors);
        self.find_semidominators();
        self.find_dominators();
    }

    pub(crate) fn is_reachable(&self, node: u32) -> bool {
        self.numbers.get(node as usize).is_some_and(|&number| number != NONE)
    }

    /// Each reachable node but the entry, with its immediate dominator, which comes earlier.
    pub(crate) fn parents(
        &self,
    ) -> impl DoubleEndedIterator<Item = (u32, u32)> + ExactSizeIterator + '_ {
        let visits = self.visits[1..].iter();
        visits.map(|visit| (visit.node, self.visits[visit.place.dominator as usize].node))
    }

    fn search<I: Iterator<Item = u32>>(&mut self, entry: u32, successors: impl Fn(u32) -> I) {
        // Clearing only what was set keeps a search of a small part of a large graph cheap.
        for visit in self.visits.drain(..) {
            self.numbers[visit.node as usize] = NONE;
        }
        self.predecessors.clear();
        // Most graphs are small, and one allocation is cheaper than several doublings.
        self.visits.reserve(SMALL_GRAPH);
        self.pending.push((entry, 0));
        while let Some((node, from)) = self.pending.pop() {
            if self.numbers.len() <= node as usize {
                self.numbers.resize((node as usize + 1).next_multiple_of(SMALL_GRAPH), NONE);
            }
            let mut number = self.numbers[node as usize];
            if number != NONE {
                self.add_predecessor(number, from);
                continue;
            }
            number = self.visits.len() as u32;
            self.numbers[node as usize] = number;
            let parent = from;
            let ancestor = from;
            let least = from;
            let semi = from;
            self.visits.push(Visit {
                node,
                parent,
                ancestor,
                least,
                semi,
                first_predecessor: NONE,
                place: TreePosition::default(),
            });
            self.pending.extend(successors(node).map(|next| (next, number)));
        }
    }

    #[inline]
    fn add_predecessor(&mut self, number: u32, from: u32) {
        let visit = &mut self.visits[number as usize];
        if from <= number {
            // An earlier node is its own candidate, so it needs no entry.
            visit.semi = visit.semi.min(from);
        } else {
            self.predecessors.push((from, visit.first_predecessor));
            visit.first_predecessor = self.predecessors.len() as u32 - 1;
        }
    }

    fn find_semidominators(&mut self) {
        for number in (1..self.visits.len()).rev() {
            let Visit { mut semi, first_predecessor: mut entry, .. } = self.visits[number];
            while let Some(&(from, next)) = self.predecessors.get(entry as usize) {
                semi = semi.min(self.least_semi_above(from, number as u32));
                entry = next;
            }
            self.visits[number].semi = semi;
            self.visits[number].least = semi;
        }
    }

    /// The least semidominator of `from` and of its ancestors that are numbered above `limit`.
    fn least_semi_above(&mut self, from: u32, limit: u32) -> u32 {
        let mut top = from;
        while self.visits[top as usize].ancestor > limit {
            self.ancestors.push(top);
            top = self.visits[top as usize].ancestor;
        }
        let Visit { ancestor, mut least, .. } = self.visits[top as usize];
        while let Some(below) = self.ancestors.pop() {
            let visit = &mut self.visits[below as usize];
            least = least.min(visit.least);
            visit.ancestor = ancestor;
            visit.least = least;
        }
        least
    }

    /// A node's dominator is the nearest ancestor of its parent, in the tree so far, that is not
    /// numbered above its semidominator. Jump pointers keep that climb from being quadratic.
    fn find_dominators(&mut self) {
        let visits = &mut self.visits[..];
        for number in 1..visits.len() {
            let place = |number: u32| visits[number as usize].place;
            let (mut dominator, semi) = (visits[number].parent, visits[number].semi);
            let mut above = place(dominator);
            while dominator > semi {
                dominator = if above.jump >= semi { above.jump } else { above.dominator };
                above = place(dominator);
            }
            let far = place(above.jump);
            let is_even = above.depth - far.depth == far.depth - place(far.jump).depth;
            visits[number].place = TreePosition {
                dominator,
                jump: if is_even { far.jump } else { dominator },
                depth: above.depth + 1,
            };
        }
    }
}
