//! What a dialect sees and says when the builder offers it an op to fold.

use alloc::vec::Vec;
use core::{cell::RefCell, fmt, hash::Hash};

use smallvec::SmallVec;

use crate::ir::{Dialect, FunctionRef, Value};
use crate::verify::types::fits;

/// A dialect that simplifies code while it is built.
///
/// [`Builder::set_folding`](crate::Builder::set_folding) turns this on. With no method overridden,
/// the builder only shares equal [pure](Dialect::is_pure) ops.
///
/// ```
/// use sealant::types::{Fold, Folded, Operand};
///
/// #[derive(Clone)]
/// struct Calc;
/// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// enum Op { Const(i64), Add }
/// # impl sealant::Dialect for Calc {
/// #     type Op = Op;
/// #     type Type = ();
/// #     fn check(&self, _: &Op, _: &[()], results: &mut Vec<()>) -> Result<(), String> {
/// #         Ok(results.push(()))
/// #     }
/// # }
///
/// impl Fold for Calc {
///     fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
///         let (Op::Add, &[a, b]) = (op, operands) else { return None };
///         match (a.op(), b.op()) {
///             (Some(Op::Const(a)), Some(Op::Const(b))) => {
///                 Some(Folded::Constant(Op::Const(a.wrapping_add(*b))))
///             }
///             (_, Some(Op::Const(0))) => Some(Folded::Value(a)),
///             _ => None,
///         }
///     }
/// }
///
/// let mut b = sealant::Builder::new(Calc, "f");
/// b.set_folding(true);
/// let (x, zero) = (b.param("x", ()), b.op(Op::Const(0), []));
/// assert_eq!(b.op(Op::Add, [x, zero]), x);
/// ```
pub trait Fold: Dialect<Op: Eq + Hash> {
    /// What stands for the result of `op`, if the op need not run.
    ///
    /// The builder offers each valid op that has operands and one result, even one that is not
    /// pure: `6 / 2` can fold, though a division may throw.
    fn fold<'a>(
        &self,
        _op: &Self::Op,
        _operands: &[Operand<'a, Self>],
    ) -> Option<Folded<'a, Self>> {
        None
    }

    /// Which way a branch on the result of `op` goes, if that is always the same.
    fn as_condition(&self, _op: &Self::Op) -> Option<bool> {
        None
    }

    /// Which case a switch on the result of `op` selects, if that is always the same.
    fn as_selector(&self, _op: &Self::Op) -> Option<i64> {
        None
    }

    /// Whether the language lets a compiler assume that a loop without effects ends, as shader
    /// languages do. [`simplify`](crate::transform::simplify) then removes such a loop from a
    /// structured function, if it has a way out and nothing needs its results.
    fn assumes_loops_end(&self) -> bool {
        false
    }
}

/// What replaces an op. It is ignored unless its type is assignable to that of the op's result.
#[derive(Debug)]
pub enum Folded<'a, D: Dialect> {
    /// A value that exists already.
    Value(Operand<'a, D>),
    /// An op that takes no operands and has one result.
    Constant(D::Op),
}

/// The types that a fold has relied on. Each value's type must stay assignable to its own.
pub(crate) type Reliances<Type> = RefCell<Vec<(Value, Type)>>;

/// A value that is sure to be available where an op is being folded.
///
/// Two operands are equal if they are the same value. What a fold learns of a type is recorded,
/// so that relaxing guards keeps it true.
pub struct Operand<'a, D: Dialect> {
    pub(crate) value: Value,
    function: FunctionRef<'a, D>,
    resolve: &'a dyn Fn(Value) -> Value,
    reliances: &'a Reliances<D::Type>,
}

impl<'a, D: Dialect> Operand<'a, D> {
    /// The op whose only result this is.
    #[inline]
    pub fn op(self) -> Option<&'a D::Op> {
        let (op, _) = self.function.defining_op(self.value)?;
        Some(self.function.terms.op(op))
    }

    /// The operand of [`op`](Self::op) at `position`.
    pub fn operand(self, position: usize) -> Option<Self> {
        let (_, inst) = self.function.defining_op(self.value)?;
        let operands = self.function.operands(inst);
        let value = (self.resolve)(*operands.get(position)?);
        Some(Self { value, ..self })
    }

    /// Whether the value is sure to be assignable to `ty`. A no proves nothing about the value.
    pub fn has_type(self, ty: D::Type) -> bool {
        let has_type = fits(self.function.dialect(), self.function.ty(self.value), ty);
        if has_type {
            self.reliances.borrow_mut().push((self.value, ty));
        }
        has_type
    }
}

/// What the dialect folds `op` to. `resolve` gives the value that stands for a removed phi.
#[inline(always)]
pub(crate) fn offer<'a, D: Fold>(
    function: FunctionRef<'a, D>,
    (op, operands): (&D::Op, &[Value]),
    resolve: &'a dyn Fn(Value) -> Value,
    reliances: &'a Reliances<D::Type>,
) -> Option<Folded<'a, D>> {
    let view = |&value: &Value| Operand { value, function, resolve, reliances };
    let dialect = function.dialect();
    match operands {
        [a] => dialect.fold(op, &[view(a)]),
        [a, b] => dialect.fold(op, &[view(a), view(b)]),
        _ => dialect.fold(op, &operands.iter().map(view).collect::<SmallVec<[_; 8]>>()),
    }
}

impl<D: Dialect> Clone for Operand<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<D: Dialect> Copy for Operand<'_, D> {}

impl<D: Dialect> PartialEq for Operand<'_, D> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}
impl<D: Dialect> Eq for Operand<'_, D> {}

impl<D: Dialect> fmt::Debug for Operand<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.function.show_value(self.value))
    }
}
