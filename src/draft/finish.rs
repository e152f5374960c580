//! Ending a function: the last checks, the removal of dead code, and the placing of phis.
//!
//! The steps come in this order: [`solve`](Draft::solve), [`suspects`](Draft::suspects),
//! [`place_phis`](Draft::place_phis), [`conclude`](Draft::conclude) and
//! [`take_function`](Draft::take_function). Until the phis are placed, [`abandon`](Draft::abandon)
//! goes back to building.

use alloc::format;

use cranelift_entity::EntityRef;

use super::variables::PhiMaker;
use super::{Draft, Stage, Var};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Function, Inst, Kind, Label, StoredKind, Value};
use crate::ssa::TooLarge;
use crate::verify::report::locate;
use crate::verify::types::{self, Receiver};

impl<D: Dialect> Draft<D> {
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
        let room = self.settings.size_limit.checked_sub(self.size());
        let room = room.ok_or_else(|| self.too_large())?;
        self.exceptions.keep(kept);
        let (function, count) = (&self.function, self.function.value_bound());
        let kept = kept.iter().copied();
        self.finisher.start(&mut self.engine, count);
        if (self.dead_blocks()).any(|it| function.insts(it).next().is_some()) {
            let cfg = self.engine.cfg();
            let live = function.blocks().filter(|&it| cfg[it.into()].is_reachable());
            let used = live.flat_map(|it| function.uses_in(it)).map(|it| it.1);
            self.finisher.note_uses(used.chain(kept).map(Into::into));
        } else {
            let used = function.use_slots().chain(kept);
            self.finisher.note_uses(used.map(Into::into));
        }
        let ir = &mut PhiMaker::new(&mut self.function, &self.variables);
        let solved = self.finisher.solve(&mut self.engine, ir, room);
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
        let declared = self.declared_params();
        let (function, cfg) = (&mut self.function, self.engine.cfg());
        if cfg.has_unreachable_blocks() {
            let dead = cfg.begun().iter().filter(|&&block| !cfg[block].is_reachable());
            dead.for_each(|block| function.discard_block(Block::new(block.index())));
        }
        let ir = &mut PhiMaker::new(function, &self.variables);
        let outcome = self.finisher.conclude(&mut self.engine, ir);
        let value = |id: crate::ssa::ids::Value| Value::new(id.index());

        let (mut has_stale_uses, mut has_changed_types) = (false, false);
        for (phi, replacement) in outcome.removed() {
            let Some(replacement) = replacement.map(value) else {
                function.detach_value(value(phi));
                continue;
            };
            has_stale_uses |= outcome.is_used(phi);
            has_changed_types |= function.ty(value(phi)) != function.ty(replacement);
            function.alias(value(phi), replacement);
        }
        if has_stale_uses {
            let finals = outcome.final_values();
            function.rename_uses(|index| finals.get(index as usize).map_or(index, |it| it.0));
        }
        // Assignability need not be transitive, so a replacement may not fit the phi's uses.
        function.set_verified(self.is_checking && !has_changed_types);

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
        if let Some(declared) = declared {
            self.simplify_exceptions(&declared);
        }
    }

    /// The function with its phis in place. Whoever changes it in a way that may break it must say
    /// that it is no longer verified.
    pub(crate) fn placed_function(&mut self) -> &mut Function<D> {
        debug_assert!(self.stage == Stage::Placed);
        &mut self.function
    }

    /// Verifies the function if its calls' checks do not vouch for it, after the last changes.
    pub(crate) fn conclude(&mut self) -> Result<(), Error> {
        if !self.empty_latches.is_empty() {
            self.skip_empty_latches();
        }
        if self.engine.cfg().has_unreachable_blocks() && self.function.has_merges() {
            self.restore_declared_blocks();
        }
        if self.settings.wants_checks && !self.function.is_verified() {
            self.check_calls()?;
            let report = self.function.verify();
            report.map_err(|report| report.errors()[0].clone())?;
            self.function.set_verified(true);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn take_function(&mut self) -> Function<D> {
        self.stage = Stage::Taken;
        // Tables that are going to come back may as well keep their spare room.
        match core::mem::take(&mut self.is_recycling) {
            true => {
                let blank = Function::blank(self.dialect().clone());
                core::mem::replace(&mut self.function, blank)
            }
            false => self.function.take_exact(),
        }
    }

    fn check_calls(&self) -> Result<(), Error> {
        let calls = self.calls.iter().map(|it| it.0);
        (calls.filter(|&it| self.function.contains(it)))
            .try_for_each(|it| self.check_final_args(it))
    }

    /// Checks the arguments of a call against their final types, which the verifier cannot.
    pub(super) fn check_final_args(&self, call: Inst) -> Result<(), Error> {
        let function = &self.function;
        let Kind::Call(callee) = function.kind(call) else {
            return Ok(());
        };
        let (args, params) = (function.operands(call), self.callee_params(call));
        let callee = Receiver::Callee(callee);
        let error = types::mismatches(function, callee, args, params.iter().copied()).next();
        error.map_or(Ok(()), |error| Err(locate(function, call, error)))
    }

    /// Structured targets need a construct's merge and continue target even if nothing reaches them.
    fn restore_declared_blocks(&mut self) {
        let stubs = self.function.stubs(|block| self.is_reachable(block));
        let (function, line) = (&mut self.function, Some(self.line));
        for stub in stubs {
            function.place_block(stub.block, None);
            function.set_merge(stub.block, None);
            let kind = stub.jumps_to.map_or(StoredKind::Unreachable, |_| StoredKind::Jump);
            let inst = function.make_inst(Some(stub.block), kind, &[], &[], false, line);
            if let Some(header) = stub.jumps_to {
                let args = function.undefined_args(header);
                function.make_edges(inst, [(Label::Plain, header, &args[..])].into_iter());
            }
        }
    }
}
