//! Small rules and their wording, shared by the builder, the editor and the whole check.
//!
//! The caller adds the place to an error, and any advice that fits only its own calls.

use alloc::format;

use crate::ir::error::{Error, ErrorKind};
use crate::ir::{AnyTerms, Block, Handle, Skeleton, Ty, belongs_elsewhere};

/// Checks that `function` made `handle`, even if it has since been deleted.
#[inline]
pub(crate) fn check_made(function: &Skeleton, handle: impl Handle) -> Result<(), Error> {
    if function.made(handle) {
        Ok(())
    } else {
        Err(foreign(format_args!("{handle:?}"), function.name()))
    }
}

/// The error for a handle, variable or token that the function with this name did not make.
#[cold]
pub(crate) fn foreign(handle: core::fmt::Arguments<'_>, function: &str) -> Error {
    Error::new(ErrorKind::ForeignHandle, belongs_elsewhere(handle, function))
}

/// Checks that an edge may enter `target`.
#[inline]
pub(crate) fn check_not_entry(function: &Skeleton, target: Block) -> Result<(), Error> {
    if target == function.entry() { Err(edge_into_entry(function)) } else { Ok(()) }
}

#[cold]
pub(crate) fn edge_into_entry(function: &Skeleton) -> Error {
    let entry = function.show_block(function.entry());
    let message = format!("no edge may enter {entry}, since it is the entry");
    Error::new(ErrorKind::SealedTarget, message)
}

/// An error for each repeat among the keys of a switch, which this sorts.
pub(crate) fn duplicate_cases(keys: &mut [i64]) -> impl Iterator<Item = Error> {
    keys.sort_unstable();
    let repeats = keys.windows(2).filter(|pair| pair[0] == pair[1]);
    repeats.map(|pair| duplicate_case(pair[0]))
}

#[cold]
pub(crate) fn duplicate_case(key: i64) -> Error {
    let message = format!("the switch has two cases for {key}");
    Error::new(ErrorKind::DuplicateDefinition, message)
}

/// The type of exceptions, for whatever throws or catches one.
pub(crate) fn exception_type(terms: &dyn AnyTerms) -> Result<Ty, Error> {
    let missing = || Error::new(ErrorKind::InvalidOp, "the dialect has no exceptions");
    terms.exception_type().ok_or_else(missing)
}
