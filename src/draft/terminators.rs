//! Ending a block, and the edges that this makes.

use alloc::{format, vec::Vec};
use core::iter::once;

use smallvec::SmallVec;

use super::variables::PhiMaker;
use super::{Draft, Provisional, Purpose, Returns, SlowFlags};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Block, Label, StoredKind, Target, Ty, Types, Value};
use crate::ssa::ids;
use crate::verify::rules;
use crate::verify::types::{self, Receiver};

/// An edge that is yet to be made.
pub(crate) type NewEdge<'a> = (Label<Ty>, Target<'a>);

type EngineBlocks = SmallVec<[ids::Block; 8]>;

/// Jumps, branches and switches.
impl Draft<'_> {
    /// Ends the open block with a jump that passes no arguments.
    pub(crate) fn jump(&mut self, block: Block) -> Result<(), Error> {
        if self.fast_jump(block, self.line) {
            return Ok(());
        }
        self.terminate(
            StoredKind::Jump,
            &[],
            once((Label::Plain, block.into())),
            &Provisional::new(),
        )
    }

    /// Ends the open block with a jump to a block that has no parameters, and is not begun or sealed.
    #[inline(never)]
    pub(crate) fn jump_to_new(&mut self, block: Block) {
        self.jump(block).expect("an edge into an empty block breaks nothing");
    }

    #[inline]
    pub(crate) fn check_condition(
        &mut self,
        condition: Value,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        let ty = self.check_use(condition, Purpose::Operand)?;
        if self.language.is_condition(ty) {
            return Ok(());
        }
        core::hint::cold_path();
        self.judge_condition(condition, provisional)
    }

    fn judge_condition(&self, condition: Value, provisional: &Provisional) -> Result<(), Error> {
        let verdict = types::check_condition(self.any_function(), condition);
        self.unless_excused(&[condition], verdict, provisional)
    }

    /// Checks a condition that will be tested in the next block, into which the current code runs
    /// on unless it has ended. The next block is `join`, which has other edges already, or else a
    /// new block.
    pub(crate) fn check_condition_at_join(
        &mut self,
        condition: Value,
        join: Option<Block>,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        self.check_value(condition)?;
        if self.is_open() {
            self.check_use(condition, Purpose::Operand)?;
        }
        let sources = join.iter().flat_map(|&it| self.function.predecessors(it));
        for source in SmallVec::<[Block; 8]>::from_iter(sources) {
            self.check_use_in(source, condition, Purpose::Operand)?;
        }
        self.judge_condition(condition, provisional)
    }

    /// Checks a switch's operand, and that its keys are distinct.
    pub(crate) fn check_switch(
        &mut self,
        selector: Value,
        keys: impl Iterator<Item = i64> + Clone,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        self.check_use(selector, Purpose::Operand)?;
        let verdict = types::check_selector(self.any_function(), selector);
        self.unless_excused(&[selector], verdict, provisional)?;
        if keys.clone().is_sorted_by(|a, b| a < b) {
            return Ok(());
        }
        rules::duplicate_cases(&mut Vec::from_iter(keys)).next().map_or(Ok(()), Err)
    }

    /// Ends the current block with a terminator whose operands are checked, if its edges pass too.
    pub(crate) fn terminate<'a>(
        &mut self,
        kind: StoredKind,
        operands: &[Value],
        edges: impl Iterator<Item = NewEdge<'a>> + Clone,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        if self.has_left() {
            // Control has left the current block, so the terminator goes in a new one. The edges
            // are checked first, so that a rejected call does not leave that block behind.
            self.check_edges(edges.clone().map(|(_, target)| target), provisional)?;
            self.open();
        }
        let targets = edges.clone().map(|(_, target)| target);
        if self.check_targets(targets.clone(), provisional)? | self.dominance.needs_every_edge() {
            self.accept_late_edges(&engine_blocks(targets))?;
        }
        self.function.push_inst(kind, operands, &[], Some(self.line));
        for (label, Target { block, args }) in edges.clone() {
            self.function.push_edge(label, block, args);
        }
        // The engine hears of the edges only once the terminator is complete. An edge may seal its
        // target, and that may add an instruction for a default value to the entry.
        for (_, target) in edges {
            self.tell_engine_of_edge(target.block);
        }
        self.note_terminator();
        self.audit_insts();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn tell_engine_of_edge(&mut self, target: Block) {
        let ir = PhiMaker::new(&mut self.function, &self.variables);
        self.engine.add_edge(ir, target.into());
    }

    #[inline(always)]
    pub(super) fn note_terminator(&mut self) {
        self.terminator_count += 1;
        self.set_flag(SlowFlags::TERMINATED, true);
    }

    /// Checks that edges from here to `targets` would be accepted, without making them.
    pub(crate) fn check_edges<'a>(
        &mut self,
        targets: impl Iterator<Item = Target<'a>> + Clone,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        if self.check_targets(targets.clone(), provisional)? && !self.has_left() {
            self.check_late_edges(&engine_blocks(targets))?;
        }
        Ok(())
    }

    /// Checks that edges from here to `targets` would break no use, without making them.
    pub(super) fn check_late_edges(&mut self, targets: &[ids::Block]) -> Result<(), Error> {
        self.accept_late_edges(targets)?;
        if self.dominance.needs_every_edge() {
            self.dominance.withdraw_edges();
        }
        Ok(())
    }

    /// Checks that each target takes another edge, with these arguments. Returns whether any has
    /// been begun, since only an edge into such a block can break a use.
    #[inline(always)]
    pub(crate) fn check_targets<'a>(
        &mut self,
        targets: impl Iterator<Item = Target<'a>> + Clone,
        provisional: &Provisional,
    ) -> Result<bool, Error> {
        let count = targets.size_hint().1.unwrap_or(usize::MAX);
        let (mut is_late, mut may_be_refused) = (false, false);
        for Target { block, args } in targets.clone() {
            let Some(param_count) = self.function.param_count_if_made(block) else {
                return Err(self.foreign_block(block));
            };
            let state = &self.engine.cfg()[block.into()];
            is_late |= state.is_begun();
            may_be_refused |= !state.accepts_edges(count);
            if param_count | args.len() != 0 {
                self.check_args(block, args, provisional)?;
            }
        }
        if may_be_refused {
            core::hint::cold_path();
            let checked = self.engine.cfg().check_edges(&mut engine_blocks(targets));
            checked.map_err(|refusal| self.refused(refusal))?;
        }
        Ok(is_late)
    }

    #[inline(never)]
    fn check_args(
        &mut self,
        block: Block,
        args: &[Value],
        provisional: &Provisional,
    ) -> Result<(), Error> {
        let sealed = self.engine.cfg().check_edges(&mut [block.into()]);
        sealed.map_err(|refusal| self.refused(refusal))?;
        for &arg in args {
            self.check_use(arg, Purpose::Argument(block.into()))?;
        }
        let params = self.function.params(block).iter();
        let expected = params.map(|&param| self.function.ty(param));
        self.check_passed(Receiver::Block(block), args, expected, provisional)
    }
}

#[inline(always)]
fn engine_blocks<'a>(targets: impl Iterator<Item = Target<'a>>) -> EngineBlocks {
    targets.map(|target| target.block.into()).collect()
}

/// Leaving the function.
impl Draft<'_> {
    pub(crate) fn has_return_types(&self) -> bool {
        !matches!(self.returns, Returns::Unknown)
    }

    pub(crate) fn declare_returns(&mut self, types: Types) -> Result<(), Error> {
        if self.has_return_types() {
            let message = format!("what `{}` returns is settled already", self.function.name());
            let advice = "call `returns` once, before the first `ret`";
            return Err(Error::new(ErrorKind::Misuse, message).note(advice));
        }
        self.function.set_return_types(types);
        self.returns = Returns::Declared;
        Ok(())
    }

    /// Lets the first return settle the types, as `ty` gives them for the types of its `values`.
    pub(crate) fn settle_returns(&mut self, values: &[Value], ty: impl Fn(Ty) -> Ty) {
        let types = values.iter().map(|&it| ty(self.function.ty(it))).collect();
        self.function.set_return_types(types);
        self.returns = Returns::SettledAt(self.line);
    }

    /// Checks that `values` may be returned here. Any may, if the types are not settled yet.
    #[inline]
    pub(crate) fn check_returned(
        &mut self,
        values: &[Value],
        provisional: &Provisional,
    ) -> Result<(), Error> {
        self.check_open()?;
        self.check_operands(values)?;
        if !self.has_return_types() || self.operand_types == self.function.return_types() {
            return Ok(());
        }
        let expected = self.function.return_types().iter().copied();
        let checked = self.check_passed(Receiver::Return, values, expected, provisional);
        checked.map_err(|error| self.note_settling_return(error))
    }

    #[cold]
    fn note_settling_return(&self, error: Error) -> Error {
        let Returns::SettledAt(line) = self.returns else {
            return error;
        };
        let line = show_location(line);
        let error = error.note(format!("the return at {line} settled the return types"));
        error.note("to choose them yourself, call `returns` first")
    }

    /// Ends the current block with a checked terminator that has no edges.
    pub(crate) fn exit(&mut self, kind: StoredKind, operands: &[Value]) {
        self.open();
        self.function.push_inst(kind, operands, &[], Some(self.line));
        self.note_terminator();
        self.audit_insts();
        self.leave();
    }
}
