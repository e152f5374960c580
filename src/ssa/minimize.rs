//! Deciding which phis stay: those that are used and not redundant.
//!
//! Let values flow from a root to everything that is not a phi, and from there into phis. A phi is
//! redundant exactly when something other than the root dominates it in that graph. This finds
//! redundant cycles too, which irreducible graphs and swapped copies leave behind.

use alloc::vec::Vec;
use core::ops::Range;

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use super::Host;
use super::def::{Def, Found};
use super::engine::Engine;
use super::phis::State;
use crate::graph::dominators::NONE;

/// Scratch tables, kept for reuse.
#[derive(Clone, Default)]
pub(super) struct Minimizer {
    is_operand: Vec<bool>,
    frames: Vec<(u32, Range<u32>)>,
    /// Used phis, inputs first.
    pub(super) used: Vec<u32>,
    undecided: Vec<u32>,
    flow: Flow,
}

/// The flow graph around the undecided phis. Node 0 is the root.
#[derive(Clone, Default)]
struct Flow {
    nodes: Vec<FlowNode>,
    /// Lists of users: a node, and the next entry.
    users: Vec<(u32, u32)>,
    /// By phi: its node. Stale entries are told apart by the node's `def`.
    phi_nodes: Vec<u32>,
    value_nodes: HashMap<Def, u32>,
}

#[derive(Clone, Copy)]
struct FlowNode {
    def: Def,
    first_user: u32,
}

impl Engine {
    /// Leaves every phi that the host uses either `Needed` or folded.
    pub(super) fn minimize(&mut self, host: &mut impl Host) {
        self.minimizer.used.clear();
        self.minimizer.undecided.clear();
        // One store per operand is much cheaper than asking of each whether it is a phi.
        let is_operand = &mut self.minimizer.is_operand;
        let beyond_phis = self.phis.value_bound();
        is_operand.clear();
        is_operand.resize(beyond_phis + 1, false);
        host.operands()
            .for_each(|value| is_operand[value.index().min(beyond_phis)] = true);
        for position in 0..self.phis.announced.len() {
            let phi = self.phis.announced[position];
            if self.minimizer.is_operand[self.phis[phi].value as usize]
                && let Some(phi) = self.phis.identify(Def::phi(phi)).as_phi()
                && self.phis[phi].state == State::Complete
            {
                self.visit_used(host, phi);
            }
        }

        let mut undecided = core::mem::take(&mut self.minimizer.undecided);
        undecided.retain(|&phi| !self.try_to_decide(phi));
        if !undecided.is_empty() {
            self.decide_by_dominators(&undecided);
        }
        self.minimizer.undecided = undecided;
    }

    pub(super) fn input_slots(&self, phi: u32) -> Range<u32> {
        let phi = &self.phis[phi];
        phi.link..phi.link + self.graph[phi.block].edge_count
    }

    /// Visits `root` and the phis that flow into it, and decides the easy ones on the way back.
    fn visit_used(&mut self, host: &mut impl Host, root: u32) {
        let mut frame = (root, self.mark_used(root));
        loop {
            while let Some(slot) = frame.1.next() {
                let mut input = self.phis.identify(self.phis.inputs[slot as usize]);
                // Different variables may share one value for being unwritten.
                if let Found::Unwritten(variable) = input.unpack() {
                    input = Def::written(self.host_value(host, input, variable));
                }
                self.phis.inputs[slot as usize] = input;
                if let Some(phi) = input
                    .as_phi()
                    .filter(|&it| self.phis[it].state == State::Complete)
                {
                    let inner = (phi, self.mark_used(phi));
                    self.minimizer
                        .frames
                        .push(core::mem::replace(&mut frame, inner));
                }
            }
            self.minimizer.used.push(frame.0);
            if !self.try_to_decide(frame.0) {
                self.minimizer.undecided.push(frame.0);
            }
            match self.minimizer.frames.pop() {
                Some(outer) => frame = outer,
                None => return,
            }
        }
    }

    /// Marks `phi`, clears its inputs from dead blocks, and returns the slots of its inputs.
    fn mark_used(&mut self, phi: u32) -> Range<u32> {
        self.phis[phi].state = State::Undecided;
        let slots = self.input_slots(phi);
        if self.graph.has_dead_blocks {
            for (slot, &source) in slots.clone().zip(self.graph.sources(self.phis[phi].block)) {
                if self.graph[source].is_dead {
                    self.phis.inputs[slot as usize] = Def::DEAD;
                }
            }
        }
        slots
    }

    /// Folds a phi with one distinct input, and keeps one with two that are sure to stay.
    #[inline]
    fn try_to_decide(&mut self, phi: u32) -> bool {
        let (mut only, mut sure, mut has_several) = (Def::DEAD, Def::DEAD, false);
        for slot in self.input_slots(phi) {
            let input = self.current_input(slot);
            if input == only || input == Def::DEAD || input == Def::phi(phi) {
                continue;
            }
            has_several |= only != Def::DEAD;
            only = input;
            if self.is_sure(input) && input != sure {
                if sure != Def::DEAD {
                    self.phis[phi].state = State::Needed;
                    return true;
                }
                sure = input;
            }
        }
        if !has_several {
            self.phis.forward(phi, only);
        }
        !has_several
    }

    /// An input of a visited phi, after the folds since the visit.
    #[inline]
    pub(super) fn current_input(&mut self, slot: u32) -> Def {
        self.phis.settle(self.phis.inputs[slot as usize])
    }

    #[inline]
    fn is_sure(&self, def: Def) -> bool {
        def.as_phi()
            .is_none_or(|phi| self.phis[phi].state == State::Needed)
    }

    fn decide_by_dominators(&mut self, undecided: &[u32]) {
        let mut flow = core::mem::take(&mut self.minimizer.flow);
        flow.reset(self.phis.all().len());
        for &phi in undecided {
            let (user, mut previous) = (flow.node(Def::phi(phi), false), Def::DEAD);
            for slot in self.input_slots(phi) {
                let input = self.current_input(slot);
                if input != previous && input != Def::DEAD {
                    let node = flow.node(input, self.is_sure(input));
                    flow.add_user(node, user);
                    previous = input;
                }
            }
        }
        self.semi_nca.run(0, |node| flow.users(node));

        // What the root does not reach is a cycle in dead code.
        undecided
            .iter()
            .for_each(|&phi| self.phis.forward(phi, Def::DEAD));
        for (node, dominator) in self.semi_nca.parents() {
            let def = flow.nodes[node as usize].def;
            let Some(phi) = def.as_phi() else { continue };
            if dominator == 0 {
                self.phis.forward(phi, def);
                self.phis[phi].state = State::Needed;
            } else {
                self.phis.forward(phi, flow.nodes[dominator as usize].def);
            }
        }
        self.minimizer.flow = flow;
    }
}

impl Flow {
    fn reset(&mut self, phi_count: usize) {
        self.nodes.clear();
        self.nodes.push(FlowNode {
            def: Def::DEAD,
            first_user: NONE,
        });
        self.users.clear();
        self.phi_nodes
            .resize(phi_count.max(self.phi_nodes.len()), 0);
        self.value_nodes.clear();
    }

    /// The node of `def`. A new one is fed by the root if it `is_sure` to stay.
    #[inline]
    fn node(&mut self, def: Def, is_sure: bool) -> u32 {
        let node = match def.as_phi() {
            Some(phi) => &mut self.phi_nodes[phi as usize],
            None => self.value_nodes.entry(def).or_insert(0),
        };
        if self
            .nodes
            .get(*node as usize)
            .is_some_and(|it| it.def == def)
        {
            return *node;
        }
        let fresh = self.nodes.len() as u32;
        *node = fresh;
        self.nodes.push(FlowNode {
            def,
            first_user: NONE,
        });
        if is_sure {
            self.add_user(0, fresh);
        }
        fresh
    }

    #[inline]
    fn add_user(&mut self, node: u32, user: u32) {
        let first = &mut self.nodes[node as usize].first_user;
        self.users.push((user, *first));
        *first = self.users.len() as u32 - 1;
    }

    fn users(&self, node: u32) -> impl Iterator<Item = u32> {
        let entry = |index: u32| self.users.get(index as usize);
        let first = entry(self.nodes[node as usize].first_user);
        core::iter::successors(first, move |&&(_, next)| entry(next)).map(|&(user, _)| user)
    }
}
