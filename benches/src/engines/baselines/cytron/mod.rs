//! The algorithm of Cytron et al. (1991), pruned by liveness, run once the function is built.
//!
//! Until then, a read that its own block cannot answer yields a placeholder.

mod placement;

use std::ops::Range;

use super::draft::Draft;
use super::lists::Lists;
use super::phis::Name;
use super::{Method, NONE, refill};
use crate::trace::{BlockId, Trace, VarId};
use placement::Placement;
use sealant::internals::SemiNca;

#[derive(Default)]
pub(in crate::engines) struct Cytron {
    /// The last block that read or wrote each variable.
    touched_in: Vec<BlockId>,
    /// Each variable's value in that block, and later at the place that renaming has reached.
    values: Vec<Name>,
    /// The reads that have placeholders.
    reads: Log,
    writes: Log,
    dominators: SemiNca,
    parents: Vec<BlockId>,
    children: Lists<BlockId>,
    placement: Placement,
    /// The values that renaming has overwritten.
    shadowed: Vec<(VarId, Name)>,
    /// The dominators of the place that renaming has reached, with what each found in `shadowed`.
    path: Vec<(BlockId, usize)>,
}

#[derive(Clone, Copy)]
struct Access {
    block: BlockId,
    var: VarId,
    name: Name,
}

/// Accesses in their order, which keeps those of one block together.
#[derive(Default)]
struct Log {
    all: Vec<Access>,
    ranges: Vec<Range<u32>>,
}

impl Log {
    fn restart(&mut self, blocks: u32) {
        self.all.clear();
        refill(&mut self.ranges, blocks as usize, 0..0);
    }

    #[inline]
    fn push(&mut self, block: BlockId, var: VarId, name: Name) {
        let (index, range) = (self.all.len() as u32, &mut self.ranges[block as usize]);
        *range = index - range.len() as u32..index + 1;
        self.all.push(Access { block, var, name });
    }

    fn of(&self, block: BlockId) -> &[Access] {
        let Range { start, end } = self.ranges[block as usize];
        &self.all[start as usize..end as usize]
    }
}

impl Cytron {
    fn find_dominators(&mut self, Draft { graph, .. }: &Draft) {
        self.dominators.run(0, |block| graph.outgoing(block).iter().map(|link| link.target));
        refill(&mut self.parents, graph.len(), NONE);
        self.children.restart(graph.len());
        for (block, parent) in self.dominators.parents() {
            self.parents[block as usize] = parent;
            self.children.push(parent, block);
        }
    }

    fn rename(&mut self, draft: &mut Draft) {
        self.values.fill(Name::UNDEFINED);
        self.rename_block(draft, 0);
        while let Some(&(block, shadowed_before)) = self.path.last() {
            if let Some(child) = self.children.pop(block) {
                self.rename_block(draft, child);
                continue;
            }
            self.path.pop();
            for (var, name) in self.shadowed.drain(shadowed_before..).rev() {
                self.values[var as usize] = name;
            }
        }
    }

    fn rename_block(&mut self, Draft { graph, phis, .. }: &mut Draft, block: BlockId) {
        self.path.push((block, self.shadowed.len()));
        let mut define = |values: &mut [Name], var: VarId, name| {
            self.shadowed.push((var, std::mem::replace(&mut values[var as usize], name)));
        };
        for (var, phi) in self.placement.phis(block) {
            define(&mut self.values, var, Name::of_phi(phi));
        }
        for read in self.reads.of(block) {
            let placeholder = read.name.phi().expect("placeholders are phis");
            phis.fold(placeholder, self.values[read.var as usize]);
        }
        for write in self.writes.of(block) {
            define(&mut self.values, write.var, write.name);
        }
        for link in graph.outgoing(block) {
            for (var, phi) in self.placement.phis(link.target) {
                let place = phis.first_operand(phi) + link.position as usize;
                phis.operands[place] = self.values[var as usize];
            }
        }
    }
}

impl Method for Cytron {
    fn begin(&mut self, trace: &Trace) {
        refill(&mut self.touched_in, trace.vars as usize, NONE);
        self.values.resize(trace.vars as usize, Name::UNDEFINED);
        self.reads.restart(trace.blocks);
        self.writes.restart(trace.blocks);
    }

    #[inline]
    fn read(&mut self, draft: &mut Draft, var: VarId) -> Name {
        let block = draft.current;
        if std::mem::replace(&mut self.touched_in[var as usize], block) != block {
            let placeholder = Name::of_phi(draft.phis.add(block));
            self.values[var as usize] = placeholder;
            self.reads.push(block, var, placeholder);
        }
        self.values[var as usize]
    }

    #[inline]
    fn write(&mut self, draft: &Draft, var: VarId, value: Name) {
        self.touched_in[var as usize] = draft.current;
        self.values[var as usize] = value;
        self.writes.push(draft.current, var, value);
    }

    fn complete(&mut self, draft: &mut Draft) {
        if self.reads.all.is_empty() {
            return;
        }
        self.find_dominators(draft);
        let (reads, writes) = (&self.reads.all, &self.writes.all);
        self.placement.run(draft, &self.parents, self.values.len(), reads, writes);
        self.rename(draft);
    }
}
