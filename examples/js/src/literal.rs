//! Constants, and how JavaScript spells them.

use std::fmt::{self, Write};
use std::sync::Arc;

use oxc::ast::ast::{Expression, StringLiteral, UnaryOperator};

#[derive(Clone, PartialEq, Debug)]
pub enum Literal {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    /// UTF-16 code units, which need not pair up.
    String(Arc<[u16]>),
    /// A missing element of an array literal.
    Hole,
    /// What a `let` or `const` holds before its declaration has run.
    Uninitialized,
}

impl Literal {
    /// The constant that `expression` spells, if it spells one. A number may have a minus sign.
    pub(crate) fn of(expression: &Expression<'_>) -> Option<Self> {
        Some(match expression {
            Expression::NullLiteral(_) => Self::Null,
            Expression::BooleanLiteral(it) => Self::Bool(it.value),
            Expression::NumericLiteral(it) => Self::Number(it.value),
            Expression::StringLiteral(it) => (&**it).into(),
            Expression::UnaryExpression(it) => match (it.operator, &it.argument) {
                (UnaryOperator::UnaryNegation, Expression::NumericLiteral(it)) => {
                    Self::Number(-it.value)
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

impl From<&str> for Literal {
    fn from(text: &str) -> Self {
        Self::String(text.encode_utf16().collect())
    }
}

impl From<&StringLiteral<'_>> for Literal {
    fn from(string: &StringLiteral<'_>) -> Self {
        if !string.lone_surrogates {
            return string.value.as_str().into();
        }
        // In such a string, oxc spells a lone surrogate as U+FFFD and four hex digits.
        let mut pieces = string.value.split('\u{fffd}');
        let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
        for piece in pieces {
            let (digits, text) = piece.split_at(4);
            units.push(u16::from_str_radix(digits, 16).expect("oxc writes four hex digits"));
            units.extend(text.encode_utf16());
        }
        Self::String(units.into())
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined => f.write_str("undefined"),
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Number(number) if number.is_sign_negative() => {
                write!(f, "-{}", Self::Number(-number))
            }
            Self::Number(number) if number.is_infinite() => f.write_str("1e999"),
            Self::Number(number) => f.write_str(format!("{number:?}").trim_end_matches(".0")),
            Self::String(units) => write_string(units, f),
            Self::Hole => f.write_str("hole"),
            Self::Uninitialized => f.write_str("uninitialized"),
        }
    }
}

/// Escapes all but printable ASCII, and `<` too, so that no string can end a `<script>` element.
fn write_string(units: &[u16], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_char('"')?;
    for &unit in units {
        match u8::try_from(unit).map(char::from) {
            Ok(c @ ('"' | '\\')) => write!(f, "\\{c}")?,
            Ok('\n') => f.write_str("\\n")?,
            Ok(c @ ' '..='~') if c != '<' => f.write_char(c)?,
            _ => write!(f, "\\u{unit:04x}")?,
        }
    }
    f.write_char('"')
}
