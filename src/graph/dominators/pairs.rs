//! Pairs of nodes that can be listed by either end: edges, or definitions with their uses.

use alloc::vec::Vec;
use core::iter::successors;

use super::NONE;

#[derive(Clone, Default)]
pub(super) struct Pairs {
    pub(super) pairs: Vec<Pair>,
    /// By node: the latest pair that has it first, and the latest that has it second.
    heads: Vec<[u32; 2]>,
}

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) first: u32,
    pub(super) second: u32,
    /// The next pair with the same first node, and the next with the same second node.
    next: [u32; 2],
    /// The pair before this one among those with the same first node.
    previous: u32,
}

impl Pairs {
    pub(super) fn clear(&mut self) {
        self.pairs.clear();
        self.heads.clear();
    }

    pub(super) fn push(&mut self, first: u32, second: u32) {
        let index = self.pairs.len() as u32;
        let next = core::mem::replace(&mut self.head(second)[1], index);
        self.pairs.push(Pair { first, second, next: [NONE, next], previous: NONE });
        self.list_by_first(index, first);
    }

    /// Removes the latest pair.
    pub(super) fn pop(&mut self) {
        let index = self.pairs.len() - 1;
        self.unlist_by_first(index as u32);
        let Pair { second, next, .. } = self.pairs.remove(index);
        self.head(second)[1] = next[1];
    }

    pub(super) fn set_first(&mut self, index: u32, first: u32) {
        self.unlist_by_first(index);
        self.list_by_first(index, first);
    }

    /// The index and the second node of each pair that has `node` first.
    pub(super) fn with_first(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        self.list(node, 0).map(|index| (index, self.pairs[index as usize].second))
    }

    /// The index and the first node of each pair that has `node` second.
    pub(super) fn with_second(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        self.list(node, 1).map(|index| (index, self.pairs[index as usize].first))
    }

    fn list(&self, node: u32, end: usize) -> impl Iterator<Item = u32> {
        let some = |index: u32| (index != NONE).then_some(index);
        let head = self.heads.get(node as usize).and_then(|heads| some(heads[end]));
        successors(head, move |&index| some(self.pairs[index as usize].next[end]))
    }

    fn list_by_first(&mut self, index: u32, first: u32) {
        let next = core::mem::replace(&mut self.head(first)[0], index);
        if let Some(next) = self.pairs.get_mut(next as usize) {
            next.previous = index;
        }
        let pair = &mut self.pairs[index as usize];
        pair.first = first;
        pair.next[0] = next;
        pair.previous = NONE;
    }

    fn unlist_by_first(&mut self, index: u32) {
        let Pair { first, next: [next, _], previous, .. } = self.pairs[index as usize];
        match self.pairs.get_mut(previous as usize) {
            Some(previous) => previous.next[0] = next,
            None => self.head(first)[0] = next,
        }
        if let Some(next) = self.pairs.get_mut(next as usize) {
            next.previous = previous;
        }
    }

    fn head(&mut self, node: u32) -> &mut [u32; 2] {
        if self.heads.len() <= node as usize {
            self.heads.resize(node as usize + 1, [NONE; 2]);
        }
        &mut self.heads[node as usize]
    }
}
