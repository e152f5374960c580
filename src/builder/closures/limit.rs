//! What closures add to the size of the outermost function.
//!
//! A nest of depth n that uses n variables has n² captures, though none of its functions is large.
//! The sizes here are memory, in units of what a value or an operand takes.

use super::{Bodies, Closures};
use crate::draft::Draft;
use crate::ir::error::{Error, UndefinedRead};

/// One variable in one closure, apart from its name.
pub(super) const CAPTURE_SIZE: usize = 16;
/// The tables of a function that waits for a closure to end.
pub(super) const WAITING_SIZE: usize = 256;

/// The reports of a closure that has ended wait for the outermost function to end. They share an
/// outline of the closure, from which they find their paths.
pub(super) fn size_of_reports(closure: &Draft<'_>, reads: &[UndefinedRead]) -> usize {
    const REPORT_SIZE: usize = 4;
    const OUTLINE_SIZE: usize = 16;
    if reads.is_empty() {
        return 0;
    }
    let own: usize = reads.iter().map(|it| REPORT_SIZE + it.name().len()).sum();
    own + OUTLINE_SIZE + closure.function().block_bound()
}

impl Closures {
    /// Counts `size` towards the limit, unless that would pass it.
    pub(super) fn charge(&mut self, bodies: &dyn Bodies, size: usize) -> Result<(), Error> {
        let [current, outermost] = bodies.current_and(0).map(|it| &it.draft);
        let limit = current.settings().size_limit;
        let total = self.size.saturating_add(size);
        if total > limit.saturating_sub(outermost.size()) {
            let error = outermost.larger_than(limit);
            return Err(error.note("its closures and their captures take it past the limit"));
        }
        self.size = total;
        Ok(())
    }
}
