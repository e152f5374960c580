//! Counts a thread's heap on request. At other times an allocation pays for one test of a flag.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Runs `work`, and returns the most bytes that it held at once.
pub(crate) fn peak_of<T>(work: impl FnOnce() -> T) -> (T, usize) {
    USAGE.set(Some(Usage::default()));
    let result = work();
    (result, USAGE.take().map_or(0, |usage| usage.peak as usize))
}

#[derive(Clone, Copy, Default)]
struct Usage {
    held: isize,
    peak: isize,
}

thread_local! {
    static USAGE: Cell<Option<Usage>> = const { Cell::new(None) };
}

#[inline]
fn count(change: isize) {
    if let Some(Usage { held, peak }) = USAGE.get() {
        let held = held + change;
        let peak = peak.max(held);
        USAGE.set(Some(Usage { held, peak }));
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` unchanged, and `count` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size as isize - layout.size() as isize);
        unsafe { System.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn the_peak_counts_growth_but_not_earlier_or_freed_memory() {
    use std::hint::black_box;
    let _earlier = black_box(vec![1_u8; 9000]);
    let ((), peak) = peak_of(|| {
        drop(black_box(vec![0_u8; 700]));
        let mut grown = black_box(vec![1_u8; 100]);
        grown.reserve_exact(400);
        black_box((grown, vec![1_u8; 300]));
    });
    assert_eq!(peak, 800);
}
