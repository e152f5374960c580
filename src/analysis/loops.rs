//! The nest of loops, by Havlak's algorithm in Ramalingam's near-linear form (1999).

use alloc::{vec, vec::Vec};
use core::marker::PhantomData;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::depth_first::DepthFirst;
use crate::ir::{Block, Dialect, Edge, Function};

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
        let search = DepthFirst::of(self);
        Loops::new(&search, &Nest::new(self, &search))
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
    places: SecondaryMap<Block, Place>,
    function: PhantomData<&'f ()>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    position: u32,
    /// The number of blocks in the loop that this block heads, if any.
    size: u32,
    depth: u32,
    outer: Option<Block>,
    is_irreducible: bool,
}

impl Loops<'_> {
    fn new(search: &DepthFirst, nest: &Nest) -> Self {
        let mut places = SecondaryMap::<Block, Place>::new();
        let mut order = search.preorder.clone();
        // The next free position in each loop, and outside all loops.
        let (mut free, mut free_outside) = (SecondaryMap::<Block, u32>::new(), 0);
        for &block in search.postorder.iter().rev() {
            let node = &nest.nodes[block];
            let next = node.outer.map_or(&mut free_outside, |it| &mut free[it]);
            let position = core::mem::replace(next, *next + node.inner_blocks + 1);
            free[block] = position + 1;
            order[position as usize] = block;
            let outer_depth = node.outer.map_or(0, |it| places[it].depth);
            places[block] = Place {
                position,
                size: node.inner_blocks + u32::from(node.is_header),
                depth: outer_depth + u32::from(node.is_header),
                outer: node.outer,
                is_irreducible: node.is_irreducible,
            };
        }
        Self {
            order,
            places,
            function: PhantomData,
        }
    }

    /// The header of every loop, outer ones first.
    pub fn headers(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.order.iter().copied().filter(|&it| self.is_header(it))
    }

    /// Whether `block` is the header of a loop.
    pub fn is_header(&self, block: Block) -> bool {
        self.places[block].size > 0
    }

    /// The header of the smallest loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<Block> {
        let own = self.is_header(block).then_some(block);
        own.or(self.places[block].outer)
    }

    /// The header of the next loop around that of `header`.
    pub fn parent(&self, header: Block) -> Option<Block> {
        self.places[header].outer
    }

    /// The number of loops that hold `block`.
    pub fn depth(&self, block: Block) -> usize {
        self.places[block].depth as usize
    }

    /// The blocks of a loop and of those inside it, the header first. Other blocks head none.
    pub fn blocks(&self, header: Block) -> &[Block] {
        let Place { position, size, .. } = self.places[header];
        &self.order[position as usize..][..size as usize]
    }

    /// Whether `block` is among the [`blocks`](Self::blocks) of a loop, in constant time.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        let (Place { position, size, .. }, member) = (self.places[header], self.places[block]);
        member.depth > 0 && (position..position + size).contains(&member.position)
    }

    /// Whether an edge enters the loop elsewhere than at its header.
    pub fn is_irreducible(&self, header: Block) -> bool {
        self.places[header].is_irreducible
    }
}

/// Which loop holds each block, found by collapsing loops into their headers from the inside out.
pub(super) struct Nest {
    pub(super) nodes: SecondaryMap<Block, Node>,
    /// The header of the outermost loop that each edge enters, or else its target. An edge that
    /// goes back to a header has none.
    pub(super) entered: SecondaryMap<Edge, Option<Block>>,
}

#[derive(Clone, Default)]
pub(super) struct Node {
    pub(super) outer: Option<Block>,
    pub(super) is_header: bool,
    is_irreducible: bool,
    inner_blocks: u32,
    /// Leads towards the outermost header so far.
    collapsed_into: Option<Block>,
    /// The sources of the edges into this block or its loop that have been taken up so far.
    sources: SmallVec<[Block; 2]>,
    /// The least and greatest number of a block with an edge into this block or its loop.
    source_numbers: (u32, u32),
}

impl Nest {
    pub(super) fn new<D: Dialect>(function: &Function<D>, search: &DepthFirst) -> Self {
        let mut nest = Self {
            nodes: SecondaryMap::new(),
            entered: SecondaryMap::new(),
        };
        let mut edges = edges_by_common_ancestor(function, search);
        for (number, &block) in search.preorder.iter().enumerate().rev() {
            let mut latches = Vec::new();
            while let Some((_, edge)) = edges.pop_if(|&mut (it, _)| it as usize == number) {
                let (source, target) = (function.source(edge), function.target(edge));
                if target == block {
                    latches.push(source);
                } else {
                    let entered = nest.outermost(target);
                    nest.entered[edge] = Some(entered);
                    nest.nodes[entered].sources.push(source);
                }
            }
            let inner = nest.collapse(block, latches, search);
            let sources = function.predecessors(block);
            let numbers = sources.filter(|&it| search.has_met(it));
            nest.nodes[block].source_numbers = numbers
                .map(|it| (search.number(it), search.number(it)))
                .fold(inner, span_both);
        }
        nest
    }

    /// Gives `header` all that reaches one of `pending`. Returns the span of their sources' numbers.
    fn collapse(
        &mut self,
        header: Block,
        mut pending: Vec<Block>,
        search: &DepthFirst,
    ) -> (u32, u32) {
        let subtree = search.subtree(header);
        let (mut numbers, mut inner_blocks) = ((subtree.start, subtree.start), 0);
        self.nodes[header].is_header = !pending.is_empty();
        while let Some(block) = pending.pop() {
            let member = self.outermost(block);
            if member != header {
                let node = &mut self.nodes[member];
                (node.outer, node.collapsed_into) = (Some(header), Some(header));
                pending.extend(core::mem::take(&mut node.sources));
                numbers = span_both(numbers, node.source_numbers);
                inner_blocks += node.inner_blocks + 1;
            }
        }
        let node = &mut self.nodes[header];
        node.is_irreducible = !subtree.contains(&numbers.0) || !subtree.contains(&numbers.1);
        node.inner_blocks = inner_blocks;
        numbers
    }

    fn outermost(&mut self, mut block: Block) -> Block {
        while let Some(above) = self.nodes[block].collapsed_into {
            let next = self.nodes[above].collapsed_into.unwrap_or(above);
            self.nodes[block].collapsed_into = Some(next);
            block = next;
        }
        block
    }
}

fn span_both(a: (u32, u32), b: (u32, u32)) -> (u32, u32) {
    (a.0.min(b.0), a.1.max(b.1))
}

/// The edges, sorted by the number of the nearest common ancestor of their ends.
///
/// No loop below that ancestor holds both ends. Setting an edge aside until then spares passing it
/// from loop to loop, which is quadratic in a deep irreducible nest.
fn edges_by_common_ancestor<D: Dialect>(
    function: &Function<D>,
    search: &DepthFirst,
) -> Vec<(u32, Edge)> {
    let (mut edges, mut ancestors) = (Vec::new(), vec![]);
    for &block in &search.preorder {
        let own = search.subtree(block);
        while ancestors
            .pop_if(|it: &mut core::ops::Range<u32>| it.end <= own.start)
            .is_some()
        {}
        ancestors.push(own);
        for &edge in function.outgoing(block) {
            let target = search.number(function.target(edge));
            let shared = ancestors.partition_point(|it| it.contains(&target));
            edges.push((ancestors[shared - 1].start, edge));
        }
    }
    edges.sort_unstable();
    edges
}
