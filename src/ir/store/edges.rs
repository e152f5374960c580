//! Making edges, and changing their targets and arguments.

use alloc::vec::Vec;
use core::hint::select_unpredictable as select;

use cranelift_entity::EntityRef;

use crate::ir::pool::List;
use crate::ir::skeleton::{EdgeData, Ends};
use crate::ir::{Block, Edge, Inst, Label, Link, Skeleton, Ty, Value};

impl Skeleton {
    /// Gives a new terminator all its edges, which get consecutive indices.
    pub(crate) fn make_edges<'a>(
        &mut self,
        inst: Inst,
        targets: impl Iterator<Item = (Label<Ty>, Block, &'a [Value])>,
    ) {
        if inst.index() + 1 != self.insts.len() {
            self.links_mut();
        }
        let first = self.successors.len();
        for (label, target, args) in targets {
            let edge = self.make_edge(label, target, args);
            self.successors.push(edge);
            self.edges[edge].inst = inst.into();
            if self.insts[inst].block.is_some() {
                self.link_edge(edge, None);
            }
        }
        let edges = Some(List::between(first, self.successors.len()));
        match &mut self.links {
            Some(links) => links.insts[inst].edges = edges,
            None => self.repack_kind(inst, self.stored_kind(inst), edges),
        }
    }

    /// Gives one more edge to the terminator that [`push_inst`](Self::push_inst) has just made.
    #[inline(always)]
    pub(crate) fn push_edge(&mut self, label: Label<Ty>, target: Block, args: &[Value]) {
        let (edge, inst) = (self.edges.next_id(), Inst::new(self.insts.len() - 1));
        let incoming = &mut self.blocks[target].incoming;
        let previous = core::mem::replace(&mut incoming.back, edge.into());
        // Whether this is the first edge is hard to predict, so there is no branch on it. The
        // first edge is its own previous one for a moment.
        incoming.front = select(previous.is_some(), incoming.front, edge.into());
        let neighbours = Ends { front: previous, back: Link::NONE };
        self.store_edge(inst.into(), neighbours, (label, target, args));
        let before = Edge::new(previous.raw().min(edge.index) as usize);
        self.edges[before].neighbours.back = select(previous.is_some(), edge.into(), Link::NONE);
        self.successors.push(Edge::of(edge.index, self.owner()));
        self.count_packed_edge(inst);
        if let Some(links) = &mut self.links {
            core::hint::cold_path();
            let (count, end) =
                (links.insts[inst].edges.map_or(0, List::len), self.successors.len());
            links.insts[inst].edges = Some(List::between(end - count as u32 - 1, end));
        }
    }

    /// Makes an edge that leaves no terminator yet.
    pub(crate) fn make_edge(&mut self, label: Label<Ty>, target: Block, args: &[Value]) -> Edge {
        self.store_edge(Link::NONE, Ends::NONE, (label, target, args));
        self.handle(self.edges.len() - 1)
    }

    #[inline(always)]
    fn store_edge(
        &mut self,
        inst: Link<Inst>,
        neighbours: Ends<Edge>,
        (label, target, args): (Label<Ty>, Block, &[Value]),
    ) {
        let args = if args.is_empty() { List::default() } else { self.add_args(args) };
        let (label, target) = (self.add_label(label), target.into());
        self.edges.push(EdgeData { inst, target, neighbours, args, label });
    }

    /// Puts `edge` at `position` among the edges of the placed terminator `inst`.
    pub(crate) fn attach_edge(&mut self, inst: Inst, position: usize, edge: Edge) {
        let edge = self.handle(edge.index());
        let mut edges = self.links_mut().insts[inst].edges.unwrap_or_default();
        self.successors.insert(&mut edges, position, edge);
        self.links_mut().insts[inst].edges = Some(edges);
        self.edges[edge].inst = inst.into();
        self.link_edge(edge, None);
    }

    /// Undoes [`attach_edge`](Self::attach_edge).
    pub(crate) fn detach_edge(&mut self, inst: Inst, position: usize) -> Edge {
        let mut edges = self.links_mut().insts[inst].edges.unwrap_or_default();
        let edge = self.successors.remove(&mut edges, position);
        self.links_mut().insts[inst].edges = Some(edges);
        self.unlink_edge(edge);
        self.edges[edge].inst = Link::NONE;
        edge
    }

    /// Redirects an edge of a placed terminator. Its arguments are left as they are.
    pub(crate) fn set_target(&mut self, edge: Edge, target: Block) {
        self.unlink_edge(edge);
        self.edges[edge].target = target.into();
        self.link_edge(edge, None);
    }

    pub(crate) fn set_label(&mut self, edge: Edge, label: Label<Ty>) {
        self.edges[edge].label = self.add_label(label);
    }

    pub(crate) fn set_args(&mut self, edge: Edge, args: &[Value]) {
        self.args.free(&mut self.edges[edge].args);
        self.edges[edge].args = self.add_args(args);
    }

    /// Appends arguments, and leaves no spare capacity.
    #[inline(always)]
    pub(crate) fn append_args(&mut self, edge: Edge, args: impl ExactSizeIterator<Item = Value>) {
        let args = self.ownership.adopt(args);
        let list = &mut self.edges[edge].args;
        self.args.append(list, args);
        self.ownership.correct(self.args.get_mut(*list));
    }

    /// Appends arguments to each edge into `block`, given its position among them.
    #[inline]
    pub(crate) fn append_args_to_each<I: ExactSizeIterator<Item = Value>>(
        &mut self,
        block: Block,
        args: impl Fn(usize) -> I,
    ) {
        let (mut next, mut position) = (self.blocks[block].incoming.front, 0);
        while let Some(edge) = next.get() {
            self.append_args(edge, args(position));
            next = self.edges[edge].neighbours.back;
            position += 1;
        }
    }

    /// An undefined argument for each parameter of `block`, for an edge that is never taken.
    pub(crate) fn undefined_args(&mut self, block: Block) -> Vec<Value> {
        let positions = 0..self.params(block).len();
        positions.map(|it| self.undefined(self.ty(self.params(block)[it]))).collect()
    }

    /// Reserves capacity for this many more parameters and arguments.
    pub(crate) fn reserve_phis(&mut self, params: usize, args: usize) {
        self.params.reserve(params);
        self.args.reserve(args);
    }

    pub(crate) fn insert_arg(&mut self, edge: Edge, position: usize, value: Value) {
        let value = self.handle(value.index());
        self.args.insert(&mut self.edges[edge].args, position, value);
    }

    pub(crate) fn remove_arg(&mut self, edge: Edge, position: usize) -> Value {
        self.args.remove(&mut self.edges[edge].args, position)
    }

    #[inline(never)]
    fn add_args(&mut self, args: &[Value]) -> List {
        let list = self.args.add(self.ownership.adopt(args.iter().copied()));
        self.ownership.correct(self.args.get_mut(list));
        list
    }

    #[inline]
    fn add_label(&mut self, label: Label<Ty>) -> u32 {
        if matches!(label, Label::Plain) {
            return u32::MAX;
        }
        self.labels.push(label);
        self.labels.len() as u32 - 1
    }
}
