//! Looking at an unfinished construction, for printing.

use super::engine::Engine;

impl Engine {
    /// The block, variable and value of a phi that the host has made, by the order of their making.
    pub(crate) fn announced_phi(&self, position: usize) -> Option<(usize, usize, usize)> {
        let phi = &self.phis[*self.phis.announced.get(position)?];
        Some((
            phi.block as usize,
            phi.variable as usize,
            phi.value as usize,
        ))
    }
}
