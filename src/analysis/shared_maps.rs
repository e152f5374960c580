//! Maps between small numbers that share their common parts, so that many alike take little memory.
//!
//! A map is a binary trie. Each node exists once, so maps are equal exactly if their roots are.

use hashbrown::HashMap;

use super::trie::{EMPTY, Trie, Tries, pair, side};

/// A map among its [`SharedMaps`]. The default is empty.
pub(super) type Map = Trie;

/// The value that [`SharedMaps::unite`] gives a key for which its maps disagree.
pub(super) const MIXED: u32 = u32::MAX - 1;

/// A way to make one map of two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rule {
    Meet,
    Unite,
    Agreeing,
}

pub(super) struct SharedMaps {
    /// A leaf is no node here. Its number is one more than the value, so that [`EMPTY`] has none.
    tries: Tries,
    /// The nodes by their halves. The height is part of the key, since at the bottom the same
    /// numbers stand for values.
    known: HashMap<(u32, [Map; 2]), Map>,
    combined: HashMap<(Rule, Map, Map), Map>,
}

impl SharedMaps {
    /// A store for maps whose keys are below `bound`.
    pub(super) fn new(bound: u32) -> Self {
        let tries = Tries::new(bound.saturating_sub(1));
        Self { tries, known: HashMap::new(), combined: HashMap::new() }
    }

    pub(super) fn get(&self, map: Map, key: u32) -> Option<u32> {
        self.tries.leaf(map, key).0.checked_sub(1)
    }

    /// Each key for which `new` differs from `old`, in rising order, with its value in `new`.
    pub(super) fn changes(&self, old: Map, new: Map) -> impl Iterator<Item = (u32, Option<u32>)> {
        self.tries.changes(old, new).map(|(key, leaf)| (key, leaf.0.checked_sub(1)))
    }

    pub(super) fn with(&mut self, map: Map, key: u32, value: Option<u32>) -> Map {
        self.with_at(map, key, Trie(value.map_or(0, |it| it + 1)), self.tries.height)
    }

    /// The entries that both maps have.
    pub(super) fn meet(&mut self, a: Map, b: Map) -> Map {
        self.combine(Rule::Meet, a, b, self.tries.height)
    }

    /// The entries that either map has, with [`MIXED`] where the two differ.
    pub(super) fn unite(&mut self, a: Map, b: Map) -> Map {
        self.combine(Rule::Unite, a, b, self.tries.height)
    }

    /// The entries of `a` for which `b` has the same value or none.
    pub(super) fn agreeing(&mut self, a: Map, b: Map) -> Map {
        self.combine(Rule::Agreeing, a, b, self.tries.height)
    }

    fn with_at(&mut self, map: Map, key: u32, leaf: Map, height: u32) -> Map {
        if height == 0 {
            return leaf;
        }
        let mut halves = self.tries.halves(map);
        let side = side(key, height);
        halves[side] = self.with_at(halves[side], key, leaf, height - 1);
        self.node(halves, height)
    }

    fn combine(&mut self, rule: Rule, a: Map, b: Map, height: u32) -> Map {
        match rule {
            _ if a == b => return a,
            Rule::Unite | Rule::Agreeing if b == EMPTY => return a,
            Rule::Unite if a == EMPTY => return b,
            Rule::Unite if height == 0 => return Trie(MIXED + 1),
            _ if height == 0 || a == EMPTY || b == EMPTY => return EMPTY,
            _ => {}
        }
        if let Some(&known) = self.combined.get(&(rule, a, b)) {
            return known;
        }
        let (ours, theirs) = (self.tries.halves(a), self.tries.halves(b));
        let halves = [0, 1].map(|side| self.combine(rule, ours[side], theirs[side], height - 1));
        let combined = self.node(halves, height);
        self.combined.insert((rule, a, b), combined);
        combined
    }

    fn node(&mut self, halves: [Map; 2], height: u32) -> Map {
        if halves == [EMPTY; 2] {
            return EMPTY;
        }
        let [low, high] = halves;
        *self.known.entry((height, halves)).or_insert_with(|| self.tries.push(pair(low, high)))
    }
}
