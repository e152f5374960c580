//! The state of one copy, how it begins, and how it ends.
//!
//! Every method that builds tracks its caller, so that an error names the line that asked for the
//! copy. One that returns `None` has found the builder halted.

use alloc::{borrow::ToOwned, vec, vec::Vec};
use core::cell::OnceCell;

use super::blocks::{BlockState, Phi};
use super::debug::Renumbering;
use super::returns::Returns;
use super::site::Twins;
use super::{Copied, Site, Source};
use crate::analysis::Dominators;
use crate::builder::Builder;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Function, Inst, Owner, Provenance, Signature, Symbol, Ty, Value};

pub(super) type Hook<'a, S, D> = &'a mut dyn FnMut(&mut Builder<D>, &mut Site<'_, S>);

pub(super) struct Copier<'a, 'f, S: Dialect, D: Dialect> {
    pub(super) b: &'a mut Builder<D>,
    pub(super) hook: Hook<'a, S, D>,
    pub(super) source: Source<'f, S, D>,
    pub(super) function: &'f Function<S>,
    /// The owner of the function that is being built.
    pub(super) owner: Owner,
    /// The span and the inlined call that were current when the copy began.
    pub(super) outer: Provenance,
    pub(super) renumbering: Renumbering,
    pub(super) returns: Returns,

    pub(super) values: Twins<Value>,
    pub(super) insts: Twins<Inst>,
    pub(super) blocks: Twins<Block>,
    symbols: Vec<Symbol>,
    /// The state of each original block, by its index.
    pub(super) states: Vec<BlockState>,
    pub(super) phis: Vec<Phi>,
    pub(super) dominators: OnceCell<Dominators<'f>>,

    pub(super) operands: Vec<Value>,
    pub(super) replacements: Vec<Value>,
    /// The arguments of one terminator's edges.
    pub(super) args: Vec<Value>,
    pub(super) callee: Signature<D::Type>,
}

impl<'a, 'f, S: Dialect, D: Dialect> Copier<'a, 'f, S, D> {
    pub(super) fn new(
        b: &'a mut Builder<D>,
        source: Source<'f, S, D>,
        hook: Hook<'a, S, D>,
    ) -> Self {
        let (function, owner) = (source.function, b.body.draft.function().owner());
        Self {
            outer: b.draft().provenance(),
            renumbering: Renumbering::default(),
            b,
            hook,
            source,
            function,
            owner,
            returns: Returns::Kept,
            values: Twins::new(function.value_bound(), owner),
            insts: Twins::new(function.inst_bound(), owner),
            blocks: Twins::new(function.block_bound(), owner),
            symbols: Vec::new(),
            states: vec![BlockState::default(); function.block_bound()],
            phis: Vec::new(),
            dominators: OnceCell::new(),
            operands: Vec::new(),
            replacements: Vec::new(),
            args: Vec::new(),
            callee: Signature::new("", [], []),
        }
    }

    pub(super) fn into_copied(self, results: Vec<Value>) -> Copied<'f, S> {
        Copied {
            results,
            function: self.function,
            values: self.values,
            insts: self.insts,
            blocks: self.blocks,
            renumbering: self.renumbering,
        }
    }

    /// Makes the copy all of a function that has just been begun.
    #[track_caller]
    pub(super) fn copy_as_body(&mut self) -> Option<()> {
        let function = self.function;
        self.b.attempt(|b| check_source(b, function))?;
        for &param in function.params(function.entry()) {
            let twin = self.add_param(self.b.draft().current(), param);
            self.values.set(param, twin);
        }
        let types = function.return_types().iter();
        self.b.returns(types.map(|&ty| self.source.ty(ty)));
        self.copy_declarations();
        let order = self.survey();
        let copied = self.copy_blocks(&order);
        self.b.draft_mut().set_provenance(self.outer);
        copied
    }

    /// Makes the copy at the current point, and returns its results.
    #[track_caller]
    pub(super) fn copy_as_call(&mut self, args: &[Value]) -> Option<Vec<Value>> {
        let function = self.function;
        self.b.attempt(|b| check_source(b, function))?;
        let params = function.params(function.entry());
        self.describe_callee(function.name(), params, core::iter::empty());
        self.b.attempt(|b| {
            let callee = b.terms().intern_callee(&self.callee);
            b.body().check_call(&callee, args)?;
            b.draft_mut().open();
            Ok(())
        })?;
        self.pass_args(params, args)?;
        self.declare_call();
        self.copy_declarations();
        let mut order = self.survey();
        self.plan_returns(&mut order)?;

        // The copy gets a level of handlers to itself, so that a hook's `set_handlers` cannot end
        // the handlers around the copy.
        let body = self.b.body();
        let has_handlers = body.handlers.are_active();
        if has_handlers {
            body.handlers.push(&mut body.draft, Default::default());
        }
        let copied = self.copy_blocks(&order);
        let body = self.b.body();
        if has_handlers {
            body.handlers.pop(&mut body.draft);
        }
        body.draft.set_provenance(self.outer);
        copied?;
        self.collect_results()
    }

    #[track_caller]
    fn pass_args(&mut self, params: &[Value], args: &[Value]) -> Option<()> {
        let (target, infers) = (self.b.body.draft.typed(), self.b.body.typing.infers_types());
        let types = args.iter().map(|&arg| target.ty(arg));
        if infers || types.eq(self.callee.params.iter().copied()) {
            (params.iter().zip(args)).for_each(|(&param, &arg)| self.define(param, arg));
            return Some(());
        }
        let start = self.b.draft_mut().make_block(self.function.name());
        for &param in params {
            let twin = self.add_param(start, param);
            self.values.set(param, twin);
        }
        self.b.jump(start.with(args));
        self.check()?;
        self.b.draft_mut().seal_and_enter(start);
        Some(())
    }
}

/// Values and their names.
impl<S: Dialect, D: Dialect> Copier<'_, '_, S, D> {
    /// Whether the builder can go on.
    #[inline]
    pub(super) fn check(&self) -> Option<()> {
        self.b.error().is_none().then_some(())
    }

    /// The copy's number for a type of the original.
    pub(super) fn twin_type(&mut self, original: S::Type) -> Ty {
        self.b.terms().intern(self.source.ty(original))
    }

    pub(super) fn type_of(&mut self, original: Value) -> Ty {
        self.twin_type(self.function.ty(original))
    }

    /// A value without a twin is undefined, or is used where its definition cannot have run.
    #[inline]
    pub(super) fn value(&mut self, original: Value) -> Value {
        self.values.get(original).unwrap_or_else(|| {
            let ty = self.type_of(original);
            let undefined = self.b.draft_mut().undefined(ty);
            self.values.set(original, undefined);
            undefined
        })
    }

    /// Lets `twin` stand for `original`, and take its name if it has none.
    #[inline]
    pub(super) fn define(&mut self, original: Value, twin: Value) {
        self.values.set(original, twin);
        let name = self.name_of(original);
        self.b.draft_mut().offer_name(twin, name);
    }

    /// Adds a parameter like `original` to `block`.
    pub(super) fn add_param(&mut self, block: Block, original: Value) -> Value {
        let (name, ty) = (self.name_of(original), self.type_of(original));
        let param = self.b.draft_mut().add_unnamed_param(block, ty);
        self.b.draft_mut().offer_name(param, name);
        param
    }

    /// Each name is stored once, however many values have it.
    #[inline]
    pub(super) fn name_of(&mut self, original: Value) -> Symbol {
        let symbol = self.function.value_symbol(original);
        let Some(index) = symbol.index() else {
            return Symbol::NONE;
        };
        if index >= self.symbols.len() {
            self.symbols.resize(index + 1, Symbol::NONE);
        }
        if self.symbols[index] == Symbol::NONE {
            let name = self.function.symbol_name(symbol).unwrap_or("");
            let span = self.function.symbol_span(symbol);
            self.symbols[index] = self.b.draft_mut().add_symbol(name, span);
        }
        self.symbols[index]
    }

    /// Makes `callee` take and give the types of these values of the original.
    pub(super) fn describe_callee(
        &mut self,
        name: &str,
        params: &[Value],
        results: impl Iterator<Item = Value>,
    ) {
        let ty = |value| self.source.ty(self.function.ty(value));
        name.clone_into(&mut self.callee.name);
        self.callee.params.clear();
        self.callee.params.extend(params.iter().copied().map(ty));
        self.callee.returns.clear();
        self.callee.returns.extend(results.map(ty));
    }
}

fn check_source<S: Dialect, D: Dialect>(
    b: &Builder<D>,
    function: &Function<S>,
) -> Result<(), Error> {
    let is_doubted = b.body.draft.settings().wants_checks || function.is_parsed();
    if function.is_verified() || !is_doubted {
        return Ok(());
    }
    let first = |report: crate::verify::Report| report.errors()[0].clone();
    (function.verify()).map_err(|it| first(it).note("only a function that verifies can be copied"))
}
