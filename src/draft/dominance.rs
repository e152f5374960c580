//! The dominance check that follows a draft, call by call. It sees blocks, never instructions.
//!
//! A use is wrong exactly when a path from the entry reaches it without passing its definition.
//! Most uses never come here: their value is local, or comes from a read. Until one does, nothing is
//! kept at all. After that there are two tiers, both exact.
//!
//! - Most front-ends only add edges that enter a block not yet begun, or that change no dominator.
//!   Then no earlier use can break, and a [tree](super::tree) that grows at its leaves is enough.
//! - The first other edge hands the function over to a [`DominanceChecker`].

use alloc::{boxed::Box, vec::Vec};

use cranelift_entity::EntityRef;

use super::Caller;
use super::tree::BlockTree;
use crate::graph::dominators::DominanceChecker;
use crate::ssa::ids::{Block, Value, Variable};
use crate::ssa::{Cfg, Engine};
use crate::table::LeanVec;

/// A use of a value that another block defines.
#[derive(Clone, Copy)]
pub(super) struct RemoteUse {
    pub(super) value: Value,
    pub(super) home: Block,
    pub(super) block: Block,
    pub(super) purpose: Purpose,
    pub(super) made_at: Caller,
    /// How many instructions the function had when this use was made. That tells the uses of the
    /// latest call from earlier ones.
    pub(super) inst_count: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Operand,
    /// The value is passed to this block.
    Argument(Block),
    /// The value is written to this variable. Later reads are not checked, so they rely on this use
    /// staying valid.
    Write(Variable),
}

#[derive(Default)]
pub(super) struct Dominance {
    uses: LeanVec<RemoteUse>,
    /// At least this many of the uses belong to calls that were accepted.
    accepted: usize,
    tree: BlockTree,
    /// Whether the checker has taken over. It must then see every edge.
    is_general: bool,
    checker: Option<Box<DominanceChecker<Block, u32>>>,
    /// How many of the uses the checker has been given.
    given: usize,
    /// How many calls have been rejected for a broken use.
    pub(super) rejections: usize,
}

/// The checker, ready for the edges that it has asked to see.
pub(super) struct General<'a>(&'a mut Dominance);

impl Dominance {
    pub(super) fn new() -> Self {
        Self::default()
    }

    pub(super) fn reset(&mut self) {
        self.uses.clear();
        self.tree.reset();
        self.accepted = 0;
        self.rejections = 0;
        self.is_general = false;
    }

    #[inline(always)]
    pub(super) fn needs_every_edge(&self) -> bool {
        self.is_general
    }

    /// Whether nothing is kept yet, so that not even an edge into a begun block needs a look.
    #[inline(always)]
    pub(super) fn is_idle(&self) -> bool {
        self.uses.is_empty() & self.tree.is_empty()
    }

    /// Adds a use, if it is valid.
    pub(super) fn add_use(&mut self, cfg: &Cfg, usage: RemoteUse) -> bool {
        let is_valid =
            !cfg[usage.block].is_reachable() || self.dominates(cfg, usage.home, usage.block);
        if is_valid {
            self.uses.push(usage);
        }
        is_valid
    }

    #[inline]
    pub(super) fn has_uses(&self) -> bool {
        !self.uses.is_empty()
    }

    pub(super) fn use_count(&self) -> usize {
        self.uses.len()
    }

    pub(super) fn dominates(&mut self, cfg: &Cfg, above: Block, below: Block) -> bool {
        if !self.is_general {
            self.tree.catch_up(cfg);
            if self.tree.is_dominator_tree() {
                return self.tree.is_ancestor(cfg[above].rank(), cfg[below].rank());
            }
        }
        self.checker(cfg).dominates(above, below)
    }

    pub(super) fn surely_dominates(&mut self, engine: &Engine, above: Block, below: Block) -> bool {
        above == below || self.tree.surely_dominates(engine, above, below)
    }

    #[inline(always)]
    pub(super) fn accept_uses(&mut self) {
        self.accepted = self.uses.len();
    }

    pub(super) fn forget_uses_at(&mut self, inst_count: usize) {
        let count = self.count_before(inst_count);
        self.uses.truncate(count);
    }

    /// How many uses come before those of the call that is being made.
    fn count_before(&self, inst_count: usize) -> usize {
        let recent = self.uses[self.accepted..].iter().rev();
        let own = recent.take_while(|usage| usage.inst_count as usize == inst_count);
        self.uses.len() - own.count()
    }

    /// Looks at edges that are about to be made. Returns the checker, if it must see them.
    pub(super) fn checker_for(
        &mut self,
        cfg: &Cfg,
        source: Block,
        targets: &[Block],
    ) -> Option<General<'_>> {
        if !self.is_general {
            if !self.uses.is_empty() {
                self.tree.catch_up(cfg);
            }
            targets.iter().for_each(|&to| self.tree.note_edge(cfg, source, to));
            if self.uses.is_empty() || self.tree.is_dominator_tree() {
                return None;
            }
            self.checker(cfg);
        }
        Some(General(self))
    }

    /// Gives the checker `edges` before they are made, as far as they break no use. Returns whether
    /// it has taken them all. It takes them again when they are made, which changes nothing.
    pub(super) fn accepts_ahead(
        &mut self,
        cfg: &Cfg,
        mut edges: impl Iterator<Item = (Block, Block)>,
        inst_count: usize,
    ) -> bool {
        self.checker(cfg);
        edges.all(|(source, target)| {
            let added = General(self).add_edges(source, &[target], inst_count, |_| None);
            added.is_ok()
        })
    }

    /// Makes the checker forget edges that it has accepted but that are not made. It starts afresh.
    pub(super) fn withdraw_edges(&mut self) {
        self.is_general = false;
        self.tree.give_up();
    }

    fn checker(&mut self, cfg: &Cfg) -> &mut DominanceChecker<Block, u32> {
        let checker = self.checker.get_or_insert_with(|| DominanceChecker::new(cfg.entry()).into());
        if !core::mem::replace(&mut self.is_general, true) {
            self.given = 0;
            checker.restart(cfg.entry());
            for target in (0..cfg.block_count()).map(Block::new) {
                cfg.sources(target).for_each(|source| checker.assume_edge(source, target));
            }
        }
        checker
    }
}

impl General<'_> {
    /// Adds the edges, or returns a use that they would break. Such a use gets a second chance, if
    /// `relocate` knows of a higher block that defines its value.
    pub(super) fn add_edges(
        self,
        source: Block,
        targets: &[Block],
        inst_count: usize,
        mut relocate: impl FnMut(Value) -> Option<Block>,
    ) -> Result<(), RemoteUse> {
        // An edge cannot break a use in its own source block, so the checker need not be given the
        // uses of the new terminator yet.
        let end = self.0.count_before(inst_count);
        let Dominance { uses, checker, given, .. } = self.0;
        let checker = checker.as_mut().expect("the checker has taken over");
        for (position, usage) in (*given as u32..).zip(&uses[*given..end]) {
            checker.assume_use(usage.home, usage.block, position);
        }
        *given = end;
        let mut moved = Vec::new();
        let added = checker.try_edges(source, targets, |&position| {
            let home = relocate(uses[position as usize].value)?;
            moved.push((position, home));
            Some(home)
        });
        added.map_err(|position| uses[position as usize])?;
        moved.into_iter().for_each(|(position, home)| uses[position as usize].home = home);
        Ok(())
    }
}
