//! Sets of small numbers that share their common parts, so that many alike take little memory.
//!
//! A set is a binary trie with a word of bits at each leaf.

use hashbrown::HashMap;

use super::trie::{EMPTY, Trie, Tries, pair, side};
use crate::budgets::REMEMBERED_HEIGHT;

/// A set among its [`SharedSets`]. The default is empty.
pub(super) type Set = Trie;

pub(super) struct SharedSets {
    tries: Tries,
    unions: HashMap<(Set, Set), Set>,
}

impl SharedSets {
    /// A store for sets of the numbers below `bound`.
    pub(super) fn new(bound: u32) -> Self {
        Self { tries: Tries::new(key(bound)), unions: HashMap::new() }
    }

    pub(super) fn contains(&self, set: Set, number: u32) -> bool {
        self.tries.word(self.tries.leaf(set, key(number))) & bit(number) != 0
    }

    /// The members, in rising order.
    pub(super) fn members(&self, set: Set) -> impl Iterator<Item = u32> + '_ {
        self.tries.changes(EMPTY, set).flat_map(|(key, leaf)| {
            let mut bits = self.tries.word(leaf);
            core::iter::from_fn(move || {
                let lowest = (bits != 0).then(|| bits.trailing_zeros())?;
                bits &= bits - 1;
                Some(key * u64::BITS + lowest)
            })
        })
    }

    /// `set` with the sorted `numbers` as well.
    pub(super) fn with(&mut self, set: Set, numbers: &[u32]) -> Set {
        self.with_at(set, numbers, self.tries.height)
    }

    /// The members of `set` that are less than `limit`, which must not exceed the bound.
    pub(super) fn below(&mut self, set: Set, limit: u32) -> Set {
        self.below_at(set, limit, self.tries.height)
    }

    pub(super) fn union(&mut self, a: Set, b: Set) -> Set {
        self.union_at(a, b, self.tries.height)
    }

    fn with_at(&mut self, set: Set, numbers: &[u32], height: u32) -> Set {
        if numbers.is_empty() {
            return set;
        }
        let word = if height == 0 {
            numbers.iter().fold(self.tries.word(set), |word, &it| word | bit(it))
        } else {
            let [low, high] = self.tries.halves(set);
            let middle = numbers.partition_point(|&it| side(key(it), height) == 0);
            let low = self.with_at(low, &numbers[..middle], height - 1);
            pair(low, self.with_at(high, &numbers[middle..], height - 1))
        };
        self.node(word, [set, EMPTY])
    }

    fn below_at(&mut self, set: Set, limit: u32, height: u32) -> Set {
        let word = match self.tries.halves(set) {
            _ if set == EMPTY => 0,
            _ if height == 0 => self.tries.word(set) & (bit(limit) - 1),
            [low, _] if side(key(limit), height) == 0 => {
                pair(self.below_at(low, limit, height - 1), EMPTY)
            }
            [low, high] => pair(low, self.below_at(high, limit, height - 1)),
        };
        self.node(word, [set, EMPTY])
    }

    fn union_at(&mut self, a: Set, b: Set, height: u32) -> Set {
        if a == b || a == EMPTY || b == EMPTY {
            return Trie(a.0.max(b.0));
        }
        if height == 0 {
            return self.node(self.tries.word(a) | self.tries.word(b), [a, b]);
        }
        let is_remembered = height as usize >= REMEMBERED_HEIGHT.get();
        if is_remembered && let Some(&known) = self.unions.get(&(a, b)) {
            return known;
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.tries.halves(a), self.tries.halves(b));
        let low = self.union_at(a_low, b_low, height - 1);
        let high = self.union_at(a_high, b_high, height - 1);
        let union = self.node(pair(low, high), [a, b]);
        if is_remembered {
            self.unions.insert((a, b), union);
        }
        union
    }

    /// A node that holds `word`: one of `candidates` if possible, which keeps sets shared.
    fn node(&mut self, word: u64, candidates: [Set; 2]) -> Set {
        let same = candidates.into_iter().find(|&it| self.tries.word(it) == word);
        same.unwrap_or_else(|| self.tries.push(word))
    }
}

/// The key of the leaf that holds `number`.
fn key(number: u32) -> u32 {
    number / u64::BITS
}

fn bit(number: u32) -> u64 {
    1 << (number % u64::BITS)
}
