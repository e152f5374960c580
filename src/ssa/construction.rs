//! The engine's public face: the caller's own ids, and a check on every call.

use alloc::sync::Arc;
use core::{marker::PhantomData, panic::Location};

use cranelift_entity::EntityRef;

use super::checked_host::{BadId, CheckedHost, HostIds};
use super::host::{PhiBuffer, cast};
use super::{DEFAULT_SIZE_LIMIT, Engine, Evidence, Finisher, MAX_SIZE_LIMIT, Refusal};
use super::{Error, ErrorKind, Host, UndefinedRead, ids};
use crate::table::LeanVec;

/// The size is added up after this many calls.
const CALLS_BETWEEN_AUDITS: u32 = 256;

/// Turns reads and writes of mutable variables into minimal, pruned SSA in a [`Host`].
///
/// Blocks and variables need no declaration, and blocks may be filled in any order. Sealing is
/// optional: it lets reads return their final values sooner. See the [module](super) for an example.
#[derive(Clone)]
pub struct Ssa<Block, Variable, Value> {
    engine: Engine,
    finisher: Finisher,
    host_ids: HostIds,
    /// The line of each watched read.
    read_lines: LeanVec<&'static Location<'static>>,
    buffer: PhiBuffer,
    /// None are left once the function is finished or has a fault, so a call tests only this.
    calls_until_audit: u32,
    is_finished: bool,
    ids: PhantomData<(Block, Variable, Value)>,
}

type Checked<T, Block, Variable> = Result<T, Error<Block, Variable>>;

impl<Block: EntityRef, Variable: EntityRef, Value: EntityRef> Ssa<Block, Variable, Value> {
    /// Begins a function. No edge may enter its `entry`.
    pub fn new(entry: Block) -> Self {
        let mut ssa = Self {
            engine: Engine::new(),
            finisher: Finisher::default(),
            host_ids: HostIds::new(DEFAULT_SIZE_LIMIT),
            read_lines: LeanVec::new(),
            buffer: PhiBuffer::default(),
            calls_until_audit: 0,
            is_finished: false,
            ids: PhantomData,
        };
        ssa.restart(entry);
        ssa
    }

    /// Begins another function, and keeps the memory and the size limit.
    pub fn restart(&mut self, entry: Block) {
        self.host_ids.reset();
        self.read_lines.clear();
        self.calls_until_audit = 0;
        self.is_finished = false;
        let entry = self.host_ids.check(entry);
        self.host_ids.fault = entry.err();
        self.engine.reset(entry.unwrap_or(ids::Block(0)));
    }

    /// Sets how large a function may grow; see [`DEFAULT_SIZE_LIMIT`]. The most is 2²⁹.
    ///
    /// Past it, calls fail with [`ErrorKind::Limit`]. `finish` may too, since minimal SSA can be
    /// quadratic in the size of its program.
    ///
    /// ```
    /// use sealant::ssa::{ErrorKind, Index, Ssa};
    ///
    /// let mut ssa = Ssa::new(Index(0));
    /// ssa.set_size_limit(1000);
    /// let error = (0..).find_map(|i| ssa.write(Index(0), Index(i), Index(i)).err());
    /// assert!(matches!(error.unwrap().kind, ErrorKind::Limit(1000)));
    /// ```
    pub fn set_size_limit(&mut self, limit: usize) {
        self.host_ids.size_limit = limit.min(MAX_SIZE_LIMIT);
        self.calls_until_audit = 0;
    }

    /// Lets `variable` be read before it is written. It then holds [`Host::unwritten`].
    #[track_caller]
    pub fn allow_unwritten(&mut self, variable: Variable) -> Result<(), Error<Block, Variable>> {
        self.check_state()?;
        let variable = self.check_id(variable)?;
        self.engine.include_variable(variable);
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
        self.check_state()?;
        let (id, value) = (self.check_id(variable)?, self.check_id(value)?);
        let at = self.block(block)?;
        if self.engine.cfg[at].has_branched() {
            return reject(ErrorKind::WriteAfterBranch(block, variable));
        }
        self.engine.include_variable(id);
        self.host_ids.note_value(value);
        self.go_to(at);
        self.engine.write(id, value);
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
        self.check_state()?;
        let variable = self.check_id(variable)?;
        let block = self.block(block)?;
        self.engine.include_variable(variable);
        self.go_to(block);
        let ids = &mut self.host_ids;
        let read = self.engine.read(CheckedHost { host, ids }, variable);
        if read.is_watched {
            self.read_lines.push(Location::caller());
        }
        self.check_host()?;
        Ok(cast(read.value))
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
        self.check_state()?;
        let (source, target) = (self.block(from)?, self.block(to)?);
        if !self.engine.cfg[target].accepts_edges(1) {
            return reject(ErrorKind::SealedTarget(to));
        }
        self.go_to(source);
        let ids = &mut self.host_ids;
        self.engine.add_edge(CheckedHost { host, ids }, target);
        self.check_host()
    }

    /// Declares that no more edges will enter `block`. The entry is sealed from the start, and
    /// sealing it again does nothing.
    #[inline]
    #[track_caller]
    pub fn seal(
        &mut self,
        host: &mut impl Host<Block = Block, Variable = Variable, Value = Value>,
        block: Block,
    ) -> Result<(), Error<Block, Variable>> {
        self.check_state()?;
        let block = self.block(block)?;
        let ids = &mut self.host_ids;
        let sealed = self.engine.seal(CheckedHost { host, ids }, block);
        self.check_seal(sealed)
    }

    /// Seals `block` as soon as it has `edge_count` incoming edges in all.
    #[track_caller]
    pub fn seal_after(
        &mut self,
        host: &mut impl Host<Block = Block, Variable = Variable, Value = Value>,
        block: Block,
        edge_count: usize,
    ) -> Result<(), Error<Block, Variable>> {
        self.check_state()?;
        let block = self.block(block)?;
        let ids = &mut self.host_ids;
        let sealed = self.engine.seal_after(CheckedHost { host, ids }, block, edge_count);
        self.check_seal(sealed)
    }

    /// Whether `block` can never be reached, whatever edges follow: it is sealed, and so is every
    /// block that leads to it, and none of those is the entry.
    ///
    /// A yes is final. The answer may stay no for a cycle of such blocks, or for code that was
    /// filled before the seal that cut it off.
    pub fn is_dead(&self, block: Block) -> bool {
        block.index() < self.engine.cfg.block_count() && self.engine.cfg.is_dead(cast(block))
    }

    /// The value that stands for `value`, which differs if that is a phi and has been removed.
    pub fn resolve(&mut self, value: Value) -> Value {
        let Ok(id) = self.host_ids.check(value) else {
            return value;
        };
        if self.is_finished {
            self.finisher.final_value(id).map_or(value, cast)
        } else {
            cast(self.engine.resolve(id))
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
        self.audit()?;
        let size_left = self.size_left()?;
        let ids = &mut self.host_ids;
        let engine = &mut self.engine;
        let finisher = &mut self.finisher;
        let value_count = ids.value_count;
        let used = host.operands().filter_map(|value| match ids.check(value) {
            Err(fault @ BadId::TooLarge(_)) => {
                ids.fault = Some(fault);
                None
            }
            checked => checked.ok(),
        });
        finisher.start(engine, value_count);
        finisher.note_uses(used);
        self.is_finished = true;
        self.calls_until_audit = 0;

        let mut host = CheckedHost { host, ids };
        if finisher.solve(engine, &mut host, size_left).is_err() {
            return reject(ErrorKind::Limit(host.ids.size_limit));
        }
        let reads = finisher.undefined_reads(engine);
        if reads.is_empty() {
            host.hand_over(engine, finisher, &mut self.buffer);
        }
        self.check_host()?;
        self.report(&reads)
    }

    #[track_caller]
    fn report(&self, reads: &[(usize, super::WatchedRead)]) -> Checked<(), Block, Variable> {
        if reads.is_empty() {
            return Ok(());
        }
        let variables = reads.iter().map(|(_, read)| read.variable);
        let evidence = Arc::new(Evidence::new(&self.engine, variables));
        let reads = reads.iter().map(|&(position, read)| UndefinedRead {
            variable: cast(read.variable),
            block: cast(read.block),
            location: self.read_lines[position],
            evidence: evidence.clone(),
        });
        reject(ErrorKind::UndefinedReads(reads.collect()))
    }

    #[inline(always)]
    fn go_to(&mut self, block: ids::Block) {
        if block != self.engine.current_block() {
            self.engine.switch_to(block);
        }
    }

    #[inline(always)]
    #[track_caller]
    fn block(&mut self, block: Block) -> Checked<ids::Block, Block, Variable> {
        let block = self.check_id(block)?;
        self.engine.cfg.include(block);
        Ok(block)
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn check_id<Id: EntityRef>(
        &self,
        id: impl EntityRef,
    ) -> Checked<Id, Block, Variable> {
        match self.host_ids.check(id) {
            Ok(id) => Ok(id),
            Err(fault) => reject(fault.into()),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn check_state(&mut self) -> Checked<(), Block, Variable> {
        if self.calls_until_audit == 0 {
            self.audit()?;
        }
        self.calls_until_audit -= 1;
        Ok(())
    }

    #[cold]
    #[track_caller]
    fn audit(&mut self) -> Checked<(), Block, Variable> {
        self.check_host()?;
        if self.is_finished {
            return reject(ErrorKind::Finished);
        }
        self.size_left()?;
        self.calls_until_audit = CALLS_BETWEEN_AUDITS;
        Ok(())
    }

    /// How much the function may still grow.
    #[track_caller]
    fn size_left(&self) -> Checked<usize, Block, Variable> {
        let cfg = &self.engine.cfg;
        let ids = &self.host_ids;
        let size = self.engine.size() + cfg.block_count() + cfg.edge_count() + ids.value_count;
        match ids.size_limit.checked_sub(size) {
            Some(size_left) => Ok(size_left),
            None => reject(ErrorKind::Limit(ids.size_limit)),
        }
    }

    #[inline(always)]
    #[track_caller]
    fn check_host(&mut self) -> Checked<(), Block, Variable> {
        let Some(fault) = self.host_ids.fault else {
            return Ok(());
        };
        self.calls_until_audit = 0;
        reject(fault.into())
    }

    #[inline(always)]
    #[track_caller]
    fn check_seal(&mut self, sealed: Result<(), Refusal>) -> Checked<(), Block, Variable> {
        match sealed {
            Ok(()) => self.check_host(),
            Err(refusal) => reject(refusal.into_kind()),
        }
    }
}

#[cold]
#[track_caller]
pub(super) fn reject<T, Block, Variable>(
    kind: ErrorKind<Block, Variable>,
) -> Result<T, Error<Block, Variable>> {
    Err(Error { kind, location: Location::caller() })
}
