//! The text form: what `Display` prints for a function or a module, and how to read it back.
//!
//! [`parse`] has an example, and `docs/text-form.md` the grammar.

mod body;
mod cursor;
mod debug;
mod lines;
mod parse;
mod print;
mod scope;
mod spelling;
mod words;

use alloc::string::String;

use crate::ir::Dialect;

pub use cursor::ParseError;
pub use parse::parse;

pub(crate) use print::{Line, Printer, write_comment};

/// The version of the text form that this release prints. Each earlier one is a subset of it.
const VERSION: u32 = 2;

/// A dialect that can read what its [`fmt_op`](Dialect::fmt_op) and
/// [`fmt_type`](Dialect::fmt_type) write.
///
/// Those may write anything: the library quotes what it could misread, and unquotes it again.
///
/// ```
/// use sealant::{Dialect, text};
///
/// #[derive(Clone)]
/// struct Untyped;
///
/// impl Dialect for Untyped {
///     type Op = i64;
///     type Type = ();
///     fn check(&self, _: &i64, _: &[()], results: &mut Vec<()>) -> Result<(), String> {
///         results.push(());
///         Ok(())
///     }
/// }
///
/// impl text::Parse for Untyped {
///     fn parse_op(&self, text: &str) -> Result<i64, String> {
///         text.parse().map_err(|_| format!("`{text}` is not a number"))
///     }
///     fn parse_type(&self, text: &str) -> Result<(), String> {
///         if text == "()" { Ok(()) } else { Err("the only type is `()`".into()) }
///     }
/// }
///
/// let source = "function @f() -> () {\nentry.0:\n    %0: () = 42\n    return %0\n}";
/// assert_eq!(text::parse(Untyped, source)?.functions()[0].to_string(), source);
/// # Ok::<(), text::ParseError>(())
/// ```
pub trait Parse: Dialect {
    /// Reads an op with its immediate data, such as `const 1`, or says why `text` is not an op.
    fn parse_op(&self, text: &str) -> Result<Self::Op, String>;

    /// Reads a type, or says why `text` is not a type.
    fn parse_type(&self, text: &str) -> Result<Self::Type, String>;
}
