//! Names that Bril's text form accepts, and that never collide. JSON allows any string.

use std::collections::HashMap;
use std::hash::Hash;

/// Gives each key a name of its own, as near as it can to the one wished for.
pub(super) struct Renaming<Key> {
    names: HashMap<Key, String>,
    /// Each name in use, with the last suffix that was tried on it.
    taken: HashMap<String, usize>,
}

impl<Key: Eq + Hash> Renaming<Key> {
    pub(super) fn new<'a>(wishes: impl IntoIterator<Item = (Key, &'a str)>) -> Self {
        let (names, taken) = Default::default();
        let mut renaming = Self { names, taken };
        for (key, wish) in wishes {
            renaming.name(key, wish);
        }
        renaming
    }

    /// The key's name. Only its first wish counts.
    pub(super) fn name(&mut self, key: Key, wish: &str) -> String {
        let name = self.names.entry(key);
        name.or_insert_with(|| fresh(&mut self.taken, wish)).clone()
    }

    /// A name that no key has or will get.
    pub(super) fn fresh(&mut self, wish: &str) -> String {
        fresh(&mut self.taken, wish)
    }

    pub(super) fn get(&self, key: Key) -> String {
        self.names[&key].clone()
    }
}

fn fresh(taken: &mut HashMap<String, usize>, wish: &str) -> String {
    let may_begin = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '%');
    let mut stem = wish.replace(|c: char| !(may_begin(c) || c.is_ascii_digit() || c == '.'), "_");
    if !stem.starts_with(may_begin) {
        stem.insert(0, '_');
    }
    let mut name = stem.clone();
    while taken.contains_key(&name) {
        let suffix = taken.entry(stem.clone()).and_modify(|it| *it += 1);
        name = format!("{stem}.{}", suffix.or_default());
    }
    taken.insert(name.clone(), 0);
    name
}
