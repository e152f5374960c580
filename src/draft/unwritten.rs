//! Making a variable unwritten again, asking whether it is, and removing the edges that the answer
//! rules out.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;

use super::{Caller, Draft, Var};
use crate::graph::dominators::DominatorTree;
use crate::ir::{Block, Edge, Label, Span, StoredKind, Value};
use crate::ssa::{Tracer, ids};

/// Whether a variable has a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Presence {
    Written,
    Unwritten,
}

/// What is known at once of a variable at some point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Known {
    /// It is the same on every path.
    Always(Presence),
    /// It is as it was at the top of this block, which dominates the point.
    AsAtTop(Block),
}

/// Skips the code that leaves a variable alone.
pub(crate) struct Skipper(Tracer);

/// Building.
impl Draft<'_> {
    /// Makes `var` unwritten, in the open block.
    pub(crate) fn unwrite(&mut self, var: Var) {
        self.engine.revert(var.into(), self.function.entry().into());
        if let Some(source) = self.function.tracked(var.index()) {
            self.mark(source, None);
        }
        self.hasten_audit(1);
    }

    /// Makes every look-up of `var` that crosses the current block stop at its top. The block must
    /// not have written it.
    pub(crate) fn stop_look_ups(&mut self, var: Var) {
        self.engine.revert(var.into(), self.current().into());
    }

    pub(crate) fn known_here(&mut self, var: Var) -> Known {
        self.engine.update_current_end();
        self.known_at_end(var, self.current())
    }

    /// Makes later reads of `var` reportable although the entry writes it. Returns whether some
    /// earlier ones may have been left out.
    pub(crate) fn keep_watching(&mut self, var: Var) -> bool {
        self.engine.keep_watching(var.into())
    }

    /// Each phi that a read has made, with its block and its variable.
    pub(crate) fn phis_of_reads(&self) -> impl Iterator<Item = (Value, Block, Var)> {
        let phis = (0..).map_while(|position| self.engine.phi(position));
        phis.map(|(phi, block, var)| (self.value(phi), self.block(block), Var::new(var.index())))
    }

    /// Makes a past read reportable. It was made in the first of `blocks`, and gave `phi`, which
    /// belongs to the second.
    pub(crate) fn watch_read(
        &mut self,
        (var, phi): (Var, Value),
        blocks: [Block; 2],
        site: (Caller, Option<Span>),
    ) {
        self.engine.watch_read(var.into(), phi.into(), blocks.map(Into::into));
        self.variables.read_sites.push(site);
    }
}

/// Looking back, once every reachable block has ended.
impl Draft<'_> {
    /// Call this first, since the current block's last writes may not show yet.
    pub(crate) fn update_current_end(&mut self) {
        self.engine.update_current_end();
    }

    pub(crate) fn skipper(&self) -> Skipper {
        Skipper(Tracer::new(&self.engine))
    }

    /// Each write, `unwrite` and [stop](Self::stop_look_ups), with its block.
    pub(crate) fn writes(&self) -> impl Iterator<Item = (Var, Block)> {
        self.engine.writes().map(|(var, block)| (Var::new(var.index()), self.block(block)))
    }

    /// Lets look-ups skip some [stops](Self::stop_look_ups) again. Their blocks must not write the
    /// variable.
    pub(crate) fn forget_stops(&mut self, is_idle: &dyn Fn(Var, Block) -> bool) {
        let owner = self.function.owner();
        self.engine
            .forget_writes(|var, block| is_idle(Var::new(var.index()), Block::of(block.0, owner)));
    }

    pub(crate) fn known_at_end(&self, var: Var, block: Block) -> Known {
        self.known(self.engine.unwritten_since(block.into(), var.into()))
    }

    /// The answer names the reachable `block` itself if only its predecessors can tell.
    pub(crate) fn known_at_top(&self, skipper: &mut Skipper, var: Var, block: Block) -> Known {
        self.known(skipper.0.unwritten_since_top(&self.engine, block.into(), var.into()))
    }

    /// The variable and block of the watched read at `position`, and what was known there.
    pub(crate) fn watched_read(&self, position: usize) -> (Var, Block, Known) {
        let (variable, [block, top_of]) = self.engine.watched_read(position);
        (Var::new(variable.index()), self.block(block), self.known(Some(top_of)))
    }

    fn known(&self, since: Option<ids::Block>) -> Known {
        match since.map(|it| self.block(it)) {
            None => Known::Always(Presence::Written),
            Some(block) if block == self.function.entry() => Known::Always(Presence::Unwritten),
            Some(block) => Known::AsAtTop(block),
        }
    }

    /// Removes edges of switches that no run takes. Those of one switch must come together and in
    /// order, and each switch must keep an edge. With only one, it becomes a jump.
    pub(crate) fn remove_cases(&mut self, edges: &[Edge]) {
        if edges.is_empty() {
            return;
        }
        let function = &mut self.function;
        let ends = |&edge: &Edge| (function.target(edge).into(), function.source(edge).into());
        let mut removed: Vec<_> = edges.iter().map(ends).collect();
        let switches: Vec<_> =
            edges.chunk_by(|&a, &b| function.edge_inst(a) == function.edge_inst(b)).collect();
        for mut dead in switches {
            let switch = function.edge_inst(dead[0]);
            for position in (0..function.edges_of(switch).len()).rev() {
                if dead.last() == Some(&function.edges_of(switch)[position]) {
                    function.detach_edge(switch, position);
                    dead = &dead[..dead.len() - 1];
                }
            }
            function.set_label(function.edges_of(switch)[0], Label::Plain);
            if function.edges_of(switch).len() == 1 {
                function.set_kind(switch, StoredKind::Jump);
                function.set_operands(switch, &[]);
            }
        }
        let tree = DominatorTree::new(&*function);
        self.engine.remove_edges(&mut removed, &|it| tree.is_reachable(Block::new(it.index())));
    }
}
