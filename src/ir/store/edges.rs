//! Making edges, and changing their targets and arguments.

use cranelift_entity::EntityRef;

use crate::ir::function::{EdgeData, Ends};
use crate::ir::pool::List;
use crate::ir::{Block, Dialect, Edge, Function, Inst, Label, Link, Value};

impl<D: Dialect> Function<D> {
    /// Gives a new terminator all its edges, which get consecutive indices.
    #[inline(always)]
    pub(crate) fn make_edges<'a>(
        &mut self,
        inst: Inst,
        targets: impl Iterator<Item = (Label<D::Type>, Block, &'a [Value])>,
    ) {
        let (first, owner) = (self.edges.len() as u32, self.owner);
        let (exit, is_placed) = (self.insts[inst].exit, self.insts[inst].block.is_some());
        for (label, target, args) in targets {
            // Linking by hand writes the new entry once.
            let (edge, mut neighbours) = (self.edges.next_key(), Ends::NONE);
            if is_placed {
                neighbours.front = self.blocks[target].incoming.extend_to(edge);
                if let Some(previous) = neighbours.front.get() {
                    self.edges[previous].neighbours.back = edge.into();
                }
            }
            self.push_edge(inst.into(), neighbours, (label, target, args));
        }
        let edges = (first..self.edges.len() as u32).map(|index| Edge::of(index, owner));
        self.exits[exit as usize] = self.successors.add(edges);
    }

    /// Makes an edge that leaves no terminator yet.
    pub(crate) fn make_edge(
        &mut self,
        label: Label<D::Type>,
        target: Block,
        args: &[Value],
    ) -> Edge {
        self.push_edge(Link::NONE, Ends::NONE, (label, target, args));
        self.handle(self.edges.len() - 1)
    }

    #[inline(always)]
    fn push_edge(
        &mut self,
        inst: Link<Inst>,
        neighbours: Ends<Edge>,
        (label, target, args): (Label<D::Type>, Block, &[Value]),
    ) {
        let args = if args.is_empty() {
            List::default()
        } else {
            self.add_uses(args)
        };
        let (label, target) = (self.add_label(label), target.into());
        self.edges.push(EdgeData {
            inst,
            target,
            neighbours,
            args,
            label,
        });
    }

    /// Puts `edge` at `position` among the edges of the placed terminator `inst`.
    pub(crate) fn attach_edge(&mut self, inst: Inst, position: usize, edge: Edge) {
        let (exit, edge) = (self.insts[inst].exit as usize, self.handle(edge.index()));
        self.successors
            .insert(&mut self.exits[exit], position, edge);
        self.edges[edge].inst = inst.into();
        self.link_edge(edge, None);
    }

    /// Undoes [`attach_edge`](Self::attach_edge).
    pub(crate) fn detach_edge(&mut self, inst: Inst, position: usize) -> Edge {
        let exit = self.insts[inst].exit as usize;
        let edge = self.successors.remove(&mut self.exits[exit], position);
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

    pub(crate) fn set_args(&mut self, edge: Edge, args: &[Value]) {
        self.uses.free(&mut self.edges[edge].args);
        self.edges[edge].args = self.add_uses(args);
    }

    /// Appends arguments, with no room to spare.
    #[inline]
    pub(crate) fn append_args(&mut self, edge: Edge, args: impl ExactSizeIterator<Item = Value>) {
        let owner = self.owner;
        let args = args.map(|it| Value::of(it.index, owner));
        self.uses.append(&mut self.edges[edge].args, args);
    }

    pub(crate) fn insert_arg(&mut self, edge: Edge, position: usize, value: Value) {
        let value = self.handle(value.index());
        self.uses
            .insert(&mut self.edges[edge].args, position, value);
    }

    pub(crate) fn remove_arg(&mut self, edge: Edge, position: usize) -> Value {
        self.uses.remove(&mut self.edges[edge].args, position)
    }

    #[inline]
    fn add_label(&mut self, label: Label<D::Type>) -> u32 {
        if matches!(label, Label::Plain) {
            return u32::MAX;
        }
        self.labels.push(label);
        self.labels.len() as u32 - 1
    }
}
