//! One function's instructions, reads and writes, with what handlers and typing add to them.
//!
//! This is where those two features meet the draft. The rooms above build through these methods, so
//! that their branches fold and their ops reach handlers as a front-end's own do.

use alloc::{boxed::Box, vec::Vec};
use core::iter::once;
use core::ops::Range;

use super::Var;
use super::handlers::Handlers;
use super::typing::Typing;
use crate::draft::{Detours, Draft, NewEdge};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Label, Signature, StoredKind, Target, Value, Values};
use crate::table::LeanVec;

pub(super) struct Body<D: Dialect> {
    pub(super) draft: Draft<D>,
    pub(super) handlers: Handlers<D::Type>,
    /// Present once the front-end has asked for inference, constraints or folding.
    pub(super) typing: Option<Box<Typing<D>>>,
    /// A switch's edges, each with the place of its arguments in `switch_args`.
    switch_edges: LeanVec<(Label<D::Type>, Block, Range<u32>)>,
    switch_args: Vec<Value>,
}

impl<D: Dialect> Body<D> {
    /// It must be [restarted](Self::restart) before use.
    #[inline]
    pub(super) fn new(draft: Draft<D>) -> Self {
        Self {
            draft,
            handlers: Handlers::new(),
            typing: None,
            switch_edges: LeanVec::new(),
            switch_args: Vec::new(),
        }
    }

    pub(super) fn restart(&mut self, name: &str) {
        self.draft.restart(name);
        self.handlers.reset();
        if let Some(typing) = &mut self.typing {
            typing.reset(&mut self.draft);
        }
    }

    /// The body of a function nested in this one, with the same settings.
    pub(super) fn nested(&self, name: &str) -> Self {
        let draft = &self.draft;
        let mut body =
            Self::new(Draft::new(draft.dialect().clone(), draft.settings(), draft.line()));
        body.typing = self.typing.as_ref().map(|it| it.nested().into());
        body.draft.restart(name);
        if let Some(typing) = &body.typing {
            typing.set_detours(&mut body.draft);
        }
        body.draft.set_span(draft.span());
        body
    }

    /// The state of typing, which is made if there is none yet, with the draft that it works on.
    #[inline]
    pub(super) fn typing(&mut self) -> (&mut Typing<D>, &mut Draft<D>) {
        let typing = self.typing.get_or_insert_with(|| Typing::new().into());
        (typing, &mut self.draft)
    }

    /// Places the phis and settles the types. The function can then be taken from the draft.
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        match &mut self.typing {
            Some(typing) => typing.finish(&mut self.draft)?,
            None => self.draft.place_phis(None),
        }
        if self.draft.function().has_debug_info() {
            self.restate_latch_marks();
        }
        self.draft.conclude()
    }

    pub(super) fn seal_after(&mut self, block: Block, edge_count: usize) -> Result<(), Error> {
        self.draft.check_block(block)?;
        let edge_count = self.handlers.adjust_count(&self.draft, block, edge_count)?;
        let left_out = self.typing.as_ref().map_or(0, |it| it.edges_left_out(block));
        self.draft.seal_after(block, edge_count.saturating_sub(left_out))
    }
}

/// Ops and calls.
impl<D: Dialect> Body<D> {
    #[inline]
    pub(super) fn op(
        &mut self,
        op: D::Op,
        operands: &[Value],
        count: Option<usize>,
    ) -> Result<Values, Error> {
        self.draft.check_open()?;
        let may_throw = self.handlers.are_active() && self.draft.dialect().may_throw(&op);
        if may_throw {
            self.handlers.check(&self.draft)?;
        }
        let Some(typing) = self.typing.as_mut().filter(|it| it.watches_ops()) else {
            self.draft.check_op(&op, operands)?;
            self.draft.check_result_count(&op, count)?;
            return self.append(StoredKind::Op(op), operands, may_throw);
        };
        if let Some(results) = typing.check_and_fold(&mut self.draft, &op, operands, count)? {
            return Ok(results);
        }
        let results = self.append(StoredKind::Op(op), operands, may_throw)?;
        let (typing, draft) = self.typing();
        typing.note_op(draft, results.clone(), operands);
        Ok(results)
    }

    /// Appends an op with one result.
    pub(super) fn value(&mut self, op: D::Op, operands: &[Value]) -> Result<Value, Error> {
        self.op(op, operands, Some(1)).map(Values::first)
    }

    pub(super) fn call(
        &mut self,
        callee: &Signature<D::Type>,
        args: &[Value],
    ) -> Result<Values, Error> {
        self.draft.check_open()?;
        self.draft.check_call(callee, args)?;
        if self.handlers.are_active() {
            self.handlers.check(&self.draft)?;
            return (self.handlers).append(&mut self.draft, |it| it.begin_call(callee), args);
        }
        let kind = self.draft.begin_call(callee);
        Ok(self.draft.append(kind, args))
    }

    fn append(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        may_throw: bool,
    ) -> Result<Values, Error> {
        match may_throw {
            true => self.handlers.append(&mut self.draft, |_| kind, operands),
            false => Ok(self.draft.append(kind, operands)),
        }
    }
}

/// This function's own variables.
impl<D: Dialect> Body<D> {
    #[inline]
    pub(super) fn check_write(&mut self, var: Var, value: Value) -> Result<(), Error> {
        self.draft.check_write_is_open(var)?;
        self.draft.check_write(var, value)
    }

    #[inline]
    pub(super) fn write(&mut self, var: Var, value: Value) -> Result<(), Error> {
        self.check_write(var, value)?;
        self.draft.open();
        self.draft.write(var, value);
        self.draft.note_write(var, value);
        self.note_stored(var, self.draft.var_type(var), value);
        Ok(())
    }

    /// Notes that `value` has gone into `var`, which is declared to hold `ty`.
    pub(super) fn note_stored(&mut self, var: Var, ty: D::Type, value: Value) {
        if let Some(typing) = &mut self.typing {
            typing.note_write(&self.draft, var, ty, value);
        }
    }

    #[inline]
    pub(super) fn read(&mut self, var: Var) -> Value {
        self.draft.open();
        let value = self.draft.read(var);
        match &mut self.typing {
            Some(typing) => typing.refine(&mut self.draft, value),
            None => value,
        }
    }

    /// Makes a variable for a helper's result. It is untyped if this function infers types.
    pub(super) fn make_inferred_var(&mut self, name: &str, otherwise: D::Type) -> Var {
        let untyped =
            self.typing.as_mut().and_then(|it| it.make_untyped_var(&mut self.draft, name));
        untyped.unwrap_or_else(|| self.draft.make_var(name, otherwise))
    }

    /// Makes a variable for a result of type `ty`, which waits for a `finally`.
    pub(super) fn make_result_var(&mut self, ty: D::Type) -> Var {
        let typing = self.typing.as_mut().filter(|it| it.joins_returns());
        let untyped = typing.and_then(|it| it.make_untyped_var(&mut self.draft, "result"));
        untyped.unwrap_or_else(|| self.draft.make_var("result", ty))
    }
}

/// Terminators.
impl<D: Dialect> Body<D> {
    #[inline(never)]
    pub(super) fn jump(&mut self, target: Target<'_>) -> Result<(), Error> {
        if self.draft.is_open() {
            return self.draft.jump(target);
        }
        self.draft.check_open()?;
        self.draft.terminate(StoredKind::Jump, &[], [(Label::Plain, target)].iter().copied())
    }

    #[inline(never)]
    pub(super) fn branch(
        &mut self,
        condition: Value,
        targets: [Target<'_>; 2],
    ) -> Result<(), Error> {
        let (typing, draft) = (self.typing.as_ref(), &mut self.draft);
        if !draft.has_detour(Detours::OF_CHANGES)
            && !typing.is_some_and(|it| it.folds_branch(draft, condition))
        {
            return self.draft.branch(condition, targets);
        }
        self.check_condition(condition)?;
        self.fork(StoredKind::Branch, condition, &targets.map(|it| (Label::Plain, it)))
    }

    pub(super) fn check_condition(&mut self, condition: Value) -> Result<(), Error> {
        self.draft.check_open()?;
        self.draft.check_condition(condition)
    }

    /// Ends the block with a branch or switch on a checked operand, or with the jump that it folds to.
    pub(super) fn fork(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operand: Value,
        edges: &[NewEdge<'_, D::Type>],
    ) -> Result<(), Error> {
        if let Some(typing) = &mut self.typing
            && typing.fold_fork(&mut self.draft, &kind, operand, edges)?
        {
            return Ok(());
        }
        self.draft.terminate(kind, &[operand], edges.iter().copied())
    }

    /// Ends the block with a switch, whose edges can be listed only once.
    #[inline]
    pub(super) fn switch_on_list<'a>(
        &mut self,
        selector: Value,
        edges: impl Iterator<Item = NewEdge<'a, D::Type>>,
    ) -> Result<(), Error> {
        self.switch_edges.clear();
        self.switch_args.clear();
        edges.for_each(|(label, target)| {
            let start = self.switch_args.len() as u32;
            if !target.args.is_empty() {
                self.switch_args.extend_from_slice(target.args);
            }
            let args = start..self.switch_args.len() as u32;
            self.switch_edges.push((label, target.block, args));
        });
        self.switch_on_stored_edges(selector)
    }

    fn switch_on_stored_edges(&mut self, selector: Value) -> Result<(), Error> {
        let args = &self.switch_args;
        let edges = self.switch_edges.iter().map(|(label, block, range)| {
            (*label, block.with(&args[range.start as usize..range.end as usize]))
        });
        let keys = self.switch_edges.iter().filter_map(|edge| match edge.0 {
            Label::Case(key) => Some(key),
            _ => None,
        });
        self.draft.check_open()?;
        self.draft.check_switch(selector, keys)?;
        let kind = StoredKind::Switch;
        if let Some(typing) = &mut self.typing
            && typing.fold_fork(&mut self.draft, &kind, selector, &Vec::from_iter(edges.clone()))?
        {
            return Ok(());
        }
        self.draft.terminate(kind, &[selector], edges)
    }

    /// Ends the block with a switch on a checked selector that has only a default.
    pub(super) fn switch_to_default(
        &mut self,
        selector: Value,
        default: Block,
    ) -> Result<(), Error> {
        self.switch_on_list(selector, once((Label::Plain, default.into())))
    }

    /// Checks that `values` may be returned here, and lets the first return settle the types.
    #[inline]
    pub(super) fn accept_returned(&mut self, values: &[Value]) -> Result<(), Error> {
        self.draft.check_returned(values)?;
        if !self.draft.has_return_types() {
            let top = self.typing.as_mut().and_then(|it| it.join_returns());
            self.draft.settle_returns(values, |ty| top.unwrap_or(ty));
        }
        Ok(())
    }
}
