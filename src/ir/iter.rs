//! The iterators that a function's queries return.
//!
//! They are named types because an opaque one keeps its borrow to the end of the statement, which
//! would forbid `editor.delete(editor.insts(block).next().unwrap())`.

use core::{marker::PhantomData, slice};

use cranelift_entity::EntityRef;

use super::{Block, Edge, Inst, Link, Skeleton};

/// The result of [`Function::blocks`](crate::Function::blocks).
#[derive(Clone)]
pub struct Blocks<'f, D> {
    function: &'f Skeleton,
    dialect: PhantomData<&'f D>,
    next: Link<Block>,
}

impl<D> Iterator for Blocks<'_, D> {
    type Item = Block;

    #[inline]
    fn next(&mut self) -> Option<Block> {
        let block = self.function.follow(self.next)?;
        self.next = self.function.blocks[block].neighbours.back;
        Some(block)
    }
}

/// The result of [`Function::incoming`](crate::Function::incoming).
#[derive(Clone)]
pub struct Incoming<'f, D> {
    function: &'f Skeleton,
    dialect: PhantomData<&'f D>,
    next: Link<Edge>,
}

impl<D> Iterator for Incoming<'_, D> {
    type Item = Edge;

    #[inline]
    fn next(&mut self) -> Option<Edge> {
        let edge = self.function.follow(self.next)?;
        self.next = self.function.edges[edge].neighbours.back;
        Some(edge)
    }
}

/// The result of [`Function::predecessors`](crate::Function::predecessors).
#[derive(Clone)]
pub struct Predecessors<'f, D>(pub(super) Incoming<'f, D>);

impl<D> Iterator for Predecessors<'_, D> {
    type Item = Block;

    #[inline]
    fn next(&mut self) -> Option<Block> {
        self.0.next().map(|edge| self.0.function.source(edge))
    }
}

/// The result of [`Function::successors`](crate::Function::successors).
#[derive(Clone)]
pub struct Successors<'f, D> {
    function: &'f Skeleton,
    dialect: PhantomData<&'f D>,
    edges: slice::Iter<'f, Edge>,
}

impl<D> Iterator for Successors<'_, D> {
    type Item = Block;

    #[inline]
    fn next(&mut self) -> Option<Block> {
        self.edges.next().map(|&edge| self.function.target(edge))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.edges.size_hint()
    }
}

/// The result of [`Function::insts`](crate::Function::insts).
#[derive(Clone)]
pub struct Insts<'f, D> {
    function: &'f Skeleton,
    dialect: PhantomData<&'f D>,
    front: Link<Inst>,
    back: Link<Inst>,
}

impl<D> Insts<'_, D> {
    pub(crate) fn is_done(&self) -> bool {
        !self.front.is_some()
    }

    fn end_if_last(&mut self) -> bool {
        let is_last = self.front == self.back;
        if is_last {
            self.front = Link::NONE;
            self.back = Link::NONE;
        }
        is_last
    }
}

impl<D> Iterator for Insts<'_, D> {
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

impl<D> DoubleEndedIterator for Insts<'_, D> {
    fn next_back(&mut self) -> Option<Inst> {
        let inst = self.function.follow(self.back)?;
        if !self.end_if_last() {
            self.back = self.function.inst_neighbours(inst).front;
        }
        Some(inst)
    }
}

/// A skeleton makes each iterator for no dialect, and a function's query passes it on for its own.
macro_rules! constructors {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        impl<'f> $name<'f, ()> {
            #[inline(always)]
            pub(super) fn new(function: &'f Skeleton, $($field: $ty),*) -> Self {
                Self { function, dialect: PhantomData, $($field),* }
            }

            #[inline(always)]
            pub(super) fn of_dialect<D>(self) -> $name<'f, D> {
                $name { function: self.function, dialect: PhantomData, $($field: self.$field),* }
            }
        }
    )*};
}

constructors! {
    Blocks { next: Link<Block> }
    Incoming { next: Link<Edge> }
    Successors { edges: slice::Iter<'f, Edge> }
    Insts { front: Link<Inst>, back: Link<Inst> }
}

impl<'f> Predecessors<'f, ()> {
    #[inline(always)]
    pub(super) fn of_dialect<D>(self) -> Predecessors<'f, D> {
        Predecessors(self.0.of_dialect())
    }
}
