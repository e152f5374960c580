//! Copying blocks, their phis, and the edges between them.
//!
//! A phi becomes a variable, which each edge's source writes and its own block reads. So the copy
//! has only the phis that it still needs. A phi stays an explicit parameter where a variable would
//! not do: if one terminator passes it two values, if it takes an exception, or if it changes the
//! type of an input.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;

use super::copier::Copier;
use super::order::{copying_order, has_handlers};
use crate::builder::Var;
use crate::draft::Draft;
use crate::ir::{Block, Dialect, Edge, Link, Merge, Value};
use crate::verify::types::fits;

#[derive(Clone, Copy, Default)]
pub(super) struct BlockState {
    /// Where the block's parameters begin in `phis`.
    pub(super) first_phi: u32,
    /// How many edges enter it from reachable blocks that have not had their turn.
    pub(super) edges_left: u32,
    /// The last edge into it that the survey has seen.
    last_edge: Link<Edge>,
    has_had_turn: bool,
    /// Whether it goes on in the block where the op or call before it has ended.
    runs_on: bool,
}

impl BlockState {
    /// Notes that the source of an edge has had its turn, and seals the block's `twin` after the last.
    #[inline]
    pub(super) fn count_edge(&mut self, draft: &mut Draft<'_>, twin: Option<Block>) {
        self.edges_left -= 1;
        if let (0, false, Some(twin)) = (self.edges_left, self.runs_on, twin) {
            draft.seal_if_unsealed(twin);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Phi {
    /// The phi will become a variable, once its block is made.
    Planned,
    Variable(Var),
    Explicit,
}

impl<S: Dialect, D: Dialect> Copier<'_, '_, S, D> {
    /// Counts each block's edges and chooses how its phis are copied. Returns the order of blocks.
    pub(super) fn survey(&mut self) -> Vec<Block> {
        let (function, order) = (self.function, copying_order(self.function));
        for &block in &order[1..] {
            self.states[block.index()].first_phi = self.phis.len() as u32;
            self.phis.extend(function.params(block).iter().map(|_| Phi::Planned));
        }
        for &block in &order {
            for &edge in function.outgoing(block) {
                self.survey_edge(block, edge);
            }
        }
        order
    }

    fn survey_edge(&mut self, source: Block, edge: Edge) {
        let (function, target) = (self.function, self.function.target(edge));
        let state = &mut self.states[target.index()];
        state.edges_left += 1;
        let args = function.args(edge);
        if args.is_empty() {
            return;
        }
        let sibling = core::mem::replace(&mut state.last_edge, edge.into()).get();
        let sibling = sibling.filter(|&it| function.source(it) == source);
        let sibling_args = sibling.map_or(args, |it| function.args(it));
        let inst = function.edge_inst(edge);
        let exception = function.exception(inst).filter(|_| has_handlers(function, inst));
        let infers = self.b.body.typing.infers_types();
        let phis = self.phis[state.first_phi as usize..].iter_mut();
        for (position, (phi, &param)) in phis.zip(function.params(target)).enumerate() {
            let arg = args[position];
            let (from, to) = (function.ty(arg), function.ty(param));
            let keeps_type = from == to || infers && fits(function.dialect(), from, to);
            if !keeps_type || arg != sibling_args[position] || Some(arg) == exception {
                *phi = Phi::Explicit;
            }
        }
    }

    #[track_caller]
    pub(super) fn copy_blocks(&mut self, order: &[Block]) -> Option<()> {
        let function = self.function;
        self.blocks.set(function.entry(), self.b.draft().current());
        self.states[function.entry().index()].runs_on = true;
        for &block in order {
            self.in_wrapper(&mut |wrapper, body, copy| wrapper.end_loops(body, copy, Some(block)))?;
            if self.may_run(block) {
                self.enter(block)?;
                self.copy_insts(block)?;
            }
            self.states[block.index()].has_had_turn = true;
            for target in function.successors(block) {
                self.states[target.index()].count_edge(self.b.draft_mut(), self.blocks.get(target));
            }
        }
        self.in_wrapper(&mut |wrapper, body, copy| wrapper.end_loops(body, copy, None))
    }

    /// Whether the copy has an edge into `block`, or may get one from a second way into its loop.
    fn may_run(&self, block: Block) -> bool {
        let (state, target) = (&self.states[block.index()], self.b.draft().function());
        let is_entered = |twin| target.incoming(twin).next().is_some();
        if state.runs_on || self.blocks.get(block).is_some_and(is_entered) {
            return true;
        }
        state.edges_left > 0 && {
            let dominators = self.dominators.get_or_init(|| self.function.dominators());
            self.function.predecessors(block).any(|source| {
                !self.states[source.index()].has_had_turn
                    && dominators.is_reachable(source)
                    && !dominators.dominates(block, source)
            })
        }
    }

    /// Goes on in the twin of `block`, and reads its phis.
    #[track_caller]
    fn enter(&mut self, block: Block) -> Option<()> {
        if self.states[block.index()].runs_on {
            return Some(());
        }
        let twin = self.twin(block);
        self.b.switch_to(twin);
        for (position, &param) in self.function.params(block).iter().enumerate() {
            if let Phi::Variable(var) = self.phi(block, position) {
                let value = self.b.read(var);
                self.values.set(param, value);
            }
        }
        self.in_wrapper(&mut |wrapper, body, copy| {
            wrapper.restate_marks(body, copy, block);
            Ok(())
        })?;
        if let Some(merge) = (self.function.merge(block)).filter(|it| it.continue_target.is_some())
        {
            self.declare(merge);
            self.b.body().mark_loop_header();
        }
        self.check()
    }

    /// Makes the current block declare the twins of what `merge` names.
    #[track_caller]
    pub(super) fn declare(&mut self, merge: Merge) {
        if self.b.body.merges.is_on() {
            let merge = Merge {
                block: self.twin(merge.block),
                continue_target: merge.continue_target.map(|it| self.twin(it)),
            };
            self.b.declare_merge(merge);
        }
    }

    /// Gives a loop of one block a continue target of its own, if a hook has made it several blocks.
    /// Only the loop's terminator goes there, so what the hook has built may leave the loop.
    #[track_caller]
    pub(super) fn keep_latch(&mut self, block: Block) {
        let is_lone_loop =
            self.function.merge(block).is_some_and(|it| it.continue_target == Some(block));
        if !is_lone_loop {
            return;
        }
        let (header, draft) = (self.twin(block), self.b.draft_mut());
        let is_whole = draft.current_block() == Some(header);
        let Some(merge) = draft.function().merge(header).filter(|_| !is_whole) else {
            return;
        };
        let latch = draft.make_block("continue");
        draft.set_merge(header, Merge { continue_target: Some(latch), ..merge });
        if !draft.has_left() {
            self.b.jump(latch);
            self.b.draft_mut().seal_and_enter(latch);
        }
    }

    pub(super) fn phi(&self, block: Block, position: usize) -> Phi {
        self.phis[self.states[block.index()].first_phi as usize + position]
    }

    /// The copy of `block`, which is made when it is first named.
    pub(super) fn twin(&mut self, block: Block) -> Block {
        if let Some(twin) = self.blocks.get(block) {
            return twin;
        }
        let (function, state) = (self.function, self.states[block.index()]);
        let twin = self.b.draft_mut().make_block(function.block_name(block).unwrap_or(""));
        self.blocks.set(block, twin);
        // If no edge is left to enter the block, it is named only as a merge or a continue target.
        // Nothing could give its phis a value, so they are not copied.
        let params = function.params(block).iter().filter(|_| state.edges_left > 0);
        for (index, &param) in (state.first_phi as usize..).zip(params) {
            if let Phi::Explicit = self.phis[index] {
                let explicit = self.add_param(twin, param);
                self.values.set(param, explicit);
            } else {
                let (name, ty) = (self.name_of(param), self.type_of(param));
                self.phis[index] = Phi::Variable(self.b.draft_mut().make_relay_var(name, ty));
            }
        }
        twin
    }

    /// Writes what `edge` passes to variables, and adds its other arguments to `args`. Returns the
    /// twin of its target. On an edge to a handler, `caught` stands for the exception.
    #[track_caller]
    pub(super) fn pass(&mut self, edge: Edge, caught: Option<Value>) -> Block {
        let target = self.function.target(edge);
        let twin = self.twin(target);
        for (position, &arg) in self.function.args(edge).iter().enumerate() {
            let param = self.function.params(target)[position];
            let caught = caught.filter(|_| self.needs_catching(edge, arg, param));
            let value = caught.unwrap_or_else(|| self.value(arg));
            match self.phi(target, position) {
                Phi::Variable(var) => self.b.write(var, value),
                _ => self.args.push(value),
            }
        }
        twin
    }

    #[track_caller]
    pub(super) fn jump_along(&mut self, edge: Edge, caught: Option<Value>) {
        self.args.clear();
        let twin = self.pass(edge, caught);
        self.b.jump(twin.with(&self.args));
    }

    /// Lets the target of an op's normal edge go on in the current block, if nothing else names it.
    pub(super) fn run_on_along(&mut self, edge: Edge) -> bool {
        let (function, target) = (self.function, self.function.target(edge));
        let (params, args) = (function.params(target), function.args(edge));
        let is_planned = |position| matches!(self.phi(target, position), Phi::Planned);
        let runs_on = self.blocks.get(target).is_none()
            && function.incoming(target).nth(1).is_none()
            && (function.merge(target)).is_none_or(|it| it.continue_target.is_none())
            && (0..params.len()).all(is_planned);
        if runs_on {
            self.states[target.index()].runs_on = true;
            self.blocks.set(target, self.b.draft().current());
            for (&param, &arg) in params.iter().zip(args) {
                let value = self.value(arg);
                self.define(param, value);
            }
        }
        runs_on
    }
}
