//! Edges that are made or checked out of turn: a further case of a switch, and a loop's way back.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::variables::PhiMaker;
use super::{Draft, Provisional};
use crate::ir::error::Error;
use crate::ir::{Block, Label};
use crate::ssa::ids;

impl Draft<'_> {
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
        self.check_targets(core::iter::once(header.into()), &Provisional::new())?;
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
}
