//! Dense tables that waste little memory.
//!
//! A `Vec` doubles, so up to half of a large one is never used. These grow by a fraction instead,
//! and start large enough that a new builder does not spend its time on the first few doublings.
//!
//! Doubling would take the same number of instructions, but 16% more peak heap to build SQLite's
//! functions, and 41% more for resvg's.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut};

use cranelift_entity::EntityRef;

/// The least that a table allocates: the most that allocators serve from their fastest lists.
const FIRST_BYTES: usize = 1000;
/// Below this size, spare capacity costs less than growing again would.
const SMALL_BYTES: usize = 8 << 10;
/// From this size on, allocators grow a block by mapping more pages, and copy nothing.
const LARGE_BYTES: usize = 128 << 10;

/// A vector that grows by a fraction. Everything else comes from the [`Vec`] inside.
#[derive(Clone, Debug)]
pub(crate) struct LeanVec<T>(Vec<T>);

impl<T> Default for LeanVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for LeanVec<T> {
    type Target = Vec<T>;

    #[inline(always)]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for LeanVec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> LeanVec<T> {
    pub(crate) const fn new() -> Self {
        Self(Vec::new())
    }

    /// Whether this many more items fit without growing.
    #[inline(always)]
    pub(crate) fn has_capacity_for(&self, additional: usize) -> bool {
        self.capacity() - self.len() >= additional
    }

    #[inline(always)]
    pub(crate) fn reserve(&mut self, additional: usize) {
        if !self.has_capacity_for(additional) {
            grow(self, additional);
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        // The loop lets the compiler drop the test that `push` makes.
        while self.len() == self.capacity() {
            grow(self, 1);
        }
        self.0.push(item);
    }

    /// Makes the vector `len` copies of `item`.
    #[inline]
    pub(crate) fn refill(&mut self, len: usize, item: T)
    where
        T: Clone,
    {
        self.clear();
        self.reserve(len);
        self.resize(len, item);
    }

    /// Takes the items, with no spare capacity. A small buffer stays behind for reuse.
    pub(crate) fn take_exact(&mut self) -> Self {
        if size_of_val(&self[..]) >= LARGE_BYTES {
            self.shrink_to_fit();
            return core::mem::take(self);
        }
        let mut exact = Vec::with_capacity(self.len());
        exact.append(self);
        Self(exact)
    }
}

#[cold]
#[inline(never)]
fn grow<T>(items: &mut Vec<T>, additional: usize) {
    let item_bytes = size_of::<T>().max(1);
    let step = match items.len() * item_bytes {
        ..SMALL_BYTES => (3 * items.len()).max(FIRST_BYTES / item_bytes),
        SMALL_BYTES..LARGE_BYTES => items.len() / 4,
        LARGE_BYTES.. => items.len() / 12,
    };
    items.reserve_exact(step.max(additional));
}

/// An item for each id, from 0 up.
#[derive(Clone)]
pub(crate) struct Table<Id, Item> {
    items: LeanVec<Item>,
    id: PhantomData<Id>,
}

impl<Id, Item> Default for Table<Id, Item> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<Id, Item> From<Vec<Item>> for Table<Id, Item> {
    fn from(items: Vec<Item>) -> Self {
        Self { items: LeanVec(items), id: PhantomData }
    }
}

impl<Id, Item> FromIterator<Item> for Table<Id, Item> {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<Id: EntityRef, Item> Table<Id, Item> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    /// The id that the next item will get.
    #[inline]
    pub(crate) fn next_id(&self) -> Id {
        Id::new(self.items.len())
    }

    pub(crate) fn ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + use<Id, Item> {
        (0..self.items.len()).map(Id::new)
    }

    #[inline]
    pub(crate) fn items(&self) -> &[Item] {
        &self.items
    }

    #[inline]
    pub(crate) fn items_mut(&mut self) -> &mut [Item] {
        &mut self.items
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> Option<&Item> {
        self.items.get(id.index())
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, id: Id) -> Option<&mut Item> {
        self.items.get_mut(id.index())
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: Item) -> Id {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.items.clear();
    }

    pub(crate) fn refill_with(&mut self, items: impl ExactSizeIterator<Item = Item>) {
        self.items.clear();
        self.items.reserve(items.len());
        self.items.extend(items);
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
    }

    pub(crate) fn take_exact(&mut self) -> Self {
        self.items.take_exact().0.into()
    }
}

impl<Id: EntityRef, Item: Clone> Table<Id, Item> {
    /// Makes the table `len` copies of `item`.
    #[inline]
    pub(crate) fn refill(&mut self, len: usize, item: Item) {
        self.items.refill(len, item);
    }

    /// Appends copies of `item` until there are at least `len` items.
    #[inline]
    pub(crate) fn extend_to(&mut self, len: usize, item: Item) {
        if let Some(missing @ 1..) = len.checked_sub(self.items.len()) {
            self.items.reserve(missing);
            self.items.resize(len, item);
        }
    }

    /// Sets an item that may lie past the end. The gap, and a little more, is filled with `blank`.
    #[inline(always)]
    pub(crate) fn set_or_extend(&mut self, id: Id, item: Item, blank: Item) {
        match self.items.get_mut(id.index()) {
            Some(slot) => *slot = item,
            None => self.extend_and_set(id, item, blank),
        }
    }

    #[cold]
    #[inline(never)]
    fn extend_and_set(&mut self, id: Id, item: Item, blank: Item) {
        self.extend_to(id.index() + 128, blank);
        self[id] = item;
    }
}

impl<Id: EntityRef, Item> Index<Id> for Table<Id, Item> {
    type Output = Item;

    #[inline(always)]
    fn index(&self, id: Id) -> &Item {
        &self.items[id.index()]
    }
}

impl<Id: EntityRef, Item> IndexMut<Id> for Table<Id, Item> {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut Item {
        &mut self.items[id.index()]
    }
}
