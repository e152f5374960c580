//! Reading a module: its version, its imports, and where its functions begin and end.

use alloc::{format, vec::Vec};
use core::cell::Cell;

use super::body::{Body, Buffers};
use super::cursor::{Cursor, ParseError, Parsed};
use super::spelling::{self, Phrase};
use super::{Parse, VERSION};
use crate::ir::{Function, Module, Signature};

/// Reads a module, or one or more functions, as `Display` prints them.
///
/// Only the syntax is checked, so that text can hold a malformed function. Call
/// [`Module::verify`] before analysing or editing the result.
///
/// ```
/// use sealant::{basic::Basic, text};
///
/// let source = "\
/// function @double(%x.0: int) -> int {
/// entry.0:
///     %1: int = add %x.0, %x.0
///     return %1
/// }";
/// let module = text::parse(Basic, source)?;
/// module.verify()?;
/// assert_eq!(module.functions()[0].to_string(), source);
///
/// let error = text::parse(Basic, "function double() {").unwrap_err();
/// assert_eq!(error.to_string(), "1:10: expected `@`, but found `double()`");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn parse<D: Parse>(dialect: D, text: &str) -> Result<Module<D>, ParseError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    module(dialect, &text).map_err(|error| *error)
}

fn module<'a, D: Parse>(dialect: D, text: &'a &'a str) -> Parsed<Module<D>> {
    let (mut module, mut buffers) = (Module::new(dialect.clone()), Buffers::default());
    let types = Types { dialect, last_read: Cell::new(None) };
    let mut lines = spelling::lines(text)
        .map(|line| Cursor::new(text, line))
        .filter(|line| !line.is_at_end())
        .peekable();
    if let Some(line) = lines.peek_mut()
        && line.eat_keyword("sealant")
    {
        check_version(line)?;
        lines.next();
    }
    while let Some(mut line) = lines.next() {
        let start = line;
        let added = if line.eat_keyword("import") {
            module.import(import(&types, line)?)
        } else if line.eat_keyword("function") {
            module.add(function(&types, &mut buffers, line, &mut lines)?)
        } else {
            return Err(line.expected("`function` or `import`"));
        };
        added.map_err(|error| start.error(error.message()))?;
    }
    Ok(module)
}

fn check_version(line: &mut Cursor<'_>) -> Parsed<()> {
    let (place, version) = (*line, line.number::<u32>()?);
    if !(1..=VERSION).contains(&version) {
        let message =
            format!("this release reads versions 1 to {VERSION} of the text form, not {version}");
        return Err(place.error(message));
    }
    line.expect_end()
}

fn import<D: Parse>(types: &Types<D>, mut line: Cursor<'_>) -> Parsed<Signature<D::Type>> {
    let (name, mut params) = (line.function_name()?, Vec::new());
    line.tuple(|line| types.read(line).map(|ty| params.push(ty)))?;
    let returns = types.returns(&mut line)?;
    line.expect_end()?;
    Ok(Signature { name: name.into(), params, returns })
}

fn function<'a, D: Parse>(
    types: &Types<D>,
    buffers: &mut Buffers<'a, D::Type>,
    mut header: Cursor<'a>,
    lines: impl Iterator<Item = Cursor<'a>>,
) -> Parsed<Function<D>> {
    let start = header;
    let mut body = Body::open(types, buffers, &mut header)?;
    header.expect_end()?;
    for mut line in lines {
        let line_start = line;
        if line.eat("}") {
            line.expect_end()?;
            return body.close(line_start);
        }
        if line.eat_keyword("function") || line.eat_keyword("import") {
            break;
        }
        body.read_line(&mut line)?;
        line.expect_end()?;
    }
    Err(start.error("this function has no closing `}`"))
}

/// Reads types through the dialect.
pub(super) struct Types<D: Parse> {
    pub(super) dialect: D,
    last_read: Cell<Option<D::Type>>,
}

impl<D: Parse> Types<D> {
    pub(super) fn read(&self, line: &mut Cursor<'_>) -> Parsed<D::Type> {
        let ty = line.phrase(Phrase::Type, |text| self.dialect.parse_type(text))?;
        self.last_read.set(Some(ty));
        Ok(ty)
    }

    /// `-> int, bool`, or nothing.
    pub(super) fn returns(&self, line: &mut Cursor<'_>) -> Parsed<Vec<D::Type>> {
        let mut returns = Vec::new();
        if line.eat("->") {
            line.list(|line| self.read(line).map(|ty| returns.push(ty)))?;
        }
        Ok(returns)
    }

    pub(super) fn last_read(&self) -> Option<D::Type> {
        self.last_read.get()
    }
}
