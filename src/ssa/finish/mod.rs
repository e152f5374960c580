//! The end of the construction: which phis stay, and their operands.
//!
//! Every block counts as sealed now, and edges from unreachable blocks count for nothing.
//!
//! 1. [`gather`] finds the operands of the phis that instructions use, and of the phis among those.
//!    No other phi is looked at, so the result is *pruned*.
//! 2. [`minimize`] removes those that merge only one value, so the result is *minimal*.
//! 3. [`undefined`] finds the reads that may precede every write.
//! 4. [`placement`] names what is left in the IR's own values.
//!
//! The first step meets phis that no read has returned. Most prove redundant, so the IR does not
//! hear of them yet: they get [*stand-in*](stand_ins) values, numbered after the IR's own.

mod gather;
mod minimize;
mod placement;
mod stand_ins;
mod undefined;

use super::engine::{Engine, Ir};
use super::ids::Value;
use crate::table::Table;

pub(super) use placement::BlockPhis;
pub(crate) use undefined::Evidence;

use gather::Gatherer;
use minimize::Minimizer;

/// The function would need more phis and operands than it may have.
pub(crate) struct TooLarge;

/// The tables of each step, kept for reuse.
#[derive(Clone, Default)]
pub(crate) struct Finisher {
    gatherer: Gatherer,
    minimizer: Minimizer,
    /// The IR's value for each value or stand-in, once the result is concluded.
    finals: Table<Value, Value>,
}

impl Finisher {
    /// Begins on a function with this many values.
    pub(crate) fn start(&mut self, engine: &mut Engine, value_count: usize) {
        engine.store_current();
        self.gatherer.start(engine, value_count);
        self.minimizer.start();
        self.finals.clear();
    }

    /// Notes the values that instructions use. Those past the IR's count are ignored.
    #[inline]
    pub(crate) fn note_uses(&mut self, used: impl Iterator<Item = Value>) {
        if !self.has_phis() {
            return;
        }
        let is_used = self.gatherer.is_used.items_mut();
        used.for_each(|value| {
            if let Some(is_used) = is_used.get_mut(value.0 as usize) {
                *is_used = true;
            }
        });
    }

    /// Decides which phis stay, after [`start`](Self::start) and [`note_uses`](Self::note_uses).
    /// There may be `size_limit` phis and operands. After this the engine is good only for the
    /// methods here, unless it is [put back](Self::undo).
    pub(crate) fn solve(
        &mut self,
        engine: &mut Engine,
        ir: &mut dyn Ir,
        size_limit: usize,
    ) -> Result<(), TooLarge> {
        if !self.has_phis() {
            return Ok(());
        }
        self.gatherer.gather_used(engine, ir, size_limit)?;
        self.minimizer.minimize(engine, &self.gatherer.operands);
        self.gatherer.gather_watched(engine, size_limit)
    }

    /// Takes the stand-ins out of `engine` again, so that it can go on answering reads.
    #[cold]
    pub(crate) fn undo(&self, engine: &mut Engine) {
        self.gatherer.stand_ins.remove_from(engine);
    }

    /// Whether any read has made a phi. If none has, the tables are not set up.
    #[inline]
    fn has_phis(&self) -> bool {
        self.gatherer.stand_ins.ir_phi_count > 0
    }
}
