//! What can go wrong in a construction on the caller's IR.

use alloc::{format, string::String, sync::Arc, vec::Vec};
use core::{fmt, panic::Location};

use cranelift_entity::EntityRef;

use super::host::cast;
use super::ids::MAX_IDS;
use super::{Evidence, Refusal};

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

impl Refusal {
    /// The same refusal, in the caller's ids.
    pub(crate) fn into_kind<Block: EntityRef, Variable>(self) -> ErrorKind<Block, Variable> {
        match self {
            Self::SealedTarget(block) => ErrorKind::SealedTarget(cast(block)),
            Self::SealedTwice(block) => ErrorKind::SealedTwice(cast(block)),
            Self::TooManyEdges(block, _) => ErrorKind::TooManyEdges(cast(block)),
        }
    }
}

impl<Block: EntityRef, Variable: EntityRef> ErrorKind<Block, Variable> {
    /// The kind and the message that every builder reports for this, where `name` names a block.
    #[cold]
    pub(crate) fn explain(&self, name: &dyn Fn(Block) -> String) -> (crate::ErrorKind, String) {
        use crate::ErrorKind::{
            AfterTerminator, DuplicateDefinition, ForeignHandle, Limit, Misuse, SealedTarget,
        };
        match *self {
            Self::SealedTarget(block) => {
                (SealedTarget, format!("an edge enters {}, which is sealed", name(block)))
            }
            Self::SealedTwice(block) => (Misuse, format!("{} is sealed already", name(block))),
            Self::TooManyEdges(block) => {
                let block = name(block);
                (SealedTarget, format!("{block} has more edges already than it is to expect"))
            }
            Self::WriteAfterBranch(block, variable) => {
                let block = name(block);
                let variable = variable.index();
                let message =
                    format!("variable {variable} is written in {block}, which has branched");
                (AfterTerminator, message)
            }
            Self::UndefinedReads(ref reads) => {
                let reads: Vec<_> = reads.iter().map(|read| format!("{read:?}")).collect();
                (crate::ErrorKind::UndefinedRead, reads.join("\nand "))
            }
            Self::ListedTwice(block) => {
                (DuplicateDefinition, format!("`blocks` lists {} twice", name(block)))
            }
            Self::NotListed(block) => {
                (ForeignHandle, format!("`blocks` does not list {}", name(block)))
            }
            Self::Finished => (Misuse, "the function is finished; call `restart` first".into()),
            Self::IdTooLarge(index) => {
                (Limit, format!("id {index} is not below the limit of {MAX_IDS}"))
            }
            Self::PhiIdReused(index) => {
                (Misuse, format!("`new_phi` has returned id {index} for a second time"))
            }
            Self::Limit(limit) => {
                let subject = "the function, or one of its ids,";
                (Limit, format!("{subject} is larger than the size limit of {limit}"))
            }
        }
    }
}

impl<Block: EntityRef, Variable: EntityRef> fmt::Display for Error<Block, Variable> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind.explain(&|block| format!("block {}", block.index())).1)?;
        // Each undefined read has given its own line.
        if !matches!(self.kind, ErrorKind::UndefinedReads(_)) {
            write!(f, "\n  at {}:{}", self.location.file(), self.location.line())?;
        }
        Ok(())
    }
}

impl<Block: EntityRef, Variable: EntityRef> fmt::Debug for UndefinedRead<Block, Variable> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variable = self.variable.index();
        let block = self.block.index();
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
