//! The tree of constructs, and the order of blocks that keeps each of them together.
//!
//! A header that dominates its merge is its immediate dominator, since a structural edge joins
//! them. The same holds for its continue target and its cases. So the constructs nest, one walk
//! down the dominator tree finds them, and each that holds a header holds its merge.

use alloc::vec::Vec;
use core::iter::successors;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::HashSet;

use super::graph::Structural;
use crate::graph::dominators::DominatorTree;
use crate::ir::{Block, Skeleton, StoredKind};

/// The constructs of a structured function. See [`Function::constructs`](crate::Function::constructs).
pub struct Constructs<'f> {
    function: &'f Skeleton,
    tree: ConstructTree,
    order: Vec<Block>,
}

/// A set of blocks that control enters only at the first, and leaves only by certain exits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Construct {
    /// What sort of construct it is.
    pub kind: ConstructKind,
    /// The block at which control enters. Except in a case or a continue construct, it is the header.
    pub first: Block,
    /// The block that declares the selection, switch or loop.
    pub header: Block,
    /// The merge that the header declares.
    pub merge: Block,
    /// The continue target that the header declares, if it heads a loop.
    pub continue_target: Option<Block>,
}

/// What sort of construct a [`Construct`] is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ConstructKind {
    /// A header that ends in a branch, and both its arms.
    Selection,
    /// A header that ends in a switch, and all its cases.
    Switch,
    /// One case of a switch.
    Case,
    /// A loop's header and body. A loop of one block has only this construct.
    Loop,
    /// The part of a loop from its continue target to its latch. It is a sibling of the loop's
    /// other construct, and does not lie inside that construct.
    Continue,
}

impl<'f> Constructs<'f> {
    pub(super) fn new(function: &'f Skeleton, tree: ConstructTree) -> Self {
        Self { function, tree, order: Structural(function).reverse_postorder() }
    }

    /// The blocks in an order that SPIR-V accepts: each comes after those that dominate it, and the
    /// blocks of each construct stand together, ahead of its merge.
    ///
    /// A merge or continue target that no edge reaches is included, since its header must name it.
    /// So are the blocks that it leads to. Other unreachable blocks are left out.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The constructs that hold `block`, from the innermost. A header lies inside its own construct,
    /// and a merge outside. A block that is not in the [order](Self::order) lies in none.
    #[track_caller]
    pub fn around(&self, block: Block) -> impl Iterator<Item = Construct> + Clone {
        self.tree.around(self.function.own(block)).map(|id| self.tree.nodes[id].construct)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Id(u32);
entity_impl!(Id);

/// A construct, with its place among the others.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) construct: Construct,
    pub(super) parent: Option<Id>,
    /// The innermost loop's merge and continue target.
    loop_exits: Option<[Block; 2]>,
    /// The innermost switch's merge, unless a loop lies between.
    switch_exit: Option<Block>,
}

impl Node {
    /// The legal exits, apart from a case's siblings.
    pub(super) fn exits(&self) -> impl Iterator<Item = Block> {
        let Construct { kind, header, merge, continue_target, .. } = self.construct;
        let own = if kind == ConstructKind::Continue { Some(header) } else { continue_target };
        let loop_exits = self.loop_exits.filter(|_| continue_target.is_none());
        let switch_exit = self.switch_exit.filter(|_| kind == ConstructKind::Selection);
        let others = loop_exits.into_iter().flatten().chain(switch_exit);
        [merge].into_iter().chain(own).chain(others)
    }
}

#[derive(Default)]
pub(super) struct ConstructTree {
    pub(super) nodes: PrimaryMap<Id, Node>,
    pub(super) innermost: SecondaryMap<Block, Option<Id>>,
    /// Each switch's header with each of its targets.
    pub(super) switch_targets: HashSet<(Block, Block)>,
}

impl ConstructTree {
    /// Takes a function whose declarations are sound (S1, S2), and its structural dominators.
    pub(super) fn new(function: &Skeleton, tree: &DominatorTree<Block>) -> Self {
        let mut constructs = Self::default();
        for block in tree.preorder() {
            let parent = tree.parent(block).and_then(|it| constructs.enter(block, it));
            let Some(merge) = function.merge(block) else {
                constructs.innermost[block] = parent;
                continue;
            };
            let ending = function.terminator(block).map(|it| function.stored_kind(it));
            let kind = match (merge.continue_target, ending) {
                (Some(_), _) => ConstructKind::Loop,
                (None, Some(StoredKind::Switch)) => ConstructKind::Switch,
                (None, _) => ConstructKind::Selection,
            };
            if kind == ConstructKind::Switch {
                let targets = function.successors(block);
                constructs.switch_targets.extend(targets.map(|target| (block, target)));
            }
            let construct = Construct {
                kind,
                first: block,
                header: block,
                merge: merge.block,
                continue_target: merge.continue_target,
            };
            constructs.innermost[block] = constructs.add(construct, parent);
        }
        constructs
    }

    pub(super) fn around(&self, block: Block) -> impl Iterator<Item = Id> + Clone {
        successors(self.innermost[block], |&id| self.nodes[id].parent)
    }

    /// Adds a construct. A loop or a switch replaces the exits that it inherits.
    fn add(&mut self, construct: Construct, parent: Option<Id>) -> Option<Id> {
        let outer = parent.map(|id| self.nodes[id]);
        let mut loop_exits = outer.and_then(|it| it.loop_exits);
        let mut switch_exit = outer.and_then(|it| it.switch_exit);
        if let Some(target) = construct.continue_target {
            loop_exits = Some([construct.merge, target]);
            switch_exit = None;
        } else if construct.kind == ConstructKind::Switch {
            switch_exit = Some(construct.merge);
        }
        Some(self.nodes.push(Node { construct, parent, loop_exits, switch_exit }))
    }

    /// The innermost construct around `block`, apart from one that it heads. That is a new one if
    /// `block` begins a case or a continue construct.
    fn enter(&mut self, block: Block, dominator: Block) -> Option<Id> {
        let id = self.innermost[dominator]?;
        let Node { construct: outer, parent, .. } = self.nodes[id];
        if outer.header != dominator {
            Some(id)
        } else if block == outer.merge {
            parent
        } else if Some(block) == outer.continue_target {
            self.add(Construct { kind: ConstructKind::Continue, first: block, ..outer }, parent)
        } else if self.switch_targets.contains(&(dominator, block)) {
            self.add(Construct { kind: ConstructKind::Case, first: block, ..outer }, Some(id))
        } else {
            Some(id)
        }
    }
}
