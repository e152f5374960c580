//! Reads that may precede any write: the faults that a front-end passes on to its own users.

use alloc::{format, string::String, sync::Arc, vec::Vec};
use core::{fmt, panic::Location};

use super::{Error, ErrorKind, show_location, show_path};
use crate::ir::{Block, Origin, Span};

/// A read of a variable that some path reaches before any write, or with no write since an
/// [`unwrite`](crate::Builder::unwrite).
///
/// It is an [error](Error::undefined_reads) or a [warning](crate::Builder::warnings). Each call of
/// [`is_always_unwritten`](Self::is_always_unwritten), [`branches`](Self::branches) or
/// [`path`](Self::path) searches the function once.
#[derive(Clone)]
pub struct UndefinedRead {
    pub(crate) name: String,
    pub(crate) declaration: Option<Span>,
    pub(crate) first_write: Origin,
    pub(crate) first_unwrite: Origin,
    pub(crate) is_warning: bool,
    /// Whether the read stands for one in a closure, which a write in that closure may precede.
    pub(crate) is_written_elsewhere: bool,
    /// How many of its function's earlier reads found no write at once.
    pub(crate) position: usize,
    pub(crate) location: &'static Location<'static>,
    pub(crate) span: Option<Span>,
    pub(crate) variable: usize,
    pub(crate) block: Block,
    /// Paths are found on demand, since all of them together can be quadratic in size.
    pub(crate) witness: Arc<dyn Witness>,
    /// The blocks that have been removed since the witness was made, in order. A reachable one
    /// among them held only a jump, and the edge into it now leads to that jump's target.
    pub(crate) removed_blocks: Option<Arc<[Block]>>,
}

/// A choice that control makes on the path to an [`UndefinedRead`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct BranchTaken {
    /// The source span that was current at the branch, the switch or whatever throws.
    pub span: Option<Span>,
    /// Which way it goes.
    pub way: Way,
}

/// Which way a [`BranchTaken`] goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Way {
    /// The condition is true.
    True,
    /// The condition is false.
    False,
    /// The switch takes the case for this key.
    Case(i64),
    /// The switch has no case for its operand.
    Default,
    /// An exception is thrown, and reaches a handler or a `finally`.
    Exception,
}

/// A path from the entry.
#[derive(Default)]
pub(crate) struct Route {
    pub(crate) blocks: Vec<Block>,
    pub(crate) branches: Vec<BranchTaken>,
}

/// What is kept of a function to explain its undefined reads.
pub(crate) trait Witness: Send + Sync + core::panic::RefUnwindSafe {
    /// A path to the top of `to` that does not write the variable.
    fn route(&self, variable: usize, to: Block) -> Route;
    /// Whether any path to the top of `to` writes it.
    fn may_be_written(&self, variable: usize, to: Block) -> bool;
    fn block_name(&self, block: Block) -> &str;
}

impl UndefinedRead {
    /// The variable's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The source span that was current at the read.
    pub fn span(&self) -> Option<Span> {
        self.span
    }

    /// The line of the front-end that made the read.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }

    /// The source span that was current when the variable was declared.
    pub fn declaration(&self) -> Option<Span> {
        self.declaration
    }

    /// Whether every path to the read leaves the variable unwritten. Otherwise only some do.
    pub fn is_always_unwritten(&self) -> bool {
        let may_be_written = || self.witness.may_be_written(self.variable, self.block);
        !self.is_written_elsewhere && (self.first_write.is_none() || !may_be_written())
    }

    /// A path from the entry to the read that leaves the variable unwritten. It leaves each
    /// `finally` the way that it came in, and is a shortest one if it crosses none.
    ///
    /// A warning's path names only blocks of the finished function. If the read's own block was left
    /// out because it had no code, the path ends in the block before.
    pub fn path(&self) -> Vec<Block> {
        let removed = self.removed_blocks.as_deref().unwrap_or_default();
        let mut blocks = self.witness.route(self.variable, self.block).blocks;
        blocks.retain(|block| removed.binary_search(block).is_err());
        blocks
    }

    /// The choices that control makes along that [`path`](Self::path), in order.
    pub fn branches(&self) -> Vec<BranchTaken> {
        self.witness.route(self.variable, self.block).branches
    }

    fn message(&self) -> String {
        match self.first_write {
            Some(_) if self.first_unwrite.is_some() => {
                format!("`{}` may be read while it is unwritten", self.name)
            }
            Some(_) => format!("`{}` may be read before it is written", self.name),
            None => format!("`{}` is read but never written", self.name),
        }
    }

    fn write_place(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  read at {}", self.message(), show_location(self.location))?;
        self.span.map_or(Ok(()), |span| write!(f, "\n  for source {}..{}", span.start, span.end))
    }
}

impl fmt::Display for UndefinedRead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_place(f)?;
        let path = self.path();
        write!(f, "\n  on the path {}", show_path(&path, |block| self.witness.block_name(block)))?;
        if let Some(unwrite) = self.first_unwrite {
            return write!(f, "\n  its first `unwrite` is at {}", show_location(unwrite));
        }
        self.first_write.map_or(Ok(()), |write| {
            write!(f, "\n  the write at {} is not before it on that path", show_location(write))
        })
    }
}

impl fmt::Debug for UndefinedRead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    /// One error for all `reads`, with the place and path of the first. There must be one.
    pub(crate) fn from_undefined_reads(reads: Vec<UndefinedRead>) -> Self {
        let first = &reads[0];
        let path = first.path();
        let mut error = Self::new(ErrorKind::UndefinedRead, first.message())
            .at(Some(first.location))
            .with_span(first.span)
            .in_block(path.last().copied().unwrap_or(first.block))
            .with_path(path);
        error.0.undefined_reads = reads;
        error
    }
}

pub(super) fn write_all(reads: &[UndefinedRead], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (position, read) in reads.iter().enumerate() {
        if position > 0 {
            f.write_str("\nand ")?;
        }
        if position < super::ERRORS_WITH_PATHS {
            write!(f, "{read}")?
        } else {
            read.write_place(f)?
        }
    }
    Ok(())
}
