//! The control-flow graph so far, and the rules of sealing.
//!
//! A block is *sealed* once it can gain no incoming edge, and *begun* once it has been visited to be
//! filled. An edge leaves only a begun block.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;

use super::ids::{Block, Edge, MAX_IDS};
use super::snapshots::BlockSnapshots;
use crate::table::{LeanVec, Table};

/// Why an edge or a seal is refused.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    /// An edge would enter this block, which is sealed or is the entry.
    SealedTarget(Block),
    SealedTwice(Block),
    /// The block has this many edges already, which is more than it is to expect.
    TooManyEdges(Block, usize),
}

#[derive(Clone)]
pub(crate) struct Cfg {
    entry: Block,
    blocks: Table<Block, BlockState>,
    edges: Table<Edge, EdgeState>,
    /// The begun blocks, in the order that they were begun.
    begun: LeanVec<Block>,
    reachable_count: usize,
    /// The edges that leave unreachable blocks, since only those need to be followed forwards.
    dormant: DormantEdges,
}

#[derive(Clone, Copy)]
pub(crate) struct BlockState {
    /// How many more edges it takes before it is sealed.
    edges_left: u32,
    newest_edge: Edge,
    /// One more than its position in `begun`, or else 0.
    rank: u32,
    is_reachable: bool,
    /// Whether it is known to be unreachable whatever edges follow.
    is_dead: bool,
    has_branched: bool,
    pub(super) snapshots: BlockSnapshots,
}

#[derive(Clone, Copy)]
struct EdgeState {
    source: Block,
    /// The edge that entered the same block before this one.
    older: Edge,
}

#[derive(Clone, Default)]
struct DormantEdges {
    /// The position in `targets` of each block's newest edge.
    newest: Table<Block, u32>,
    /// A target, and the position of the edge before.
    targets: Vec<(Block, u32)>,
    to_visit: Vec<Block>,
}

/// A block that is not told how many edges to expect counts down from here, and never gets near
/// the counts that can be given.
const UNCOUNTED: u32 = u32::MAX;

impl BlockState {
    #[inline]
    pub(crate) fn is_sealed(&self) -> bool {
        self.edges_left == 0
    }

    #[inline]
    pub(crate) fn is_begun(&self) -> bool {
        self.rank != 0
    }

    /// The order in which it was begun, from 1. It is 0 until then.
    #[inline]
    pub(crate) fn rank(&self) -> u32 {
        self.rank
    }

    #[inline]
    pub(crate) fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    #[inline]
    pub(crate) fn has_branched(&self) -> bool {
        self.has_branched
    }

    pub(crate) fn has_incoming_edge(&self) -> bool {
        self.newest_edge != Edge::END
    }

    /// Whether it surely takes `count` more edges.
    #[inline(always)]
    pub(crate) fn accepts_edges(&self, count: usize) -> bool {
        self.edges_left as usize >= count
    }

    pub(super) fn is_counting(&self) -> bool {
        (1..=MAX_IDS).contains(&(self.edges_left as usize))
    }
}

impl Cfg {
    pub(super) fn new() -> Self {
        Self {
            entry: Block(0),
            blocks: Table::default(),
            edges: Table::default(),
            begun: LeanVec::new(),
            reachable_count: 0,
            dormant: DormantEdges::default(),
        }
    }

    /// Leaves only the entry, which is sealed and begun.
    pub(super) fn reset(&mut self, entry: Block) {
        self.blocks.clear();
        self.edges.clear();
        self.begun.clear();
        self.dormant.newest.clear();
        self.dormant.targets.clear();
        self.include(entry);
        self.entry = entry;
        self.reachable_count = 1;
        self[entry].edges_left = 0;
        self[entry].is_reachable = true;
        self.begin(entry);
    }

    #[inline(always)]
    pub(crate) fn add_block(&mut self) -> Block {
        self.blocks.push(BlockState {
            edges_left: UNCOUNTED,
            newest_edge: Edge::END,
            rank: 0,
            is_reachable: false,
            is_dead: false,
            has_branched: false,
            snapshots: BlockSnapshots::unknown(self.blocks.next_id()),
        })
    }

    /// Adds blocks until `block` is one of them.
    #[inline]
    pub(super) fn include(&mut self, block: Block) {
        while self.blocks.len() <= block.index() {
            self.add_block();
        }
    }

    #[inline]
    pub(crate) fn entry(&self) -> Block {
        self.entry
    }

    #[inline]
    pub(crate) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub(crate) fn edge_count(&self) -> usize {
        self.edges.len()
    }

    #[inline]
    pub(crate) fn begun(&self) -> &[Block] {
        &self.begun
    }

    pub(crate) fn has_unreachable_blocks(&self) -> bool {
        self.reachable_count < self.blocks.len()
    }

    pub(super) fn states_mut(&mut self) -> &mut [BlockState] {
        self.blocks.items_mut()
    }

    /// The source of each edge into `block`, the newest first.
    #[inline(always)]
    pub(crate) fn sources(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let mut next = self[block].newest_edge;
        core::iter::from_fn(move || {
            let edge = self.edges.get(next)?;
            next = edge.older;
            Some(edge.source)
        })
    }

    /// Like [`sources`](Self::sources), without those that can never be reached.
    #[inline(always)]
    pub(crate) fn live_sources(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.sources(block).filter(|&source| !self[source].is_dead)
    }

    /// The source of the one edge into `block`, if it has exactly one.
    #[inline(always)]
    pub(super) fn only_source(&self, block: Block) -> Option<Block> {
        let edge = self.edges.get(self[block].newest_edge)?;
        (edge.older == Edge::END).then_some(edge.source)
    }

    /// Whether `block` is sealed, and so is everything that leads to it, none of it reachable. This
    /// may miss a block behind a cycle, or behind one that was sealed late.
    pub(crate) fn is_dead(&self, block: Block) -> bool {
        block != self.entry && self[block].is_sealed() && self.live_sources(block).next().is_none()
    }

    #[inline]
    pub(super) fn is_known_dead(&self, block: Block) -> bool {
        self[block].is_dead
    }

    #[inline]
    pub(super) fn set_dead(&mut self, block: Block, is_dead: bool) {
        self[block].is_dead = is_dead;
    }

    #[inline(always)]
    pub(super) fn begin(&mut self, block: Block) {
        self.begun.push(block);
        self[block].rank = self.begun.len() as u32;
    }

    /// Checks that each of `targets` takes another edge. One terminator may have two edges to a
    /// block that seals itself after the first.
    #[cold]
    pub(crate) fn check_edges(&self, targets: &mut [Block]) -> Result<(), Refusal> {
        targets.sort_unstable();
        let mut groups = targets.chunk_by(|a, b| a == b);
        let full = groups.find(|edges| !self[edges[0]].accepts_edges(edges.len()));
        full.map_or(Ok(()), |edges| Err(Refusal::SealedTarget(edges[0])))
    }

    /// Adds an edge to an unsealed block. Returns whether that was the last one that it expected,
    /// and has sealed it.
    #[inline(always)]
    pub(super) fn add_edge(&mut self, source: Block, target: Block) -> bool {
        self[source].has_branched = true;
        let (is_reachable, state) = (self[source].is_reachable, self[target]);
        if !is_reachable || !state.is_reachable && state.has_branched {
            self.update_dormant_edges(source, target);
        }
        self.link(source, target, is_reachable)
    }

    /// Adds edges that seal no target, and wake no filled one.
    #[inline(always)]
    pub(super) fn add_plain_edges(&mut self, source: Block, targets: &[impl Into<Block> + Copy]) {
        self[source].has_branched = true;
        let is_reachable = self[source].is_reachable;
        for &target in targets {
            if !is_reachable {
                self.update_dormant_edges(source, target.into());
            }
            self.link(source, target.into(), is_reachable);
        }
    }

    /// Returns whether `target` has become sealed.
    #[inline(always)]
    fn link(&mut self, source: Block, target: Block, is_reachable: bool) -> bool {
        let state = &mut self.blocks[target];
        let edge = self.edges.next_id();
        let older = core::mem::replace(&mut state.newest_edge, edge);
        state.edges_left -= 1;
        self.reachable_count += usize::from(is_reachable & !state.is_reachable);
        state.is_reachable |= is_reachable;
        self.edges.push(EdgeState { source, older });
        state.is_sealed()
    }

    /// Lists an edge from an unreachable block, or else follows those behind a newly reached one.
    #[cold]
    #[inline(never)]
    fn update_dormant_edges(&mut self, source: Block, target: Block) {
        let dormant = &mut self.dormant;
        dormant.newest.extend_to(self.blocks.len(), u32::MAX);
        if !self.blocks[source].is_reachable {
            let position = dormant.targets.len() as u32;
            let older = core::mem::replace(&mut dormant.newest[source], position);
            return dormant.targets.push((target, older));
        }
        dormant.to_visit.push(target);
        self.blocks[target].is_reachable = true;
        self.reachable_count += 1;
        while let Some(block) = dormant.to_visit.pop() {
            let mut next = dormant.newest[block];
            while let Some(&(target, older)) = dormant.targets.get(next as usize) {
                if !core::mem::replace(&mut self.blocks[target].is_reachable, true) {
                    self.reachable_count += 1;
                    dormant.to_visit.push(target);
                }
                next = older;
            }
        }
    }

    /// Removes edges, each given as its target and its source. No edge may leave a reachable block
    /// afterwards, since the blocks that this cuts off could not be made reachable again.
    pub(super) fn remove_edges(
        &mut self,
        removed: &mut [(Block, Block)],
        stays_reachable: &dyn Fn(Block) -> bool,
    ) {
        removed.sort_unstable();
        for removed in removed.chunk_by(|a, b| a.0 == b.0) {
            let target = removed[0].0;
            let (mut next, mut newer) = (self[target].newest_edge, None);
            while let Some(&EdgeState { source, older }) = self.edges.get(next) {
                match (removed.binary_search(&(target, source)), newer) {
                    (Ok(_), Some(newer)) => self.edges[newer].older = older,
                    (Ok(_), None) => self[target].newest_edge = older,
                    (Err(_), _) => newer = Some(next),
                }
                next = older;
            }
        }
        for block in self.blocks.ids() {
            if self[block].is_reachable && !stays_reachable(block) {
                self[block].is_reachable = false;
                self.reachable_count -= 1;
            }
        }
    }

    /// Lets `block` take this many more edges, none for a seal. Returns whether it has become
    /// sealed just now. The entry is sealed from the start, and may be sealed again.
    #[inline(always)]
    pub(super) fn allow_edges(&mut self, block: Block, count: usize) -> Result<bool, Refusal> {
        let state = &mut self.blocks[block];
        if !state.is_sealed() {
            state.edges_left = count.min(MAX_IDS) as u32;
            return Ok(count == 0);
        }
        core::hint::cold_path();
        match (block == self.entry, count) {
            (true, 0) => Ok(false),
            (true, _) => Err(Refusal::SealedTarget(block)),
            (false, _) => Err(Refusal::SealedTwice(block)),
        }
    }

    /// How many more edges `block` takes, if it is to have `total`.
    pub(super) fn edges_missing(&self, block: Block, total: usize) -> Result<usize, Refusal> {
        if self[block].is_sealed() && block != self.entry {
            return Err(Refusal::SealedTwice(block));
        }
        let so_far = self.sources(block).count();
        total.checked_sub(so_far).ok_or(Refusal::TooManyEdges(block, so_far))
    }

    /// Keeps the next edge into an unsealed block from counting.
    pub(super) fn expect_another_edge(&mut self, block: Block) {
        self[block].edges_left += u32::from(self[block].is_counting());
    }

    /// Counts an edge that is not made. Returns whether that seals `block`.
    pub(super) fn skip_edge(&mut self, block: Block) -> bool {
        let is_counting = self[block].is_counting();
        self[block].edges_left -= u32::from(is_counting);
        is_counting && self[block].is_sealed()
    }
}

impl Index<Block> for Cfg {
    type Output = BlockState;

    #[inline(always)]
    fn index(&self, block: Block) -> &BlockState {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Cfg {
    #[inline(always)]
    fn index_mut(&mut self, block: Block) -> &mut BlockState {
        &mut self.blocks[block]
    }
}
