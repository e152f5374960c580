//! Reads Bril's two forms.

mod json;
mod text;

use sealant::Span;

use crate::{Fault, ast::Program};

/// Reads a program in Bril's text form or, if it begins with `{`, its JSON form.
pub fn parse(file: &str) -> Result<Program, Fault> {
    let content = file.trim_start_matches('\u{feff}').trim_start();
    match content.starts_with('{') {
        true => json::parse(file, content),
        false => text::parse(file, content),
    }
}

/// Where `part`, which is a slice of `file`, lies in it.
fn span_of(file: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - file.as_ptr().addr();
    (start as u32..(start + part.len()) as u32).into()
}
