//! A dialect in which any string is an op and a type, and strings that try to pass for syntax.

use std::fmt;

use proptest::prelude::*;
use proptest::sample::select;
use sealant::{Dialect, text::Parse};

#[derive(Clone)]
pub struct Anything;

impl Dialect for Anything {
    type Op = String;
    type Type = &'static str;

    /// An op yields a value of each operand's type.
    fn check(
        &self,
        _: &String,
        operands: &[Self::Type],
        results: &mut Vec<Self::Type>,
    ) -> Result<(), String> {
        results.extend(operands);
        Ok(())
    }

    fn fmt_op(&self, op: &String, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(op)
    }

    fn fmt_type(&self, ty: &'static str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ty)
    }
}

impl Parse for Anything {
    fn parse_op(&self, text: &str) -> Result<String, String> {
        Ok(text.into())
    }

    fn parse_type(&self, text: &str) -> Result<&'static str, String> {
        Ok(String::leak(text.into()))
    }
}

pub fn awkward_string() -> impl Strategy<Value = String> {
    let words = "call jump return undefined function import sealant is exit catch case merge block x 1 .1 -> .. \\u{ \\N é";
    let marks = " \t\r\n\0\u{feff}\u{2028}\"\\%@#;:,=.(){}<>[]&-".chars().map(String::from);
    let pieces: Vec<String> = words.split(' ').map(String::from).chain(marks).collect();
    let piece = prop_oneof![9 => select(pieces), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

/// `text` as a string of the text form, with every character escaped.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.escape_unicode())
}

/// A module that has the op, the type and the name in every place where one can stand.
pub fn module_with(op: &str, ty: &str, name: &str) -> String {
    let (op, ty, name) = (quoted(op), quoted(ty), quoted(name));
    format!(
        "import @\"another name\"({ty}, {ty}) -> {ty}, {ty}
        function @{name}(%{name}.0: {ty}, %1: {ty} #1..2) -> {ty} {{
            %2: {ty} = undefined
        {name}.0: merge {name}.1, continue {name}.2
            {op}
            {op} #3..4
            %{name}.3: {ty} = {op} %{name}.0
            %4: {ty} = assert %2 is {ty}
            %5: {ty} = guard %4 is {ty}, exit 1
            call @{name}(%5)
            %6: {ty} = {op} -> {name}.1, catch {ty}: {name}.2(%6)
        {name}.1:
            throw %1, catch {ty}: {name}.2(%1)
        {name}.2(%7: {ty}):
            return %7
        }}"
    )
}
