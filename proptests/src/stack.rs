//! Showing that nothing recurses on the size of its input.

use std::{panic, thread};

/// Runs `work` on a stack of 1 MiB, which is what Windows gives a main thread.
pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    on_stack_of(1 << 20, work)
}

/// Runs `work` on a stack of `bytes`, for a test whose input is too small to fill a larger one.
pub fn on_stack_of<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(bytes);
        let result = thread.spawn_scoped(scope, work).unwrap().join();
        result.unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
