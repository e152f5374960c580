//! A tree of the begun blocks, which for most front-ends is the dominator tree.
//!
//! A block's node is its rank: the order in which it was begun. Its parent is the nearest common
//! ancestor of its reachable predecessors that were begun before it, or else the root 0. That is its
//! immediate dominator, as long as every other edge into it comes from below that parent, as a back
//! edge does. The tree is built only when it is asked, and then only as far as it lags.
//!
//! Using the general tier of the check from the start would take about a fifth more instructions to
//! build SQLite's functions from their traces.

use alloc::vec::Vec;

use crate::graph::dominators::JumpTree;
use crate::ssa::ids::Block;
use crate::ssa::{Cfg, Engine};

const ROOT: u32 = 0;

#[derive(Default)]
pub(super) struct BlockTree {
    tree: JumpTree,
    /// How many blocks are in the tree.
    len: u32,
    /// Whether some edge has made it differ from the dominator tree.
    is_inexact: bool,
    late_edges: Vec<(Block, Block)>,

    /// A block is *closed* if its parent dominates it whatever edges follow. This leads from each
    /// such node towards its nearest ancestor that is not, which leads to itself.
    open_ancestors: Vec<u32>,
    late_seals_seen: usize,
}

impl BlockTree {
    pub(super) fn reset(&mut self) {
        self.len = 0;
        self.is_inexact = false;
        self.late_seals_seen = 0;
        self.open_ancestors.clear();
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(super) fn is_dominator_tree(&self) -> bool {
        !self.is_inexact
    }

    pub(super) fn give_up(&mut self) {
        self.is_inexact = true;
    }

    /// Adds the blocks that have been begun since the last time.
    #[inline]
    pub(super) fn catch_up(&mut self, cfg: &Cfg) {
        if (self.len as usize) < cfg.begun().len() {
            self.add_new_blocks(cfg);
        }
    }

    fn add_new_blocks(&mut self, cfg: &Cfg) {
        if self.len == 0 {
            self.tree.reset();
        }
        for &block in &cfg.begun()[self.len as usize..] {
            self.len += 1;
            let mut parent = None;
            for source in cfg.sources(block).filter(|&it| cfg[it].is_reachable()) {
                match cfg[source].rank() {
                    rank if rank >= self.len => self.late_edges.push((source, block)),
                    rank => {
                        let common = |other| self.tree.nearest_common_ancestor(rank, other);
                        parent = Some(parent.map_or(rank, common));
                    }
                }
            }
            self.tree.push(parent.unwrap_or(ROOT));
        }
        while let Some((source, target)) = self.late_edges.pop() {
            self.judge_edge(cfg, source, target);
        }
    }

    /// Looks at an edge that is about to be made. One into a block that is not in the tree yet is
    /// looked at with that block.
    pub(super) fn note_edge(&mut self, cfg: &Cfg, source: Block, target: Block) {
        if (1..=self.len).contains(&cfg[target].rank()) && cfg[source].is_reachable() {
            self.catch_up(cfg);
            self.judge_edge(cfg, source, target);
        }
    }

    fn judge_edge(&mut self, cfg: &Cfg, source: Block, target: Block) {
        let parent = self.tree.parent(cfg[target].rank());
        self.is_inexact |= !self.is_ancestor(parent, cfg[source].rank());
    }

    /// Whether `above`, which is not the root, is `below` or an ancestor of it.
    #[inline]
    pub(super) fn is_ancestor(&self, above: u32, below: u32) -> bool {
        above != ROOT && self.tree.ancestor_at(below, self.tree.depth(above)) == above
    }

    /// Whether a chain of closed blocks leads from `above` to `below`.
    pub(super) fn surely_dominates(&mut self, engine: &Engine, above: Block, below: Block) -> bool {
        let cfg = engine.cfg();
        self.catch_up(cfg);
        self.close_new_blocks(engine);
        self.is_closed_below(cfg[above].rank(), cfg[below].rank())
    }

    /// Tries each block when it was begun and when it was sealed, in the order that those happened.
    fn close_new_blocks(&mut self, engine: &Engine) {
        let cfg = engine.cfg();
        if self.open_ancestors.is_empty() {
            self.open_ancestors.push(ROOT);
        }
        loop {
            let seen = self.open_ancestors.len() - 1;
            let block = match engine.late_seals().get(self.late_seals_seen) {
                Some(&(block, begun_then)) if begun_then as usize <= seen => {
                    self.late_seals_seen += 1;
                    block
                }
                _ if seen == cfg.begun().len() => return,
                _ => {
                    self.open_ancestors.push(seen as u32 + 1);
                    cfg.begun()[seen]
                }
            };
            self.try_to_close(cfg, block);
        }
    }

    /// A sealed block closes if each edge comes through closed blocks from its parent, or from itself.
    fn try_to_close(&mut self, cfg: &Cfg, block: Block) {
        let node = cfg[block].rank();
        let parent = self.tree.parent(node);
        let is_inside = |source: Block| {
            let source = cfg[source].rank();
            (source as usize) < self.open_ancestors.len()
                && (self.is_closed_below(parent, source) || self.is_closed_below(node, source))
        };
        if parent != ROOT && cfg[block].is_sealed() && cfg.live_sources(block).all(is_inside) {
            self.open_ancestors[node as usize] = parent;
        }
    }

    fn is_closed_below(&mut self, above: u32, below: u32) -> bool {
        let mut open = below as usize;
        let links = &mut self.open_ancestors;
        while links[open] as usize != open {
            links[open] = links[links[open] as usize];
            open = links[open] as usize;
        }
        open <= above as usize && self.is_ancestor(above, below)
    }
}
