//! Reporting the reads that may precede every write.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use cranelift_entity::EntityRef;

use super::{Caller, Draft, Var};
use crate::graph::Groups;
use crate::ir::error::{BranchTaken, Error, UndefinedRead, Way, Witness};
use crate::ir::{Block, Edge, Label, Span, StoredKind, Value};
use crate::ssa::{Evidence, WatchedRead, ids};

/// The reads that some path in the graph reaches before any write.
pub(crate) struct Suspects {
    /// Each with its position among the watched reads.
    reads: Vec<(usize, WatchedRead)>,
    /// The reads that have turned out to find a value on every path that a run can take.
    cleared: Vec<(usize, WatchedRead)>,
}

/// One of the [`Suspects`].
pub(crate) struct Suspect {
    /// Its [position](UndefinedRead::position).
    pub(crate) position: usize,
    pub(crate) var: Var,
    /// What the read gave.
    pub(crate) value: Value,
    pub(crate) line: Caller,
    pub(crate) span: Option<Span>,
}

impl Suspects {
    /// The variable and block of each read.
    pub(crate) fn places(&self) -> impl Iterator<Item = (Var, Block)> {
        self.reads.iter().map(|(_, read)| place(read))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.reads.is_empty()
    }

    pub(crate) fn retain(&mut self, is_undefined: impl Fn((Var, Block)) -> bool) {
        let cleared = self.reads.extract_if(.., |(_, read)| !is_undefined(place(read)));
        self.cleared.extend(cleared);
    }

    /// Like [`retain`](Self::retain), by each read's position among the watched reads.
    pub(crate) fn try_retain(
        &mut self,
        mut is_undefined: impl FnMut(usize) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        for read in core::mem::take(&mut self.reads) {
            if is_undefined(read.0)? {
                self.reads.push(read);
            } else {
                self.cleared.push(read);
            }
        }
        Ok(())
    }
}

fn place(read: &WatchedRead) -> (Var, Block) {
    (Var::new(read.variable.index()), Block::new(read.block.index()))
}

impl Draft<'_> {
    /// The reads that may be undefined, if there are any, after [`solve`](Self::solve).
    pub(crate) fn suspects(&mut self) -> Option<Suspects> {
        let reads = self.finisher.undefined_reads(&self.engine);
        (!reads.is_empty()).then_some(Suspects { reads, cleared: Vec::new() })
    }

    /// Marks the tracked variables in the blocks where a read has proved to find them written. Their
    /// phis get no marks of their own, since those have an undefined input.
    ///
    /// The reads from `first_inferred` on were inferred from uses of their values. A variable may have
    /// been written between the read and the use, so those prove nothing about it.
    pub(crate) fn mark_cleared(&mut self, reads: &Suspects, first_inferred: usize) {
        for (_, read) in reads.cleared.iter().filter(|it| it.0 < first_inferred) {
            let (block, value) = (self.block(read.block), self.value(read.value));
            self.function.mark_top(block, read.variable.index(), value);
        }
    }

    /// Drops the reads that `is_excused` picks. It sees them in the order that they were made.
    pub(crate) fn excuse(&self, reads: &mut Suspects, is_excused: &mut dyn FnMut(Suspect) -> bool) {
        reads.reads.retain(|&(position, read)| {
            let (line, span) = self.variables.read_sites[position];
            let (var, value) = (place(&read).0, self.value(read.value));
            !is_excused(Suspect { position, var, value, line, span })
        });
    }

    /// A dominator of a reachable block, from whose top no path to the end of `block` writes `var`.
    /// There is none if every path has written it.
    pub(crate) fn unwritten_since(&self, var: Var, block: Block) -> Option<Block> {
        let since = self.engine.unwritten_since(block.into(), var.into());
        since.map(|it| self.block(it))
    }

    /// Describes the reads. `explain` makes what searches for their paths later.
    pub(crate) fn report(
        &self,
        Suspects { reads, .. }: Suspects,
        explain: impl FnOnce(Outline) -> Arc<dyn Witness>,
    ) -> Vec<UndefinedRead> {
        let evidence = Evidence::new(&self.engine, reads.iter().map(|(_, read)| read.variable));
        let witness = explain(self.outline(evidence));
        let reads = reads.iter().map(|&(position, read)| {
            let ((location, span), var) = (self.variables.read_sites[position], place(&read).0);
            UndefinedRead {
                name: format!("{}", self.show_var(var)),
                declaration: self.var_span(var),
                first_write: self.first_write(var),
                first_unwrite: None,
                is_warning: self.warns(var),
                is_written_elsewhere: false,
                position,
                location,
                span,
                variable: var.index(),
                block: self.block(read.block),
                witness: witness.clone(),
                removed_blocks: None,
            }
        });
        reads.collect()
    }

    /// Keeps the paths of `reads` from naming the blocks that the function's last steps have removed.
    pub(crate) fn hide_removed_blocks(&self, reads: &mut [UndefinedRead]) {
        if reads.is_empty() {
            return;
        }
        let blocks = self.function.all_blocks();
        let removed: Arc<[Block]> = blocks.filter(|&it| !self.function.contains(it)).collect();
        reads.iter_mut().for_each(|read| read.removed_blocks = Some(removed.clone()));
    }

    /// The [position](UndefinedRead::position) of the next read that finds no write at once.
    pub(crate) fn watched_read_count(&self) -> usize {
        self.variables.read_sites.len()
    }

    fn outline(&self, evidence: Evidence) -> Outline {
        let function = &self.function;
        let mut steps = Vec::new();
        for source in function.all_blocks().filter(|&it| self.is_reachable(it)) {
            for (position, &edge) in function.outgoing(source).iter().enumerate() {
                let span = function.inst_span(function.edge_inst(edge));
                let branch = self.way(edge, position).map(|way| BranchTaken { span, way });
                let step = Incoming { source, position, branch };
                steps.push((function.target(edge).index, step));
            }
        }
        let name = |block| format!("{}", function.show_block(block));
        Outline {
            entry: function.entry(),
            incoming: Groups::new(function.block_bound(), &steps),
            block_names: function.all_blocks().map(name).collect(),
            evidence,
        }
    }

    /// What it takes for control to follow `edge`, unless it does so in the normal course.
    fn way(&self, edge: Edge, position: usize) -> Option<Way> {
        let function = &self.function;
        let has_choice = function.outgoing(function.source(edge)).len() > 1;
        let kind = function.stored_kind(function.edge_inst(edge));
        match (kind, function.label(edge)) {
            _ if !has_choice => None,
            (_, Label::Catch(_) | Label::CatchAll) => Some(Way::Exception),
            (_, Label::Case(key)) => Some(Way::Case(key)),
            (StoredKind::Switch, _) => Some(Way::Default),
            (StoredKind::Branch, _) if position == 0 => Some(Way::True),
            (StoredKind::Branch, _) => Some(Way::False),
            _ => None,
        }
    }
}

/// What is kept of the reachable part of a function, to explain its undefined reads.
pub(crate) struct Outline {
    pub(crate) entry: Block,
    incoming: Groups<Incoming>,
    block_names: Vec<String>,
    evidence: Evidence,
}

/// An edge, as seen from its target.
#[derive(Clone, Copy)]
pub(crate) struct Incoming {
    pub(crate) source: Block,
    /// Its position among the edges of `source`.
    pub(crate) position: usize,
    pub(crate) branch: Option<BranchTaken>,
}

impl Outline {
    pub(crate) fn incoming(&self, block: Block) -> &[Incoming] {
        &self.incoming[block.index()]
    }

    pub(crate) fn block_name(&self, block: Block) -> &str {
        &self.block_names[block.index()]
    }

    pub(crate) fn writes(&self, variable: usize, block: Block) -> bool {
        self.evidence.writes(ids::Variable::new(variable), block.into())
    }
}
