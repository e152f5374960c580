//! Turning folded jumps back into branches and switches, where a declared construct needs one.
//!
//! A header may declare its merge at any time, so this waits until the function is finished.

use alloc::vec::Vec;
use core::cell::LazyCell;
use core::iter::once;

use cranelift_entity::EntityRef;
use hashbrown::HashSet;

use crate::builder::Body;
use crate::builder::folding::{Constant, FoldedBranches, FoldedJump};
use crate::graph::dominators::DominatorTree;
use crate::ir::{Block, Inst, Label, Skeleton, SourceVar, StoredKind, Target, Value};

impl Body<'_> {
    pub(in crate::builder) fn restore_folded_constructs(&mut self) {
        if let Some(folding) = &self.folding {
            let (function, _) = self.draft.placed_function();
            folding.branches.restore_back_edges(function);
            folding.branches.restore_headers(function);
        }
    }
}

impl FoldedBranches {
    /// A declared loop must have a back edge, even one that is never taken.
    fn restore_back_edges(&self, function: &mut Skeleton) {
        let dominators = LazyCell::new(|| DominatorTree::new(&*function));
        let is_back_edge = |&&(jump, header): &&(usize, Block)| {
            let inst = self.jumps[jump].inst;
            function.contains(inst)
                && function.contains(header)
                && function.merge(header).is_some_and(|it| it.continue_target.is_some())
                && function.target(function.edges_of(inst)[0]) != header
                && dominators.dominates(header, function.inst_block(inst))
        };
        let mut back_edges: Vec<_> = self.left_out.iter().filter(is_back_edge).collect();
        drop(dominators);
        back_edges.dedup_by_key(|it| it.0);
        if function.has_debug_info() && !back_edges.is_empty() {
            let ends = back_edges.iter().map(|&&(jump, header)| (self.jumps[jump].inst, header));
            keep_locations(function, ends);
        }
        for &(jump, header) in back_edges {
            let args = function.undefined_args(header);
            self.jumps[jump].restore(function, Some(header.with(&args)));
        }
    }

    /// Mends each header of a selection or switch that folding has left with a jump, which the
    /// rules forbid. The header loses its declaration if it can, and otherwise gets its branch or
    /// switch back.
    fn restore_headers(&self, function: &mut Skeleton) {
        for jump in &self.jumps {
            if !function.contains(jump.inst)
                || !matches!(function.stored_kind(jump.inst), StoredKind::Jump)
            {
                continue;
            }
            let header = function.inst_block(jump.inst);
            let Some(merge) = function.merge(header).filter(|it| it.continue_target.is_none())
            else {
                continue;
            };
            match jump.constant {
                // A switch always keeps its header, since any construct in the case may break to
                // its merge.
                Constant::Selector(_) => jump.restore(function, None),
                Constant::Condition(_) if is_target_of_fork(function, merge.block) => {
                    let taken = function.edges_of(jump.inst)[0];
                    let (target, args) = (function.target(taken), function.args(taken).to_vec());
                    // The branch needs two different targets. An edge to the merge would bypass the
                    // arm's definitions, so the second edge leads to the arm too, through an empty
                    // block.
                    let bypass = function.make_block("untaken");
                    function.place_block(bypass, Some(target));
                    let (kind, origin) = (StoredKind::Jump, function.origin(jump.inst));
                    let inst = function.make_inst(Some(bypass), kind, &[], &[], false, origin);
                    function.make_edges(inst, once((Label::Plain, target, &args[..])));
                    jump.restore(function, Some(bypass.into()));
                }
                Constant::Condition(_) => function.set_merge(header, None),
            }
        }
    }
}

impl FoldedJump {
    /// Makes this a branch or switch again, with an edge that is never taken.
    fn restore(self, function: &mut Skeleton, untaken: Option<Target<'_>>) {
        let (kind, position, label) = match self.constant {
            Constant::Condition(is_true) => (StoredKind::Branch, is_true.into(), Label::Plain),
            Constant::Selector(key) => (StoredKind::Switch, 1, Label::Case(key ^ 1)),
        };
        function.set_kind(self.inst, kind);
        function.set_operands(self.inst, &[self.operand]);
        if let Some(Target { block, args }) = untaken {
            let edge = function.make_edge(label, block, args);
            function.attach_edge(self.inst, position, edge);
        }
    }
}

/// Marks at each header the variables that are elsewhere at the jump that is about to lead back there.
///
/// Nothing in a finished function says that the edge is never taken, so it would hide their locations.
fn keep_locations(function: &mut Skeleton, back_edges: impl Iterator<Item = (Inst, Block)>) {
    let (holdings, mut allowed) = (function.holdings(), function.most_added_marks());
    for (jump, header) in back_edges {
        let first = function.insts(header).next().expect("the header has ended");
        let marked: HashSet<usize> = function.marks(first).map(|it| it.0.index()).collect();
        for (var, value) in holdings.changes(Some(jump), first).take(allowed) {
            allowed -= 1;
            if value.is_some() && !marked.contains(&var) {
                function.prepend_mark(first, SourceVar::new(var), value.map(Value::new));
            }
        }
    }
}

/// Whether a block with several successors leads to `merge`. Such an edge is legal only while
/// `merge` is declared as a merge.
fn is_target_of_fork(function: &Skeleton, merge: Block) -> bool {
    let mut sources = function.incoming(merge).map(|edge| function.edge_inst(edge));
    sources.any(|inst| !matches!(function.stored_kind(inst), StoredKind::Jump))
}
