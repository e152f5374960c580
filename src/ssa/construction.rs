//! The engine's public face: the caller's own ids, and a check on every call.

use alloc::sync::Arc;
use core::{marker::PhantomData, panic::Location};

use cranelift_entity::EntityRef;

use super::def::MAX_IDS;
use super::engine::{Budget, Engine, id};
use super::{Error, ErrorKind, Host, UndefinedRead};

/// Turns reads and writes of mutable variables into minimal, pruned SSA in a [`Host`].
///
/// Blocks and variables need no declaration, and blocks may be filled in any order. Sealing is
/// optional: it lets reads return their final values sooner. See the [module](super) for an example.
#[derive(Clone)]
pub struct Ssa<Block, Variable, Value> {
    engine: Engine,
    is_finished: bool,
    /// The index of an entry that is past the limit, which every call then reports.
    refused_entry: Option<usize>,
    ids: PhantomData<(Block, Variable, Value)>,
}

impl<Block: EntityRef, Variable: EntityRef, Value: EntityRef> Ssa<Block, Variable, Value> {
    /// Begins a function. No edge may enter its `entry`.
    pub fn new(entry: Block) -> Self {
        let engine = Engine::default();
        let mut ssa = Self {
            engine,
            is_finished: false,
            refused_entry: None,
            ids: PhantomData,
        };
        ssa.restart(entry);
        ssa
    }

    /// Begins another function, and keeps the memory.
    pub fn restart(&mut self, entry: Block) {
        self.is_finished = false;
        self.refused_entry = Some(entry.index()).filter(|&index| index >= MAX_IDS);
        self.engine.reset(if self.refused_entry.is_some() {
            0
        } else {
            entry.index() as u32
        });
    }

    /// Lets `variable` be read before it is written. It then holds [`Host::unwritten`].
    #[track_caller]
    pub fn allow_unwritten(&mut self, variable: Variable) -> Result<(), Error<Block, Variable>> {
        let variable = self.variable(variable)?;
        self.engine.allow_unwritten(variable);
        Ok(())
    }

    /// Sets `variable` at the end of `block`, which must have no outgoing edge yet.
    #[inline]
    #[track_caller]
    pub fn write(
        &mut self,
        block: Block,
        variable: Variable,
        value: Value,
    ) -> Result<(), Error<Block, Variable>> {
        let (at, index, value) = (
            self.block(block)?,
            self.variable(variable)?,
            self.index(value)?,
        );
        if self.engine.has_branched(at) {
            return reject(ErrorKind::WriteAfterBranch(block, variable));
        }
        self.engine.begin(at);
        self.engine.write(at, index, value);
        Ok(())
    }

    /// The value of `variable` at the end of `block`, as far as the block is filled.
    #[inline]
    #[track_caller]
    pub fn read(
        &mut self,
        host: &mut impl Host<Block = Block, Variable = Variable, Value = Value>,
        block: Block,
        variable: Variable,
    ) -> Result<Value, Error<Block, Variable>> {
        let (block, variable) = (self.block(block)?, self.variable(variable)?);
        self.engine.enter(block);
        Ok(id(self.engine.read(host, variable, Location::caller(), 0)))
    }

    /// Adds an edge, after the last write in `from`. Two edges may join the same blocks.
    #[inline]
    #[track_caller]
    pub fn add_edge(
        &mut self,
        host: &mut impl Host<Block = Block, Variable = Variable, Value = Value>,
        from: Block,
        to: Block,
    ) -> Result<(), Error<Block, Variable>> {
        let (source, target) = (self.block(from)?, self.block(to)?);
        if self.engine.is_sealed(target) {
            return reject(ErrorKind::SealedTarget(to));
        }
        self.engine.begin(source);
        self.engine.add_edge(host, source, target);
        Ok(())
    }

    /// Declares that no more edges will enter `block`. The entry is sealed from the start, and
    /// sealing it again does nothing.
    #[track_caller]
    pub fn seal(
        &mut self,
        host: &mut impl Host<Block = Block, Variable = Variable, Value = Value>,
        block: Block,
    ) -> Result<(), Error<Block, Variable>> {
        let index = self.block(block)?;
        self.seal_after(host, block, self.engine.edge_count(index) as usize)
    }

    /// Seals `block` as soon as it has `edge_count` incoming edges in all.
    #[track_caller]
    pub fn seal_after(
        &mut self,
        host: &mut impl Host<Block = Block, Variable = Variable, Value = Value>,
        block: Block,
        edge_count: usize,
    ) -> Result<(), Error<Block, Variable>> {
        let index = self.block(block)?;
        if index == self.engine.graph.entry {
            return if edge_count == 0 {
                Ok(())
            } else {
                reject(ErrorKind::SealedTarget(block))
            };
        }
        if self.engine.is_sealed(index) {
            return reject(ErrorKind::SealedTwice(block));
        }
        if edge_count < self.engine.edge_count(index) as usize {
            return reject(ErrorKind::TooManyEdges(block));
        }
        self.engine
            .seal_after(host, index, edge_count.min(MAX_IDS) as u32);
        Ok(())
    }

    /// The value that stands for `value`, which differs if that is a phi and has folded.
    pub fn resolve(&mut self, value: Value) -> Value {
        if value.index() < MAX_IDS {
            id(self.engine.resolve(value.index() as u32))
        } else {
            value
        }
    }

    /// Seals what is left, removes the phis that are redundant or unused, and completes the rest.
    ///
    /// If a read may precede every write, this returns all such reads and leaves the phis undone.
    #[track_caller]
    pub fn finish(
        &mut self,
        host: &mut impl Host<Block = Block, Variable = Variable, Value = Value>,
    ) -> Result<(), Error<Block, Variable>> {
        self.check_state()?;
        self.is_finished = true;
        self.engine.seal_all();
        if let Some((reads, evidence)) = self.engine.undefined_reads() {
            let evidence = Arc::new(evidence);
            let reads = reads.iter().map(|read| UndefinedRead {
                variable: id(read.variable),
                block: id(read.block),
                location: read.location,
                evidence: evidence.clone(),
            });
            return reject(ErrorKind::UndefinedReads(reads.collect()));
        }
        self.engine.hand_over(host);
        Ok(())
    }

    /// Puts off look-ups after `steps` in each function, so that tests reach that path.
    #[doc(hidden)]
    pub fn set_lookup_budget(&mut self, steps: u32) {
        self.engine.set_budget(Budget::fixed(steps));
    }

    #[inline]
    #[track_caller]
    fn block(&mut self, block: Block) -> Result<u32, Error<Block, Variable>> {
        self.index(block)
            .inspect(|&index| self.engine.include_block(index))
    }

    #[inline]
    #[track_caller]
    fn variable(&mut self, variable: Variable) -> Result<u32, Error<Block, Variable>> {
        self.index(variable)
            .inspect(|&index| self.engine.include_variable(index))
    }

    #[inline]
    #[track_caller]
    pub(super) fn index(&self, id: impl EntityRef) -> Result<u32, Error<Block, Variable>> {
        self.check_state()?;
        if id.index() < MAX_IDS {
            Ok(id.index() as u32)
        } else {
            reject(ErrorKind::IdTooLarge(id.index()))
        }
    }

    #[inline]
    #[track_caller]
    fn check_state(&self) -> Result<(), Error<Block, Variable>> {
        match self.refused_entry {
            Some(index) => reject(ErrorKind::IdTooLarge(index)),
            None if self.is_finished => reject(ErrorKind::Finished),
            None => Ok(()),
        }
    }
}

#[cold]
#[track_caller]
pub(super) fn reject<T, Block, Variable>(
    kind: ErrorKind<Block, Variable>,
) -> Result<T, Error<Block, Variable>> {
    Err(Error {
        kind,
        location: Location::caller(),
    })
}
