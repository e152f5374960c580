//! Many short lists in one vector.
//!
//! cranelift-entity's pool rounds every list up to four slots. Most of ours hold one or two items
//! and never grow, so these start at their exact size.

use cranelift_entity::EntityRef;

use crate::table::LeanVec;

/// A list's place in its pool. Copies share storage, so it stays private.
#[derive(Clone, Copy, Default, Debug)]
pub(super) struct List {
    start: u32,
    len: u32,
}

impl List {
    #[inline]
    pub(super) fn between(start: u32, end: u32) -> Self {
        let len = end - start;
        Self { start, len }
    }

    #[inline]
    pub(super) fn up_to_end_of(self, later: Self) -> Self {
        Self::between(self.start, later.start + later.len)
    }

    #[inline]
    pub(super) fn start(self) -> u32 {
        self.start
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        self.len as usize
    }

    #[inline]
    fn range(self) -> core::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone)]
pub(super) struct Pool<T>(LeanVec<T>);

impl<T: EntityRef> Pool<T> {
    pub(super) const fn new() -> Self {
        Self(LeanVec::new())
    }

    /// Marks a slot that a list beside it may grow into.
    fn vacant() -> T {
        T::new(u32::MAX as usize)
    }

    #[inline]
    pub(super) fn len(&self) -> u32 {
        self.0.len() as u32
    }

    #[inline(always)]
    pub(super) fn has_capacity_for(&self, additional: usize) -> bool {
        self.0.has_capacity_for(additional)
    }

    /// Reserves capacity for this many more slots at once.
    pub(super) fn reserve(&mut self, additional: usize) {
        self.0.reserve(additional);
    }

    pub(super) fn take_exact(&mut self) -> Self {
        Self(self.0.take_exact())
    }

    /// Lengthens whichever list ends where the pool does.
    #[inline(always)]
    pub(super) fn push(&mut self, item: T) {
        self.0.push(item);
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub(super) fn add(&mut self, items: impl ExactSizeIterator<Item = T>) -> List {
        let start = self.len();
        // This loop runs at most once. As a loop, it proves the capacity to the compiler, which
        // then drops the test that `extend` makes.
        while !self.has_capacity_for(items.len()) {
            self.0.reserve(items.len());
        }
        self.0.extend(items);
        List::between(start, self.len())
    }

    #[inline]
    pub(super) fn get(&self, list: List) -> &[T] {
        &self.0[list.range()]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, list: List) -> &mut [T] {
        &mut self.0[list.range()]
    }

    /// Every slot, for passes that treat all lists alike. A vacant one holds no valid handle.
    pub(super) fn slots_mut(&mut self) -> &mut [T] {
        &mut self.0
    }

    pub(super) fn slots(&self) -> &[T] {
        &self.0
    }

    /// Adds `item` to `list`, if that ends where the pool does. Returns whether it does.
    #[inline]
    pub(super) fn push_onto(&mut self, list: &mut List, item: T) -> bool {
        let is_last = list.range().end == self.0.len();
        if is_last {
            self.push(item);
            list.len += 1;
        }
        is_last
    }

    /// Moves the list to the end of the pool, with `items` after it.
    #[inline(always)]
    pub(super) fn append(&mut self, list: &mut List, items: impl ExactSizeIterator<Item = T>) {
        let start = self.len();
        if list.len > 0 {
            self.reserve(list.len() + items.len());
            self.0.extend_from_within(list.range());
            self.get_mut(*list).fill(Self::vacant());
        }
        self.add(items);
        *list = List::between(start, self.len());
    }

    pub(super) fn insert(&mut self, list: &mut List, position: usize, item: T) {
        let len = list.len as usize;
        if position < len / 2 && list.start > 0 && self.0[list.start as usize - 1] == Self::vacant()
        {
            list.start -= 1;
            list.len += 1;
            let items = self.get_mut(*list);
            items.copy_within(1..=position, 0);
            items[position] = item;
            return;
        }
        if len == 0 || self.0.get(list.range().end) != Some(&Self::vacant()) {
            self.append(list, core::iter::repeat_n(Self::vacant(), len + 1));
        }
        list.len = len as u32 + 1;
        let items = self.get_mut(*list);
        items.copy_within(position..len, position + 1);
        items[position] = item;
    }

    /// Removes the item at `position`, and closes the gap by shifting the shorter side of the list.
    pub(super) fn remove(&mut self, list: &mut List, position: usize) -> T {
        let items = self.get_mut(*list);
        let item = core::mem::replace(&mut items[position], Self::vacant());
        if position < items.len() / 2 {
            items[..=position].rotate_right(1);
            list.start += 1;
        } else {
            items[position..].rotate_left(1);
        }
        list.len -= 1;
        item
    }

    pub(super) fn free(&mut self, list: &mut List) {
        self.get_mut(core::mem::take(list)).fill(Self::vacant());
    }
}
