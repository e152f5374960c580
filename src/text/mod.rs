//! The text form: what `Display` prints for a function or a module, and how to read it back.

mod body;
mod cursor;
mod parse;
mod print;
mod scope;
mod spelling;

use alloc::string::String;

use crate::ir::Dialect;

pub use cursor::ParseError;
pub use parse::parse;

pub(crate) use print::{Line, Printer, write_comment};

/// The version of the text form that this release prints.
const VERSION: u32 = 1;

/// A dialect that can read what its [`fmt_op`](Dialect::fmt_op) and
/// [`fmt_type`](Dialect::fmt_type) write.
///
/// Those may write anything: the library quotes what it could misread, and unquotes it again.
pub trait Parse: Dialect {
    /// Reads an op with its immediate data, such as `const 1`, or says why `text` is none.
    fn parse_op(&self, text: &str) -> Result<Self::Op, String>;

    /// Reads a type, or says why `text` is none.
    fn parse_type(&self, text: &str) -> Result<Self::Type, String>;
}
