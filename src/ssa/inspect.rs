//! Looking at an unfinished construction without changing it, for printing.

use alloc::vec::Vec;

use super::engine::Engine;
use super::phis::State;

/// A phi that the host knows and that has not folded.
pub(crate) struct PendingPhi {
    pub(crate) block: u32,
    pub(crate) value: u32,
    pub(crate) is_incomplete: bool,
}

impl Engine {
    pub(crate) fn pending_phis(&self) -> impl Iterator<Item = PendingPhi> {
        let live = self
            .phis
            .announced
            .iter()
            .filter(|&&phi| self.phis.is_live(phi));
        live.map(|&phi| &self.phis[phi]).map(|phi| PendingPhi {
            block: phi.block,
            value: phi.value,
            is_incomplete: phi.state == State::Incomplete,
        })
    }

    /// Each block that writes `variable`, with the last value that it wrote.
    pub(crate) fn writes_of(&self, variable: u32) -> Vec<(u32, u32)> {
        let writes = self.variables.writes(variable).iter();
        writes
            .map(|write| (self.regions.node(write.number).block, write.value))
            .collect()
    }
}
