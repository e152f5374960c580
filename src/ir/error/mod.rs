//! Errors, written for a front-end's author: the cause, the caller's line, and a path to follow.

mod kind;
mod undefined;

use alloc::{boxed::Box, string::String, vec::Vec};
use core::{fmt, panic::Location};

use crate::ir::{Block, Inst, Origin, Span};

pub use kind::ErrorKind;
pub use undefined::{BranchTaken, UndefinedRead, Way};
pub(crate) use undefined::{Route, Witness};

/// A rejected call, or a fault in a function.
///
/// `Display` and `Debug` both give the full message, so `?` and `unwrap` print it readably.
///
/// ```
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::{Builder, ErrorKind};
///
/// let mut b = Builder::new(Basic, "f");
/// let flag = b.var("flag", Type::Bool);
/// let one = b.op(Op::Int(1), []);
/// b.write(flag, one);
/// let error = b.finish().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::TypeMismatch);
/// assert_eq!(error.location().unwrap().line(), line!() - 3);
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Origin,
    span: Option<Span>,
    block: Option<Block>,
    inst: Option<Inst>,
    path: Vec<Block>,
    notes: Vec<String>,
    undefined_reads: Vec<UndefinedRead>,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, on one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line of the front-end that made the faulty call.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.0.location
    }

    /// The source span that was current at the fault.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// The block at fault, or the one that holds the fault.
    pub fn block(&self) -> Option<Block> {
        self.0.block
    }

    /// The instruction at fault, if it is part of the function.
    pub fn inst(&self) -> Option<Inst> {
        self.0.inst
    }

    /// A path from the entry that shows the fault. It is empty if the fault needs none.
    pub fn path(&self) -> &[Block] {
        &self.0.path
    }

    /// Every read that may precede a write, if the kind is [`ErrorKind::UndefinedRead`].
    pub fn undefined_reads(&self) -> &[UndefinedRead] {
        &self.0.undefined_reads
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            location: None,
            span: None,
            block: None,
            inst: None,
            path: Vec::new(),
            notes: Vec::new(),
            undefined_reads: Vec::new(),
        }))
    }

    #[track_caller]
    pub(crate) fn at_caller(self) -> Self {
        self.at(Some(Location::caller()))
    }

    /// Sets the location, unless the error has a more precise one already.
    pub(crate) fn at(mut self, location: Origin) -> Self {
        self.0.location = self.0.location.or(location);
        self
    }

    /// Sets the span, unless the error has a more precise one already.
    pub(crate) fn with_span(mut self, span: Option<Span>) -> Self {
        self.0.span = self.0.span.or(span);
        self
    }

    pub(crate) fn in_block(mut self, block: Block) -> Self {
        self.0.block = self.0.block.or(Some(block));
        self
    }

    pub(crate) fn on_inst(mut self, inst: Inst) -> Self {
        self.0.inst = Some(inst);
        self
    }

    pub(crate) fn with_path(mut self, path: Vec<Block>) -> Self {
        self.0.path = path;
        self
    }

    /// Adds an indented line below the message and the location.
    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.undefined_reads.is_empty() {
            return undefined::write_all(&self.0.undefined_reads, f);
        }
        f.write_str(&self.0.message)?;
        if let Some(location) = self.0.location {
            write!(f, "\n  at {}", show_location(location))?;
        }
        if let Some(span) = self.0.span {
            write!(f, "\n  for source {}..{}", span.start, span.end)?;
        }
        self.0.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {}

/// How many errors of one function get a path, since each path costs a search.
pub(crate) const ERRORS_WITH_PATHS: usize = 20;

pub(crate) fn show_location(location: &'static Location<'static>) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "{}:{}", location.file(), location.line()))
}

/// Joins a path's blocks with arrows, leaving out the middle of a long one.
pub(crate) fn show_path<'a, Node: Copy, Name: fmt::Display>(
    path: &'a [Node],
    name: impl Fn(Node) -> Name + 'a,
) -> impl fmt::Display + 'a {
    const SHOWN_AT_EACH_END: usize = 6;
    fmt::from_fn(move |f| {
        let hidden = SHOWN_AT_EACH_END..path.len().saturating_sub(SHOWN_AT_EACH_END);
        for (position, &block) in path.iter().enumerate() {
            let arrow = if position == 0 { "" } else { " → " };
            if hidden.len() < 2 || !hidden.contains(&position) {
                write!(f, "{arrow}{}", name(block))?;
            } else if position == hidden.start {
                write!(f, "{arrow}({} more)", hidden.len())?;
            }
        }
        Ok(())
    })
}
