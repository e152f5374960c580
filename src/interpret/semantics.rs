//! What a front-end tells the interpreter about its ops.

use alloc::{string::String, vec::Vec};

use crate::Dialect;

/// The meaning of a dialect's ops, together with the state that they work on.
///
/// A test that answers `None` cannot be applied to that datum, and ends the run with an error.
///
/// ```
/// use sealant::Builder;
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::interpret::{Interpreter, Interrupt, Outcome, Semantics};
///
/// /// Arithmetic on a twelve-hour clock.
/// struct Clock;
///
/// impl Semantics for Clock {
///     type Dialect = Basic;
///     type Datum = u8;
///     fn eval(&mut self, op: &Op, operands: &[u8], results: &mut Vec<u8>) -> Result<(), Interrupt<u8>> {
///         results.push(match (op, operands) {
///             (Op::Add, [a, b]) => (a + b) % 12,
///             _ => return Err(format!("a clock cannot `{op}`").into()),
///         });
///         Ok(())
///     }
///     fn is_true(&self, hour: &u8) -> Option<bool> {
///         Some(*hour != 0)
///     }
/// }
///
/// let mut b = Builder::new(Basic, "double");
/// let x = b.param("x", Type::Int);
/// let sum = b.op(Op::Add, [x, x]);
/// b.ret([sum]);
/// assert_eq!(Interpreter::new(Clock).run(&b.finish()?, &[7])?, Outcome::Returned(vec![2]));
/// # Ok::<(), sealant::Error>(())
/// ```
pub trait Semantics {
    /// The dialect whose ops this runs.
    type Dialect: Dialect;
    /// What a value holds at run time.
    type Datum: Clone;

    /// Runs `op`, and pushes its results.
    fn eval(
        &mut self,
        op: &<Self::Dialect as Dialect>::Op,
        operands: &[Self::Datum],
        results: &mut Vec<Self::Datum>,
    ) -> Result<(), Interrupt<Self::Datum>>;

    /// Whether a branch on `datum` takes its first edge.
    fn is_true(&self, datum: &Self::Datum) -> Option<bool>;

    /// The case that a switch on `datum` looks for.
    fn case(&self, _datum: &Self::Datum) -> Option<i64> {
        None
    }

    /// Whether `datum` has type `ty`. Typed handlers, guards and assertions ask.
    fn has_type(
        &self,
        _datum: &Self::Datum,
        _ty: <Self::Dialect as Dialect>::Type,
    ) -> Option<bool> {
        None
    }
}

/// What an op or an import does in place of yielding results.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Interrupt<Datum> {
    /// Ends the run with an error that gives this reason. No handler catches it.
    Trap(String),
    /// Throws an exception.
    Throw(Datum),
    /// Calls a function or import, whose results become the op's. This is how a closure runs.
    Call {
        /// The callee's name.
        function: String,
        /// Its arguments.
        args: Vec<Datum>,
    },
}

impl<Datum> From<String> for Interrupt<Datum> {
    fn from(reason: String) -> Self {
        Self::Trap(reason)
    }
}
