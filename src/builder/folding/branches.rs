//! Branches and switches on constants, which become jumps.
//!
//! Each such jump is recorded, since a declared construct may need its branch back at the end.

use alloc::vec::Vec;
use core::iter::once;

use cranelift_entity::SecondaryMap;

use crate::builder::Body;
use crate::draft::NewEdge;
use crate::ir::error::Error;
use crate::ir::{Block, Inst, Label, StoredKind, Value};

#[derive(Default)]
pub(in crate::builder) struct FoldedBranches {
    pub(in crate::builder) jumps: Vec<FoldedJump>,
    /// Each edge that was left out, as an index into `jumps` and a target.
    pub(in crate::builder) left_out: Vec<(usize, Block)>,
    pub(super) left_out_counts: SecondaryMap<Block, u32>,
}

#[derive(Clone, Copy)]
pub(in crate::builder) struct FoldedJump {
    pub(in crate::builder) inst: Inst,
    pub(in crate::builder) operand: Value,
    pub(in crate::builder) constant: Constant,
}

#[derive(Clone, Copy)]
pub(in crate::builder) enum Constant {
    Condition(bool),
    Selector(i64),
}

impl FoldedBranches {
    pub(super) fn reset(&mut self) {
        self.jumps.clear();
        self.left_out.clear();
        self.left_out_counts.clear();
    }

    /// If the latest edge that was left out led to `skipped`, takes it to lead to `target`.
    pub(in crate::builder) fn redirect_left_out_edge(&mut self, skipped: Block, target: Block) {
        if let Some(edge) = self.left_out.last_mut().filter(|it| it.1 == skipped) {
            edge.1 = target;
        }
    }
}

impl Body<'_> {
    /// Whether a branch on a checked `condition` would fold.
    #[inline]
    pub(in crate::builder) fn folds_branch(&mut self, condition: Value) -> bool {
        self.constant_of(condition, StoredKind::Branch).is_some()
    }

    /// If a branch or switch on a checked `operand` folds, the resolved operand and its constant.
    #[inline]
    pub(in crate::builder) fn constant_of(
        &mut self,
        operand: Value,
        kind: StoredKind,
    ) -> Option<(Value, Constant)> {
        // An operand with a provisional type may yet prove invalid. Its branch is not folded, so
        // that `finish` can report the fault.
        if !self.is_folding() || self.typing.any_provisional(&[operand]) {
            return None;
        }
        let resolved = self.draft.resolve(operand);
        let (op, _) = self.draft.function().defining_op(resolved)?;
        let rules = self.draft.language_mut().folding();
        let constant = match kind {
            StoredKind::Switch => Constant::Selector(rules.as_selector(op)?),
            _ => Constant::Condition(rules.as_condition(op)?),
        };
        Some((resolved, constant))
    }

    /// Ends the block with a jump along the edge that `constant` selects. The other targets are
    /// checked all the same.
    pub(in crate::builder) fn jump_by_constant(
        &mut self,
        (operand, constant): (Value, Constant),
        edges: &[NewEdge<'_>],
    ) -> Result<(), Error> {
        self.draft.check_targets(edges.iter().map(|edge| edge.1), self.typing.provisional())?;
        let taken = match constant {
            Constant::Condition(is_true) => usize::from(!is_true),
            Constant::Selector(key) => {
                let case = edges.iter().position(|it| it.0 == Label::Case(key));
                case.unwrap_or(0)
            }
        };
        if matches!(constant, Constant::Selector(_)) && self.is_at_loop_header() {
            // `finish` may turn this jump back into a switch, and a loop's header cannot end in a
            // switch. So the jump goes in a new block.
            self.draft.check_edges(once(edges[taken].1), self.typing.provisional())?;
            self.open_past_header();
        }
        let inst = self.draft.next_inst();
        self.terminate(StoredKind::Jump, &[], once((Label::Plain, edges[taken].1)))?;

        let branches = &mut self.folding.as_mut().expect("it has found the constant").branches;
        for (_, (_, target)) in edges.iter().enumerate().filter(|it| it.0 != taken) {
            branches.left_out.push((branches.jumps.len(), target.block));
            branches.left_out_counts[target.block] += 1;
            self.draft.skip_edge(target.block);
        }
        branches.jumps.push(FoldedJump { inst, operand, constant });
        self.draft.charge(edges.len() - 1);
        Ok(())
    }
}
