//! Finding redundant phis, cycles of them included.
//!
//! Let values flow from a root to everything that is surely no redundant phi, and from there on into
//! the phis that use them. A phi is redundant exactly when something other than the root dominates
//! it in that graph: all that reaches it has come through that one value.

use crate::graph::dominators::SemiNca;
use crate::table::LeanVec;

/// A graph of flowing values, whose nodes are numbered by the caller.
#[derive(Clone, Default)]
pub(crate) struct ValueFlow {
    /// For each node and then the root, the position in `users` of its newest user.
    newest: LeanVec<u32>,
    /// A user, and the position of the one before.
    users: LeanVec<(u32, u32)>,
    semi_nca: SemiNca,
}

const END: u32 = u32::MAX;

impl ValueFlow {
    pub(crate) fn reset(&mut self, node_count: usize) {
        self.newest.refill(node_count + 1, END);
        self.users.clear();
    }

    fn root(&self) -> u32 {
        self.newest.len() as u32 - 1
    }

    /// Says that `node` is no phi, or one that surely stays. This must precede its flows.
    #[inline]
    pub(crate) fn add_source(&mut self, node: u32) {
        if self.newest[node as usize] == END {
            self.add_flow(self.root(), node);
        }
    }

    #[inline]
    pub(crate) fn add_flow(&mut self, operand: u32, phi: u32) {
        let older = core::mem::replace(&mut self.newest[operand as usize], self.users.len() as u32);
        self.users.push((phi, older));
    }

    /// Each node that a source reaches, with what replaces it if it is redundant. A replacement
    /// comes before what it replaces, and may itself be replaced.
    pub(crate) fn solve(&mut self) -> impl Iterator<Item = (u32, Option<u32>)> {
        let root = self.root();
        let newest = &self.newest;
        let users = &self.users;
        self.semi_nca.run(root, |node| {
            let first = users.get(newest[node as usize] as usize);
            core::iter::successors(first, |user| users.get(user.1 as usize)).map(|user| user.0)
        });
        let dominators = self.semi_nca.parents();
        dominators.map(move |(node, dominator)| (node, Some(dominator).filter(|&it| it != root)))
    }
}
