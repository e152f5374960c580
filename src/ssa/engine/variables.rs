//! Writing and reading variables.

use cranelift_entity::EntityRef;

use super::{Engine, Ir};
use crate::budgets::{FREE_GATHER_STEPS, FREE_PREVIEW_STEPS, GATHER_STEPS, PREVIEW_STEPS};
use crate::ssa::ids::{Block, PhiId, Value, Variable};
use crate::ssa::phis::Phi;
use crate::ssa::snapshots::{Holding, Memo, Snapshot};

/// Whether a variable's reads may have to be reported as preceding its writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Watch {
    /// It may be read unwritten.
    Exempt,
    /// The entry has written it, so only the reads before that may.
    WrittenInEntry,
    Watched,
    /// A write in the entry settles nothing, since the variable may become unwritten again.
    Always,
}

/// The outcome of a read.
#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub(crate) value: Value,
    /// Whether the read has become the next [`WatchedRead`].
    pub(crate) is_watched: bool,
}

/// A read that found no write at once.
#[derive(Clone, Copy)]
pub(crate) struct WatchedRead {
    pub(crate) variable: Variable,
    pub(crate) block: Block,
    /// The read yields what the variable holds at the top of this block.
    pub(in crate::ssa) top_of: Block,
    pub(crate) value: Value,
}

impl Engine {
    #[inline(always)]
    pub(crate) fn add_variable(&mut self) -> Variable {
        let variable = self.watches.push(Watch::Watched);
        if !self.snapshots.can_hold(self.watches.len()) {
            self.deepen_snapshots();
        }
        variable
    }

    /// Adds variables until `variable` is one of them.
    #[inline]
    pub(in crate::ssa) fn include_variable(&mut self, variable: Variable) {
        while self.watches.len() <= variable.index() {
            self.add_variable();
        }
    }

    pub(in crate::ssa) fn variable_count(&self) -> usize {
        self.watches.len()
    }

    #[cold]
    #[inline(never)]
    fn deepen_snapshots(&mut self) {
        self.store_current();
        let blocks = self.cfg.states_mut().iter_mut().map(|it| &mut it.snapshots);
        self.snapshots.deepen(blocks.flat_map(|it| [&mut it.top, &mut it.end]));
        let blocks = self.cfg.states_mut().iter_mut();
        self.memos.deepen(blocks.map(|it| &mut it.snapshots.memo));
        self.current = self.cfg[self.block].snapshots.end;
        self.private = self.snapshots.now();
    }

    /// Stops reporting reads of `variable` that may precede its writes.
    #[inline]
    pub(crate) fn allow_unwritten(&mut self, variable: Variable) {
        self.watches[variable] = Watch::Exempt;
    }

    pub(in crate::ssa) fn is_exempt(&self, variable: Variable) -> bool {
        self.watches[variable] == Watch::Exempt
    }

    /// Makes a variable that has never been read hold `value` before any write. The reads that may
    /// see that value are still found among the undefined ones.
    pub(crate) fn set_initial(&mut self, variable: Variable, value: Value) {
        self.remember(self.cfg.entry(), variable, value);
    }

    /// Whether a look-up has needed what `variable` holds before any write.
    pub(crate) fn has_been_unwritten(&self, variable: Variable) -> bool {
        self.recall(self.cfg.entry(), variable).is_some()
    }

    /// Writes in the current block, which must not have branched.
    #[inline(always)]
    pub(crate) fn write(&mut self, variable: Variable, value: Value) {
        self.writes.push((variable, self.block));
        self.current = self.snapshots.set(self.current, self.private, variable, value);
        if self.block == self.cfg.entry() && self.watches[variable] == Watch::Watched {
            self.watches[variable] = Watch::WrittenInEntry;
        }
    }

    /// Reads at the end of the current block, as far as that is filled.
    #[inline(always)]
    pub(crate) fn read(&mut self, ir: impl Ir, variable: Variable) -> Read {
        let top_of = match self.snapshots.get(self.current, variable) {
            Holding::TopOf(block) => block,
            Holding::Written(value) => {
                return Read { value, is_watched: false };
            }
        };
        let value = match self.recall(top_of, variable) {
            Some(value) => value,
            None => self.make_value(&mut { ir }, top_of, variable),
        };
        let is_watched = self.watches[variable] >= Watch::Watched;
        if is_watched {
            let block = self.block;
            self.watched_reads.push(WatchedRead { variable, block, top_of, value });
        }
        Read { value, is_watched }
    }

    /// Whether the next write makes the list of writes grow.
    #[inline(always)]
    pub(crate) fn are_writes_full(&self) -> bool {
        self.writes.len() == self.writes.capacity()
    }

    /// The value that stands for `variable` at the top of `block`, if one has been needed before.
    #[inline(always)]
    pub(in crate::ssa) fn recall(&self, block: Block, variable: Variable) -> Option<Value> {
        self.memos.get(self.cfg[block].snapshots.memo, variable)
    }

    #[inline(always)]
    pub(in crate::ssa) fn remember(&mut self, block: Block, variable: Variable, value: Value) {
        let memo = &mut self.cfg[block].snapshots.memo;
        self.memos.set(memo, variable, value);
    }

    /// Forgets every remembered value but the phis, and `unwritten` ones.
    pub(in crate::ssa) fn forget_memos(&mut self, unwritten: &[(Variable, Value)]) {
        self.memos.forget_all();
        for state in self.cfg.states_mut() {
            state.snapshots.memo = Memo::EMPTY;
        }
        for id in self.phis.phis.ids() {
            let phi = self.phis.phis[id];
            self.remember(phi.block, phi.variable, phi.value);
        }
        for &(variable, value) in unwritten {
            self.remember(self.cfg.entry(), variable, value);
        }
    }

    #[inline(always)]
    pub(in crate::ssa) fn at_end(&self, block: Block, variable: Variable) -> Holding {
        self.snapshots.get(self.cfg[block].snapshots.end, variable)
    }

    /// The block at whose top `variable` held what it holds at the end of `block`, unless that is
    /// a written value.
    pub(crate) fn unwritten_since(&self, block: Block, variable: Variable) -> Option<Block> {
        match self.at_end(block, variable) {
            Holding::Written(_) => None,
            Holding::TopOf(above) => Some(above),
        }
    }

    /// What `variable` holds at the top of `block`, if the block's seal has shown that it needs no
    /// phi there.
    #[inline(always)]
    pub(in crate::ssa) fn known_at_top(&self, block: Block, variable: Variable) -> Option<Holding> {
        let top = self.cfg[block].snapshots.top;
        if top == Snapshot::top_of(block) {
            // Nothing can reach a dead block, so it may as well start as the entry does.
            let is_dead = self.cfg.is_known_dead(block);
            return is_dead.then(|| Holding::TopOf(self.cfg.entry()));
        }
        Some(self.snapshots.get(top, variable)).filter(|&it| it != Holding::TopOf(block))
    }

    pub(super) fn value_of(
        &mut self,
        ir: &mut dyn Ir,
        holding: Holding,
        variable: Variable,
    ) -> Value {
        match holding {
            Holding::Written(value) => value,
            Holding::TopOf(block) => {
                self.recall(block, variable).unwrap_or_else(|| self.make_value(ir, block, variable))
            }
        }
    }

    /// The first answer for `variable` at the top of `block`: a new phi there or further up, or what
    /// it holds unwritten.
    #[inline(never)]
    fn make_value(&mut self, ir: &mut dyn Ir, block: Block, variable: Variable) -> Value {
        self.answer(block, variable, |engine, block| {
            if block == engine.cfg.entry() {
                return ir.unwritten(variable);
            }
            let value = ir.new_phi(block, variable);
            engine.add_phi(block, variable, value);
            value
        })
    }

    /// Finds and remembers the value for a tag that has none yet. Unless a late seal has shown
    /// that the variable comes from further up, `make` makes that value in the `asked` block.
    #[inline(always)]
    pub(in crate::ssa) fn answer(
        &mut self,
        asked: Block,
        variable: Variable,
        make: impl FnOnce(&mut Self, Block) -> Value,
    ) -> Value {
        let value = match self.hop_over_late_seals(asked, variable) {
            Holding::Written(value) => value,
            Holding::TopOf(block) => {
                let value = make(self, block);
                if block != asked {
                    self.remember(block, variable, value);
                }
                value
            }
        };
        self.remember(asked, variable, value);
        value
    }

    /// A phi in an unsealed block is *incomplete*, and waits for the seal.
    #[inline(always)]
    fn add_phi(&mut self, block: Block, variable: Variable, value: Value) {
        let state = &mut self.cfg[block];
        let older_incomplete = if state.is_sealed() {
            PhiId::END
        } else {
            let id = self.phis.phis.next_id();
            core::mem::replace(&mut state.snapshots.newest_incomplete, id)
        };
        self.phis.add(Phi { value, block, variable, older_incomplete });
    }

    /// Visits the operands of the phi `value` before the end, making the phis among them. Returns
    /// whether it could: the phi may be incomplete, or such previews may have cost too much.
    pub(crate) fn preview_operands(
        &mut self,
        ir: &mut dyn Ir,
        value: Value,
        visit: &mut dyn FnMut(Value),
    ) -> bool {
        let phi = self.phis.pending(value);
        let Some(phi) = phi.filter(|it| self.cfg[it.block].is_sealed()) else {
            return false;
        };
        let budget = PREVIEW_STEPS.get() * self.cfg.edge_count() + FREE_PREVIEW_STEPS.get();
        if self.spent.previewing > budget {
            return false;
        }
        let holdings: smallvec::SmallVec<[Holding; 4]> =
            self.operand_holdings(phi.block, phi.variable).collect();
        self.spent.previewing += holdings.len();
        for holding in holdings {
            let operand = self.value_of(ir, holding, phi.variable);
            visit(self.phis.resolve(operand));
        }
        true
    }

    /// What may flow into `variable` at the top of a sealed block, whatever edges follow.
    pub(in crate::ssa) fn operand_holdings(
        &self,
        block: Block,
        variable: Variable,
    ) -> impl Iterator<Item = Holding> {
        let known = self.known_at_top(block, variable);
        let sources = known.is_none().then(|| self.cfg.live_sources(block));
        let at_end = move |source| self.at_end(source, variable);
        known.into_iter().chain(sources.into_iter().flatten().map(at_end))
    }

    /// How many operands may be found by looking at each predecessor.
    pub(in crate::ssa) fn gather_budget(&self) -> usize {
        GATHER_STEPS.get() * self.cfg.edge_count() + FREE_GATHER_STEPS.get()
    }
}
