//! No SSA work at all: a read yields whatever was written last, in any block.
//!
//! The result is wrong. It shows what replaying the calls and storing the IR cost by themselves.

use super::draft::Draft;
use super::phis::Name;
use super::{Method, refill};
use crate::trace::{Trace, VarId};

#[derive(Default)]
pub(in crate::engines) struct Floor {
    last_written: Vec<Name>,
}

impl Method for Floor {
    const BUILDS_SSA: bool = false;

    fn begin(&mut self, trace: &Trace) {
        refill(&mut self.last_written, trace.vars as usize, Name::UNDEFINED);
    }

    #[inline]
    fn read(&mut self, _: &mut Draft, var: VarId) -> Name {
        self.last_written[var as usize]
    }

    #[inline]
    fn write(&mut self, _: &Draft, var: VarId, value: Name) {
        self.last_written[var as usize] = value;
    }
}
