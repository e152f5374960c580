//! Places phis on the iterated dominance frontiers of writes, where their variable is live.
//!
//! Variables go through in batches of 64, as the bits of a word.

use std::iter::repeat_n;

use super::super::draft::Draft;
use super::super::graph::Graph;
use super::super::lists::Lists;
use super::super::phis::Name;
use super::super::{NONE, refill};
use super::Access;
use crate::trace::{BlockId, VarId};

const BATCH: usize = u64::BITS as usize;

#[derive(Default)]
pub(super) struct Placement {
    /// The variables that some block reads from outside, and some block but the entry writes.
    candidates: Vec<VarId>,
    /// Each variable's position among the candidates, or `NONE`.
    positions: Vec<u32>,
    is_read: Vec<bool>,
    frontiers: Lists<BlockId>,
    phis: Lists<(VarId, u32)>,
    sets: Vec<Sets>,
    pending: Vec<BlockId>,
}

/// What is known of one block, for one batch.
#[derive(Clone, Copy, Default)]
struct Sets {
    written: u64,
    live_in: u64,
    with_phi: u64,
    is_pending: bool,
}

impl Placement {
    pub(super) fn run(
        &mut self,
        draft: &mut Draft,
        parents: &[BlockId],
        vars: usize,
        reads: &[Access],
        writes: &[Access],
    ) {
        self.phis.restart(draft.graph.len());
        self.find_candidates(vars, reads, writes);
        if self.candidates.is_empty() {
            return;
        }
        self.find_frontiers(&draft.graph, parents);
        for first in (0..self.candidates.len()).step_by(BATCH) {
            refill(&mut self.sets, draft.graph.len(), Sets::default());
            let bit = |it: &Access| {
                let position = self.positions[it.var as usize].wrapping_sub(first as u32);
                1_u64.checked_shl(position).unwrap_or(0)
            };
            reads.iter().for_each(|it| self.sets[it.block as usize].live_in |= bit(it));
            writes.iter().for_each(|it| self.sets[it.block as usize].written |= bit(it));
            self.spread_liveness(&draft.graph);
            self.spread_phis(&draft.graph);
            self.add_phis(draft, first);
        }
    }

    /// The phis of `block`, with their variables.
    pub(super) fn phis(&self, block: BlockId) -> impl Iterator<Item = (VarId, usize)> {
        self.phis.of(block).map(|(var, phi)| (var, phi as usize))
    }

    fn find_candidates(&mut self, vars: usize, reads: &[Access], writes: &[Access]) {
        refill(&mut self.is_read, vars, false);
        refill(&mut self.positions, vars, NONE);
        self.candidates.clear();
        reads.iter().for_each(|it| self.is_read[it.var as usize] = true);
        for &Access { block, var, .. } in writes {
            if block != 0 && std::mem::take(&mut self.is_read[var as usize]) {
                self.positions[var as usize] = self.candidates.len() as u32;
                self.candidates.push(var);
            }
        }
    }

    /// A join is on the frontier of each block from a predecessor up to, but without, its parent.
    fn find_frontiers(&mut self, graph: &Graph, parents: &[BlockId]) {
        self.frontiers.restart(graph.len());
        for &join in graph.postorder() {
            let stop = parents[join as usize];
            for &(mut block) in graph.predecessors(join) {
                while block != stop
                    && graph.is_reachable(block)
                    && self.frontiers.of(block).next() != Some(join)
                {
                    self.frontiers.push(block, join);
                    block = parents[block as usize];
                }
            }
        }
    }

    fn spread_liveness(&mut self, graph: &Graph) {
        self.queue_all(graph.postorder().iter().rev());
        while let Some((block, Sets { live_in, .. })) = self.pop() {
            for &predecessor in graph.predecessors(block) {
                let sets = &mut self.sets[predecessor as usize];
                let added = live_in & !sets.written & !sets.live_in;
                sets.live_in |= added;
                queue_if(added != 0, predecessor, sets, &mut self.pending);
            }
        }
    }

    fn spread_phis(&mut self, graph: &Graph) {
        self.queue_all(graph.postorder().iter());
        while let Some((block, sets)) = self.pop() {
            for join in self.frontiers.of(block) {
                let at_join = &mut self.sets[join as usize];
                let added = (sets.written | sets.with_phi) & at_join.live_in & !at_join.with_phi;
                at_join.with_phi |= added;
                queue_if(added != 0, join, at_join, &mut self.pending);
            }
        }
    }

    fn add_phis(&mut self, Draft { graph, phis, .. }: &mut Draft, first: usize) {
        for &block in graph.postorder().iter().rev() {
            let mut bits = self.sets[block as usize].with_phi;
            while bits != 0 {
                let var = self.candidates[first + bits.trailing_zeros() as usize];
                let phi = phis.add(block);
                phis.set_operands(phi, repeat_n(Name::UNDEFINED, graph.predecessors(block).len()));
                self.phis.push(block, (var, phi as u32));
                bits &= bits - 1;
            }
        }
    }

    fn queue_all<'a>(&mut self, blocks: impl Iterator<Item = &'a BlockId>) {
        self.pending.extend(blocks.inspect(|&&it| self.sets[it as usize].is_pending = true));
    }

    #[inline]
    fn pop(&mut self) -> Option<(BlockId, Sets)> {
        let block = self.pending.pop()?;
        self.sets[block as usize].is_pending = false;
        Some((block, self.sets[block as usize]))
    }
}

#[inline]
fn queue_if(has_changed: bool, block: BlockId, sets: &mut Sets, pending: &mut Vec<BlockId>) {
    if has_changed && !std::mem::replace(&mut sets.is_pending, true) {
        pending.push(block);
    }
}
