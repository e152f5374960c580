//! Many lists in one allocation.

use alloc::{vec, vec::Vec};
use core::ops::Index;

/// A list of items for each key from 0 up.
#[derive(Clone)]
pub(crate) struct Groups<T> {
    /// Where each key's items begin, and then where the last key's end.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Groups<T> {
    /// Sorts `pairs` by their keys, which are below `key_count`. Equal keys keep their order.
    pub(crate) fn new(key_count: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0; key_count + 1];
        for &(key, _) in pairs {
            starts[key as usize] += 1;
        }
        for key in 0..key_count {
            starts[key + 1] += starts[key];
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Self { starts, items }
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
