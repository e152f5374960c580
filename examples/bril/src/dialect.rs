//! Bril's ops and typing rules, as a Sealant dialect.

use std::{fmt, sync::Arc};

use crate::{Literal, Opcode, Type};

#[derive(Clone, Copy, Debug)]
pub struct Bril;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Const(Literal),
    /// An op whose operands decide its type.
    Plain(Opcode),
    /// `alloc`, `load` or `undef`, with the type of its result. Also the `id` that gives a value a
    /// type with `any` in it.
    Typed(Opcode, Type),
    /// Tests its operand, and yields nothing. Bril makes this test at every read, so no
    /// instruction stands for it.
    Check(Arc<Check>),
    /// Adds to the count of executed instructions.
    Count(u64),
}

/// A read that may fail, because the variable is unset, holds `undef` or has another type.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Check {
    pub variable: String,
    pub ty: Type,
    /// Whether the reader is `id`, `set` or `get`, which accept `undef`.
    pub is_copy: bool,
}

impl Opcode {
    /// The operand and result types of an opcode for which they never vary.
    pub fn fixed_types(self) -> Option<(&'static [Type], Type)> {
        use Opcode::*;
        Some(match self {
            Add | Sub | Mul | Div => (&[Type::INT; 2], Type::INT),
            Eq | Lt | Gt | Le | Ge => (&[Type::INT; 2], Type::BOOL),
            Not => (&[Type::BOOL], Type::BOOL),
            And | Or => (&[Type::BOOL; 2], Type::BOOL),
            Fadd | Fsub | Fmul | Fdiv => (&[Type::FLOAT; 2], Type::FLOAT),
            Feq | Flt | Fgt | Fle | Fge => (&[Type::FLOAT; 2], Type::BOOL),
            Ceq | Clt | Cgt | Cle | Cge => (&[Type::CHAR; 2], Type::BOOL),
            CharToInt => (&[Type::CHAR], Type::INT),
            IntToChar => (&[Type::INT], Type::CHAR),
            FloatToBits => (&[Type::FLOAT], Type::INT),
            BitsToFloat => (&[Type::INT], Type::FLOAT),
            _ => return None,
        })
    }
}

impl sealant::Dialect for Bril {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        let points_to = |ptr: Type, ty: Type| ptr.pointee().is_some_and(|it| it.fits(ty));
        let is_ptr = |ty| points_to(ty, Type::ANY);
        let (fits, result, rule) = match *op {
            Op::Const(literal) => (operands.is_empty(), Some(literal.ty()), "no operands"),
            Op::Count(_) => (operands.is_empty(), None, "no operands"),
            Op::Check(_) => (operands.len() == 1, None, "one operand"),
            Op::Typed(Opcode::Undef, ty) => (operands.is_empty(), Some(ty), "no operands"),
            Op::Typed(Opcode::Id, ty) => (
                matches!(operands, [value] if value.fits(ty)),
                Some(ty),
                "a value of its result's type",
            ),
            Op::Typed(Opcode::Alloc, ty) => (
                matches!(operands, [count] if count.fits(Type::INT)) && is_ptr(ty),
                Some(ty),
                "an int, and yields a pointer",
            ),
            Op::Typed(Opcode::Load, ty) => (
                matches!(*operands, [ptr] if points_to(ptr, ty)),
                Some(ty),
                "a pointer to its result's type",
            ),
            Op::Plain(Opcode::Store) => (
                matches!(*operands, [ptr, value] if points_to(ptr, value)),
                None,
                "a pointer and a value of the type that it points to",
            ),
            Op::Plain(Opcode::PtrAdd) => (
                matches!(*operands, [ptr, count] if is_ptr(ptr) && count.fits(Type::INT)),
                operands.first().copied(),
                "a pointer and an int",
            ),
            Op::Plain(Opcode::Free) => {
                (matches!(*operands, [ptr] if is_ptr(ptr)), None, "a pointer")
            }
            Op::Plain(Opcode::Print) => return Ok(()),
            Op::Plain(opcode) | Op::Typed(opcode, _) => {
                return check_fixed(opcode, operands).map(|ty| results.push(ty));
            }
        };
        results.extend(result);
        fits.then_some(()).ok_or_else(|| format!("it takes {rule}"))
    }

    fn assignable(&self, from: Type, to: Type) -> bool {
        from.fits(to)
    }

    fn is_condition(&self, ty: Type) -> bool {
        ty.fits(Type::BOOL)
    }

    fn is_pure(&self, op: &Op) -> bool {
        match *op {
            Op::Const(_) | Op::Typed(Opcode::Undef | Opcode::Id, _) => true,
            Op::Plain(Opcode::Div | Opcode::IntToChar) => false,
            Op::Plain(opcode) => opcode == Opcode::PtrAdd || opcode.fixed_types().is_some(),
            _ => false,
        }
    }

    fn fmt_op(&self, op: &Op, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match op {
            Op::Const(literal) => write!(f, "const {literal}"),
            Op::Plain(opcode) | Op::Typed(opcode, _) => write!(f, "{opcode}"),
            Op::Check(check) => write!(f, "check {}", check.variable),
            Op::Count(count) => write!(f, "count {count}"),
        }
    }

    fn fmt_type(&self, ty: Type, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{ty}")
    }
}

fn check_fixed(opcode: Opcode, operands: &[Type]) -> Result<Type, String> {
    let (expected, result) = opcode.fixed_types().ok_or("it is not an op")?;
    if operands.len() == expected.len() && operands.iter().all(|ty| ty.fits(expected[0])) {
        return Ok(result);
    }
    Err(match expected {
        [ty] => format!("it takes one {ty}"),
        _ => format!("it takes two {}s", expected[0]),
    })
}
