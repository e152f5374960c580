//! A ready-made dialect: integers, booleans, floats, memory, printing and thrown integers.
//!
//! It lets you try the library before defining a [`Dialect`] of your own.
//!
//! ```
//! use sealant::Builder;
//! use sealant::basic::{self, Basic, Datum::Int, Op, Type};
//!
//! let mut b = Builder::new(Basic, "square");
//! let x = b.param("x", Type::Int);
//! let product = b.op(Op::Mul, [x, x]);
//! b.ret([product]);
//! assert_eq!(basic::run(&b.finish()?, &[Int(7)])?, [Int(49)]);
//! # Ok::<(), sealant::Error>(())
//! ```

mod fold;
mod machine;
mod spelling;

use alloc::{string::String, vec, vec::Vec};
use core::hash::{Hash, Hasher};
use core::{fmt, mem};

use crate::transform::{SlotOp, StackSlots};
use crate::{CellOps, Dialect, StackSlot};

pub use machine::{Datum, Machine, Pointer, run};

/// The dialect of [`Op`] and [`Type`]. Branches test a `Bool`, switches select on an `Int`, and
/// exceptions are `Int`s.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Basic;

/// The integer that [`Op::Div`] and [`Op::Rem`] throw.
pub const DIVISION_BY_ZERO: i64 = -1;

/// A value's type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    /// A signed 64-bit integer, whose arithmetic wraps.
    Int,
    /// True or false.
    Bool,
    /// An IEEE 754 double.
    Float,
    /// A cell of an allocation.
    Ptr,
}

/// An operation. Arithmetic and ordering take two `Int`s or two `Float`s.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// An integer constant.
    Int(i64),
    /// A boolean constant.
    Bool(bool),
    /// A float constant. Two of these are equal if their bits are.
    Float(f64),

    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`. On integers it rounds toward zero, and may throw [`DIVISION_BY_ZERO`].
    Div,
    /// `a % b`, with the sign of `a`. On integers it may throw [`DIVISION_BY_ZERO`].
    Rem,

    /// `a == b`, for two values of any one type.
    Eq,
    /// `a != b`, for two values of any one type.
    Ne,
    /// `a < b`.
    Lt,
    /// `a <= b`.
    Le,
    /// `a > b`.
    Gt,
    /// `a >= b`.
    Ge,

    /// `!a`.
    Not,
    /// `a & b`, on booleans.
    And,
    /// `a | b`, on booleans.
    Or,

    /// The float nearest to an integer.
    ToFloat,
    /// A float rounded toward zero. It saturates, and NaN gives 0.
    ToInt,

    /// Takes a count, and points to the first of that many new, unwritten cells.
    Alloc,
    /// Takes a value of any type, and points to a new cell that holds it.
    ///
    /// The cell lives while the program points to it. An import only borrows it for the call.
    Cell,
    /// Takes a pointer and a count, and points that many cells further.
    Offset,
    /// Takes a pointer, and yields its cell, which must hold this type.
    Load(Type),
    /// Takes a pointer and a value of any type, and yields nothing.
    Store,

    /// Prints any number of operands on one line, and yields nothing.
    Print,
}

impl Op {
    /// What equality and hashing go by, so that `0.0` differs from `-0.0` and NaN equals itself.
    fn identity(&self) -> (mem::Discriminant<Self>, u64) {
        let immediate = match *self {
            Self::Int(int) => int as u64,
            Self::Bool(flag) => flag.into(),
            Self::Float(float) => float.to_bits(),
            Self::Load(ty) => ty as u64,
            _ => 0,
        };
        (mem::discriminant(self), immediate)
    }
}

impl PartialEq for Op {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Op {}

impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Dialect for Basic {
    type Op = Op;
    type Type = Type;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        use Type::{Bool, Float, Int, Ptr};
        let takes = |fits: bool, what: &str| {
            if fits { Ok(()) } else { Err(String::from("it takes ") + what) }
        };
        let constant = |ty| takes(operands.is_empty(), "no operands").map(|()| ty);
        let two_numbers = || {
            let fits = matches!(operands, [Int, Int] | [Float, Float]);
            takes(fits, "two ints or two floats")
        };
        let exactly = |types: &[Type], what, ty| takes(operands == types, what).map(|()| ty);
        results.push(match *op {
            Op::Int(_) => constant(Int),
            Op::Bool(_) => constant(Bool),
            Op::Float(_) => constant(Float),
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem => two_numbers().map(|()| operands[0]),
            Op::Lt | Op::Le | Op::Gt | Op::Ge => two_numbers().map(|()| Bool),
            Op::Eq | Op::Ne => {
                let fits = matches!(operands, [a, b] if a == b);
                takes(fits, "two values of one type").map(|()| Bool)
            }
            Op::Not => exactly(&[Bool], "one bool", Bool),
            Op::And | Op::Or => exactly(&[Bool, Bool], "two bools", Bool),
            Op::ToFloat => exactly(&[Int], "one int", Float),
            Op::ToInt => exactly(&[Float], "one float", Int),
            Op::Alloc => exactly(&[Int], "one int", Ptr),
            Op::Cell => takes(operands.len() == 1, "one value").map(|()| Ptr),
            Op::Offset => exactly(&[Ptr, Int], "a ptr and an int", Ptr),
            Op::Load(ty) => exactly(&[Ptr], "one ptr", ty),
            Op::Store => return takes(matches!(operands, [Ptr, _]), "a ptr and a value"),
            Op::Print => return Ok(()),
        }?);
        Ok(())
    }

    fn is_condition(&self, ty: Type) -> bool {
        ty == Type::Bool
    }

    fn is_selector(&self, ty: Type) -> bool {
        ty == Type::Int
    }

    fn is_pure(&self, op: &Op) -> bool {
        !self.may_throw(op)
            && !matches!(op, Op::Alloc | Op::Cell | Op::Load(_) | Op::Store | Op::Print)
    }

    fn exception_type(&self) -> Option<Type> {
        Some(Type::Int)
    }

    fn may_throw(&self, op: &Op) -> bool {
        matches!(op, Op::Div | Op::Rem)
    }

    fn selector(&self, key: i64) -> Option<Op> {
        Some(Op::Int(key))
    }

    fn cell_ops(&self, ty: Type) -> Option<CellOps<Op>> {
        Some(CellOps { new: Op::Cell, load: Op::Load(ty), store: Op::Store })
    }

    fn stack_slot(&self, op: &Op, operands: &[Type]) -> Option<StackSlot<Op>> {
        // The first content has the type of the later ones, so that the slot can still be promoted.
        let make = match (op, operands) {
            (Op::Cell, [Type::Int]) => vec![Op::Int(0), Op::Cell],
            (Op::Cell, [Type::Bool]) => vec![Op::Bool(false), Op::Cell],
            (Op::Cell, [Type::Float]) => vec![Op::Float(0.0), Op::Cell],
            (Op::Cell, [Type::Ptr]) => vec![Op::Int(0), Op::Cell, Op::Cell],
            _ => return None,
        };
        let keeps = |op: &Op, position| !matches!((op, position), (Op::Load(_) | Op::Store, 0));
        Some(StackSlot { make, reset: Some(Op::Store), outlives_through: Some(keeps) })
    }

    fn fmt_op(&self, op: &Op, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{op}")
    }

    fn fmt_type(&self, ty: Type, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{ty}")
    }
}

/// A slot is a [`Cell`](Op::Cell).
impl StackSlots for Basic {
    fn slot_op(&self, op: &Op) -> Option<SlotOp> {
        match op {
            Op::Cell => Some(SlotOp::Make),
            Op::Load(_) => Some(SlotOp::Load),
            Op::Store => Some(SlotOp::Store),
            _ => None,
        }
    }
}
