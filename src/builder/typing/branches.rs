//! Branches and switches on constants, which become jumps.
//!
//! Declared constructs need some shapes that a jump cannot give. Since a header may declare its
//! merge at any time, `finish` is what restores those.

use alloc::vec::Vec;
use core::cell::LazyCell;
use core::iter::once;

use cranelift_entity::SecondaryMap;

use super::Typing;
use super::folding::Folding;
use crate::draft::{Draft, NewEdge};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Function, Inst, Kind, Label, StoredKind, Target, Value};
use crate::types::fold::definition;

#[derive(Default)]
pub(super) struct FoldedBranches {
    jumps: Vec<FoldedJump>,
    /// Each edge that was left out, as an index into `jumps` and a target.
    left_out: Vec<(usize, Block)>,
    left_out_counts: SecondaryMap<Block, u32>,
}

#[derive(Clone, Copy)]
struct FoldedJump {
    inst: Inst,
    operand: Value,
    constant: Constant,
}

#[derive(Clone, Copy)]
pub(super) enum Constant {
    Condition(bool),
    Selector(i64),
}

impl FoldedBranches {
    pub(super) fn reset(&mut self) {
        self.jumps.clear();
        self.left_out.clear();
        self.left_out_counts.clear();
    }

    pub(super) fn edges_left_out(&self, block: Block) -> usize {
        self.left_out_counts[block] as usize
    }

    pub(super) fn restore_constructs<D: Dialect>(&self, function: &mut Function<D>) {
        self.restore_back_edges(function);
        self.restore_headers(function);
    }

    /// A declared loop must have a back edge, even one that is never taken.
    fn restore_back_edges<D: Dialect>(&self, function: &mut Function<D>) {
        let dominators = LazyCell::new(|| function.dominators());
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
        for &(jump, header) in back_edges {
            let args = function.undefined_args(header);
            self.jumps[jump].restore(function, Some(header.with(&args)));
        }
    }

    /// The header of a selection or switch cannot end in a jump. It stops being a header if it can.
    fn restore_headers<D: Dialect>(&self, function: &mut Function<D>) {
        for jump in &self.jumps {
            if !function.contains(jump.inst) || !matches!(function.kind(jump.inst), Kind::Jump) {
                continue;
            }
            let header = function.inst_block(jump.inst);
            let Some(merge) = function.merge(header).filter(|it| it.continue_target.is_none())
            else {
                continue;
            };
            match jump.constant {
                // Any construct in the case may break to the merge.
                Constant::Selector(_) => jump.restore(function, None),
                Constant::Condition(_) if is_target_of_fork(function, merge.block) => {
                    let taken = function.edges_of(jump.inst)[0];
                    let (target, args) = (function.target(taken), function.args(taken).to_vec());
                    // The two targets must differ, and an edge to the merge would break dominance.
                    let detour = function.make_block("untaken");
                    function.place_block(detour, Some(target));
                    let (kind, origin) = (StoredKind::Jump, function.origin(jump.inst));
                    let inst = function.make_inst(Some(detour), kind, &[], &[], false, origin);
                    function.make_edges(inst, once((Label::Plain, target, &args[..])));
                    jump.restore(function, Some(detour.into()));
                }
                Constant::Condition(_) => function.set_merge(header, None),
            }
        }
    }
}

impl FoldedJump {
    /// Makes this a branch or switch again, with an edge that is never taken.
    fn restore<D: Dialect>(self, function: &mut Function<D>, untaken: Option<Target<'_>>) {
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

/// Whether a block with several ways on leads to `merge`, which it may do only because that is one.
fn is_target_of_fork<D: Dialect>(function: &Function<D>, merge: Block) -> bool {
    let mut sources = function.incoming(merge).map(|edge| function.edge_inst(edge));
    sources.any(|inst| !matches!(function.kind(inst), Kind::Jump))
}

impl<D: Dialect> Typing<D> {
    /// If the latest edge that folding has left out led to `skipped`, takes it to lead to `target`.
    pub(in crate::builder) fn redirect_left_out_edge(&mut self, skipped: Block, target: Block) {
        let edges = self.folding.as_mut().map(|it| &mut it.branches.left_out);
        if let Some(edge) = edges.and_then(|it| it.last_mut()).filter(|it| it.1 == skipped) {
            edge.1 = target;
        }
    }
}

impl<D: Dialect> Folding<D> {
    pub(super) fn jump_if_constant(
        &mut self,
        draft: &mut Draft<D>,
        kind: &StoredKind<D::Op, D::Type>,
        operand: Value,
        edges: &[NewEdge<'_, D::Type>],
    ) -> Result<bool, Error> {
        let Some((operand, constant)) = self.as_constant(draft, operand, kind) else {
            return Ok(false);
        };
        draft.check_targets(edges.iter().map(|edge| edge.1))?;
        let taken = match constant {
            Constant::Condition(is_true) => usize::from(!is_true),
            Constant::Selector(key) => {
                let case = edges.iter().position(|it| it.0 == Label::Case(key));
                case.unwrap_or(0)
            }
        };
        if matches!(constant, Constant::Selector(_)) && draft.is_at_loop_header() {
            // It may become a switch again, which a loop's header cannot end in.
            draft.check_edges([edges[taken].1].into_iter())?;
            draft.open_past_header();
        }
        let (inst, jump) = (draft.next_inst(), [(Label::Plain, edges[taken].1)]);
        draft.terminate(StoredKind::Jump, &[], jump.iter().copied())?;

        let branches = &mut self.branches;
        for (_, (_, target)) in edges.iter().enumerate().filter(|it| it.0 != taken) {
            branches.left_out.push((branches.jumps.len(), target.block));
            branches.left_out_counts[target.block] += 1;
            draft.skip_edge(target.block);
        }
        branches.jumps.push(FoldedJump { inst, operand, constant });
        Ok(true)
    }

    #[inline]
    pub(super) fn as_constant(
        &self,
        draft: &mut Draft<D>,
        operand: Value,
        kind: &StoredKind<D::Op, D::Type>,
    ) -> Option<(Value, Constant)> {
        // An operand that may prove invalid must stay, to be reported.
        if draft.any_provisional(&[operand]) {
            return None;
        }
        let resolved = draft.resolve(operand);
        let (op, _) = definition(draft.function(), resolved)?;
        let constant = match kind {
            StoredKind::Switch => {
                Constant::Selector((self.hooks.as_selector)(draft.dialect(), op)?)
            }
            _ => Constant::Condition((self.hooks.as_condition)(draft.dialect(), op)?),
        };
        Some((resolved, constant))
    }
}
