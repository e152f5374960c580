//! Keeping the first error, and wording those of the construction in Cranelift's names.

use alloc::string::ToString;
use alloc::{format, vec::Vec};
use core::{fmt, panic::Location};

use cranelift_codegen::ir::Block;

use super::{FunctionBuilder, Variable};
use crate::{Error, ErrorKind, ssa};

pub(super) type Caller = &'static Location<'static>;

impl FunctionBuilder<'_> {
    #[cold]
    #[track_caller]
    pub(in crate::cranelift) fn fail(&mut self, kind: ErrorKind, message: fmt::Arguments<'_>) {
        self.fail_at(Location::caller(), kind, message);
    }

    #[cold]
    pub(super) fn fail_at(&mut self, at: Caller, kind: ErrorKind, message: fmt::Arguments<'_>) {
        self.error.get_or_insert_with(|| Error::new(kind, message.to_string()).at(Some(at)));
    }

    #[cold]
    pub(super) fn refuse(&mut self, at: Caller, error: ssa::Error<Block, Variable>) {
        self.error.get_or_insert_with(|| reworded(at, &error));
    }
}

fn reworded(at: Caller, error: &ssa::Error<Block, Variable>) -> Error {
    use ssa::ErrorKind::*;
    let (kind, message) = match &error.kind {
        UndefinedReads(reads) => return undefined_reads(reads),
        SealedTarget(block) => (
            ErrorKind::SealedTarget,
            format!("an edge enters {block}, which is sealed or is the entry"),
        ),
        SealedTwice(block) => (ErrorKind::Misuse, format!("{block} is sealed already")),
        TooManyEdges(block) => {
            (ErrorKind::Misuse, format!("{block} has more edges already than it is to expect"))
        }
        _ => (ErrorKind::Limit, error.to_string().lines().take(1).collect()),
    };
    Error::new(kind, message).at(Some(at))
}

fn undefined_reads(reads: &[ssa::UndefinedRead<Block, Variable>]) -> Error {
    let describe = |read: &ssa::UndefinedRead<Block, Variable>| {
        let (variable, block) = (read.variable, read.block);
        format!("{variable} may be read in {block} before it is written")
    };
    let path: Vec<_> = reads[0].path().iter().map(Block::to_string).collect();
    let first = Error::new(ErrorKind::UndefinedRead, describe(&reads[0]))
        .at(Some(reads[0].location))
        .note(format!("on the path {}", path.join(" → ")))
        .note("`allow_unwritten` makes a variable zero until it is written");
    reads[1..].iter().fold(first, |error, read| {
        let (file, line) = (read.location.file(), read.location.line());
        error.note(format!("and {}, at {file}:{line}", describe(read)))
    })
}
