//! Ending a block, and the edges that this makes.

use alloc::format;
use core::mem::take;

use cranelift_entity::EntityRef;

use super::{Builder, Caller, Cursor};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Block, Dialect, Label, StoredKind, Target, Value};
use crate::verify::incremental::Purpose;
use crate::verify::types::{self, Receiver};

impl<D: Dialect> Builder<D> {
    /// Ends the current block with a jump. Call [`switch_to`](Self::switch_to) next.
    #[inline]
    #[track_caller]
    pub fn jump<'a>(&mut self, target: impl Into<Target<'a>>) {
        self.attempt(|b, at| b.try_jump(target.into(), at));
    }

    #[inline]
    pub(super) fn try_jump(&mut self, target: Target<'_>, at: Caller) -> Result<(), Error> {
        self.open(at)?;
        let targets = core::slice::from_ref(&target).iter();
        self.terminate(
            StoredKind::Jump,
            &[],
            targets.map(|&it| (Label::Plain, it)),
            at,
        )
    }

    /// Ends the current block with a two-way branch. Call [`switch_to`](Self::switch_to) next.
    #[inline]
    #[track_caller]
    pub fn branch<'a>(
        &mut self,
        condition: Value,
        then: impl Into<Target<'a>>,
        otherwise: impl Into<Target<'a>>,
    ) {
        self.attempt(|b, at| b.try_branch(condition, [then.into(), otherwise.into()], at));
    }

    #[inline]
    pub(super) fn try_branch(
        &mut self,
        condition: Value,
        targets: [Target<'_>; 2],
        at: Caller,
    ) -> Result<(), Error> {
        self.open(at)?;
        self.check_use(condition, Purpose::Operand, at)?;
        if self.is_checking && !self.any_provisional(&[condition]) {
            types::check_condition(&self.function, condition)?;
        }
        let targets = targets.iter().map(|&target| (Label::Plain, target));
        if self.typed.is_some()
            && self.fold_branch(StoredKind::Branch, condition, targets.clone(), at)?
        {
            return Ok(());
        }
        self.terminate(StoredKind::Branch, &[condition], targets, at)
    }

    /// Ends the current block with a switch over distinct keys. Call
    /// [`switch_to`](Self::switch_to) next.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Type};
    ///
    /// let mut b = Builder::new(Basic, "classify");
    /// let n = b.param("n", Type::Int);
    /// let (small, other) = (b.block("small"), b.block("other"));
    /// b.switch(n, other, [(0, small), (1, small)]);
    /// assert!(b.is_reachable(small));
    /// ```
    #[track_caller]
    pub fn switch<'a>(
        &mut self,
        selector: Value,
        default: impl Into<Target<'a>>,
        cases: impl IntoIterator<Item = (i64, impl Into<Target<'a>>)>,
    ) {
        self.attempt(|b, at| {
            let (mut edges, mut args) = (take(&mut b.scratch.cases), take(&mut b.scratch.args));
            edges.clear();
            args.clear();
            let cases = cases
                .into_iter()
                .map(|(key, target)| (Label::Case(key), target.into()));
            for (label, target) in core::iter::once((Label::Plain, default.into())).chain(cases) {
                args.extend_from_slice(target.args);
                edges.push((
                    label,
                    target.block,
                    args.len() - target.args.len()..args.len(),
                ));
            }
            let targets = edges
                .iter()
                .map(|(label, block, range)| (*label, block.with(&args[range.clone()])));
            let result = b.try_switch(selector, targets, at);
            (b.scratch.cases, b.scratch.args) = (edges, args);
            result
        });
    }

    pub(super) fn try_switch<'a>(
        &mut self,
        selector: Value,
        targets: impl Iterator<Item = (Label<D::Type>, Target<'a>)> + Clone,
        at: Caller,
    ) -> Result<(), Error> {
        self.open_past_header(at)?;
        self.check_use(selector, Purpose::Operand, at)?;
        if self.is_checking && !self.any_provisional(&[selector]) {
            types::check_selector(&self.function, selector)?;
        }
        let keys = &mut self.scratch.keys;
        keys.clear();
        keys.extend(targets.clone().filter_map(|it| {
            if let Label::Case(key) = it.0 {
                Some(key)
            } else {
                None
            }
        }));
        keys.sort_unstable();
        if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
            let message = format!("the switch has two cases for {}", pair[0]);
            return Err(Error::new(ErrorKind::DuplicateDefinition, message));
        }
        if self.typed.is_some()
            && self.fold_branch(StoredKind::Switch, selector, targets.clone(), at)?
        {
            return Ok(());
        }
        self.terminate(StoredKind::Switch, &[selector], targets, at)
    }

    /// Declares the types that the function returns. Otherwise the first return settles them.
    #[track_caller]
    pub fn returns(&mut self, types: impl IntoIterator<Item = D::Type>) {
        self.attempt(|b, _| {
            if b.has_return_types {
                let message = format!("what `{}` returns is settled already", b.function.name());
                let advice = "call `returns` once, before the first `ret`";
                return Err(Error::new(ErrorKind::Misuse, message).note(advice));
            }
            b.function.set_return_types(types);
            b.has_return_types = true;
            Ok(())
        });
    }

    /// Returns `values`, after running each `finally` around this point. Code that follows goes into
    /// an unreachable block, which is dropped.
    #[inline]
    #[track_caller]
    pub fn ret(&mut self, values: impl AsRef<[Value]>) {
        self.attempt(|b, at| b.try_ret(values.as_ref(), at));
    }

    pub(super) fn try_ret(&mut self, values: &[Value], at: Caller) -> Result<(), Error> {
        self.check_returned(values, at)?;
        if !self.return_through_finally(values, at)? {
            self.leave(StoredKind::Return, values, at);
        }
        Ok(())
    }

    /// Checks `values` against the return types, or settles those.
    pub(super) fn check_returned(&mut self, values: &[Value], at: Caller) -> Result<(), Error> {
        self.open_past_header(at)?;
        self.check_operands(values, at)?;
        if !self.has_return_types {
            self.function
                .set_return_types(self.scratch.operand_types.iter().copied());
            (self.has_return_types, self.first_return) = (true, Some(at));
            if self.typed.is_some() {
                self.note_first_return(values);
            }
        }
        self.check_passed(
            Receiver::Return,
            values,
            self.function.return_types().iter().copied(),
        )
        .map_err(|error| self.note_settling_return(error))
    }

    #[cold]
    fn note_settling_return(&self, error: Error) -> Error {
        let Some(line) = self.first_return.map(show_location) else {
            return error;
        };
        let error = error.note(format!("the return at {line} settled the return types"));
        error.note("to choose them yourself, call `returns` first")
    }

    /// Declares that this point is never reached. Code that follows is dropped, as after a return.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.attempt(|b, at| b.try_unreachable(at));
    }

    pub(super) fn try_unreachable(&mut self, at: Caller) -> Result<(), Error> {
        self.open_past_header(at)?;
        self.leave(StoredKind::Unreachable, &[], at);
        Ok(())
    }

    /// Ends the open block with a checked terminator that has no edges.
    fn leave(&mut self, kind: StoredKind<D::Op, D::Type>, operands: &[Value], at: Caller) {
        self.function
            .make_inst(Some(self.current), kind, operands, &[], false, Some(at));
        self.cursor = Cursor::Left;
    }

    /// Ends the open block with a terminator whose operands are checked, if its edges pass too.
    #[inline(always)]
    pub(super) fn terminate<'a>(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        targets: impl Iterator<Item = (Label<D::Type>, Target<'a>)> + Clone,
        at: Caller,
    ) -> Result<(), Error> {
        let blocks = targets.clone().map(|(_, target)| target.block);
        self.check_targets(targets.clone(), at)?;
        self.check_edges(blocks.clone())?;

        let inst =
            self.function
                .make_inst(Some(self.current), kind, operands, &[], false, Some(at));
        self.function.make_edges(
            inst,
            targets.map(|(label, target)| (label, target.block, target.args)),
        );
        self.record_edges(blocks);
        Ok(())
    }

    /// Tells the construction of the current block's new edges.
    #[inline(always)]
    pub(super) fn record_edges(&mut self, targets: impl Iterator<Item = Block>) {
        self.cursor = Cursor::Terminated;
        let source = self.current.index;
        let (engine, mut host) = self.engine_and_host();
        for target in targets {
            engine.add_edge(&mut host, source, target.index);
        }
    }

    /// Checks that each target takes another edge, with these arguments.
    #[inline(always)]
    pub(super) fn check_targets<'a>(
        &mut self,
        targets: impl Iterator<Item = (Label<D::Type>, Target<'a>)> + Clone,
        at: Caller,
    ) -> Result<(), Error> {
        for (_, target) in targets.clone() {
            self.check_target(target, at)?;
        }
        if self.counts_edges {
            self.check_edge_counts(targets.map(|(_, target)| target.block))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn check_target(
        &mut self,
        Target { block, args }: Target<'_>,
        at: Caller,
    ) -> Result<(), Error> {
        self.check_block(block)?;
        if self.engine.is_sealed(block.index) {
            return Err(self.sealed_target(block));
        }
        if args.is_empty() && self.function.params(block).is_empty() {
            return Ok(());
        }
        self.check_args(block, args, at)
    }

    #[inline(never)]
    fn check_args(&mut self, block: Block, args: &[Value], at: Caller) -> Result<(), Error> {
        for &arg in args {
            self.check_use(arg, Purpose::Argument(block.index), at)?;
        }
        let expected = self
            .function
            .params(block)
            .iter()
            .map(|&param| self.function.ty(param));
        self.check_passed(Receiver::Block(block), args, expected)
    }

    /// One terminator may have two edges to a block that would seal itself after the first.
    #[inline(never)]
    fn check_edge_counts(
        &mut self,
        targets: impl Iterator<Item = Block> + Clone,
    ) -> Result<(), Error> {
        let excess = targets.clone().find(|&block| {
            let new_edges = &mut self.blocks[block.index()].new_edges;
            *new_edges += 1;
            self.engine
                .edges_until_seal(block.index)
                .is_some_and(|room| *new_edges > room)
        });
        targets.for_each(|block| self.blocks[block.index()].new_edges = 0);
        excess.map_or(Ok(()), |block| Err(self.sealed_target(block)))
    }
}
