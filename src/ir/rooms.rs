//! Handing all of a block's instructions to another block at once.
//!
//! An instruction and its results record a *room*, not a block. Each block has the room of its own
//! index until it trades with another. So cutting a block in two need move only the shorter part.

use cranelift_entity::EntityRef;

use super::{Block, Dialect, Function, Link};

impl<D: Dialect> Function<D> {
    /// Exchanges the instructions of two blocks, in constant time. Their parameters stay.
    pub(crate) fn trade_insts(&mut self, a: Block, b: Block) {
        let links = self.links_mut();
        (links.blocks[a], links.blocks[b]) = (links.blocks[b], links.blocks[a]);
        let rooms = &mut links.rooms;
        rooms.trade(rooms.image(a.index), rooms.image(b.index));
    }

    pub(super) fn room_of(&self, block: Block) -> Link<Block> {
        let links = self.links.as_ref();
        let room = links.map_or(block.index, |it| it.rooms.image(block.index));
        Block::new(room as usize).into()
    }

    #[inline]
    pub(super) fn block_in(&self, room: Link<Block>) -> Option<Block> {
        let (links, room) = (self.links.as_ref(), room.get()?.index);
        Some(self.handle(links.map_or(room, |it| it.rooms.origin(room)) as usize))
    }
}
