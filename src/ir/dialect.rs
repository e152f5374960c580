//! What a front-end tells the library about its ops and types.

use alloc::{string::String, vec::Vec};
use core::{fmt, hash::Hash};

/// A front-end's ops and types. Control flow and calls belong to the library.
///
/// Every function keeps a clone of its dialect, so put large tables behind `&` or `Arc`.
///
/// ```
/// #[derive(Clone)]
/// struct Calc;
/// #[derive(Clone, Debug)]
/// enum Op { Const(i64), Add, Less }
/// #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
/// enum Ty { Int, Bool }
///
/// impl sealant::Dialect for Calc {
///     type Op = Op;
///     type Type = Ty;
///     fn check(&self, op: &Op, operands: &[Ty], results: &mut Vec<Ty>) -> Result<(), String> {
///         results.push(match (op, operands) {
///             (Op::Const(_), []) | (Op::Add, [Ty::Int, Ty::Int]) => Ty::Int,
///             (Op::Less, [Ty::Int, Ty::Int]) => Ty::Bool,
///             _ => return Err("no such operation".into()),
///         });
///         Ok(())
///     }
/// }
/// ```
pub trait Dialect: Clone {
    /// An operation with its immediate data, such as a constant's value.
    type Op: Clone + fmt::Debug;
    /// A value's type. Use an index into a table for types too rich to be `Copy`.
    type Type: Copy + Eq + Hash + fmt::Debug;

    /// Pushes the types of `op`'s results, or says why it cannot take these operands.
    ///
    /// The library adds the op, the operands and the caller's line to the reason.
    fn check(
        &self,
        op: &Self::Op,
        operands: &[Self::Type],
        results: &mut Vec<Self::Type>,
    ) -> Result<(), String>;

    /// Whether a value of type `from` may go where `to` is expected.
    ///
    /// Equal types always may. Otherwise the relation need be neither symmetric nor transitive.
    fn assignable(&self, from: Self::Type, to: Self::Type) -> bool {
        from == to
    }

    /// Whether a guard or assertion for the type `stated`, on a value of type `from`, may yield a `to`.
    ///
    /// By default it may if either type is [assignable](Self::assignable) to `to`. If neither of the
    /// two is assignable to the other, any type below one of them passes as well, since it may be
    /// their [meet](crate::types::Lattice::meet). Override this to compare with the real meet.
    fn narrows_to(&self, from: Self::Type, stated: Self::Type, to: Self::Type) -> bool {
        let fits = |a, b| a == b || self.assignable(a, b);
        let is_below = || fits(to, from) || fits(to, stated);
        fits(stated, to)
            || fits(from, to)
            || !fits(from, stated) && !fits(stated, from) && is_below()
    }

    /// Whether a branch may test a value of this type.
    fn is_condition(&self, _ty: Self::Type) -> bool {
        true
    }

    /// Whether a switch may select on a value of this type.
    fn is_selector(&self, _ty: Self::Type) -> bool {
        true
    }

    /// Whether `op` cannot fail, has no effect, and depends on nothing but its operands.
    ///
    /// Such ops are deleted when unused, and shared when equal.
    fn is_pure(&self, _op: &Self::Op) -> bool {
        false
    }

    /// Whether `op`, though not pure, may be deleted when unused, as a load or an allocation may.
    ///
    /// Equal ones are never shared.
    fn is_removable(&self, _op: &Self::Op) -> bool {
        false
    }

    /// The type of thrown values, if the language has exceptions.
    fn exception_type(&self) -> Option<Self::Type> {
        None
    }

    /// Whether `op` needs edges to the handlers around it. Calls always do.
    fn may_throw(&self, _op: &Self::Op) -> bool {
        false
    }

    /// An op without operands, on whose result a switch takes the case for `key`.
    ///
    /// Only [`finally`](crate::Builder::begin_finally) needs it, for keys from 0 to a few more than
    /// the function has blocks. Unless types are inferred, each must fit the type of the one for 0.
    fn selector(&self, _key: i64) -> Option<Self::Op> {
        None
    }

    /// The ops for a [shared variable](crate::Builder::shared_var) of this type.
    fn cell_ops(&self, _ty: Self::Type) -> Option<CellOps<Self::Op>> {
        None
    }

    /// Writes `op` as it appears in printed functions and errors.
    fn fmt_op(&self, op: &Self::Op, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{op:?}")
    }

    /// Writes `ty` as it appears in printed functions and errors.
    fn fmt_type(&self, ty: Self::Type, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{ty:?}")
    }
}

/// The ops on a cell, which holds a variable that several functions share.
#[derive(Clone, Debug)]
pub struct CellOps<Op> {
    /// Takes a value, and yields a new cell that holds it.
    pub new: Op,
    /// Takes a cell, and yields its value.
    pub load: Op,
    /// Takes a cell and a value to put in it.
    pub store: Op,
}
