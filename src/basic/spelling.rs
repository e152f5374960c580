//! How the ready-made dialect's ops and types are written and read.

use alloc::{format, string::String};
use core::fmt;

use super::{Basic, Op, Type};
use crate::text::Parse;

const TYPES: [(Type, &str); 4] =
    [(Type::Int, "int"), (Type::Bool, "bool"), (Type::Float, "float"), (Type::Ptr, "ptr")];

/// The ops that carry no data.
const PLAIN_OPS: [(Op, &str); 21] = [
    (Op::Add, "add"),
    (Op::Sub, "sub"),
    (Op::Mul, "mul"),
    (Op::Div, "div"),
    (Op::Rem, "rem"),
    (Op::Eq, "eq"),
    (Op::Ne, "ne"),
    (Op::Lt, "lt"),
    (Op::Le, "le"),
    (Op::Gt, "gt"),
    (Op::Ge, "ge"),
    (Op::Not, "not"),
    (Op::And, "and"),
    (Op::Or, "or"),
    (Op::ToFloat, "to_float"),
    (Op::ToInt, "to_int"),
    (Op::Alloc, "alloc"),
    (Op::Cell, "cell"),
    (Op::Offset, "offset"),
    (Op::Store, "store"),
    (Op::Print, "print"),
];

/// The bits that `NaN` stands for. Any other NaN is written with its bits.
const PLAIN_NAN: u64 = 0x7ff8_0000_0000_0000;

fn word_for<T: PartialEq>(item: &T, table: &[(T, &'static str)]) -> &'static str {
    let row = table.iter().find(|(listed, _)| listed == item);
    row.expect("the table is complete").1
}

fn spelled<T: Copy>(word: &str, table: &[(T, &str)]) -> Option<T> {
    let row = table.iter().find(|(_, listed)| *listed == word);
    row.map(|&(item, _)| item)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(word_for(self, &TYPES))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => write!(f, "const {int}"),
            Self::Bool(flag) => write!(f, "const {flag}"),
            Self::Float(float) if float.is_nan() && float.to_bits() != PLAIN_NAN => {
                write!(f, "const NaN({:#x})", float.to_bits())
            }
            // `Debug` keeps the point or exponent that tells a float from an integer.
            Self::Float(float) => write!(f, "const {float:?}"),
            Self::Load(ty) => write!(f, "load {ty}"),
            _ => f.write_str(word_for(self, &PLAIN_OPS)),
        }
    }
}

impl Parse for Basic {
    fn parse_op(&self, text: &str) -> Result<Op, String> {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        match word {
            "const" => parse_constant(rest.trim()),
            "load" => self.parse_type(rest.trim()).map(Op::Load),
            _ => spelled(text, &PLAIN_OPS).ok_or_else(|| format!("there is no op `{text}`")),
        }
    }

    fn parse_type(&self, text: &str) -> Result<Type, String> {
        let unknown = || format!("`{text}` is not `int`, `bool`, `float` or `ptr`");
        spelled(text, &TYPES).ok_or_else(unknown)
    }
}

fn parse_constant(text: &str) -> Result<Op, String> {
    if let Some(bits) = text.strip_prefix("NaN(0x").and_then(|it| it.strip_suffix(')')) {
        let nan = u64::from_str_radix(bits, 16).ok().map(f64::from_bits).filter(|it| it.is_nan());
        return nan.map(Op::Float).ok_or_else(|| format!("0x{bits} is not the bits of a NaN"));
    }
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let int = text.parse().map(Op::Int);
        return int.map_err(|_| format!("{text} does not fit in an int"));
    }
    let constant = text.parse().map(Op::Bool).or(text.parse().map(Op::Float));
    constant.map_err(|_| format!("`{text}` is not an int, a bool or a float"))
}
