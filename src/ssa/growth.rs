//! Growing the largest tables by less than double, since their spare room sets the peak of memory.

use alloc::vec::Vec;

/// Makes room for `more` items, and for a quarter of the table besides.
#[inline]
pub(super) fn make_room<T>(table: &mut Vec<T>, more: usize) {
    if table.capacity() - table.len() < more {
        core::hint::cold_path();
        table.reserve_exact(more + (table.len() / 4).max(16));
    }
}
