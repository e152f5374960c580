//! Many lists in one allocation.

use alloc::vec::Vec;
use core::{mem::replace, ops::Index};

/// A list of items for each key from 0 up.
#[derive(Clone)]
pub(crate) struct Groups<T> {
    /// Where each key's items begin, and then where the last key's end.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        let starts = Vec::new();
        let items = Vec::new();
        Self { starts, items }
    }
}

impl<T: Copy> Groups<T> {
    /// Sorts `pairs` by their keys, which are below `key_count`. Equal keys keep their order.
    pub(crate) fn new(key_count: usize, pairs: &[(u32, T)]) -> Self {
        let mut groups = Self::default();
        groups.refill(key_count, pairs.iter().copied());
        groups
    }

    /// Like [`new`](Self::new), in the same memory.
    pub(crate) fn refill(
        &mut self,
        key_count: usize,
        pairs: impl Iterator<Item = (u32, T)> + Clone,
    ) {
        let Self { starts, items } = self;
        starts.clear();
        starts.resize(key_count + 1, 0);
        pairs.clone().for_each(|(key, _)| starts[key as usize + 1] += 1);
        // Each key's start stands one place late, and becomes its end as the items go in.
        let mut total = 0;
        for start in &mut starts[1..] {
            total += replace(start, total);
        }
        items.clear();
        if let Some((_, any)) = pairs.clone().next() {
            items.resize(total as usize, any);
        }
        pairs.for_each(|(key, item)| {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
    }

    pub(crate) fn for_each_group(&mut self, change: impl Fn(&mut [T])) {
        for bounds in self.starts.windows(2) {
            change(&mut self.items[bounds[0] as usize..bounds[1] as usize]);
        }
    }

    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }

    pub(crate) fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T> Index<usize> for Groups<T> {
    type Output = [T];

    fn index(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
