//! Folds every phi that only one value flows into, alone or in a cycle of phis.
//!
//! Cheap sweeps settle most phis. For the rest, draw an edge from each value to the phis that it
//! enters, and from a root to each value that is certain to stay. A phi is then needed exactly if
//! the root is its immediate dominator.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::draft::Draft;
use super::lists::Lists;
use super::phis::Name;
use super::{NONE, refill};
use sealant::internals::SemiNca;

const ROOT: u32 = 0;

#[derive(Default)]
pub(super) struct Redundancy {
    is_needed: Vec<bool>,
    unsettled: Vec<usize>,
    /// Each name's node in the graph of values. Between runs, no name has one.
    nodes: Vec<u32>,
    names: Vec<Name>,
    flows: Lists<u32>,
    dominators: SemiNca,
}

impl Redundancy {
    pub(super) fn fold(&mut self, live: &[usize], draft: &mut Draft) {
        refill(&mut self.is_needed, draft.phis.len(), false);
        self.unsettled.clear();
        self.unsettled.extend(live);
        while !self.unsettled.is_empty() {
            let before = self.unsettled.len();
            self.unsettled.retain(|&phi| !settle(phi, &mut self.is_needed, draft));
            if 4 * self.unsettled.len() > 3 * before {
                return self.fold_by_dominators(draft);
            }
        }
    }

    fn fold_by_dominators(&mut self, draft: &mut Draft) {
        self.draw_flows(draft);
        self.dominators.run(ROOT, |node| self.flows.of(node));
        let name = |node: u32| self.names[node as usize];
        for (node, parent) in self.dominators.parents().filter(|it| it.1 != ROOT) {
            let phi = name(node).phi().expect("only the root leads to other values");
            draft.phis.fold(phi, name(parent));
        }
        for name in &self.names[1..] {
            self.nodes[name.index()] = NONE;
        }
    }

    fn draw_flows(&mut self, draft: &mut Draft) {
        let bound = 2 * draft.phis.len().max(draft.function.value_bound());
        self.nodes.resize(self.nodes.len().max(bound), NONE);
        refill(&mut self.names, 1, Name::UNDEFINED);
        self.flows.restart(1);
        for position in 0..self.unsettled.len() {
            let phi = self.unsettled[position];
            let target = self.node(Name::of_phi(phi));
            for place in operand_places(phi, draft) {
                let source = self.node(draft.phis.operand(place));
                self.add_flow(source, target);
            }
        }
    }

    #[inline]
    fn node(&mut self, name: Name) -> u32 {
        if self.nodes[name.index()] == NONE {
            self.nodes[name.index()] = self.flows.add_key();
            self.names.push(name);
            if is_certain(name, &self.is_needed) {
                self.add_flow(ROOT, self.nodes[name.index()]);
            }
        }
        self.nodes[name.index()]
    }

    #[inline]
    fn add_flow(&mut self, source: u32, target: u32) {
        if source != target && self.flows.of(source).next() != Some(target) {
            self.flows.push(source, target);
        }
    }
}

/// Folds `phi` if it has one operand, or marks it as needed if two are certain to stay distinct.
#[inline]
fn settle(phi: usize, is_needed: &mut [bool], draft: &mut Draft) -> bool {
    let (mut first, mut first_certain, mut is_trivial) = (None, None, true);
    for place in operand_places(phi, draft) {
        let operand = draft.phis.operand(place);
        if operand == Name::of_phi(phi) {
            continue;
        }
        is_trivial &= *first.get_or_insert(operand) == operand;
        if is_certain(operand, is_needed) && *first_certain.get_or_insert(operand) != operand {
            is_needed[phi] = true;
            return true;
        }
    }
    if is_trivial {
        draft.phis.fold(phi, first.unwrap_or(Name::UNDEFINED));
    }
    is_trivial
}

fn is_certain(name: Name, is_needed: &[bool]) -> bool {
    name.phi().is_none_or(|phi| is_needed[phi])
}

fn operand_places(phi: usize, Draft { phis, graph, .. }: &Draft) -> Range<usize> {
    let first = phis.first_operand(phi);
    first..first + graph.predecessors(phis.block(phi)).len()
}
