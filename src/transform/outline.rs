//! How the reachable blocks of a structured function lie in its constructs.
//!
//! Here a header stands for its whole selection, switch or loop, with its cases or its continue
//! construct. An outline does not borrow its function, so a pass can consult it while it edits.

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::entity::{EntitySet, SecondaryMap};
use crate::types::Fold;
use crate::{Block, ConstructKind, Constructs, Definition, Dialect, Edge, Function, Kind};

#[derive(Default)]
pub(super) struct Outline {
    /// The reachable blocks, with each construct ahead of its merge.
    pub(super) blocks: Vec<Block>,
    pub(super) is_reachable: EntitySet<Block>,
    /// The header of the innermost construct around each block. For a header, that is itself.
    pub(super) innermost: SecondaryMap<Block, Option<Block>>,
    /// The same, apart from a construct that the block heads.
    pub(super) outer: SecondaryMap<Block, Option<Block>>,
    /// The blocks whose innermost construct is the body of a loop.
    pub(super) in_loop_bodies: EntitySet<Block>,
    /// For each header, the blocks that choose the way through its construct: those that fork
    /// directly in it, and those that break or continue from a construct inside it.
    pub(super) choosers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// The latch of each loop, if that is reachable.
    pub(super) latches: SecondaryMap<Block, Option<Block>>,
    /// The headers of the loops whose back edge may be taken.
    pub(super) repeating: EntitySet<Block>,
}

impl Outline {
    pub(super) fn new<D: Fold>(function: &Function<D>, constructs: &Constructs<'_>) -> Self {
        let mut outline = Self::default();
        let mut declarers = SecondaryMap::<Block, Option<Block>>::new();
        let mut is_passed = EntitySet::new();
        outline.is_reachable.insert(function.entry());
        for &block in constructs.order() {
            if !outline.is_reachable.contains(block) {
                continue;
            }
            is_passed.insert(block);
            outline.place(block, constructs);
            if let Some(merge) = function.merge(block) {
                for declared in merge.continue_target.into_iter().chain([merge.block]) {
                    declarers[declared] = Some(block);
                }
            }
            let innermost = outline.innermost[block];
            let forks = function.outgoing(block).len() > 1 || is_switch(function, block);
            if let Some(header) = innermost.filter(|_| forks) {
                outline.choosers[header].push(block);
            }
            for target in function.successors(block) {
                outline.is_reachable.insert(target);
                if is_passed.contains(target) {
                    outline.latches[target] = Some(block);
                    if only_way(function, block).is_none_or(|it| function.target(it) == target) {
                        outline.repeating.insert(target);
                    }
                } else if let Some(header) = declarers[target].filter(|&it| Some(it) != innermost) {
                    outline.choosers[header].push(block);
                }
            }
        }
        outline
    }

    fn place(&mut self, block: Block, constructs: &Constructs<'_>) {
        self.blocks.push(block);
        let mut around = constructs.around(block);
        let Some(innermost) = around.next() else { return };
        let outer = if innermost.header == block { around.next() } else { Some(innermost) };
        self.innermost[block] = Some(innermost.header);
        self.outer[block] = outer.map(|it| it.header);
        if innermost.kind == ConstructKind::Loop {
            self.in_loop_bodies.insert(block);
        }
    }
}

/// The edge that `block` is sure to take, or one that is the same as all its others.
///
/// Folding leaves a branch on a constant where a construct needs one, as in `do … while (false)`.
pub(super) fn only_way<D: Fold>(function: &Function<D>, block: Block) -> Option<Edge> {
    let (edges, terminator) = (function.outgoing(block), function.terminator(block)?);
    let way = |edge| (function.target(edge), function.args(edge));
    let first = *edges.first()?;
    if edges.iter().all(|&it| way(it) == way(first)) {
        return Some(first);
    }
    if let Kind::Branch = function.kind(terminator)
        && let Definition::Result(inst, _) =
            function.definition(function.operands(terminator)[0])?
        && let Kind::Op(op) = function.kind(inst)
    {
        return Some(edges[usize::from(!function.dialect().as_condition(op)?)]);
    }
    None
}

pub(super) fn is_switch<D: Dialect>(function: &Function<D>, block: Block) -> bool {
    function.terminator(block).is_some_and(|it| matches!(function.kind(it), Kind::Switch))
}
