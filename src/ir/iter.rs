//! The iterators that a function's queries return.
//!
//! They are named types because an opaque one keeps its borrow to the end of the statement, which
//! would forbid `editor.delete(editor.insts(block).next().unwrap())`.

use core::slice;

use cranelift_entity::EntityRef;

use super::{Block, Dialect, Edge, Function, Inst, Link};

/// The result of [`Function::blocks`].
#[derive(Clone)]
pub struct Blocks<'f, D: Dialect> {
    pub(super) function: &'f Function<D>,
    pub(super) next: Link<Block>,
}

impl<D: Dialect> Iterator for Blocks<'_, D> {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        let block = self.function.follow(self.next)?;
        self.next = self.function.blocks[block].neighbours.back;
        Some(block)
    }
}

/// The result of [`Function::incoming`].
#[derive(Clone)]
pub struct Incoming<'f, D: Dialect> {
    pub(super) function: &'f Function<D>,
    pub(super) next: Link<Edge>,
}

impl<D: Dialect> Iterator for Incoming<'_, D> {
    type Item = Edge;

    #[inline]
    fn next(&mut self) -> Option<Edge> {
        let edge = self.function.follow(self.next)?;
        self.next = self.function.edges[edge].neighbours.back;
        Some(edge)
    }
}

/// The result of [`Function::predecessors`].
#[derive(Clone)]
pub struct Predecessors<'f, D: Dialect>(pub(super) Incoming<'f, D>);

impl<D: Dialect> Iterator for Predecessors<'_, D> {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        self.0.next().map(|edge| self.0.function.source(edge))
    }
}

/// The result of [`Function::successors`].
#[derive(Clone)]
pub struct Successors<'f, D: Dialect> {
    pub(super) function: &'f Function<D>,
    pub(super) edges: slice::Iter<'f, Edge>,
}

impl<D: Dialect> Iterator for Successors<'_, D> {
    type Item = Block;

    #[inline]
    fn next(&mut self) -> Option<Block> {
        self.edges.next().map(|&edge| self.function.target(edge))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.edges.size_hint()
    }
}

/// The result of [`Function::insts`].
#[derive(Clone)]
pub struct Insts<'f, D: Dialect> {
    pub(super) function: &'f Function<D>,
    pub(super) front: Link<Inst>,
    pub(super) back: Link<Inst>,
}

impl<D: Dialect> Insts<'_, D> {
    pub(crate) fn is_done(&self) -> bool {
        !self.front.is_some()
    }

    fn end_if_last(&mut self) -> bool {
        let is_last = self.front == self.back;
        if is_last {
            (self.front, self.back) = (Link::NONE, Link::NONE);
        }
        is_last
    }
}

impl<D: Dialect> Iterator for Insts<'_, D> {
    type Item = Inst;

    #[inline]
    fn next(&mut self) -> Option<Inst> {
        let inst = self.function.follow(self.front)?;
        if !self.end_if_last() {
            self.front = match &self.function.links {
                Some(links) => links.insts[inst].neighbours.back,
                None => Inst::new(inst.index() + 1).into(),
            };
        }
        Some(inst)
    }
}

impl<D: Dialect> DoubleEndedIterator for Insts<'_, D> {
    fn next_back(&mut self) -> Option<Inst> {
        let inst = self.function.follow(self.back)?;
        if !self.end_if_last() {
            self.back = self.function.inst_neighbours(inst).front;
        }
        Some(inst)
    }
}
