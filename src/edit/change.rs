//! The primitive changes. Each keeps the editor's tables current, notes what must be checked, and
//! returns its inverse.
//!
//! Between edits, even in a transaction, every block ends in its only terminator, and every edge
//! enters a placed block with one argument for each parameter.

use alloc::{boxed::Box, vec::Vec};
use core::iter::successors;

use smallvec::SmallVec;

use super::Editor;
use super::baseline::{Baseline, Point};
use super::check::Check;
use crate::analysis::holdings::Held;
use crate::ir::{
    Anchor, Block, Definition, Dialect, Edge, Function, Inst, Label, Mark, MarkList, Merge, Span,
    StoredKind, Use, Value,
};

type Edges = SmallVec<[Edge; 8]>;

pub(super) enum Change<D: Dialect> {
    /// Puts an empty block in front of another, or last.
    PlaceBlock(Block, Option<Block>),
    UnplaceBlock(Block),
    /// Moves an instruction and those after it into an empty block, which is about to follow.
    Split {
        first: Inst,
        tail: Block,
    },
    /// Moves all of a block without incoming edges to the end of an unterminated one.
    Join {
        head: Block,
        tail: Block,
    },
    SetMerge(Block, Option<Merge>),
    /// Puts a parameter at a position, with an argument for each incoming edge.
    InsertParam(Block, usize, Value, Vec<Value>),
    RemoveParam(Block, usize),

    /// Puts an instruction into a block, in front of another or last.
    PlaceInst(Inst, Block, Option<Inst>),
    UnplaceInst(Inst),
    SetInst(Inst, StoredKind, Vec<Value>),
    SetUse(Use, Value),
    SetType(Value, D::Type),

    /// Puts an edge at a position among a terminator's.
    AttachEdge(Inst, usize, Edge),
    DetachEdge(Inst, usize),
    SwapEdges(Inst, usize, usize),
    SetTarget(Edge, Block, Vec<Value>),
    /// Puts an edge in front of another that enters the same block, or last.
    ///
    /// An edge always arrives last. Moving it there before it leaves makes undoing restore the order.
    MoveIncoming(Edge, Option<Edge>),

    SetSpan(Inst, Option<Span>),
    AnchorMarks(Anchor, MarkList),
    SetMarked(Mark, Option<Value>),
    SetBaseline(Option<Box<Baseline>>),
    SetHeld(Point, Option<Held>),
}

impl<D: Dialect> Editor<'_, D> {
    #[inline(always)]
    pub(super) fn apply(&mut self, change: Change<D>) -> Change<D> {
        match change {
            Change::PlaceBlock(block, before) => {
                self.function.skeleton.place_block(block, before);
                Change::UnplaceBlock(block)
            }
            Change::UnplaceBlock(block) => {
                let before = self.next_block(block);
                self.function.skeleton.unplace_block(block);
                Change::PlaceBlock(block, before)
            }
            Change::Split { first, tail } => self.apply_split(first, tail),
            Change::Join { head, tail } => self.apply_join(head, tail),
            Change::SetMerge(header, merge) => self.apply_merge(header, merge),
            Change::InsertParam(block, at, param, args) => {
                self.insert_param(block, at, param, args)
            }
            Change::RemoveParam(block, position) => self.remove_param(block, position),
            Change::PlaceInst(inst, block, before) => self.place_inst(inst, block, before),
            Change::UnplaceInst(inst) => self.unplace_inst(inst),
            Change::SetInst(inst, kind, operands) => {
                let old_operands = self.operands(inst).to_vec();
                self.unlist_operands(inst);
                self.function.skeleton.set_operands(inst, &operands);
                self.list_operands(inst);
                Change::SetInst(inst, self.function.skeleton.set_kind(inst, kind), old_operands)
            }
            Change::SetUse(place, value) => self.apply_use(place, value),
            Change::SetType(value, ty) => self.apply_type(value, ty),
            Change::AttachEdge(inst, position, edge) => {
                self.prepare_for_edges();
                self.function.skeleton.attach_edge(inst, position, edge);
                self.edge_positions[edge] = position as u32;
                self.list_edges(&[edge]);
                Change::DetachEdge(inst, position)
            }
            Change::DetachEdge(inst, position) => {
                self.unlist_edge(self.edges_of(inst)[position]);
                Change::AttachEdge(
                    inst,
                    position,
                    self.function.skeleton.detach_edge(inst, position),
                )
            }
            Change::SwapEdges(inst, a, b) => {
                self.function.skeleton.swap_edges(inst, a, b);
                for position in [a, b] {
                    self.edge_positions[self.function.edges_of(inst)[position]] = position as u32;
                }
                Change::SwapEdges(inst, a, b)
            }
            Change::SetTarget(edge, target, args) => {
                let inverse = Change::SetTarget(edge, self.target(edge), self.args(edge).to_vec());
                self.prepare_for_edges();
                self.unlist_edge(edge);
                self.function.skeleton.set_target(edge, target);
                self.function.skeleton.set_args(edge, &args);
                self.list_edges(&[edge]);
                inverse
            }
            Change::MoveIncoming(edge, before) => {
                Change::MoveIncoming(edge, self.function.skeleton.move_incoming(edge, before))
            }
            Change::SetSpan(inst, span) => {
                Change::SetSpan(inst, self.function.skeleton.replace_span(inst, span))
            }
            Change::AnchorMarks(anchor, list) => {
                Change::AnchorMarks(anchor, self.function.skeleton.anchor_marks(anchor, list))
            }
            Change::SetMarked(mark, value) => self.apply_marked(mark, value),
            Change::SetBaseline(baseline) => {
                Change::SetBaseline(core::mem::replace(&mut self.baseline, baseline))
            }
            Change::SetHeld(point, held) => {
                let baseline = self.baseline.as_mut().expect("it was recorded earlier");
                Change::SetHeld(point, baseline.replace(point, held))
            }
        }
    }

    /// Only the shorter part moves, here and in a join, or else splitting a long block again and
    /// again would be quadratic. If that is the front part, the blocks first trade their instructions.
    fn apply_split(&mut self, first: Inst, tail: Block) -> Change<D> {
        let head = self.inst_block(first);
        let function = &mut *self.function;
        let mut to = tail;
        let mut next = Some(first);
        let mut end = None;
        let behind = successors(next, |&it| function.next_inst(it));
        let mut both = function.insts(head).zip(behind);
        if both.any(|(ahead, _)| ahead == first) {
            function.skeleton.trade_insts(head, tail);
            to = head;
            next = function.insts(tail).next();
            end = Some(first);
        }
        while let Some(inst) = next.filter(|_| next != end) {
            next = function.next_inst(inst);
            function.skeleton.move_to_end(inst, to);
        }
        self.positions.inherit(head, tail);
        if let Some(tree) = &mut self.tree {
            tree.split(head, tail);
        }
        Change::Join { head, tail }
    }

    fn apply_join(&mut self, head: Block, tail: Block) -> Change<D> {
        let first = self.insts(tail).next().expect("a block has a terminator");
        if let Some(tree) = &mut self.tree {
            tree.join(self.function, head, tail);
        }
        let shorter = self.insts(head).zip(self.insts(tail)).count();
        if self.insts(head).nth(shorter).is_some() {
            while let Some(inst) = self.insts(tail).next() {
                self.function.skeleton.move_to_end(inst, head);
                self.positions.insert(self.function, inst);
            }
        } else {
            self.function.skeleton.trade_insts(head, tail);
            self.positions.inherit(tail, head);
            while let Some(inst) = self.insts(tail).next_back() {
                let front = self.insts(head).next();
                self.function.skeleton.unplace_inst(inst);
                self.function.skeleton.place_inst(inst, head, front);
                self.positions.insert(self.function, inst);
            }
        }
        Change::Split { first, tail }
    }

    fn apply_merge(&mut self, header: Block, merge: Option<Merge>) -> Change<D> {
        let old = self.merge(header);
        if let Some(declarers) = &mut self.declared_by {
            declarers.replace(header, old, merge);
        }
        self.function.skeleton.set_merge(header, merge);
        Change::SetMerge(header, old)
    }

    fn insert_param(
        &mut self,
        block: Block,
        position: usize,
        param: Value,
        args: Vec<Value>,
    ) -> Change<D> {
        let edges: Edges = self.incoming(block).collect();
        if position < self.params(block).len() {
            self.pending.note_shifted_args(&edges);
        }
        self.function.skeleton.insert_param(block, position, param);
        for (edge, arg) in edges.into_iter().zip(args) {
            self.uses.insert_arg(edge, self.function.args(edge), position, arg);
            self.function.skeleton.insert_arg(edge, position, arg);
            self.pending.push(Check::Use(Use::Argument(edge, position)));
        }
        self.pending.push(Check::UsesOf(param));
        Change::RemoveParam(block, position)
    }

    fn remove_param(&mut self, block: Block, position: usize) -> Change<D> {
        let param = self.function.skeleton.remove_param(block, position);
        let edges: Edges = self.incoming(block).collect();
        if position < self.params(block).len() {
            self.pending.note_shifted_args(&edges);
        }
        let mut args = Vec::with_capacity(edges.len());
        for edge in edges {
            self.uses.remove_arg(edge, self.function.args(edge), position);
            args.push(self.function.skeleton.remove_arg(edge, position));
        }
        self.pending.push(Check::UsesOf(param));
        Change::InsertParam(block, position, param, args)
    }

    fn place_inst(&mut self, inst: Inst, block: Block, before: Option<Inst>) -> Change<D> {
        let edges = Edges::from_slice(self.edges_of(inst));
        if !edges.is_empty() {
            self.prepare_for_edges();
        }
        self.function.skeleton.place_inst(inst, block, before);
        self.positions.insert(self.function, inst);
        self.list_operands(inst);
        self.suspect_results(inst);
        self.list_edges(&edges);
        Change::UnplaceInst(inst)
    }

    fn unplace_inst(&mut self, inst: Inst) -> Change<D> {
        let inverse = Change::PlaceInst(inst, self.inst_block(inst), self.next_inst(inst));
        self.unlist_operands(inst);
        for position in 0..self.edges_of(inst).len() {
            self.unlist_edge(self.edges_of(inst)[position]);
        }
        self.function.skeleton.unplace_inst(inst);
        self.suspect_results(inst);
        inverse
    }

    fn suspect_results(&mut self, inst: Inst) {
        for result in self.results(inst) {
            self.pending.push(Check::UsesOf(result));
        }
    }

    /// A terminator's results exist at the target of its first edge, and only if no other edge enters
    /// there. So a change to that edge, or another edge beside it, can break their uses.
    fn suspect_results_past(&mut self, edge: Edge) {
        let inst = self.edge_inst(edge);
        if self.edges_of(inst)[0] == edge {
            self.suspect_results(inst);
        }
    }

    fn apply_use(&mut self, place: Use, value: Value) -> Change<D> {
        let old = self.function.skeleton.set_use(place, value);
        self.uses.remove(place, old);
        self.list_use(place, value);
        if let Use::Operand(inst, _) = place
            // A typed handler may narrow only the thrown value, so a throw's edges must be checked
            // again even if the type stays.
            && (self.ty(old) != self.ty(value) || matches!(self.stored_kind(inst), StoredKind::Throw))
        {
            self.pending.push(Check::Inst(inst));
        }
        Change::SetUse(place, old)
    }

    fn apply_type(&mut self, value: Value, ty: D::Type) -> Change<D> {
        let inverse = Change::SetType(value, self.ty(value));
        self.function.set_type(value, ty);
        match self.definition(value) {
            Some(Definition::Result(inst, _)) => self.pending.push(Check::Inst(inst)),
            Some(Definition::Param(block, position)) => {
                for edge in self.function.incoming(block) {
                    self.pending.push(Check::Use(Use::Argument(edge, position)));
                }
            }
            Some(Definition::Undefined) | None => {}
        }
        for place in self.uses.of::<D>(self.function, value) {
            self.pending.push(match place {
                Use::Operand(inst, _) => Check::Inst(inst),
                Use::Argument(..) => Check::Use(place),
            });
        }
        inverse
    }
}

/// The editor's tables.
impl<D: Dialect> Editor<'_, D> {
    fn list_use(&mut self, place: Use, value: Value) {
        self.uses.add(place, value);
        self.pending.push(Check::Use(place));
    }

    fn list_operands(&mut self, inst: Inst) {
        for position in 0..self.operands(inst).len() {
            self.list_use(Use::Operand(inst, position), self.operands(inst)[position]);
        }
        self.pending.push(Check::Inst(inst));
    }

    fn unlist_operands(&mut self, inst: Inst) {
        if !self.uses.exist() {
            return;
        }
        for (position, &value) in self.function.operands(inst).iter().enumerate() {
            self.uses.remove(Use::Operand(inst, position), value);
        }
    }

    /// The tree finds what an edge breaks by how it moves, so it must exist before the edge does.
    pub(super) fn prepare_for_edges(&mut self) {
        if !self.pending.is_muted {
            self.tree();
        }
    }

    /// Adds `edges`, which must all leave one block, to the editor's tables.
    fn list_edges(&mut self, edges: &[Edge]) {
        let Some(source) = edges.first().map(|&it| self.source(it)) else {
            return;
        };
        for &edge in edges {
            // A new edge comes last among its target's. The first may have been the only one until
            // now, and then its terminator's results no longer exist in the target.
            let first = self.incoming(self.target(edge)).next();
            self.suspect_results_past(edge);
            first.into_iter().for_each(|it| self.suspect_results_past(it));
            for position in 0..self.args(edge).len() {
                self.list_use(Use::Argument(edge, position), self.args(edge)[position]);
            }
            if let Some(cases) = &mut self.cases {
                cases.extend(case_of(self.function, edge));
            }
        }
        if self.tree.is_none() {
            return;
        }
        let (tree, view) = self.tree();
        for place in tree.add_edges(&view, source, edges.iter().map(|&it| view.function.target(it)))
        {
            self.pending.push(Check::Use(place));
        }
    }

    fn unlist_edge(&mut self, edge: Edge) {
        for (position, &value) in self.function.args(edge).iter().enumerate() {
            self.uses.remove(Use::Argument(edge, position), value);
        }
        if let Some(cases) = &mut self.cases
            && let Some(case) = case_of(self.function, edge)
        {
            cases.remove(&case);
        }
        if let Some(tree) = &mut self.tree {
            tree.remove_edge_into(self.function.target(edge));
        }
    }

    pub(super) fn has_case(&mut self, switch: Inst, key: i64) -> bool {
        let function = &*self.function;
        let edges = function.blocks().flat_map(|it| function.outgoing(it));
        let all = || edges.filter_map(|&it| case_of(function, it)).collect();
        self.cases.get_or_insert_with(all).contains(&(switch, key))
    }
}

fn case_of<D: Dialect>(function: &Function<D>, edge: Edge) -> Option<(Inst, i64)> {
    match function.label(edge) {
        Label::Case(key) => Some((function.edge_inst(edge), key)),
        _ => None,
    }
}
