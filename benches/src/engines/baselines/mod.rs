//! Other ways to construct SSA, each building Sealant's IR directly, as its own builder would.
//!
//! A baseline is a [`Method`] of answering reads. All share the code that emits instructions, and
//! the clean-up that makes their result minimal and pruned. None checks its caller.

mod braun;
mod cleanup;
mod cytron;
mod draft;
mod floor;
mod graph;
mod lists;
mod phi_everywhere;
mod phis;
mod redundancy;

use anyhow::Result;
use sealant::internals::StoredKind;
use sealant::{Function, Label};

use super::Engine;
use crate::dialect::{Arithmetic, Op, Type};
use crate::trace::{BlockId, Receiver, Replayer, Trace, VarId};
use cleanup::Cleanup;
use draft::Draft;
use phis::Name;

pub(super) use braun::Braun;
pub(super) use cytron::Cytron;
pub(super) use floor::Floor;
pub(super) use phi_everywhere::PhiEverywhere;

/// Stands for nothing in tables of raw indices.
const NONE: u32 = u32::MAX;

/// What differs between the baselines.
pub(super) trait Method: Default {
    /// Whether the method needs the graph and the clean-up at all.
    const BUILDS_SSA: bool = true;

    fn begin(&mut self, trace: &Trace);
    fn read(&mut self, draft: &mut Draft, var: VarId) -> Name;
    fn write(&mut self, draft: &Draft, var: VarId, value: Name);

    /// Runs when the draft has a new current block, the entry included.
    fn switched(&mut self, _draft: &mut Draft) {}

    fn sealed(&mut self, _draft: &mut Draft, _block: BlockId) {}

    /// Gives the phis in reachable blocks their operands, once every block is sealed.
    fn complete(&mut self, _draft: &mut Draft) {}
}

#[derive(Default)]
pub(super) struct Baseline<M> {
    builder: Builder<M>,
    cleanup: Cleanup,
    replayer: Replayer<Name, BlockId, VarId>,
}

impl<M> Baseline<M> {
    pub(super) fn function(&self) -> &Function<Arithmetic> {
        &self.builder.draft.function
    }
}

impl<M: Method> Engine for Baseline<M> {
    fn build(&mut self, trace: &Trace) -> Result<()> {
        self.builder.begin(trace);
        self.replayer.replay(trace, &mut self.builder);
        if M::BUILDS_SSA {
            let Builder { draft, method, .. } = &mut self.builder;
            draft.graph.search();
            method.complete(draft);
            self.cleanup.run(draft);
        }
        Ok(())
    }

    fn phi_count(&self) -> usize {
        self.function().phi_count()
    }
}

#[derive(Default)]
struct Builder<M> {
    draft: Draft,
    method: M,
    vars: u32,
}

impl<M: Method> Builder<M> {
    fn begin(&mut self, trace: &Trace) {
        self.vars = 0;
        self.draft.restart(trace.results);
        self.method.begin(trace);
        if M::BUILDS_SSA {
            self.draft.graph.restart(trace.blocks);
        }
        self.switch_to(0);
    }

    #[inline(always)]
    fn terminate(
        &mut self,
        kind: StoredKind,
        operands: &[Name],
        targets: impl Iterator<Item = (Label<Type>, BlockId)>,
    ) {
        self.draft.terminate(kind, operands, targets, M::BUILDS_SSA);
    }
}

impl<M: Method> Receiver for Builder<M> {
    type Value = Name;
    type Block = BlockId;
    type Var = VarId;

    fn entry(&self) -> BlockId {
        0
    }

    fn block(&mut self) -> BlockId {
        self.draft.block()
    }

    fn var(&mut self) -> VarId {
        self.vars += 1;
        self.vars - 1
    }

    fn param(&mut self) -> Name {
        self.draft.param()
    }

    fn constant(&mut self, bits: u32) -> Name {
        self.draft.op(Op::Const(Type::I32, bits.into()), [])
    }

    fn negate(&mut self, operand: Name) -> Name {
        self.draft.op(Op::Negate, [operand])
    }

    fn subtract(&mut self, left: Name, right: Name) -> Name {
        self.draft.op(Op::Subtract, [left, right])
    }

    fn read(&mut self, var: VarId) -> Name {
        self.method.read(&mut self.draft, var)
    }

    fn write(&mut self, var: VarId, value: Name) {
        self.method.write(&self.draft, var, value);
    }

    fn switch_to(&mut self, block: BlockId) {
        self.draft.switch_to(block);
        self.method.switched(&mut self.draft);
    }

    fn seal(&mut self, block: BlockId) {
        if M::BUILDS_SSA && !self.draft.graph.is_sealed(block) {
            self.draft.graph.seal(block);
            self.method.sealed(&mut self.draft, block);
        }
    }

    fn seal_rest(&mut self) {
        (0..self.draft.graph.len()).for_each(|block| self.seal(block as BlockId));
    }

    fn jump(&mut self, target: BlockId) {
        self.terminate(StoredKind::Jump, &[], [(Label::Plain, target)].into_iter());
    }

    fn branch(&mut self, condition: Name, then: BlockId, otherwise: BlockId) {
        let targets = [(Label::Plain, then), (Label::Plain, otherwise)];
        self.terminate(StoredKind::Branch, &[condition], targets.into_iter());
    }

    fn switch(&mut self, selector: Name, default: BlockId, cases: impl Iterator<Item = BlockId>) {
        let cases = (0..).map(Label::Case).zip(cases);
        let targets = [(Label::Plain, default)].into_iter().chain(cases);
        self.terminate(StoredKind::Switch, &[selector], targets);
    }

    fn ret(&mut self, values: &[Name]) {
        self.terminate(StoredKind::Return, values, [].into_iter());
    }

    fn unreachable(&mut self) {
        self.terminate(StoredKind::Unreachable, &[], [].into_iter());
    }
}

/// Makes `table` hold `len` copies of `value`, in the memory that it has.
fn refill<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}
