//! How the ready-made dialect's ops and types are written.

use core::fmt;

use super::{Op, Type};

const TYPES: [(Type, &str); 4] = [
    (Type::Int, "int"),
    (Type::Bool, "bool"),
    (Type::Float, "float"),
    (Type::Ptr, "ptr"),
];

/// The ops that carry no data.
const PLAIN_OPS: [(Op, &str); 20] = [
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
    (Op::Offset, "offset"),
    (Op::Store, "store"),
    (Op::Print, "print"),
];

fn word_for<T: PartialEq>(item: &T, table: &[(T, &'static str)]) -> &'static str {
    let row = table.iter().find(|(listed, _)| listed == item);
    row.expect("the table is complete").1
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
            // `Debug` keeps the point or exponent that tells a float from an integer.
            Self::Float(float) => write!(f, "const {float:?}"),
            Self::Load(ty) => write!(f, "load {ty}"),
            _ => f.write_str(word_for(self, &PLAIN_OPS)),
        }
    }
}
