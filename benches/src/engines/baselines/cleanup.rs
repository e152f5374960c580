//! What every baseline does last: drops dead blocks and needless phis, and emits the other phis.

use std::ops::Range;

use cranelift_entity::EntityRef;
use sealant::{Block, Edge, Value};

use super::draft::Draft;
use super::phis::Name;
use super::redundancy::Redundancy;
use super::refill;
use crate::trace::BlockId;

#[derive(Default)]
pub(super) struct Cleanup {
    is_live: Vec<bool>,
    live: Vec<usize>,
    /// For each value, whether a reachable instruction uses it. Only dead blocks call for this.
    is_used: Vec<bool>,
    redundancy: Redundancy,
    /// The first operand and the value of each phi that stays, grouped by block.
    kept: Vec<(usize, Value)>,
    groups: Vec<Range<u32>>,
}

impl Cleanup {
    pub(super) fn run(&mut self, draft: &mut Draft) {
        if draft.graph.has_dead_blocks() {
            self.drop_dead_blocks(draft);
        }
        if draft.phis.emitted.is_empty() {
            return;
        }
        // Pruning comes first, so that unused phis are never even looked at.
        self.find_live_phis(draft);
        self.redundancy.fold(&self.live, draft);
        self.live.retain(|&phi| draft.phis.resolve(Name::of_phi(phi)) == Name::of_phi(phi));
        rewrite_operands(draft);
        self.emit_params(draft);
        self.emit_arguments(draft);
    }

    fn drop_dead_blocks(&mut self, draft: &mut Draft) {
        let function = &mut draft.function;
        refill(&mut self.is_used, function.value_bound(), false);
        for block in (0..draft.graph.len()).map(Block::new) {
            if draft.graph.is_reachable(block.index() as BlockId) {
                let operands = function.insts(block).flat_map(|it| function.operands(it));
                operands.for_each(|value| self.is_used[value.index()] = true);
            } else if function.contains(block) {
                function.discard_block(block);
            }
        }
        draft.phis.emitted.retain(|(_, value)| self.is_used[value.index()]);
    }

    fn find_live_phis(&mut self, Draft { phis, graph, .. }: &mut Draft) {
        refill(&mut self.is_live, phis.len(), false);
        self.live.clear();
        for position in 0..phis.emitted.len() {
            self.mark(phis.resolve(Name::of_phi(phis.emitted[position].0)));
        }
        let (mut next, has_dead_blocks) = (0, graph.has_dead_blocks());
        while let Some(&phi) = self.live.get(next) {
            let predecessors = graph.predecessors(phis.block(phi));
            for (place, &predecessor) in (phis.first_operand(phi)..).zip(predecessors) {
                // An operand that is the phi itself counts for nothing.
                let is_dead = has_dead_blocks && !graph.is_reachable(predecessor);
                phis.operands[place] =
                    if is_dead { Name::of_phi(phi) } else { phis.operand(place) };
                self.mark(phis.operands[place]);
            }
            next += 1;
        }
        // In the order of their making, most phis follow their operands, and fold in one sweep.
        self.live.clear();
        self.live.extend((0..phis.len()).filter(|&phi| self.is_live[phi]));
    }

    #[inline]
    fn mark(&mut self, name: Name) {
        if let Some(phi) = name.phi().filter(|&phi| !self.is_live[phi]) {
            self.is_live[phi] = true;
            self.live.push(phi);
        }
    }

    fn emit_params(&mut self, Draft { function, phis, graph, .. }: &mut Draft) {
        let operands = (self.live.iter()).map(|&phi| graph.predecessors(phis.block(phi)).len());
        function.reserve_phis(self.live.len(), operands.sum());
        refill(&mut self.groups, graph.len(), 0..0);
        for &phi in &self.live {
            self.groups[phis.block(phi) as usize].end += 1;
        }
        let mut total = 0;
        for group in &mut self.groups {
            (*group, total) = (total..total, total + group.end);
        }
        refill(&mut self.kept, self.live.len(), (0, Value::new(0)));
        for &phi in &self.live {
            let (group, name) = (&mut self.groups[phis.block(phi) as usize], Name::of_phi(phi));
            self.kept[group.end as usize] = (phis.first_operand(phi), phis.value(name, function));
            group.end += 1;
        }
        for block in (0..graph.len()).filter(|&block| !self.groups[block].is_empty()) {
            let params = self.kept_in(block).iter().map(|&(_, value)| value);
            function.append_params(Block::new(block), params);
        }
    }

    fn emit_arguments(&self, Draft { function, phis, graph, .. }: &mut Draft) {
        for (edge, link) in graph.edges().enumerate() {
            let kept = self.kept_in(link.target as usize);
            if kept.is_empty() || !graph.is_reachable(link.source) {
                continue;
            }
            let args = kept.iter().map(|&(first_operand, _)| {
                let operand = phis.operand(first_operand + link.position as usize);
                phis.existing_value(operand)
            });
            function.append_args(Edge::new(edge), args);
        }
    }

    fn kept_in(&self, block: usize) -> &[(usize, Value)] {
        let Range { start, end } = self.groups[block];
        &self.kept[start as usize..end as usize]
    }
}

/// Replaces the folded phis among the instructions' operands.
fn rewrite_operands(Draft { function, phis, .. }: &mut Draft) {
    let mut has_aliases = false;
    for position in 0..phis.emitted.len() {
        let (phi, value) = phis.emitted[position];
        let replacement = phis.value(Name::of_phi(phi), function);
        if replacement != value {
            function.alias(value, replacement);
            has_aliases = true;
        }
    }
    if has_aliases {
        function.resolve_uses();
    }
}
