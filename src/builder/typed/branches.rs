//! Branches and switches on constants, which become jumps.
//!
//! Declared constructs need some shapes that a jump cannot give. Since a header may declare its
//! merge at any time, `finish` is what restores those.

use alloc::vec::Vec;
use core::cell::LazyCell;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::builder::{Builder, Caller};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Function, Inst, Kind, Label, StoredKind, Target, Value};
use crate::types::fold::definition;

pub(super) type BranchHook<D, Op = <D as Dialect>::Op, Type = <D as Dialect>::Type> =
    fn(
        &mut Builder<D>,
        StoredKind<Op, Type>,
        Value,
        &[(Label<Type>, Target<'_>)],
        Caller,
    ) -> Result<bool, Error>;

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
enum Constant {
    Condition(bool),
    Selector(i64),
}

impl FoldedBranches {
    pub(super) fn reset(&mut self) {
        self.jumps.clear();
        self.left_out.clear();
        self.left_out_counts.clear();
    }

    /// A declared loop must have a back edge, even one that is never taken.
    fn restore_back_edges<D: Dialect>(&self, function: &mut Function<D>) {
        let dominators = LazyCell::new(|| function.dominators());
        let is_back_edge = |&&(jump, header): &&(usize, Block)| {
            let inst = self.jumps[jump].inst;
            function.contains(inst)
                && function.contains(header)
                && function
                    .merge(header)
                    .is_some_and(|it| it.continue_target.is_some())
                && function.target(function.edges_of(inst)[0]) != header
                && dominators.dominates(header, function.inst_block(inst))
        };
        let mut back_edges: Vec<_> = self.left_out.iter().filter(is_back_edge).collect();
        drop(dominators);
        back_edges.dedup_by_key(|it| it.0);
        for &(jump, header) in back_edges {
            let args: Vec<Value> = (0..function.params(header).len())
                .map(|position| function.undefined(function.ty(function.params(header)[position])))
                .collect();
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
            let Some(merge) = function
                .merge(header)
                .filter(|it| it.continue_target.is_none())
            else {
                continue;
            };
            match jump.constant {
                // Any construct in the case may break to the merge.
                Constant::Selector(_) => jump.restore(function, None),
                Constant::Condition(_) if is_target_of_fork(function, merge.block) => {
                    let taken = function.edges_of(jump.inst)[0];
                    let (target, args) = (function.target(taken), function.args(taken).to_vec());
                    jump.restore(function, Some(target.with(&args)));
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
    let mut sources = function
        .incoming(merge)
        .map(|edge| function.edge_inst(edge));
    sources.any(|inst| !matches!(function.kind(inst), Kind::Jump))
}

impl<D: Dialect> Builder<D> {
    /// Ends the block with a jump if `operand` decides which edge is taken, and returns whether it
    /// did. The other targets are checked all the same.
    #[cold]
    #[inline(never)]
    pub(in crate::builder) fn fold_branch<'a>(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operand: Value,
        targets: impl Iterator<Item = (Label<D::Type>, Target<'a>)>,
        at: Caller,
    ) -> Result<bool, Error> {
        let Some(folding) = self.folding().filter(|it| it.is_on()) else {
            return Ok(false);
        };
        let targets: SmallVec<[_; 2]> = targets.collect();
        (folding.hooks.branch)(self, kind, operand, &targets, at)
    }

    pub(super) fn jump_if_constant(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operand: Value,
        targets: &[(Label<D::Type>, Target<'_>)],
        at: Caller,
    ) -> Result<bool, Error> {
        let Some((operand, constant)) = self.as_constant(operand, kind) else {
            return Ok(false);
        };
        self.check_targets(targets.iter().copied(), at)?;
        let taken = match constant {
            Constant::Condition(is_true) => usize::from(!is_true),
            Constant::Selector(key) => targets
                .iter()
                .position(|it| it.0 == Label::Case(key))
                .unwrap_or(0),
        };
        self.try_jump(targets[taken].1, at)?;

        for (_, (_, target)) in targets.iter().enumerate().filter(|it| it.0 != taken) {
            self.leave_out_edge(target.block);
        }
        let inst = self
            .function
            .terminator(self.current)
            .expect("it has jumped");
        let jump = FoldedJump {
            inst,
            operand,
            constant,
        };
        self.folding_mut().branches.jumps.push(jump);
        Ok(true)
    }

    fn as_constant(
        &mut self,
        operand: Value,
        kind: StoredKind<D::Op, D::Type>,
    ) -> Option<(Value, Constant)> {
        let resolved = self.resolve(operand);
        // An operand that may prove invalid must stay, to be reported.
        let folding = self
            .folding()
            .filter(|_| !self.any_provisional(&[operand]))?;
        let (op, _) = definition(&self.function, resolved)?;
        let constant = match kind {
            StoredKind::Switch => {
                Constant::Selector((folding.hooks.as_selector)(self.dialect(), op)?)
            }
            _ => Constant::Condition((folding.hooks.as_condition)(self.dialect(), op)?),
        };
        Some((resolved, constant))
    }

    fn leave_out_edge(&mut self, block: Block) {
        let branches = &mut self.folding_mut().branches;
        branches.left_out.push((branches.jumps.len(), block));
        branches.left_out_counts[block] += 1;
        if let Some(room) = self.engine.edges_until_seal(block.index) {
            let count = self.engine.edge_count(block.index) + room - 1;
            let (engine, mut host) = self.engine_and_host();
            engine.seal_after(&mut host, block.index, count);
        }
    }

    /// How many edges into `block` folding has left out.
    #[inline]
    pub(in crate::builder) fn edges_left_out(&self, block: Block) -> u32 {
        self.folding()
            .map_or(0, |it| it.branches.left_out_counts[block])
    }

    pub(super) fn restore_constructs(&mut self) {
        if let Some(folding) = self.typed.as_ref().and_then(|it| it.folding.as_ref()) {
            folding.branches.restore_back_edges(&mut self.function);
            folding.branches.restore_headers(&mut self.function);
        }
    }
}
