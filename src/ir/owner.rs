//! Which function a handle belongs to.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicU32, Ordering};

use super::{Handle, Value};

/// Tells one function's handles from another's. Owners repeat after 2³² − 1 functions and clones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) struct Owner(u32);

impl Owner {
    /// The owner of a handle made from a bare index, as entity maps make their keys.
    pub(crate) const ANY: Self = Self(0);

    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed) % u32::MAX + 1)
    }

    #[inline]
    pub(crate) fn admits(self, other: Self) -> bool {
        if self == other {
            return true;
        }
        core::hint::cold_path();
        other == Self::ANY
    }

    /// Whether two handles with the same index and these owners are the same handle.
    #[inline]
    pub(crate) fn agrees_with(self, other: Self) -> bool {
        self.admits(other) || self == Self::ANY
    }
}

/// The owner of each of a function's handles.
///
/// A clone shares the handles that existed when it was made. What either side makes afterwards
/// means nothing to the other, so the clone gives its new handles an owner of their own.
#[derive(Clone)]
pub(crate) struct Ownership {
    original: Owner,
    /// One for each clone that the function descends from, the oldest first.
    forks: Vec<Fork>,
}

#[derive(Clone, Copy)]
struct Fork {
    owner: Owner,
    /// The first index of each kind of handle that has this owner.
    starts: [u32; 4],
}

impl Ownership {
    pub(super) const fn new(original: Owner) -> Self {
        let forks = Vec::new();
        Self { original, forks }
    }

    /// For a clone of a function that has this many blocks, edges, instructions and values.
    pub(super) fn fork(&self, counts: [usize; 4]) -> Self {
        let (owner, starts) = (Owner::fresh(), counts.map(|count| count as u32));
        let used_forks = self.forks.iter().filter(|fork| fork.starts != starts);
        Self {
            original: self.original,
            forks: used_forks.copied().chain([Fork { owner, starts }]).collect(),
        }
    }

    #[inline]
    pub(crate) fn is_of_clone(&self) -> bool {
        !self.forks.is_empty()
    }

    /// The owner of the entry, and of every handle unless the function is a clone.
    #[inline]
    pub(super) fn original(&self) -> Owner {
        self.original
    }

    #[inline]
    pub(super) fn of<H: Handle>(&self, index: u32) -> Owner {
        if self.forks.is_empty() { self.original } else { self.in_clone(H::KIND, index) }
    }

    #[inline(never)]
    fn in_clone(&self, kind: usize, index: u32) -> Owner {
        let begun = self.forks.partition_point(|it| it.starts[kind] <= index);
        let latest = self.forks[..begun].last();
        latest.map_or(self.original, |fork| fork.owner)
    }

    /// Gives `values` the original owner, which the keys of an entity map lack. In a clone they
    /// must then be [corrected](Self::correct).
    #[inline(always)]
    pub(super) fn adopt<I: ExactSizeIterator<Item = Value>>(
        &self,
        values: I,
    ) -> impl ExactSizeIterator<Item = Value> + use<I> {
        let owner = self.original;
        values.map(move |value| Value::of(value.index, owner))
    }

    /// Gives `values` the owners that go with their indices.
    #[inline(always)]
    pub(super) fn correct(&self, values: &mut [Value]) {
        if !self.forks.is_empty() {
            let correct = |it: &mut Value| it.owner = self.of::<Value>(it.index);
            values.iter_mut().for_each(correct);
        }
    }

    /// Whether `handle` has the owner that this function gives to its index.
    #[inline]
    pub(crate) fn admits<H: Handle>(&self, handle: H) -> bool {
        self.of::<H>(handle.index() as u32).admits(handle.owner())
    }
}
