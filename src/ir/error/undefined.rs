//! Reads that may precede any write: the faults that a front-end passes on to its own users.

use alloc::{format, string::String, sync::Arc, vec::Vec};
use core::{fmt, panic::Location};

use super::{Error, ErrorKind, show_location, show_path};
use crate::ir::{Block, Span};

/// A read of a variable that some path reaches before any write.
#[derive(Clone)]
pub struct UndefinedRead {
    pub(crate) name: String,
    pub(crate) location: &'static Location<'static>,
    pub(crate) span: Option<Span>,
    pub(crate) variable: usize,
    pub(crate) block: Block,
    /// Paths are found on demand, since all of them together can be quadratic in size.
    pub(crate) witness: Arc<dyn Witness>,
}

/// What is kept of a function to explain its undefined reads.
pub(crate) trait Witness: Send + Sync + core::panic::RefUnwindSafe {
    fn path(&self, variable: usize, to: Block) -> Vec<Block>;
    fn block_name(&self, block: Block) -> &str;
    /// Where the variable is first written, if anywhere.
    fn first_write(&self, variable: usize) -> Option<&'static Location<'static>>;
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

    /// Searches for a shortest path from the entry to the read that does not write the variable.
    pub fn path(&self) -> Vec<Block> {
        self.witness.path(self.variable, self.block)
    }

    fn message(&self) -> String {
        match self.witness.first_write(self.variable) {
            Some(_) => format!("`{}` may be read before it is written", self.name),
            None => format!("`{}` is read but never written", self.name),
        }
    }

    fn write_place(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\n  read at {}",
            self.message(),
            show_location(self.location)
        )?;
        self.span.map_or(Ok(()), |span| {
            write!(f, "\n  for source {}..{}", span.start, span.end)
        })
    }
}

impl fmt::Display for UndefinedRead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_place(f)?;
        let path = self.path();
        write!(
            f,
            "\n  on the path {}",
            show_path(&path, |block| self.witness.block_name(block))
        )?;
        self.witness
            .first_write(self.variable)
            .map_or(Ok(()), |write| {
                write!(
                    f,
                    "\n  the write at {} is not before it on that path",
                    show_location(write)
                )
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
        let mut error = Self::new(ErrorKind::UndefinedRead, first.message())
            .at(Some(first.location))
            .with_span(first.span)
            .in_block(first.block)
            .with_path(first.path());
        error.0.undefined_reads = reads;
        error
    }
}

pub(super) fn write_all(reads: &[UndefinedRead], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    /// Each path costs a search of the function.
    const SHOWN_WITH_PATHS: usize = 20;
    for (position, read) in reads.iter().enumerate() {
        if position > 0 {
            f.write_str("\nand ")?;
        }
        if position < SHOWN_WITH_PATHS {
            write!(f, "{read}")?
        } else {
            read.write_place(f)?
        }
    }
    Ok(())
}
