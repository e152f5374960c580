//! Telling the host which of its phis are gone, and the inputs of those that stay.

use alloc::vec::Vec;

use super::def::Def;
use super::engine::{Engine, id};
use super::phis::State;
use super::{Host, Phis};
use crate::graph::dominators::NONE;

/// Scratch tables, kept for reuse.
#[derive(Clone, Default)]
pub(super) struct Handover {
    /// Each surviving phi's block in the upper half, and its position among the announced ones in
    /// the lower.
    survivors: Vec<u64>,
    /// One block's phis, each with the slot of its first input.
    phis: Vec<(u32, u32)>,
}

impl Engine {
    /// Ends the construction, after [`seal_all`](Self::seal_all).
    pub(crate) fn hand_over(&mut self, host: &mut impl Host) {
        if self.phis.announced.is_empty() {
            return;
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
                    .push(u64::from(self.phis[phi].block) << 32 | position as u64);
            } else {
                let replacement = self.replacement(host, phi);
                host.remove_phi(id(self.phis[phi].value), replacement.map(id));
            }
        }
        handover.survivors.sort_unstable();
        for group in handover.survivors.chunk_by(|a, b| a >> 32 == b >> 32) {
            handover.phis.clear();
            for &survivor in group {
                let phi = self.phis.announced[survivor as u32 as usize];
                self.replace_inputs_by_values(host, phi);
                handover
                    .phis
                    .push((self.phis[phi].value, self.phis[phi].link));
            }
            let block = (group[0] >> 32) as u32;
            let phis = Phis::new(self.graph.sources(block), &handover.phis, &self.phis.inputs);
            host.complete_phis(id(block), phis);
        }
        self.handover = handover;
    }

    fn replace_inputs_by_values(&mut self, host: &mut impl Host, phi: u32) {
        let variable = self.phis[phi].variable;
        for slot in self.input_slots(phi) {
            let input = self.phis.inputs[slot as usize];
            let value = self.phis.ready_value(input).unwrap_or_else(|| {
                let input = self.phis.settle(input);
                self.host_value(host, input, variable)
            });
            self.phis.inputs[slot as usize] = Def::written(value);
        }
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
