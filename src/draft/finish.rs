//! Ending a function: the last checks, the removal of dead code, and the placing of phis.
//!
//! The steps come in this order: [`solve`](Draft::solve), [`suspects`](Draft::suspects),
//! [`place_phis`](Draft::place_phis), [`conclude`](Draft::conclude) and
//! [`take_function`](super::DraftIn::take_function). Until the phis are placed, [`abandon`](Draft::abandon)
//! goes back to building.

use alloc::format;

use cranelift_entity::EntityRef;

use super::variables::PhiMaker;
use super::{Draft, Stage, Var};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{AnyTerms, Block, Inst, Skeleton, Value};
use crate::language::AnyLanguage;
use crate::ssa::TooLarge;
use crate::verify::{inst, whole};

impl Draft<'_> {
    /// Checks that every reachable block has ended.
    pub(crate) fn check_ended(&self) -> Result<(), Error> {
        if self.terminator_count == self.function.block_bound() {
            return Ok(());
        }
        let has_ended = |block: Block| {
            let state = &self.engine.cfg()[block.into()];
            state.has_branched() | !state.is_reachable()
                || self.function.terminator(block).is_some()
        };
        let unterminated = self.function.all_blocks().find(|&block| !has_ended(block));
        unterminated.map_or(Ok(()), |block| Err(self.unterminated(block)))
    }

    /// Blames the last line that added to the block or, if none did, one that leads there.
    #[cold]
    fn unterminated(&self, block: Block) -> Error {
        let (function, name) = (&self.function, self.function.show_block(block));
        let entering = function.incoming(block).next().map(|edge| function.edge_inst(edge));
        let (message, culprit) = match function.insts(block).next_back() {
            Some(last) => (format!("{name} has no terminator after this instruction"), Some(last)),
            None if function.contains(block) => {
                (format!("{name} is empty, and has no terminator"), entering)
            }
            None => (format!("this edge enters {name}, which is never filled"), entering),
        };
        let line = culprit.and_then(|inst| function.origin(inst));
        let error = Error::new(ErrorKind::Unterminated, message).in_block(block).at(line);
        let error = error.with_span(culprit.and_then(|inst| function.inst_span(inst)));
        error.note("end it with `ret`, `jump`, `branch`, `switch` or `unreachable`")
    }

    /// Decides which phis stay. Those among `kept` count as used, whatever the instructions say.
    pub(crate) fn solve(&mut self, kept: &[Value]) -> Result<(), Error> {
        let headroom = self.settings.size_limit.checked_sub(self.size());
        let headroom = headroom.ok_or_else(|| self.too_large())?;
        let (function, count) = (&self.function, self.function.value_bound());
        let kept = kept.iter().copied();
        self.finisher.start(&mut self.engine, count);
        if self.dead_blocks().any(|it| function.uses_in(it).next().is_some()) {
            let cfg = self.engine.cfg();
            let live = function.blocks().filter(|&it| cfg[it.into()].is_reachable());
            let mut note =
                |used: &[Value]| self.finisher.note_uses(used.iter().map(|&it| it.into()));
            live.for_each(|block| function.for_each_use(block, &mut note));
            self.finisher.note_uses(kept.map(Into::into));
        } else {
            let used = function.use_slots().chain(kept);
            self.finisher.note_uses(used.map(Into::into));
        }
        let ir = &mut PhiMaker::new(&mut self.function, &self.variables);
        let solved = self.finisher.solve(&mut self.engine, ir, headroom);
        solved.map_err(|TooLarge| {
            self.abandon();
            self.too_large().note("its phis and their operands take it past the limit")
        })
    }

    /// Undoes [`solve`](Self::solve).
    pub(crate) fn abandon(&mut self) {
        self.finisher.undo(&mut self.engine);
    }

    /// The unreachable blocks that have been begun.
    fn dead_blocks(&self) -> impl Iterator<Item = Block> {
        let cfg = self.engine.cfg();
        let begun = if cfg.has_unreachable_blocks() { cfg.begun() } else { &[] };
        let dead = begun.iter().filter(|&&block| !cfg[block].is_reachable());
        dead.map(|&block| self.block(block))
    }

    /// Drops the unreachable blocks, and makes the phis that stay their blocks' parameters. Tells
    /// `placed` of each, with its variable.
    pub(crate) fn place_phis(&mut self, mut placed: Option<&mut dyn FnMut(Value, Var)>) {
        self.stage = Stage::Placed;
        let (function, cfg) = (&mut self.function, self.engine.cfg());
        if cfg.has_unreachable_blocks() {
            let dead = cfg.begun().iter().filter(|&&block| !cfg[block].is_reachable());
            dead.for_each(|block| function.discard_block(Block::new(block.index())));
        }
        let ir = &mut PhiMaker::new(function, &self.variables);
        let outcome = self.finisher.conclude(&mut self.engine, ir);
        let value = |id: crate::ssa::ids::Value| Value::new(id.index());

        function.set_verified(self.is_checking);
        let mut has_stale_uses = false;
        for (phi, replacement) in outcome.removed() {
            let Some(replacement) = replacement.map(value) else {
                function.detach_value(value(phi));
                continue;
            };
            has_stale_uses |= outcome.is_used(phi);
            function.alias(value(phi), replacement);
        }
        if has_stale_uses {
            let finals = outcome.final_values();
            function.rename_uses(|index| finals.get(index as usize).map_or(index, |it| it.0));
        }

        let (phi_count, operand_count) = outcome.counts();
        function.reserve_phis(phi_count, operand_count);
        for phis in outcome.blocks() {
            let block = Block::new(phis.block.index());
            function.append_params(block, phis.values().map(value));
            if let Some(placed) = &mut placed {
                let variables = phis.variables().map(|it| Var::new(it.index()));
                phis.values().zip(variables).for_each(|(phi, var)| placed(value(phi), var));
            }
            function.append_args_to_each(block, |edge| phis.operands(edge).map(value));
        }
        if function.has_debug_info() {
            for phis in outcome.blocks() {
                let block = Block::new(phis.block.index());
                for (phi, var) in phis.values().zip(phis.variables()) {
                    function.mark_top(block, var.index(), value(phi));
                }
            }
            function.anchor_pending_marks();
        }
    }

    /// The function with its phis in place, for steps that keep it valid. If a step replaces a
    /// value by one of a different type, [`conclude`](Self::conclude) verifies the function again.
    pub(crate) fn placed_function(&mut self) -> (&mut Skeleton, &dyn AnyTerms) {
        debug_assert!(self.stage == Stage::Placed);
        (&mut self.function, self.language.terms())
    }

    /// Like [`placed_function`](Self::placed_function), for a step that changes types. It must then
    /// [check](Self::check_retyped) what they touch.
    pub(crate) fn retyped_function(&mut self) -> (&mut Skeleton, &mut dyn AnyLanguage) {
        (&mut self.function, &mut self.language)
    }

    /// Checks the final types in `insts`, which are all that may have become invalid.
    pub(crate) fn check_retyped(&mut self, insts: &[Inst]) -> Result<(), Error> {
        for &inst in insts.iter().filter(|_| self.is_checking) {
            self.check_final_args(inst)?;
            inst::check_types(self.any_function(), inst)?;
        }
        self.function.set_verified(self.is_checking);
        Ok(())
    }

    /// Whether [`place_phis`](Self::place_phis) has dropped a block, or a block was never begun.
    pub(crate) fn has_unreachable_blocks(&self) -> bool {
        self.engine.cfg().has_unreachable_blocks()
    }

    /// Verifies the function if its calls' checks do not vouch for it, after the last changes.
    pub(crate) fn conclude(&mut self) -> Result<(), Error> {
        if self.settings.wants_checks && !self.function.is_verified() {
            self.check_all_final_args()?;
            whole::first_fault(self.any_function()).map_or(Ok(()), Err)?;
            self.function.set_verified(true);
        }
        Ok(())
    }
}
