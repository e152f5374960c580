//! What the returns of a function become when it is copied in as a call.

use alloc::{boxed::Box, vec::Vec};

use cranelift_entity::SecondaryMap;

use super::copier::Copier;
use super::nested_returns::NestedReturns;
use super::wrapper::{Progress, Wrapper, has_flag};
use crate::builder::{Body, Var};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Kind, Symbol, Value};

/// What a return becomes.
pub(super) enum Returns {
    /// A return, since the function is not copied in as a call.
    Kept,
    /// No instruction, since the only return comes last. This holds that return's operands, once
    /// the copy has reached it.
    RunOn(Option<Vec<Value>>),
    Jump(Exit),
    /// A break, since the callee is structured and returns from inside a construct.
    Break(Exit, Box<Wrapper>),
}

/// The block behind a copy, and the variables that hold its results.
pub(super) struct Exit {
    /// The block that the returns lead to. If the results' types may differ from the declared ones,
    /// it receives the results in parameters of the declared types.
    pub(super) block: Block,
    pub(super) results: Vec<Var>,
}

impl Exit {
    pub(super) fn args(&self, body: &mut Body<'_>) -> Vec<Value> {
        let count = body.draft.function().params(self.block).len();
        self.results[..count].iter().map(|&var| body.read(var)).collect()
    }

    pub(super) fn jump(&self, body: &mut Body<'_>) -> Result<(), Error> {
        let args = self.args(body);
        body.jump(self.block.with(&args))
    }

    fn write(&self, body: &mut Body<'_>, results: &[Value]) -> Result<(), Error> {
        self.results.iter().zip(results).try_for_each(|(&var, &it)| body.write(var, it))
    }

    /// Goes on behind the copy and gives its results, unless it never returns.
    fn enter(&self, body: &mut Body<'_>) -> Option<Vec<Value>> {
        body.draft.function().incoming(self.block).next()?;
        body.draft.seal_and_enter(self.block);
        Some(match body.draft.function().params(self.block) {
            [] => self.results.iter().map(|&var| body.read(var)).collect(),
            params => params.to_vec(),
        })
    }
}

impl<S: Dialect, D: Dialect> Copier<'_, '_, S, D> {
    /// Chooses what the returns become. That may begin a construct, and change the order of blocks.
    #[track_caller]
    pub(super) fn plan_returns(&mut self, order: &mut Vec<Block>) -> Option<()> {
        let (function, types) = (self.function, self.function.return_types());
        let body = &self.b.body;
        // An edge to a handler already breaks the rules of structure, so under handlers there is no
        // structure to keep.
        let keeps_structure = body.merges.is_on() && !body.handlers.are_active();
        let nested = if keeps_structure && function.has_merges() {
            NestedReturns::find(function.erased(), order, has_flag(self.b.body()))
        } else {
            None
        };

        let returns = (order.iter().filter_map(|&block| function.terminator(block)))
            .filter(|&inst| matches!(function.kind(inst), Kind::Return));
        let has_declared_types = |inst| {
            let operands = function.operands(inst).iter();
            operands.map(|&it| function.ty(it)).eq(types.iter().copied())
        };
        let keeps_types =
            self.b.body.typing.infers_types() || returns.clone().all(has_declared_types);
        let is_last = |inst| order.last() == Some(&function.inst_block(inst));
        if nested.is_none() && keeps_types && returns.clone().all(is_last) {
            self.returns = Returns::RunOn(None);
            return Some(());
        }

        let mut exit =
            Exit { block: self.b.draft_mut().make_block("returned"), results: Vec::new() };
        for &ty in types {
            let (ty, draft) = (self.twin_type(ty), self.b.draft_mut());
            if !keeps_types {
                draft.add_unnamed_param(exit.block, ty);
            }
            exit.results.push(draft.make_relay_var(Symbol::NONE, ty));
        }
        let Some(nested) = nested else {
            self.returns = Returns::Jump(exit);
            return Some(());
        };
        order.clone_from(&nested.order);
        let mut carriers = SecondaryMap::<Value, Option<Var>>::new();
        for &output in nested.loops.iter().flat_map(|it| &it.outputs) {
            if carriers[output].is_none() {
                let (name, ty) = (self.name_of(output), self.type_of(output));
                carriers[output] = Some(self.b.draft_mut().make_relay_var(name, ty));
            }
        }
        self.returns = Returns::Break(exit, Box::new(Wrapper::new(function, nested, carriers)));
        self.in_wrapper(&mut |wrapper, body, copy| wrapper.begin(body, copy))
    }

    /// Lets the wrapper take a step, if the copy has one.
    #[inline]
    #[track_caller]
    pub(super) fn in_wrapper(&mut self, step: &mut WrapperStep<'_>) -> Option<()> {
        let Returns::Break(exit, wrapper) = &mut self.returns else {
            return Some(());
        };
        let copy = Progress {
            function: self.function,
            values: &mut self.values,
            blocks: &mut self.blocks,
            states: &mut self.states,
            phis: &self.phis,
            exit,
            outer: self.outer,
            renumbering: self.renumbering,
        };
        self.b.attempt(|b| step(wrapper, b.body(), copy))
    }

    /// Copies the return that ends `block`, whose operands have been mapped.
    #[track_caller]
    pub(super) fn copy_return(&mut self, block: Block) -> Option<()> {
        match &mut self.returns {
            Returns::Kept => self.b.ret(&self.operands),
            Returns::RunOn(results) => *results = Some(self.operands.clone()),
            Returns::Jump(exit) => self.b.attempt(|b| {
                exit.write(b.body(), &self.operands)?;
                exit.jump(b.body())
            })?,
            Returns::Break(exit, _) => {
                self.b.attempt(|b| exit.write(b.body(), &self.operands))?;
                self.in_wrapper(&mut |wrapper, body, copy| wrapper.leave(body, copy, block))?;
            }
        }
        Some(())
    }

    /// Goes on behind the copy, and returns its results.
    #[track_caller]
    pub(super) fn collect_results(&mut self) -> Option<Vec<Value>> {
        let results = match core::mem::replace(&mut self.returns, Returns::Kept) {
            Returns::Kept => None,
            Returns::RunOn(operands) => operands,
            Returns::Jump(exit) | Returns::Break(exit, _) => {
                self.b.attempt(|b| Ok(exit.enter(b.body())))?
            }
        };
        let results = results.unwrap_or_else(|| {
            // The copied function never returns, so the code after the copy is dead.
            self.b.draft_mut().leave();
            let types = self.function.return_types().iter();
            let undefined = |&ty| {
                let ty = self.twin_type(ty);
                self.b.draft_mut().undefined(ty)
            };
            types.map(undefined).collect()
        });
        self.check().map(|()| results)
    }
}

type WrapperStep<'a> =
    dyn FnMut(&mut Wrapper, &mut Body<'_>, Progress<'_>) -> Result<(), Error> + 'a;
