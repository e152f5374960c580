//! The dominance check that follows a builder, call by call.
//!
//! A use is wrong exactly when a path from the entry reaches it without passing its definition.
//! Most front-ends only add edges that enter a block not yet begun, or that change no dominator.
//! Then no earlier use can break, and a tree that grows at its leaves is exact. The first other
//! edge hands the function over to the general [`DominanceChecker`].

use alloc::{boxed::Box, vec::Vec};

use cranelift_entity::EntityRef;

use crate::dominators::{DominanceChecker, JumpTree, NONE};
use crate::ir::{Block, Dialect, Function, Origin, Value};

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

/// Maps a value to the one that stands for it. A phi folds to a value that dominates it, so this
/// is needed only for a use that would be rejected.
pub(crate) type Resolve<'a> = &'a mut dyn FnMut(u32) -> u32;

#[derive(Default)]
pub(crate) struct Incremental {
    mode: Mode,
    current: u32,
    tree: JumpTree,
    /// The current block's ancestors by depth. Those from `first_known` down to it are right.
    ancestors: Vec<u32>,
    first_known: u32,
    /// `NONE` if the current block is unreachable.
    depth: u32,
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
    Leaves,
    General,
    /// The general checker must be filled from the function before it is asked.
    Stale,
}

/// Bounds the cost of switching between distant blocks.
const MOST_ANCESTORS_REPAIRED: u32 = 32;

impl Incremental {
    pub(crate) fn reset(&mut self) {
        self.tree.reset();
        self.ancestors.clear();
        self.ancestors.push(0);
        self.writes.clear();
        self.is_handing_over = false;
        (self.mode, self.current, self.first_known, self.depth) = (Mode::Leaves, 0, 0, 0);
    }

    #[inline]
    pub(crate) fn add_block(&mut self) {
        self.tree.push_detached();
        self.ancestors.push(NONE);
    }

    /// Forgets the uses that a rejected call had already made.
    pub(crate) fn forget_rejected_call(&mut self) {
        if self.mode == Mode::General {
            self.mode = Mode::Stale;
        }
    }

    /// Makes `block` the place of the uses and edges that follow.
    #[inline]
    pub(crate) fn enter(&mut self, block: Block) {
        let old_depth = core::mem::replace(&mut self.depth, self.tree.depth(block.index));
        self.current = block.index;
        if self.depth == NONE {
            self.first_known = NONE;
            return;
        }
        let (mut node, mut depth) = (block.index, self.depth);
        let highest = depth.saturating_sub(MOST_ANCESTORS_REPAIRED);
        while depth > old_depth
            || depth < self.first_known
            || self.ancestors[depth as usize] != node
        {
            self.ancestors[depth as usize] = node;
            if depth == highest {
                self.first_known = depth;
                return;
            }
            (node, depth) = (self.tree.parent(node), depth - 1);
        }
    }

    /// Whether `block` dominates the current block, which must be reachable.
    #[inline]
    fn is_ancestor(&self, block: u32) -> bool {
        let depth = self.tree.depth(block);
        depth <= self.depth
            && block
                == match depth >= self.first_known {
                    true => self.ancestors[depth as usize],
                    false => self.tree.ancestor_at(self.current, depth),
                }
    }

    /// Accepts most valid uses. If this says no, ask [`add_use`](Self::add_use).
    #[inline(always)]
    pub(crate) fn accepts_quickly<D: Dialect>(
        &mut self,
        function: &Function<D>,
        usage: RemoteUse,
    ) -> bool {
        let Some(home) = home(function, usage.value) else {
            return false;
        };
        if home == function.entry() {
            return true;
        }
        let is_valid =
            self.mode == Mode::Leaves && (self.depth == NONE || self.is_ancestor(home.index));
        if is_valid {
            self.remember_if_write(usage);
        }
        is_valid
    }

    /// Adds a use in the current block, if it is valid.
    pub(crate) fn add_use<D: Dialect>(
        &mut self,
        function: &Function<D>,
        usage: RemoteUse,
        resolve: Resolve<'_>,
    ) -> bool {
        let usage = RemoteUse {
            value: resolve(usage.value),
            ..usage
        };
        if self.mode == Mode::Leaves {
            return self.accepts_quickly(function, usage);
        }
        let Some(home) = home(function, usage.value) else {
            return false;
        };
        let is_valid =
            self.general(function, resolve)
                .try_use(home, Block::new(usage.block as usize), usage);
        if is_valid {
            self.remember_if_write(usage);
        }
        is_valid
    }

    #[inline]
    fn remember_if_write(&mut self, usage: RemoteUse) {
        if let Purpose::Write(_) = usage.purpose {
            self.writes.push(usage);
        }
    }

    /// Adds edges from the current block, if they can break nothing. If this says no, ask
    /// [`add_edges`](Self::add_edges).
    #[inline]
    pub(crate) fn add_edges_quickly<D: Dialect>(
        &mut self,
        function: &Function<D>,
        mut targets: impl Iterator<Item = Block>,
    ) -> bool {
        self.mode == Mode::Leaves
            && (self.depth == NONE || targets.all(|target| self.add_edge_quickly(function, target)))
    }

    #[inline]
    fn add_edge_quickly<D: Dialect>(&mut self, function: &Function<D>, target: Block) -> bool {
        let mut parent = self.current;
        if self.tree.contains(target.index) {
            let old_parent = self.tree.parent(target.index);
            if self.is_ancestor(old_parent) {
                return true;
            }
            let above = self.tree.parent(old_parent);
            parent = if self.is_ancestor(above) {
                above
            } else {
                self.tree.nearest_common_ancestor(above, parent)
            };
        }
        let is_leaf = !function.contains(target);
        if is_leaf {
            self.tree.attach(target.index, parent);
        }
        is_leaf
    }

    /// Adds edges from the current block, or returns a use that they would break.
    pub(crate) fn add_edges<D: Dialect>(
        &mut self,
        function: &Function<D>,
        targets: &[Block],
        resolve: Resolve<'_>,
    ) -> Result<(), RemoteUse> {
        let source = Block::new(self.current as usize);
        if self.mode == Mode::Leaves {
            (self.mode, self.is_handing_over) = (Mode::Stale, true);
        }
        let general = self.general(function, resolve);
        general.try_edges(source, targets, |usage| {
            home(function, resolve(usage.value))
        })?;
        if core::mem::take(&mut self.is_handing_over) {
            self.mode = Mode::Stale;
        }
        Ok(())
    }

    fn general<D: Dialect>(
        &mut self,
        function: &Function<D>,
        resolve: Resolve<'_>,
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
                if let Some(home) = home(function, resolve(usage.value)) {
                    general.assume_use(home, Block::new(usage.block as usize), usage);
                }
            }
        }
        general
    }
}

#[inline]
fn home<D: Dialect>(function: &Function<D>, value: u32) -> Option<Block> {
    function.home(Value::new(value as usize))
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
