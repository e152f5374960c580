//! The nest of loops among a function's blocks.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use cranelift_entity::SecondaryMap;

use super::Subject;
use crate::graph::Nest;
use crate::ir::{Block, Dialect, Function, Skeleton};

impl<D: Dialect> Function<D> {
    /// The loops among the reachable blocks, irreducible ones included.
    ///
    /// ```
    #[doc = super::example!()]
    /// let loops = function.loops();
    /// assert_eq!(loops.innermost(body), Some(head));
    /// assert_eq!(loops.blocks(head), [head, body]);
    /// assert_eq!((loops.depth(body), loops.depth(exit)), (1, 0));
    /// ```
    pub fn loops(&self) -> Loops<'_> {
        Loops::new(self)
    }
}

/// The result of [`Function::loops`].
///
/// A loop is a largest set of blocks that all reach each other. It is named by its *header*, the
/// block that comes first in [`Function::reverse_postorder`]. The loops inside it are those that
/// remain without the header.
pub struct Loops<'f> {
    /// The reachable blocks, with each loop's together and its header first.
    order: Vec<Block>,
    places: SecondaryMap<Block, Nesting>,
    subject: Subject<'f>,
}

#[derive(Clone, Copy, Default)]
struct Nesting {
    position: u32,
    /// The number of blocks in the loop that this block heads, if any.
    size: u32,
    depth: u32,
    outer: Option<Block>,
    is_irreducible: bool,
}

impl<'f> Loops<'f> {
    fn new(function: &'f Skeleton) -> Self {
        let graph = function.block_graph();
        let nest = Nest::new(&graph);
        let numbers = nest.numbers();
        let side_entries = nest.side_entries(&graph);
        let mut places = SecondaryMap::<Block, Nesting>::new();
        let mut order = vec![function.entry(); nest.postorder.len()];
        for &node in &nest.postorder {
            let block = function.handle(node);
            let Range { start, end } = &numbers[node];
            order[*start as usize] = block;
            places[block] = Nesting {
                position: *start,
                size: if nest.is_header[node] { end - start } else { 0 },
                depth: nest.depths[node] as u32,
                outer: nest.parent(node).map(|outer| function.handle(outer)),
                is_irreducible: !side_entries[node].is_empty(),
            };
        }
        Self { order, places, subject: Subject::of(function) }
    }

    /// The header of every loop, outer ones first.
    pub fn headers(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.order.iter().copied().filter(|&it| self.is_header(it))
    }

    /// Whether `block` is the header of a loop.
    #[track_caller]
    pub fn is_header(&self, block: Block) -> bool {
        self.places[self.subject.block(block)].size > 0
    }

    /// The header of the smallest loop that holds `block`.
    #[track_caller]
    pub fn innermost(&self, block: Block) -> Option<Block> {
        let own = self.is_header(block).then_some(block);
        own.or(self.places[block].outer)
    }

    /// The header of the next loop around that of `header`.
    #[track_caller]
    pub fn parent(&self, header: Block) -> Option<Block> {
        self.places[self.subject.block(header)].outer
    }

    /// The number of loops that hold `block`.
    #[track_caller]
    pub fn depth(&self, block: Block) -> usize {
        self.places[self.subject.block(block)].depth as usize
    }

    /// The blocks of a loop and of those inside it, the header first. Other blocks head none.
    #[track_caller]
    pub fn blocks(&self, header: Block) -> &[Block] {
        let Nesting { position, size, .. } = self.places[self.subject.block(header)];
        &self.order[position as usize..][..size as usize]
    }

    /// Whether `block` is among the [`blocks`](Self::blocks) of a loop, in constant time.
    #[track_caller]
    pub fn contains(&self, header: Block, block: Block) -> bool {
        let (Nesting { position, size, .. }, member) =
            (self.places[self.subject.block(header)], self.places[self.subject.block(block)]);
        member.depth > 0 && (position..position + size).contains(&member.position)
    }

    /// Whether an edge enters the loop elsewhere than at its header.
    #[track_caller]
    pub fn is_irreducible(&self, header: Block) -> bool {
        self.places[self.subject.block(header)].is_irreducible
    }
}
