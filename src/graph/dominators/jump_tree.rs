//! A tree that grows at its leaves, and finds ancestors in logarithmic time.
//!
//! Each node has a `jump` to an ancestor, spaced as in Myers's skew-binary lists (1983).

use alloc::vec::Vec;

use crate::budgets::SINGLE_ANCESTOR_STEPS;

/// Node 0 is the root.
#[derive(Clone, Default)]
pub(crate) struct JumpTree {
    nodes: Vec<Rung>,
}

#[derive(Clone, Copy)]
struct Rung {
    parent: u32,
    jump: u32,
    depth: u32,
}

impl JumpTree {
    /// A tree of its root alone, with capacity for this many nodes.
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        let nodes = Vec::with_capacity(capacity);
        let mut tree = Self { nodes };
        tree.reset();
        tree
    }

    /// Leaves only the root.
    pub(crate) fn reset(&mut self) {
        self.nodes.clear();
        self.nodes.push(Rung { parent: 0, jump: 0, depth: 0 });
    }

    /// Adds the next node, under `parent`.
    #[inline]
    pub(crate) fn push(&mut self, parent: u32) {
        let above = self.nodes[parent as usize];
        let jump = self.nodes[above.jump as usize];
        let is_even = above.depth - jump.depth == jump.depth - self.depth(jump.jump);
        let jump = core::hint::select_unpredictable(is_even, jump.jump, parent);
        self.nodes.push(Rung { parent, jump, depth: above.depth + 1 });
    }

    /// The root is its own parent.
    #[inline]
    pub(crate) fn parent(&self, node: u32) -> u32 {
        self.nodes[node as usize].parent
    }

    #[inline]
    pub(crate) fn depth(&self, node: u32) -> u32 {
        self.nodes[node as usize].depth
    }

    /// The highest ancestor that `node` reaches through ancestors that all pass `test`.
    ///
    /// The root must fail the test, and so must everything above a node that fails it.
    #[inline]
    pub(crate) fn highest(&self, mut node: u32, test: impl Fn(u32) -> bool) -> u32 {
        loop {
            let Rung { parent, jump, .. } = self.nodes[node as usize];
            if test(jump) {
                node = jump;
            } else if test(parent) {
                node = parent;
            } else {
                return node;
            }
        }
    }

    /// The nearest ancestor that fails `test`, which is as for [`highest`](Self::highest).
    #[inline(never)]
    pub(crate) fn first_failing(&self, node: u32, test: impl Fn(u32) -> bool) -> u32 {
        self.parent(self.highest(node, test))
    }

    /// The ancestor of `node` at `depth`, or `node` itself if it is no deeper.
    #[inline]
    pub(crate) fn ancestor_at(&self, mut node: u32, depth: u32) -> u32 {
        while self.depth(node) > depth {
            let Rung { parent, jump, .. } = self.nodes[node as usize];
            node = if self.depth(jump) >= depth { jump } else { parent };
        }
        node
    }

    /// An ancestor has a smaller number than its descendants, so the larger of two nodes is never
    /// the answer. That settles the usual case of near relatives in a few steps.
    #[inline]
    pub(crate) fn nearest_common_ancestor(&self, mut a: u32, mut b: u32) -> u32 {
        for _ in 0..SINGLE_ANCESTOR_STEPS.get() {
            if a == b {
                return a;
            }
            (a, b) = (a.min(b), self.parent(a.max(b)));
        }
        self.distant_common_ancestor(a, b)
    }

    fn distant_common_ancestor(&self, a: u32, b: u32) -> u32 {
        let mut a = self.ancestor_at(a, self.depth(b));
        let mut b = self.ancestor_at(b, self.depth(a));
        while a != b {
            let (left, right) = (self.nodes[a as usize], self.nodes[b as usize]);
            (a, b) = if left.jump == right.jump {
                (left.parent, right.parent)
            } else {
                (left.jump, right.jump)
            };
        }
        a
    }
}
