//! Checking one call's values and edges before anything changes.

use alloc::format;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Builder, Caller, Var};
use crate::graph::dominators::Graph;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Function, Link, Value};
use crate::verify::dominance::{BrokenUse, Role};
use crate::verify::incremental::{Purpose, RemoteUse};
use crate::verify::types::{self, Receiver};

impl<D: Dialect> Builder<D> {
    /// The type of `value`, and the block that defines it.
    #[inline]
    pub(super) fn locate(&self, value: Value) -> Result<(D::Type, Link<Block>), Error> {
        self.function
            .type_and_home(value)
            .ok_or_else(|| self.foreign("value", value.index, &{ value }))
    }

    /// Checks that `value` is available here, and returns its type.
    #[inline(always)]
    pub(super) fn check_use(
        &mut self,
        value: Value,
        purpose: Purpose,
        at: Caller,
    ) -> Result<D::Type, Error> {
        let (ty, home) = self.locate(value)?;
        if self.is_checking {
            self.check_dominance(value, home, purpose, at)?;
        }
        Ok(ty)
    }

    /// Checks the values that go to a block, a callee or a return.
    #[inline]
    pub(super) fn check_passed(
        &self,
        receiver: Receiver<'_>,
        values: &[Value],
        expected: impl ExactSizeIterator<Item = D::Type>,
    ) -> Result<(), Error> {
        types::check_count(&self.function, receiver, values.len(), expected.len())?;
        if values.is_empty() || !self.is_checking {
            return Ok(());
        }
        types::mismatches(&self.function, receiver, values, expected)
            .next()
            .filter(|_| !self.any_provisional(values))
            .map_or(Ok(()), Err)
    }

    /// Local values take no shortcut, since a branch on that would be hard to predict.
    #[inline(always)]
    pub(super) fn check_dominance(
        &mut self,
        value: Value,
        home: Link<Block>,
        purpose: Purpose,
        at: Caller,
    ) -> Result<(), Error> {
        match self.dominance.accepts_quickly(&self.engine, home) {
            true => Ok(()),
            false => self.check_dominance_fully(value, purpose, at),
        }
    }

    #[inline]
    pub(super) fn usage(&self, value: Value, purpose: Purpose, at: Caller) -> RemoteUse {
        RemoteUse {
            value: value.index,
            block: self.current.index,
            purpose,
            made_at: Some(at),
        }
    }

    #[inline(never)]
    fn check_dominance_fully(
        &mut self,
        value: Value,
        purpose: Purpose,
        at: Caller,
    ) -> Result<(), Error> {
        let usage = self.usage(value, purpose, at);
        loop {
            if self
                .dominance
                .add_use(&self.function, &mut self.engine, usage)
            {
                return Ok(());
            }
            if !self.catch_up() {
                return Err(self.broken(
                    RemoteUse {
                        made_at: None,
                        ..usage
                    },
                    &[],
                ));
            }
        }
    }

    /// Checks that edges from the current block to `targets` break no use.
    #[inline(always)]
    pub(super) fn check_edges(
        &mut self,
        targets: impl Iterator<Item = Block> + Clone,
    ) -> Result<(), Error> {
        if !self.is_checking
            || self
                .dominance
                .accepts_edges_quickly(&self.engine, self.current, targets.clone())
        {
            return Ok(());
        }
        self.check_edges_fully(targets)
    }

    #[inline(never)]
    fn check_edges_fully(&mut self, targets: impl Iterator<Item = Block>) -> Result<(), Error> {
        let targets = &targets.collect::<SmallVec<[Block; 4]>>();
        loop {
            let Err(usage) =
                self.dominance
                    .add_edges(&self.function, &mut self.engine, self.current, targets)
            else {
                return Ok(());
            };
            if !self.catch_up() {
                return Err(self.broken(usage, targets));
            }
        }
    }

    /// A look-up that was put off leaves a phi below the true definition. No call may be rejected
    /// for that, or what is accepted would depend on the function's size.
    fn catch_up(&mut self) -> bool {
        let (engine, mut host) = self.engine_and_host();
        engine.catch_up(&mut host)
    }

    #[cold]
    fn broken(&mut self, usage: RemoteUse, new_targets: &[Block]) -> Error {
        let value = self.resolve(Value::new(usage.value as usize));
        let variable;
        let role = match usage.purpose {
            Purpose::Operand => Role::Operand,
            Purpose::Argument(target) => Role::Argument(Block::new(target as usize)),
            Purpose::Write(var) => {
                variable = format!("{}", self.show_var(Var::new(var as usize)));
                Role::Write(&variable)
            }
        };
        let graph = Proposed {
            function: &self.function,
            source: self.current,
            new_targets,
        };
        let block = self.function.handle(usage.block as usize);
        BrokenUse {
            value,
            block,
            role,
            made_at: usage.made_at,
        }
        .error(&self.function, &graph)
    }
}

/// The graph as a rejected terminator would have left it.
struct Proposed<'a, D: Dialect> {
    function: &'a Function<D>,
    source: Block,
    new_targets: &'a [Block],
}

impl<D: Dialect> Graph for Proposed<'_, D> {
    type Node = Block;

    fn entry(&self) -> Block {
        self.function.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let new_targets = if block == self.source {
            self.new_targets
        } else {
            &[]
        };
        self.function
            .successors(block)
            .chain(new_targets.iter().copied())
    }
}
