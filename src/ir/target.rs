//! A block with arguments, as the builder and the editor take it.

use super::{Block, Value};

/// Where an edge leads: a plain [`Block`], or one [with](Block::with) arguments.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub(crate) block: Block,
    pub(crate) args: &'a [Value],
}

impl Block {
    /// This block as a target, with an argument for each of its explicit parameters.
    pub fn with(self, args: &[Value]) -> Target<'_> {
        Target { block: self, args }
    }
}

impl From<Block> for Target<'_> {
    #[inline]
    fn from(block: Block) -> Self {
        Self { block, args: &[] }
    }
}
