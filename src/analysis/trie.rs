//! The nodes of persistent binary tries, which [sets](super::shared_sets) and
//! [maps](super::shared_maps) are made of.
//!
//! A node never changes, so any number of tries can share it. Each is one word, which holds either
//! two halves or whatever the trie keeps in a leaf.

use alloc::{vec, vec::Vec};

/// A node in its [`Tries`], and so the whole trie below it. The default is empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) struct Trie(pub(super) u32);

/// The empty trie of every height. Its word is 0, so both of its halves are empty too.
pub(super) const EMPTY: Trie = Trie(0);

pub(super) struct Tries {
    words: Vec<u64>,
    /// The height of every root. It is at most 32, which bounds any recursion.
    pub(super) height: u32,
}

impl Tries {
    /// A store for tries whose keys go up to `last_key`.
    pub(super) fn new(last_key: u32) -> Self {
        Self { words: vec![0], height: u32::BITS - last_key.leading_zeros() }
    }

    pub(super) fn push(&mut self, word: u64) -> Trie {
        self.words.push(word);
        Trie(self.words.len() as u32 - 1)
    }

    pub(super) fn word(&self, node: Trie) -> u64 {
        self.words[node.0 as usize]
    }

    pub(super) fn halves(&self, node: Trie) -> [Trie; 2] {
        let word = self.word(node);
        [Trie(word as u32), Trie((word >> 32) as u32)]
    }

    /// What `root` has at the bottom for `key`.
    pub(super) fn leaf(&self, root: Trie, key: u32) -> Trie {
        let heights = (1..=self.height).rev();
        heights.fold(root, |node, height| self.halves(node)[side(key, height)])
    }

    /// Each key for which `new` has another leaf than `old`, in rising order, with its leaf in `new`.
    /// The parts that the two share are never visited.
    pub(super) fn changes(&self, old: Trie, new: Trie) -> impl Iterator<Item = (u32, Trie)> {
        let mut pending = vec![(old, new, self.height, 0)];
        core::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    (old, new, ..) if old == new => {}
                    (_, new, 0, key) => return Some((key, new)),
                    (old, new, height, key) => {
                        let (old, new) = (self.halves(old), self.halves(new));
                        let below = height - 1;
                        pending.push((old[1], new[1], below, key | 1 << below));
                        pending.push((old[0], new[0], below, key));
                    }
                }
            }
        })
    }
}

/// The word of a node with these two halves.
pub(super) fn pair(low: Trie, high: Trie) -> u64 {
    u64::from(low.0) | u64::from(high.0) << 32
}

/// The half of a node at `height` that holds `key`.
pub(super) fn side(key: u32, height: u32) -> usize {
    (key >> (height - 1) & 1) as usize
}
