//! The wording for a handle of another function.

use alloc::{format, string::String};
use core::fmt::Arguments;

/// What every error and panic says of a handle that the function with this name did not make.
#[cold]
pub(crate) fn belongs_elsewhere(handle: Arguments<'_>, function: &str) -> String {
    format!("{handle} belongs to another function, not to `{function}`")
}
