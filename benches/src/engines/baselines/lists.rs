//! Many growing lists in one vector.

use std::iter::successors;

use super::{NONE, refill};

/// A list for each of some dense keys, newest item first.
#[derive(Default)]
pub(super) struct Lists<T> {
    heads: Vec<u32>,
    /// Each item, with the entry that follows it.
    entries: Vec<(T, u32)>,
}

impl<T: Copy> Lists<T> {
    pub(super) fn restart(&mut self, keys: usize) {
        refill(&mut self.heads, keys, NONE);
        self.entries.clear();
    }

    pub(super) fn add_key(&mut self) -> u32 {
        self.heads.push(NONE);
        self.heads.len() as u32 - 1
    }

    #[inline]
    pub(super) fn push(&mut self, key: u32, item: T) {
        let next = std::mem::replace(&mut self.heads[key as usize], self.entries.len() as u32);
        self.entries.push((item, next));
    }

    #[inline]
    pub(super) fn of(&self, key: u32) -> impl Iterator<Item = T> {
        let entry = |index: u32| self.entries.get(index as usize);
        successors(entry(self.heads[key as usize]), move |it| entry(it.1)).map(|it| it.0)
    }

    /// Takes the newest item off a list.
    #[inline]
    pub(super) fn pop(&mut self, key: u32) -> Option<T> {
        let head = &mut self.heads[key as usize];
        let &(item, next) = self.entries.get(*head as usize)?;
        *head = next;
        Some(item)
    }
}
