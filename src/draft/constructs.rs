//! Edges that a structured construct needs out of turn: a late case, and a loop's way back.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Draft;
use super::variables::PhiMaker;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Label};
use crate::ssa::ids;

impl<D: Dialect> Draft<D> {
    /// Goes back to `header`, and gives its switch an edge to a block that is not begun or sealed.
    pub(crate) fn add_case(&mut self, header: Block, key: i64, block: Block) {
        self.switch_to(header);
        if self.dominance.needs_every_edge() {
            self.accept_late_edges(&[block.into()])
                .expect("an edge into an empty block breaks nothing");
        }
        let function = &mut self.function;
        let switch = function.terminator(header).expect("it ends in a switch");
        let edge = function.make_edge(Label::Case(key), block, &[]);
        function.attach_edge(switch, function.edges_of(switch).len(), edge);
        let ir = PhiMaker::new(function, &self.variables);
        self.engine.add_edge(ir, block.into());
    }

    /// Checks that an edge to `header` would be accepted from a block that is not begun yet: `join`,
    /// or else the next to be made. If `runs_on`, the current block will jump there first.
    ///
    /// If `is_sure` that the edges will be made, the dominance check may count on them from now on.
    pub(crate) fn check_back_edge(
        &mut self,
        (join, runs_on): (Option<Block>, bool),
        header: Block,
        is_sure: bool,
    ) -> Result<(), Error> {
        self.check_targets(core::iter::once(header.into()))?;
        if !self.is_checking || !self.dominance.has_uses() {
            return Ok(());
        }
        let (cfg, here) = (self.engine.cfg(), self.engine.current_block());
        let (header, last) = (header.into(), runs_on.then_some(here));
        let earlier = join.into_iter().flat_map(|it| cfg.sources(it.into()));
        // Only a source that can be reached without passing the header opens a new path.
        let sources: SmallVec<[ids::Block; 4]> = (earlier.chain(last))
            .filter(|&it| cfg[it].is_reachable() && !self.dominance.dominates(cfg, header, it))
            .collect();
        if sources.is_empty() {
            return Ok(());
        }
        let join = join.map_or(ids::Block::new(cfg.block_count()), Into::into);
        let way = last.map(|it| (it, join)).into_iter().chain([(join, header)]);
        let inst_count = self.function.inst_bound();
        if is_sure && self.dominance.accepts_ahead(cfg, way, inst_count) {
            return Ok(());
        }
        // The join is empty, so edges straight from its sources break the same uses, and name them.
        self.dominance.withdraw_edges();
        let checked = sources.into_iter().try_for_each(|source| {
            self.engine.switch_to(source);
            self.accept_late_edges(&[header])
        });
        self.engine.switch_to(here);
        self.dominance.withdraw_edges();
        checked
    }

    /// Notes that `latch` only jumps back to its header, just after a conditional break.
    pub(crate) fn note_empty_latch(&mut self, latch: Block) {
        self.empty_latches.push(latch);
    }

    /// The latches that may be left out of the finished function.
    pub(crate) fn empty_latches(&self) -> &[Block] {
        &self.empty_latches
    }

    /// Only its latch may leave a loop's update, so the break before an empty one takes its place.
    pub(super) fn skip_empty_latches(&mut self) {
        let function = &mut self.function;
        for latch in self.empty_latches.drain(..) {
            let mut edges = function.incoming(latch);
            let (Some(edge), None) = (edges.next(), edges.next()) else {
                continue;
            };
            let back = function.outgoing(latch)[0];
            let (header, args) = (function.target(back), Vec::from(function.args(back)));
            let exit = function.merge(header).map(|it| it.block);
            if (function.successors(function.source(edge))).any(|it| Some(it) == exit) {
                function.discard_block(latch);
                function.set_target(edge, header);
                function.set_args(edge, &args);
            }
        }
    }
}
