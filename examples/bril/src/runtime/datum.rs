//! Values at run time, and the ops that need nothing but their operands.

use std::fmt;

use super::{Pointer, format};
use crate::{Check, Literal, Opcode, Type};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Datum {
    Int(i64),
    Bool(bool),
    Float(f64),
    Char(char),
    Ptr(Pointer),
    /// The result of `undef`, which may only be copied.
    Undef,
}

impl Datum {
    /// Whether this can be of type `ty`. What a pointer points to is tested at each access.
    pub(super) fn fits(self, ty: Type) -> bool {
        match self {
            Self::Int(_) => ty.fits(Type::INT),
            Self::Bool(_) => ty.fits(Type::BOOL),
            Self::Float(_) => ty.fits(Type::FLOAT),
            Self::Char(_) => ty.fits(Type::CHAR),
            Self::Ptr(_) => ty.pointee().is_some(),
            Self::Undef => true,
        }
    }
}

impl From<Literal> for Datum {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Int(int) => Self::Int(int),
            Literal::Bool(flag) => Self::Bool(flag),
            Literal::Float(bits) => Self::Float(f64::from_bits(bits)),
            Literal::Char(c) => Self::Char(c),
            Literal::Null(_) => Self::Ptr(Pointer::NULL),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Float(float) => f.write_str(&format::float(float)),
            Self::Char(c) => write!(f, "{c}"),
            Self::Ptr(Pointer::NULL) => f.write_str("nullptr"),
            Self::Ptr(ptr) => write!(f, "ptr({}, {})", ptr.allocation, ptr.offset),
            Self::Undef => f.write_str("undef"),
        }
    }
}

impl Check {
    /// Tests what the variable holds, which is `None` if it is unset.
    pub fn test(&self, content: Option<Datum>) -> Result<(), String> {
        let Self { variable, ty, is_copy } = self;
        match content {
            None => Err(format!("`{variable}` is read before it is set")),
            Some(Datum::Undef) if !is_copy => Err(format!("`{variable}` is used, but is `undef`")),
            Some(datum) if datum.fits(*ty) => Ok(()),
            Some(datum) => Err(format!("`{variable}` holds {datum}, which is not of type {ty}")),
        }
    }
}

/// Runs an op that has a result and touches neither memory nor output.
pub fn compute(opcode: Opcode, operands: &[Datum]) -> Result<Datum, String> {
    use Datum::{Bool, Char, Float, Int, Ptr};
    use Opcode::*;
    Ok(match (opcode, operands) {
        (Add, &[Int(a), Int(b)]) => Int(a.wrapping_add(b)),
        (Sub, &[Int(a), Int(b)]) => Int(a.wrapping_sub(b)),
        (Mul, &[Int(a), Int(b)]) => Int(a.wrapping_mul(b)),
        (Div, &[Int(_), Int(0)]) => return Err("division by zero".into()),
        (Div, &[Int(a), Int(b)]) => Int(a.wrapping_div(b)),
        (Eq | Lt | Gt | Le | Ge, &[Int(a), Int(b)]) => compare(opcode, a, b),
        (Not, &[Bool(a)]) => Bool(!a),
        (And, &[Bool(a), Bool(b)]) => Bool(a & b),
        (Or, &[Bool(a), Bool(b)]) => Bool(a | b),
        (Fadd, &[Float(a), Float(b)]) => Float(a + b),
        (Fsub, &[Float(a), Float(b)]) => Float(a - b),
        (Fmul, &[Float(a), Float(b)]) => Float(a * b),
        (Fdiv, &[Float(a), Float(b)]) => Float(a / b),
        (Feq | Flt | Fgt | Fle | Fge, &[Float(a), Float(b)]) => compare(opcode, a, b),
        (Ceq | Clt | Cgt | Cle | Cge, &[Char(a), Char(b)]) => compare(opcode, a, b),
        (CharToInt, &[Char(c)]) => Int(u32::from(c).into()),
        (IntToChar, &[Int(int)]) => {
            let c = u32::try_from(int).ok().and_then(char::from_u32);
            Char(c.ok_or_else(|| format!("{int} is not a Unicode scalar value"))?)
        }
        (FloatToBits, &[Float(float)]) => Int(float.to_bits() as i64),
        (BitsToFloat, &[Int(bits)]) => Float(f64::from_bits(bits as u64)),
        (PtrAdd, &[Ptr(ptr), Int(count)]) => {
            Ptr(Pointer { offset: ptr.offset.wrapping_add(count), ..ptr })
        }
        _ => return Err(format!("`{opcode}` cannot take {operands:?}")),
    })
}

fn compare<T: PartialOrd>(opcode: Opcode, a: T, b: T) -> Datum {
    use Opcode::*;
    Datum::Bool(match opcode {
        Lt | Flt | Clt => a < b,
        Gt | Fgt | Cgt => a > b,
        Le | Fle | Cle => a <= b,
        Ge | Fge | Cge => a >= b,
        _ => a == b,
    })
}
