//! Sets of small numbers that share their common parts, so that many alike take little room.
//!
//! A set is a binary trie with a word of bits at each leaf. Nodes never change.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

/// A node among its [`SharedSets`]. The default is empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) struct Set(u32);

const EMPTY: Set = Set(0);
const LEAF_BITS: u32 = 6;
/// Below this height, a union is cheaper to repeat than to remember.
const REMEMBERED_HEIGHT: u32 = 3;

pub(super) struct SharedSets {
    /// A leaf's bits, or an inner node's two halves.
    nodes: Vec<u64>,
    /// The height of every root. It is below 32, which bounds the recursion.
    height: u32,
    unions: HashMap<(Set, Set), Set>,
}

impl SharedSets {
    /// Makes room for the numbers below `bound`.
    pub(super) fn new(bound: u32) -> Self {
        Self {
            nodes: vec![0],
            height: (u32::BITS - bound.leading_zeros()).saturating_sub(LEAF_BITS),
            unions: HashMap::new(),
        }
    }

    pub(super) fn contains(&self, mut set: Set, number: u32) -> bool {
        for height in (1..=self.height).rev() {
            set = self.halves(set)[side(number, height)];
        }
        self.word(set) & bit(number) != 0
    }

    /// The members, in rising order.
    pub(super) fn members(&self, set: Set) -> impl Iterator<Item = u32> + '_ {
        let mut pending = vec![(set, self.height, 0)];
        let (mut bits, mut base) = (0_u64, 0);
        core::iter::from_fn(move || {
            while bits == 0 {
                match pending.pop()? {
                    (EMPTY, ..) => {}
                    (leaf, 0, start) => (bits, base) = (self.word(leaf), start),
                    (inner, height, start) => {
                        let [low, high] = self.halves(inner);
                        pending.push((high, height - 1, start + (1 << (height - 1 + LEAF_BITS))));
                        pending.push((low, height - 1, start));
                    }
                }
            }
            let lowest = bits.trailing_zeros();
            bits &= bits - 1;
            Some(base + lowest)
        })
    }

    /// `set` with the sorted `numbers` as well.
    pub(super) fn with(&mut self, set: Set, numbers: &[u32]) -> Set {
        self.with_at(set, numbers, self.height)
    }

    /// The members of `set` that are less than `limit`, which must not exceed the bound.
    pub(super) fn below(&mut self, set: Set, limit: u32) -> Set {
        self.below_at(set, limit, self.height)
    }

    pub(super) fn union(&mut self, a: Set, b: Set) -> Set {
        self.union_at(a, b, self.height)
    }

    fn with_at(&mut self, set: Set, numbers: &[u32], height: u32) -> Set {
        if numbers.is_empty() {
            return set;
        }
        let word = if height == 0 {
            numbers.iter().fold(self.word(set), |word, &it| word | bit(it))
        } else {
            let [low, high] = self.halves(set);
            let middle = numbers.partition_point(|&it| side(it, height) == 0);
            let low = self.with_at(low, &numbers[..middle], height - 1);
            pair(low, self.with_at(high, &numbers[middle..], height - 1))
        };
        self.node(word, [set, EMPTY])
    }

    fn below_at(&mut self, set: Set, limit: u32, height: u32) -> Set {
        let word = match self.halves(set) {
            _ if set == EMPTY => 0,
            _ if height == 0 => self.word(set) & (bit(limit) - 1),
            [low, _] if side(limit, height) == 0 => {
                pair(self.below_at(low, limit, height - 1), EMPTY)
            }
            [low, high] => pair(low, self.below_at(high, limit, height - 1)),
        };
        self.node(word, [set, EMPTY])
    }

    fn union_at(&mut self, a: Set, b: Set, height: u32) -> Set {
        if a == b || a == EMPTY || b == EMPTY {
            return Set(a.0.max(b.0));
        }
        if height == 0 {
            return self.node(self.word(a) | self.word(b), [a, b]);
        }
        let is_remembered = height >= REMEMBERED_HEIGHT;
        if is_remembered && let Some(&known) = self.unions.get(&(a, b)) {
            return known;
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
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
        let same = candidates.into_iter().find(|&it| self.word(it) == word);
        same.unwrap_or_else(|| {
            self.nodes.push(word);
            Set(self.nodes.len() as u32 - 1)
        })
    }

    fn word(&self, set: Set) -> u64 {
        self.nodes[set.0 as usize]
    }

    fn halves(&self, set: Set) -> [Set; 2] {
        let word = self.word(set);
        [Set(word as u32), Set((word >> 32) as u32)]
    }
}

fn pair(low: Set, high: Set) -> u64 {
    u64::from(low.0) | u64::from(high.0) << 32
}

/// The half of a node at `height` that holds `number`.
fn side(number: u32, height: u32) -> usize {
    (number >> (height - 1 + LEAF_BITS) & 1) as usize
}

fn bit(number: u32) -> u64 {
    1 << (number % u64::BITS)
}
