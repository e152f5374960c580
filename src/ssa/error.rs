//! What can go wrong in a construction on the caller's IR.

use alloc::{sync::Arc, vec::Vec};
use core::{fmt, panic::Location};

use cranelift_entity::EntityRef;

use super::Evidence;
use super::host::cast;
use super::ids::MAX_IDS;

/// A rejected call, which has changed nothing, or the undefined reads of a whole function.
#[derive(Clone)]
pub struct Error<Block, Variable> {
    /// What went wrong.
    pub kind: ErrorKind<Block, Variable>,
    /// The caller's line.
    pub location: &'static Location<'static>,
}

/// What went wrong.
#[derive(Clone)]
#[non_exhaustive]
pub enum ErrorKind<Block, Variable> {
    /// An edge would enter this block, which is sealed or is the entry.
    SealedTarget(Block),
    /// This block is sealed already.
    SealedTwice(Block),
    /// This block has more edges already than it was told to expect.
    TooManyEdges(Block),
    /// The block has branched, so its successors may have read the variable's old value.
    WriteAfterBranch(Block, Variable),
    /// These reads may precede every write of their variable.
    UndefinedReads(Vec<UndefinedRead<Block, Variable>>),
    /// [`Convert::blocks`](super::Convert::blocks) lists this block twice.
    ListedTwice(Block),
    /// [`Convert::blocks`](super::Convert::blocks) lacks this block, the entry or an edge's target.
    NotListed(Block),
    /// The construction is finished, and has not been restarted.
    Finished,
    /// An id's index is 2³⁰ − 2 or more. If the host returned it, every later call fails too.
    IdTooLarge(usize),
    /// The host has given a new phi the id of an earlier one. Every later call fails too.
    PhiIdReused(usize),
    /// The function has outgrown this [size limit](super::Ssa::set_size_limit).
    Limit(usize),
}

/// A read that some path reaches before any write.
#[derive(Clone)]
pub struct UndefinedRead<Block, Variable> {
    /// The variable that was read.
    pub variable: Variable,
    /// The block that it was read in.
    pub block: Block,
    /// The line that made the read.
    pub location: &'static Location<'static>,
    pub(super) evidence: Arc<Evidence>,
}

impl<Block: EntityRef, Variable: EntityRef> UndefinedRead<Block, Variable> {
    /// Searches for a shortest path from the entry to the read that does not write the variable.
    pub fn path(&self) -> Vec<Block> {
        let path = self.evidence.path(cast(self.variable), cast(self.block));
        path.into_iter().map(cast).collect()
    }
}

impl<Block: EntityRef, Variable: EntityRef> fmt::Display for Error<Block, Variable> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ErrorKind::SealedTarget(block) => {
                write!(f, "an edge enters block {}, which is sealed", block.index())
            }
            ErrorKind::SealedTwice(block) => write!(f, "block {} is sealed already", block.index()),
            ErrorKind::TooManyEdges(block) => {
                write!(f, "block {} has more edges already than it is to expect", block.index())
            }
            ErrorKind::WriteAfterBranch(block, variable) => {
                let (block, variable) = (block.index(), variable.index());
                write!(f, "variable {variable} is written in block {block}, which has branched")
            }
            ErrorKind::UndefinedReads(reads) => {
                return reads.iter().enumerate().try_for_each(|(position, read)| {
                    write!(f, "{}{read:?}", if position == 0 { "" } else { "\nand " })
                });
            }
            ErrorKind::ListedTwice(block) => {
                write!(f, "`blocks` lists block {} twice", block.index())
            }
            ErrorKind::NotListed(block) => {
                write!(f, "`blocks` does not list block {}", block.index())
            }
            ErrorKind::Finished => f.write_str("the function is finished; call `restart` first"),
            ErrorKind::IdTooLarge(index) => {
                write!(f, "id {index} is not below the limit of {MAX_IDS}")
            }
            ErrorKind::PhiIdReused(index) => {
                write!(f, "`new_phi` has returned id {index} for a second time")
            }
            ErrorKind::Limit(limit) => {
                write!(
                    f,
                    "the function, or one of its ids, is larger than the size limit of {limit}"
                )
            }
        }?;
        write!(f, "\n  at {}:{}", self.location.file(), self.location.line())
    }
}

impl<Block: EntityRef, Variable: EntityRef> fmt::Debug for UndefinedRead<Block, Variable> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (variable, block) = (self.variable.index(), self.block.index());
        write!(f, "variable {variable} may be read in block {block} before it is written")?;
        write!(f, "\n  read at {}:{}", self.location.file(), self.location.line())
    }
}

impl<Block: EntityRef, Variable: EntityRef> fmt::Debug for Error<Block, Variable> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<Block: EntityRef, Variable: EntityRef> core::error::Error for Error<Block, Variable> {}
