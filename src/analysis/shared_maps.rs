//! Maps between small numbers that share their common parts, so that many alike take little room.
//!
//! A map is a binary trie. Each node exists once, so maps are equal exactly if their roots are.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

/// A node among its [`SharedMaps`] or, at the bottom, one more than a value. The default is empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) struct Map(u32);

pub(super) const EMPTY: Map = Map(0);

pub(super) struct SharedMaps {
    nodes: Vec<[Map; 2]>,
    /// The height of every root. It is at most 32, which bounds the recursion.
    height: u32,
    /// By height as well, since at the bottom the same numbers stand for values.
    known: HashMap<(u32, [Map; 2]), Map>,
    meets: HashMap<(Map, Map), Map>,
}

impl SharedMaps {
    /// Makes room for the keys below `bound`.
    pub(super) fn new(bound: u32) -> Self {
        Self {
            nodes: vec![[EMPTY; 2]],
            height: u32::BITS - bound.saturating_sub(1).leading_zeros(),
            known: HashMap::new(),
            meets: HashMap::new(),
        }
    }

    pub(super) fn get(&self, mut map: Map, key: u32) -> Option<u32> {
        for height in (1..=self.height).rev() {
            map = self.halves(map)[side(key, height)];
        }
        map.0.checked_sub(1)
    }

    /// Each key for which `new` differs from `old`, in rising order, with its value in `new`.
    pub(super) fn changes(&self, old: Map, new: Map) -> impl Iterator<Item = (u32, Option<u32>)> {
        let mut pending = vec![(old, new, self.height, 0)];
        core::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    (old, new, ..) if old == new => {}
                    (_, new, 0, key) => return Some((key, new.0.checked_sub(1))),
                    (old, new, height, key) => {
                        let (old, new, below) = (self.halves(old), self.halves(new), height - 1);
                        pending.push((old[1], new[1], below, key | 1 << below));
                        pending.push((old[0], new[0], below, key));
                    }
                }
            }
        })
    }

    pub(super) fn with(&mut self, map: Map, key: u32, value: Option<u32>) -> Map {
        self.with_at(map, key, Map(value.map_or(0, |it| it + 1)), self.height)
    }

    /// The entries that both maps have.
    pub(super) fn meet(&mut self, a: Map, b: Map) -> Map {
        self.meet_at(a, b, self.height)
    }

    fn with_at(&mut self, map: Map, key: u32, leaf: Map, height: u32) -> Map {
        if height == 0 {
            return leaf;
        }
        let (mut halves, side) = (self.halves(map), side(key, height));
        halves[side] = self.with_at(halves[side], key, leaf, height - 1);
        self.node(halves, height)
    }

    fn meet_at(&mut self, a: Map, b: Map, height: u32) -> Map {
        if a == b {
            return a;
        } else if height == 0 || a == EMPTY || b == EMPTY {
            return EMPTY;
        } else if let Some(&known) = self.meets.get(&(a, b)) {
            return known;
        }
        let (ours, theirs) = (self.halves(a), self.halves(b));
        let halves = [0, 1].map(|side| self.meet_at(ours[side], theirs[side], height - 1));
        let met = self.node(halves, height);
        self.meets.insert((a, b), met);
        met
    }

    fn node(&mut self, halves: [Map; 2], height: u32) -> Map {
        if halves == [EMPTY; 2] {
            return EMPTY;
        }
        *self.known.entry((height, halves)).or_insert_with(|| {
            self.nodes.push(halves);
            Map(self.nodes.len() as u32 - 1)
        })
    }

    fn halves(&self, map: Map) -> [Map; 2] {
        self.nodes[map.0 as usize]
    }
}

/// The half of a node at `height` that holds `key`.
fn side(key: u32, height: u32) -> usize {
    (key >> (height - 1) & 1) as usize
}
