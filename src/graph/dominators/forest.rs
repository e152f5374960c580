//! A forest in which a subtree can move, in logarithmic amortised time.
//!
//! This is a link-cut tree (Sleator and Tarjan, 1983). It stores no depths, which a move would
//! have to refresh in the whole subtree. Each path of a tree is a splay tree ordered by depth.

use alloc::vec::Vec;

use super::NONE;

#[derive(Clone, Default)]
pub(crate) struct Forest {
    nodes: Vec<Links>,
}

#[derive(Clone, Copy)]
struct Links {
    parent: u32,
    first_child: u32,
    previous_sibling: u32,
    next_sibling: u32,
    /// The parent in the splay tree or, at its root, the node that the path hangs from.
    up: u32,
    /// The shallower and the deeper part of the path.
    sides: [u32; 2],
    size: u32,
}

const ALONE: Links = Links {
    parent: NONE,
    first_child: NONE,
    previous_sibling: NONE,
    next_sibling: NONE,
    up: NONE,
    sides: [NONE; 2],
    size: 1,
};

impl Forest {
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
    }

    /// Makes every node up to `node`, each in a tree of its own.
    pub(crate) fn include(&mut self, node: u32) {
        if self.nodes.len() <= node as usize {
            self.nodes.resize(node as usize + 1, ALONE);
        }
    }

    /// `NONE` for a root, and for a node that has not been made.
    pub(crate) fn parent(&self, node: u32) -> u32 {
        self.nodes.get(node as usize).map_or(NONE, |node| node.parent)
    }

    pub(crate) fn children(&self, node: u32) -> impl Iterator<Item = u32> {
        let some = |node: u32| (node != NONE).then_some(node);
        core::iter::successors(some(self.at(node).first_child), move |&it| {
            some(self.at(it).next_sibling)
        })
    }

    /// Moves `node` and its subtree under `parent`, which must be outside it. `NONE` makes a root.
    pub(crate) fn set_parent(&mut self, node: u32, parent: u32) {
        if self.at(node).parent != NONE {
            self.leave_siblings(node);
            self.expose(node);
            let above = core::mem::replace(&mut self.at_mut(node).sides[0], NONE);
            self.at_mut(above).up = NONE;
            self.at_mut(node).size = 1;
        } else {
            self.splay(node);
        }
        let next_sibling = match parent {
            NONE => NONE,
            _ => core::mem::replace(&mut self.at_mut(parent).first_child, node),
        };
        if next_sibling != NONE {
            self.at_mut(next_sibling).previous_sibling = node;
        }
        let data = self.at_mut(node);
        data.parent = parent;
        data.up = parent;
        data.previous_sibling = NONE;
        data.next_sibling = next_sibling;
    }

    pub(crate) fn depth(&mut self, node: u32) -> u32 {
        self.expose(node);
        self.at(node).size - 1
    }

    /// Both nodes must be in one tree.
    pub(crate) fn nearest_common_ancestor(&mut self, a: u32, b: u32) -> u32 {
        if a == b || self.at(b).parent == a {
            return a;
        }
        self.expose(a);
        self.expose(b)
    }

    /// The child of `ancestor` that is `node` or above it. The two must differ.
    pub(crate) fn child_towards(&mut self, ancestor: u32, node: u32) -> u32 {
        self.expose(node);
        self.splay(ancestor);
        let mut child = self.at(ancestor).sides[1];
        while self.at(child).sides[0] != NONE {
            child = self.at(child).sides[0];
        }
        self.splay(child);
        child
    }

    fn leave_siblings(&mut self, node: u32) {
        let Links { parent, previous_sibling, next_sibling, .. } = *self.at(node);
        match previous_sibling {
            NONE => self.at_mut(parent).first_child = next_sibling,
            _ => self.at_mut(previous_sibling).next_sibling = next_sibling,
        }
        if next_sibling != NONE {
            self.at_mut(next_sibling).previous_sibling = previous_sibling;
        }
    }

    /// Makes the path from the root down to `node` one splay tree, with `node` on top. Returns
    /// where that path leaves the one exposed before.
    fn expose(&mut self, node: u32) -> u32 {
        let mut below = NONE;
        let mut next = node;
        while next != NONE {
            self.splay(next);
            self.at_mut(next).sides[1] = below;
            self.resize(next);
            below = next;
            next = self.at(next).up;
        }
        self.splay(node);
        below
    }

    fn splay(&mut self, node: u32) {
        while let Some(side) = self.side(node) {
            let up = self.at(node).up;
            if let Some(upper_side) = self.side(up) {
                self.rotate(if side == upper_side { up } else { node });
            }
            self.rotate(node);
        }
    }

    /// Which child `node` is in its splay tree, unless it is the root of that.
    fn side(&self, node: u32) -> Option<usize> {
        let up = self.nodes.get(self.at(node).up as usize)?;
        up.sides.iter().position(|&child| child == node)
    }

    /// Lifts `node` above its parent in the splay tree.
    fn rotate(&mut self, node: u32) {
        let up = self.at(node).up;
        let side = usize::from(self.at(up).sides[1] == node);
        let top = self.at(up).up;
        if let Some(upper_side) = self.side(up) {
            self.at_mut(top).sides[upper_side] = node;
        }
        let middle = core::mem::replace(&mut self.at_mut(node).sides[1 - side], up);
        if middle != NONE {
            self.at_mut(middle).up = up;
        }
        self.at_mut(up).sides[side] = middle;
        self.at_mut(up).up = node;
        self.at_mut(node).up = top;
        self.at_mut(node).size = self.at(up).size;
        self.resize(up);
    }

    fn resize(&mut self, node: u32) {
        let size = |side: u32| self.nodes.get(side as usize).map_or(0, |it| it.size);
        let [shallower, deeper] = self.at(node).sides;
        self.at_mut(node).size = 1 + size(shallower) + size(deeper);
    }

    fn at(&self, node: u32) -> &Links {
        &self.nodes[node as usize]
    }

    fn at_mut(&mut self, node: u32) -> &mut Links {
        &mut self.nodes[node as usize]
    }
}
