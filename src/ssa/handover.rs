//! Telling the host which of its phis are gone, and the inputs of those that stay.

use alloc::vec::Vec;

use super::def::Def;
use super::engine::{Engine, id};
use super::phis::State;
use super::{Host, Phis};
use crate::dominators::NONE;

/// Scratch tables, kept for reuse.
#[derive(Clone, Default)]
pub(super) struct Handover {
    /// Each surviving phi's block, and its position among the announced ones.
    survivors: Vec<(u32, u32)>,
    /// One block's phis, then their inputs, a phi at a time.
    values: Vec<u32>,
    inputs: Vec<u32>,
}

impl Engine {
    /// Ends the construction, after [`seal_all`](Self::seal_all). Returns whether a phi was removed.
    pub(crate) fn hand_over(&mut self, host: &mut impl Host) -> bool {
        if self.phis.announced.is_empty() {
            return false;
        }
        self.minimize(host);
        for position in 0..self.minimizer.used.len() {
            let phi = self.minimizer.used[position];
            if self.phis[phi].state == State::Needed {
                self.host_value(host, Def::phi(phi), NONE);
            }
        }

        let mut handover = core::mem::take(&mut self.handover);
        handover.survivors.clear();
        for position in 0..self.phis.announced.len() {
            let phi = self.phis.announced[position];
            if self.phis[phi].state == State::Needed {
                handover
                    .survivors
                    .push((self.phis[phi].block, position as u32));
            } else {
                let replacement = self.replacement(host, phi);
                host.remove_phi(id(self.phis[phi].value), replacement.map(id));
            }
        }
        handover.survivors.sort_unstable();
        for group in handover.survivors.chunk_by(|a, b| a.0 == b.0) {
            handover.values.clear();
            handover.inputs.clear();
            for &(_, position) in group {
                let phi = self.phis.announced[position as usize];
                handover.values.push(self.phis[phi].value);
                let variable = self.phis[phi].variable;
                for slot in self.input_slots(phi) {
                    let input = self.current_input(slot);
                    handover.inputs.push(self.host_value(host, input, variable));
                }
            }
            let (block, Handover { values, inputs, .. }) = (group[0].0, &handover);
            host.complete_phis(
                id(block),
                Phis::new(self.graph.sources(block), values, inputs),
            );
        }
        self.handover = handover;
        self.handover.survivors.len() < self.phis.announced.len()
    }

    /// What stands for a phi that does not survive, unless that is itself an unused phi.
    fn replacement(&mut self, host: &mut impl Host, phi: u32) -> Option<u32> {
        let def = self.phis.identify(Def::phi(phi));
        let is_unused = def
            .as_phi()
            .is_some_and(|it| self.phis[it].state != State::Needed);
        (!is_unused).then(|| self.host_value(host, def, self.phis[phi].variable))
    }
}
