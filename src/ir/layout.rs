//! The order of blocks, of a block's instructions, and of its incoming edges.
//!
//! Each is a doubly linked list, that of instructions from its [first change](super::links). Taking a member out keeps its data, so it can be put back.

use core::ops::IndexMut;

use cranelift_entity::EntityRef;

use super::links::{InstLinks, Links};
use super::skeleton::{BlockData, EdgeData, Ends};
use super::{Block, Edge, Inst, Link, Skeleton};

impl Skeleton {
    /// Puts `block` in front of `before`, or last.
    #[inline(always)]
    pub(crate) fn place_block(&mut self, block: Block, before: Option<Block>) {
        self.blocks[block].placed = true;
        link(&mut self.blocks, &mut self.layout, block, before);
    }

    /// Takes `block` out of the order of blocks. Its instructions and edges are left as they are.
    pub(crate) fn unplace_block(&mut self, block: Block) {
        self.blocks[block].placed = false;
        unlink(&mut self.blocks, &mut self.layout, block);
    }

    /// Puts `inst` into `block`, in front of `before` or last. Its edges enter their targets.
    pub(crate) fn place_inst(&mut self, inst: Inst, block: Block, before: Option<Inst>) {
        self.link_inst(inst, block, before);
        if self.is_terminator(inst) {
            for position in 0..self.edges_of(inst).len() {
                self.link_edge(self.edges_of(inst)[position], None);
            }
        } else {
            self.set_result_homes(inst, self.list_of(block));
        }
    }

    /// Takes `inst` out of its block, and its edges out of their targets.
    pub(crate) fn unplace_inst(&mut self, inst: Inst) {
        for position in 0..self.edges_of(inst).len() {
            self.unlink_edge(self.edges_of(inst)[position]);
        }
        self.unlink_inst(inst);
        self.set_result_homes(inst, Link::NONE);
    }

    /// Moves a placed instruction to the end of `block`. Its edges keep their places.
    pub(crate) fn move_to_end(&mut self, inst: Inst, block: Block) {
        self.unlink_inst(inst);
        self.link_inst(inst, block, None);
        if !self.is_terminator(inst) {
            self.set_result_homes(inst, self.list_of(block));
        }
    }

    /// Moves `edge` in front of another into the same block, or last. Returns what followed it.
    pub(crate) fn move_incoming(&mut self, edge: Edge, before: Option<Edge>) -> Option<Edge> {
        let followed = self.edges[edge].neighbours.back.get();
        self.unlink_edge(edge);
        self.link_edge(edge, before);
        followed
    }

    /// Exchanges two of a terminator's edges.
    pub(crate) fn swap_edges(&mut self, inst: Inst, a: usize, b: usize) {
        let edges = self.edge_list(inst).unwrap_or_default();
        self.successors.get_mut(edges).swap(a, b);
    }

    /// Deletes `block` with its instructions and their edges, for good. Instructions stay packed.
    pub(crate) fn discard_block(&mut self, block: Block) {
        self.unplace_block(block);
        for position in 0..self.outgoing(block).len() {
            self.unlink_edge(self.outgoing(block)[position]);
        }
        // Going backwards finds each neighbour before it has left the block.
        let mut last = self.inst_ends(block).back;
        while let Some(inst) = last.get() {
            last = self.inst_neighbours(inst).front;
            self.insts[inst].block = Link::NONE;
            self.set_result_homes(inst, Link::NONE);
        }
        self.blocks[block].insts = 0..0;
        if let Some(links) = &mut self.links {
            links.blocks[block] = Ends::NONE;
        }
        if self.tail == block.into() {
            self.tail = Link::NONE;
        }
    }

    pub(super) fn link_inst(&mut self, inst: Inst, block: Block, before: Option<Inst>) {
        let Links { blocks, insts, .. } = self.links_mut();
        link(insts, &mut blocks[block], inst, before);
        self.insts[inst].block = self.list_of(block);
    }

    fn unlink_inst(&mut self, inst: Inst) {
        let block = self.inst_block(inst);
        let Links { blocks, insts, .. } = self.links_mut();
        unlink(insts, &mut blocks[block], inst);
        self.insts[inst].block = Link::NONE;
    }

    fn set_result_homes(&mut self, inst: Inst, home: Link<Block>) {
        for result in self.results(inst) {
            self.values[result].block = home;
        }
    }

    /// Lists `edge` among its target's incoming edges, in front of `before` or last.
    #[inline]
    pub(super) fn link_edge(&mut self, edge: Edge, before: Option<Edge>) {
        let target = Block::new(self.edges[edge].target.raw() as usize);
        link(&mut self.edges, &mut self.blocks[target].incoming, edge, before);
    }

    pub(super) fn unlink_edge(&mut self, edge: Edge) {
        let target = self.target(edge);
        unlink(&mut self.edges, &mut self.blocks[target].incoming, edge);
    }
}

trait Member<H> {
    fn neighbours(&mut self) -> &mut Ends<H>;
}

impl Member<Block> for BlockData {
    fn neighbours(&mut self) -> &mut Ends<Block> {
        &mut self.neighbours
    }
}

impl Member<Edge> for EdgeData {
    fn neighbours(&mut self) -> &mut Ends<Edge> {
        &mut self.neighbours
    }
}

impl Member<Inst> for InstLinks {
    fn neighbours(&mut self) -> &mut Ends<Inst> {
        &mut self.neighbours
    }
}

#[inline(always)]
fn link<H: EntityRef>(
    table: &mut impl IndexMut<H, Output: Member<H>>,
    list: &mut Ends<H>,
    member: H,
    before: Option<H>,
) {
    let to_previous = before.map_or(&mut list.back, |next| &mut table[next].neighbours().front);
    let previous = core::mem::replace(to_previous, member.into());
    *previous.get().map_or(&mut list.front, |it| &mut table[it].neighbours().back) = member.into();
    *table[member].neighbours() = Ends { front: previous, back: before.into() };
}

fn unlink<H: EntityRef>(
    table: &mut impl IndexMut<H, Output: Member<H>>,
    list: &mut Ends<H>,
    member: H,
) {
    let Ends { front, back } = core::mem::replace(table[member].neighbours(), Ends::NONE);
    *front.get().map_or(&mut list.front, |it| &mut table[it].neighbours().back) = back;
    *back.get().map_or(&mut list.back, |it| &mut table[it].neighbours().front) = front;
}
