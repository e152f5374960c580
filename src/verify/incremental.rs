//! The dominance check that follows a builder, call by call.
//!
//! A use is wrong exactly when a path from the entry reaches it without passing its definition.
//! Most front-ends only add edges that enter a block not yet begun, or that change no dominator.
//! Then no earlier use can break, and the tree that the construction keeps for its look-ups is the
//! dominator tree. The first other edge hands the function over to a [`DominanceChecker`].

use alloc::{boxed::Box, vec::Vec};

use cranelift_entity::EntityRef;

use crate::graph::dominators::DominanceChecker;
use crate::ir::{Block, Dialect, Function, Link, Origin, Value};
use crate::ssa::Engine;

/// A use of a value that another block defines.
#[derive(Clone, Copy)]
pub(crate) struct RemoteUse {
    pub(crate) value: u32,
    pub(crate) block: u32,
    pub(crate) purpose: Purpose,
    pub(crate) made_at: Origin,
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Operand,
    /// It is passed to the block with this index.
    Argument(u32),
    /// It is written to the variable with this index.
    Write(u32),
}

#[derive(Default)]
pub(crate) struct Incremental {
    mode: Mode,
    /// Writes leave no trace in the function, but the reads that follow them rely on them.
    writes: Vec<RemoteUse>,
    /// Whether the general checker lacks the uses of the terminator that first needed it. They
    /// were checked before the edges, and are not in the function yet.
    is_handing_over: bool,
    general: Option<Box<DominanceChecker<Block, RemoteUse>>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    /// The construction's tree is the dominator tree.
    Borrowed,
    General,
    /// The general checker must be filled from the function before it is asked.
    Stale,
}

impl Incremental {
    pub(crate) fn reset(&mut self) {
        self.writes.clear();
        (self.mode, self.is_handing_over) = (Mode::Borrowed, false);
    }

    /// Forgets the uses that a rejected call had already made.
    pub(crate) fn forget_rejected_call(&mut self) {
        if self.mode == Mode::General {
            self.mode = Mode::Stale;
        }
    }

    /// Notes that `block` has been begun. An unreachable predecessor leaves it without a parent.
    #[inline]
    pub(crate) fn begin(&mut self, engine: &Engine, block: Block) {
        if self.mode == Mode::Borrowed
            && engine.parent(block.index).is_none()
            && engine.is_reachable(block.index)
        {
            self.mode = Mode::Stale;
        }
    }

    /// Accepts most valid uses, in the block in focus, of what `home` defines. If this says no, ask
    /// [`add_use`](Self::add_use).
    #[inline(always)]
    pub(crate) fn accepts_quickly(&self, engine: &Engine, home: Link<Block>) -> bool {
        self.mode == Mode::Borrowed && engine.is_near_ancestor(home.raw())
    }

    /// Adds a use in the block in focus, if it is valid.
    pub(crate) fn add_use<D: Dialect>(
        &mut self,
        function: &Function<D>,
        engine: &mut Engine,
        usage: RemoteUse,
    ) -> bool {
        let Some(home) = home(function, engine, usage) else {
            return false;
        };
        if self.mode == Mode::Borrowed {
            return !engine.is_reachable(usage.block) || engine.is_ancestor(home.index);
        }
        self.general(function, engine)
            .try_use(home, Block::new(usage.block as usize), usage)
    }

    /// Keeps a valid write of a value from another block.
    #[inline]
    pub(crate) fn remember_write(&mut self, usage: RemoteUse) {
        self.writes.push(usage);
    }

    /// Accepts edges from `source`, which is in focus, if they can break nothing. If this says no,
    /// ask [`add_edges`](Self::add_edges).
    #[inline(always)]
    pub(crate) fn accepts_edges_quickly(
        &self,
        engine: &Engine,
        source: Block,
        targets: impl Iterator<Item = Block>,
    ) -> bool {
        let mut is_harmless = self.mode == Mode::Borrowed;
        for target in targets {
            if is_harmless && engine.is_begun(target.index) && engine.is_reachable(source.index) {
                is_harmless = engine
                    .parent(target.index)
                    .is_some_and(|it| engine.is_ancestor(it));
            }
        }
        is_harmless
    }

    /// Adds edges from `source`, or returns a use that they would break.
    pub(crate) fn add_edges<D: Dialect>(
        &mut self,
        function: &Function<D>,
        engine: &mut Engine,
        source: Block,
        targets: &[Block],
    ) -> Result<(), RemoteUse> {
        if self.mode == Mode::Borrowed {
            (self.mode, self.is_handing_over) = (Mode::Stale, true);
        }
        let general = self.general(function, engine);
        general.try_edges(source, targets, |&usage| home(function, engine, usage))?;
        if core::mem::take(&mut self.is_handing_over) {
            self.mode = Mode::Stale;
        }
        Ok(())
    }

    fn general<D: Dialect>(
        &mut self,
        function: &Function<D>,
        engine: &mut Engine,
    ) -> &mut DominanceChecker<Block, RemoteUse> {
        let general = self
            .general
            .get_or_insert_with(|| Box::new(DominanceChecker::new(function.entry())));
        if self.mode == Mode::Stale {
            self.mode = Mode::General;
            general.restart(function.entry());
            for block in function.blocks() {
                function
                    .successors(block)
                    .for_each(|target| general.assume_edge(block, target));
            }
            let uses = function.blocks().flat_map(|block| uses_in(function, block));
            for usage in uses.chain(self.writes.iter().copied()) {
                if let Some(home) = home(function, engine, usage) {
                    general.assume_use(home, Block::new(usage.block as usize), usage);
                }
            }
        }
        general
    }
}

/// The block that defines the used value or, if that is a phi that has folded, its replacement.
fn home<D: Dialect>(
    function: &Function<D>,
    engine: &mut Engine,
    usage: RemoteUse,
) -> Option<Block> {
    function.home(Value::new(engine.resolve(usage.value) as usize))
}

fn uses_in<D: Dialect>(function: &Function<D>, block: Block) -> impl Iterator<Item = RemoteUse> {
    function.insts(block).flat_map(move |inst| {
        let operands = function
            .operands(inst)
            .iter()
            .map(|value| (value, Purpose::Operand));
        let args = function.edges_of(inst).iter().flat_map(|&edge| {
            let purpose = Purpose::Argument(function.target(edge).index);
            function
                .args(edge)
                .iter()
                .map(move |value| (value, purpose))
        });
        let made_at = function.origin(inst);
        operands.chain(args).map(move |(value, purpose)| RemoteUse {
            value: value.index,
            block: block.index,
            purpose,
            made_at,
        })
    })
}
