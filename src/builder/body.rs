//! One function's instructions, reads and writes, with what the features add to them.
//!
//! This is where handlers, merges, folding and typing meet the draft. The features above build
//! through these methods, so that their branches fold and their ops reach handlers as a
//! front-end's own do.

use alloc::{boxed::Box, vec::Vec};
use core::fmt::Display;
use core::iter::once;
use core::ops::Range;

use super::Var;
use super::control::LastSteps;
use super::folding::Folding;
use super::handlers::Handlers;
use super::merges::Merges;
use super::typing::Typing;
use crate::draft::{DraftIn, NewEdge, SlowFlags};
use crate::ir::error::Error;
use crate::ir::{Block, Callee, Dialect, Label, OpId, StoredKind, Target, Ty, Value, Values};
use crate::language::{AnyLanguage, Language};
use crate::table::LeanVec;

/// A body in any dialect. Nearly all methods are on this type, and so are compiled once.
pub(super) type Body<'d> = BodyIn<dyn AnyLanguage + 'd>;

pub(super) struct BodyIn<L: ?Sized> {
    pub(super) handlers: Handlers,
    pub(super) merges: Merges,
    /// Present once the front-end has asked for folding.
    pub(super) folding: Option<Box<Folding>>,
    pub(super) typing: Typing,
    /// Present once the function has tested or unwritten a variable.
    pub(super) unwritten: Option<Box<dyn LastSteps>>,
    pub(super) switch_edges: SwitchEdges,
    pub(super) draft: DraftIn<L>,
}

/// A switch's edges, which the front-end's iterator can list only once.
#[derive(Default)]
pub(super) struct SwitchEdges {
    /// Each edge with the place of its arguments in `args`.
    edges: LeanVec<(Label<Ty>, Block, Range<u32>)>,
    args: Vec<Value>,
}

impl SwitchEdges {
    /// Empties the list of edges, and adds the edge to `default`.
    pub(super) fn begin(&mut self, default: Target<'_>) {
        self.edges.clear();
        self.args.clear();
        self.push(Label::Plain, default);
    }

    #[inline]
    pub(super) fn push(&mut self, label: Label<Ty>, target: Target<'_>) {
        let start = self.args.len() as u32;
        if !target.args.is_empty() {
            self.push_args(target.args);
        }
        self.edges.push((label, target.block, start..self.args.len() as u32));
    }

    fn push_args(&mut self, args: &[Value]) {
        self.args.extend_from_slice(args);
    }

    fn iter(&self) -> impl Iterator<Item = NewEdge<'_>> + Clone {
        self.edges.iter().map(|(label, block, args)| {
            (*label, block.with(&self.args[args.start as usize..args.end as usize]))
        })
    }
}

impl<D: Dialect> BodyIn<Language<D>> {
    /// Makes a body, which must be [restarted](Body::restart) before use.
    #[inline]
    pub(super) fn new(draft: DraftIn<Language<D>>) -> Self {
        Self {
            handlers: Handlers::new(),
            merges: Merges::new(),
            folding: None,
            typing: Typing::new(),
            unwritten: None,
            switch_edges: SwitchEdges::default(),
            draft,
        }
    }

    /// The body of a function nested in this one, with the same settings.
    pub(super) fn nested(&self, name: &str) -> Self {
        let draft = &self.draft;
        let mut body =
            Self::new(DraftIn::new(draft.language().nested(), draft.settings(), draft.line()));
        Body::begin_inside(&mut body, self, name);
        body
    }
}

impl Body<'_> {
    pub(super) fn restart(&mut self, name: &str) {
        self.draft.restart(name);
        self.handlers.reset();
        self.merges.reset();
        self.unwritten = None;
        self.typing.reset(&mut self.draft);
        self.folding.take_if(|folding| !folding.is_on());
        if let Some(folding) = &mut self.folding {
            folding.reset(&mut self.draft);
        }
    }

    fn begin_inside(&mut self, outer: &Body<'_>, name: &str) {
        self.restart(name);
        self.merges.set_on(outer.merges.is_on());
        self.set_folding(outer.is_folding());
        self.typing.inherit(&outer.typing, &mut self.draft);
        self.draft.set_span(outer.draft.span());
        // A closure starts with the size of the functions around it. Otherwise each function in a
        // nest could grow to the limit.
        self.draft.charge(outer.draft.size());
    }

    pub(super) fn seal_after(&mut self, block: Block, edge_count: usize) -> Result<(), Error> {
        self.draft.check_block(block)?;
        let edge_count = self.handlers.adjust_count(&self.draft, block, edge_count)?;
        let left_out = self.folding.as_ref().map_or(0, |it| it.edges_left_out(block));
        self.draft.seal_after(block, edge_count.saturating_sub(left_out))
    }

    /// Checks that `value` is this function's, and may go into `destination`, which has type `ty`.
    pub(super) fn check_stored(
        &self,
        value: Value,
        ty: Ty,
        destination: &dyn Display,
    ) -> Result<(), Error> {
        self.draft.check_stored(value, ty, destination, self.typing.provisional())
    }
}

/// Ops and calls.
impl Body<'_> {
    /// Appends `op`, unless it folds. If there is a `count`, it must have that many results.
    pub(super) fn op(
        &mut self,
        op: OpId,
        operands: &[Value],
        count: Option<usize>,
    ) -> Result<Values, Error> {
        self.draft.check_open()?;
        let may_throw = self.handlers.are_active() && self.draft.terms().may_throw(op);
        if may_throw {
            self.handlers.check(&self.draft)?;
        }
        let is_valid = self.typing.check_op(&mut self.draft, op, operands)?;
        self.draft.check_result_count(op, count)?;
        let recorded = self.folded_ops().len();
        // An op that may yet prove invalid is not folded, because `finish` needs its instruction to
        // report the fault.
        if is_valid
            && self.is_folding()
            && let Some(results) = self.fold(op, operands)?
        {
            let records = self.folded_ops()[recorded..].iter();
            self.draft.charge(records.map(|it| 1 + it.values().count()).sum());
            // A folded op makes no instruction, but still adds to the size: its uses stay recorded,
            // and the type of its result may be new.
            self.draft.hasten_audit(1 + operands.len());
            return Ok(results);
        }
        let results = if may_throw {
            // Folding has already noted the op for sharing. If its edges are rejected, that note
            // stays, so it must count towards the size.
            let (noted, kind) = (usize::from(self.is_folding()), StoredKind::Op(op));
            self.append_throwing(|_| kind, operands).inspect_err(|_| self.draft.charge(noted))?
        } else {
            self.draft.append(StoredKind::Op(op), operands)
        };
        self.typing.note_results(results.clone(), operands);
        Ok(results)
    }

    /// Like [`op`](Self::op), for an op that has just been added to the function's terms. The op is
    /// removed from the terms again if nothing comes to refer to it.
    pub(super) fn new_op(
        &mut self,
        op: OpId,
        operands: &[Value],
        count: Option<usize>,
    ) -> Result<Values, Error> {
        let referrers = |body: &Self| (body.draft.function().inst_bound(), body.folded_ops().len());
        let before = referrers(self);
        let results = self.op(op, operands, count);
        if referrers(self) == before {
            self.draft.language_mut().drop_ops_from(op);
        }
        results
    }

    /// Appends an op with one result.
    pub(super) fn value(&mut self, op: OpId, operands: &[Value]) -> Result<Value, Error> {
        self.op(op, operands, Some(1)).map(Values::first)
    }

    pub(super) fn check_call(&mut self, callee: &Callee<'_>, args: &[Value]) -> Result<(), Error> {
        self.draft.check_open()?;
        self.draft.check_call(callee, args, self.typing.provisional())
    }

    pub(super) fn call(&mut self, callee: &Callee<'_>, args: &[Value]) -> Result<Values, Error> {
        self.check_call(callee, args)?;
        if self.handlers.are_active() {
            self.handlers.check(&self.draft)?;
            return self.append_throwing(|draft| draft.call_kind(callee), args);
        }
        let kind = self.draft.call_kind(callee);
        Ok(self.draft.append(kind, args))
    }
}

/// This function's own variables.
impl Body<'_> {
    pub(super) fn write(&mut self, var: Var, value: Value) -> Result<(), Error> {
        self.draft.check_write_is_open(var)?;
        self.draft.check_write(var, value, self.typing.provisional())?;
        self.draft.open();
        self.draft.write(var, value);
        self.note_stored(var, self.draft.var_type(var), value);
        Ok(())
    }

    /// Notes that `value` has gone into `var`, which is declared to hold `ty`.
    pub(super) fn note_stored(&mut self, var: Var, ty: Ty, value: Value) {
        self.typing.note_write(&self.draft, var, ty, value);
    }

    pub(super) fn read(&mut self, var: Var) -> Value {
        self.draft.open();
        let value = self.draft.read(var);
        self.typing.refine(&mut self.draft, value)
    }

    /// Makes a variable for a helper's result. It is untyped if this function infers types.
    pub(super) fn make_inferred_var(&mut self, name: &str, otherwise: Ty) -> Var {
        let untyped = self.typing.make_untyped_var(&mut self.draft, name);
        untyped.unwrap_or_else(|| self.draft.make_var(name, otherwise))
    }

    /// Makes a variable for a result of type `ty`, which waits for a `finally`.
    pub(super) fn make_result_var(&mut self, ty: Ty) -> Var {
        if self.typing.joins_returns() {
            self.make_inferred_var("result", ty)
        } else {
            self.draft.make_var("result", ty)
        }
    }
}

/// Terminators.
impl Body<'_> {
    pub(super) fn jump(&mut self, target: Target<'_>) -> Result<(), Error> {
        if target.args.is_empty() && self.draft.is_open() {
            return self.draft.jump(target.block);
        }
        self.draft.check_open()?;
        self.terminate(StoredKind::Jump, &[], once((Label::Plain, target)))
    }

    pub(super) fn branch(
        &mut self,
        condition: Value,
        targets: [Target<'_>; 2],
    ) -> Result<(), Error> {
        self.check_condition(condition)?;
        self.fork(StoredKind::Branch, condition, targets.iter().map(|&it| (Label::Plain, it)))
    }

    /// Like [`branch`](Self::branch), for a checked condition and blocks that take no arguments.
    pub(super) fn branch_to(&mut self, condition: Value, targets: [Block; 2]) -> Result<(), Error> {
        let line = self.draft.line();
        if !self.folds_branch(condition)
            && self.draft.fast_branch(condition, targets, line, SlowFlags::OF_CHANGES)
        {
            return Ok(());
        }
        self.fork(
            StoredKind::Branch,
            condition,
            targets.iter().map(|&it| (Label::Plain, it.into())),
        )
    }

    pub(super) fn check_condition(&mut self, condition: Value) -> Result<(), Error> {
        self.draft.check_open()?;
        self.draft.check_condition(condition, self.typing.provisional())
    }

    /// Ends the block with a branch or switch on a checked operand, or with the jump that it folds to.
    pub(super) fn fork<'a>(
        &mut self,
        kind: StoredKind,
        operand: Value,
        edges: impl Iterator<Item = NewEdge<'a>> + Clone,
    ) -> Result<(), Error> {
        match self.constant_of(operand, kind) {
            Some(constant) => self.jump_by_constant(constant, &Vec::from_iter(edges)),
            None => self.terminate(kind, &[operand], edges),
        }
    }

    /// Ends the block with a terminator whose operands are checked, if its edges pass too.
    pub(super) fn terminate<'a>(
        &mut self,
        kind: StoredKind,
        operands: &[Value],
        edges: impl Iterator<Item = NewEdge<'a>> + Clone,
    ) -> Result<(), Error> {
        if kind == StoredKind::Switch && self.is_at_loop_header() {
            // A loop's header cannot end in a switch, so the switch goes in a new block. The edges
            // are checked first, so that a rejected call does not leave that block behind.
            self.draft.check_edges(edges.clone().map(|it| it.1), self.typing.provisional())?;
            self.open_past_header();
        }
        self.draft.terminate(kind, operands, edges, self.typing.provisional())
    }

    /// Ends the block with a switch that has the [listed](SwitchEdges) edges.
    pub(super) fn switch_on_listed_edges(&mut self, selector: Value) -> Result<(), Error> {
        let listed = core::mem::take(&mut self.switch_edges);
        let keys = listed.edges.iter().filter_map(|edge| match edge.0 {
            Label::Case(key) => Some(key),
            _ => None,
        });
        let switched = self
            .draft
            .check_open()
            .and_then(|()| self.draft.check_switch(selector, keys, self.typing.provisional()))
            .and_then(|()| self.fork(StoredKind::Switch, selector, listed.iter()));
        self.draft.hasten_audit(listed.edges.len() + listed.args.len());
        self.switch_edges = listed;
        switched
    }

    /// Ends the block with a checked terminator that has no edges.
    pub(super) fn exit(&mut self, kind: StoredKind, operands: &[Value]) {
        self.open_past_header();
        self.draft.exit(kind, operands);
    }

    /// Checks that `values` may be returned here, and lets the first return settle the types.
    pub(super) fn accept_returned(&mut self, values: &[Value]) -> Result<(), Error> {
        self.draft.check_returned(values, self.typing.provisional())?;
        if !self.draft.has_return_types() {
            let top = self.typing.join_returns();
            self.draft.settle_returns(values, |ty| top.unwrap_or(ty));
        }
        Ok(())
    }
}
