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
    ///
    /// For example, a guard that tests an `Int | String` for `Int | Float` gives an `Int`. The default
    /// cannot work that out, so it also accepts `String` and `Float` as the result.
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
    /// [`finally`](crate::Builder::begin_finally) needs it for keys from 0 to a few more than the
    /// function has blocks. A structured [copy](crate::Builder::copy) needs it for 0 and 1, if it
    /// returns from a loop. Unless types are inferred, each must fit the type of the one for 0.
    /// [`begin_if_unwritten`](crate::Builder::begin_if_unwritten) needs it too, for 0 and 1.
    fn selector(&self, _key: i64) -> Option<Self::Op> {
        None
    }

    /// The ops for a [shared variable](crate::Builder::shared_var) of this type.
    fn cell_ops(&self, _ty: Self::Type) -> Option<CellOps<Self::Op>> {
        None
    }

    /// How to reuse the stack slot that `op` makes from operands of these types, if it makes one of
    /// a fixed size. [`inline`](crate::transform::inline) then moves a callee's slots to the caller's
    /// entry, so that a call in a loop does not grow the stack.
    fn stack_slot(&self, _op: &Self::Op, _operands: &[Self::Type]) -> Option<StackSlot<Self::Op>> {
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

/// How one stack slot can stand for all those that an op makes. See [`Dialect::stack_slot`].
///
/// ```
/// # #[derive(Clone, Debug)] enum Op { Alloca }
/// // A slot that is undefined at first, and ends with its frame.
/// let slot = sealant::StackSlot { make: vec![Op::Alloca], reset: None, outlives_through: None };
/// ```
#[derive(Clone, Debug)]
pub struct StackSlot<Op> {
    /// The ops that make the slot in the entry. The first takes no operands, each of the others takes
    /// the result of the one before, and the last yields the address.
    pub make: Vec<Op>,
    /// The op that resets the slot to its initial state. It takes the address, and then the
    /// operands of the op that made the slot. A slot whose content starts undefined needs no such
    /// op.
    pub reset: Option<Op>,
    /// For a slot that lives on while anything points to it: whether an op may keep the address that
    /// it gets at this position. The slot is then reused only if its address is not returned, passed
    /// along an edge, or kept by an op or by a function of the module. Imports must not keep it.
    pub outlives_through: Option<fn(&Op, usize) -> bool>,
}
