//! The limit on a function's size.
//!
//! The size is added up now and then. If it is too large, the *next* call is refused, so that no
//! call fails half way.
//!
//! Adding up the size is an *audit*, and one is due after a certain number of instructions.
//! Whatever can grow without making an instruction moves the next audit nearer, or starts one when
//! its table is full.

use alloc::format;

use super::{Draft, SlowFlags};
use crate::ir::error::{Error, ErrorKind};
use crate::ssa::MAX_SIZE_LIMIT;

/// The size is added up after this many instructions, blocks or variables.
pub(super) const AUDIT_INTERVAL: usize = 64;
/// Far below the limit, this many instructions may pass instead.
const LONG_INTERVAL: usize = 1024;

impl Draft<'_> {
    pub(crate) fn set_size_limit(&mut self, limit: usize) {
        self.settings.size_limit = limit.min(MAX_SIZE_LIMIT);
        self.audit();
    }

    pub(crate) fn size(&self) -> usize {
        let (op_count, type_count) = self.language.term_counts();
        // Each instruction already counts for one op. Only the ops beyond those are added, which
        // calls that made no instruction have left behind.
        let terms = op_count.saturating_sub(self.function.inst_bound()) + type_count;
        self.function.size()
            + self.engine.size()
            + self.dominance.use_count()
            + terms
            + self.charged
    }

    /// Counts records of this `size` towards the limit. Call this for whatever can grow while the
    /// function does not.
    #[inline]
    pub(crate) fn charge(&mut self, size: usize) {
        self.charged += size;
        self.hasten_audit(size);
    }

    #[cold]
    pub(crate) fn too_large(&self) -> Error {
        self.larger_than(self.settings.size_limit)
    }

    #[cold]
    pub(crate) fn larger_than(&self, limit: usize) -> Error {
        let name = self.function.name();
        let message = format!("`{name}` is larger than the size limit of {limit}");
        Error::new(ErrorKind::Limit, message).note("`set_size_limit` changes the limit")
    }

    /// Takes back a [charge](Self::charge), for records that have been dropped.
    pub(crate) fn refund(&mut self, size: usize) {
        self.charged -= size;
    }

    /// Call this where the [size](Self::size) may grow by about `steps` without an instruction.
    #[inline(always)]
    pub(crate) fn hasten_audit(&mut self, steps: usize) {
        self.next_audit = self.next_audit.saturating_sub(steps);
        self.audit_insts();
    }

    /// Call this after making an instruction.
    #[inline(always)]
    pub(super) fn audit_insts(&mut self) {
        if self.is_audit_due() {
            self.audit();
        }
    }

    /// Call this after making the block, variable or parameter with this index.
    #[inline(always)]
    pub(super) fn audit_at(&mut self, index: u32) {
        if index as usize % AUDIT_INTERVAL == AUDIT_INTERVAL - 1 {
            self.audit();
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn audit(&mut self) {
        let headroom = self.settings.size_limit.checked_sub(self.size());
        let interval = (headroom.unwrap_or(0) / LONG_INTERVAL).clamp(AUDIT_INTERVAL, LONG_INTERVAL);
        self.next_audit = self.function.inst_bound() + interval;
        self.set_flag(SlowFlags::TOO_LARGE, headroom.is_none());
    }
}
