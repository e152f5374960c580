//! Handing all of a block's instructions to another block at once.
//!
//! An instruction and its results record the number of their *instruction list*, and not that of
//! their block. Each block has the list of its own index until it trades lists with another block.
//! So cutting a block in two needs to move only the shorter part.

use cranelift_entity::EntityRef;

use super::{Block, Link, Skeleton};

impl Skeleton {
    /// Exchanges the instructions of two blocks, in constant time. Their parameters stay.
    pub(crate) fn trade_insts(&mut self, a: Block, b: Block) {
        let links = self.links_mut();
        (links.blocks[a], links.blocks[b]) = (links.blocks[b], links.blocks[a]);
        let lists = &mut links.lists;
        lists.trade(lists.image(a.index), lists.image(b.index));
    }

    pub(super) fn list_of(&self, block: Block) -> Link<Block> {
        let links = self.links.as_ref();
        let list = links.map_or(block.index, |it| it.lists.image(block.index));
        Block::new(list as usize).into()
    }

    #[inline]
    pub(super) fn block_in(&self, list: Link<Block>) -> Option<Block> {
        let (links, list) = (self.links.as_ref(), list.get()?.index);
        Some(self.handle(links.map_or(list, |it| it.lists.origin(list)) as usize))
    }
}
