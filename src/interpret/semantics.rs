//! What a front-end tells the interpreter about its ops.

use alloc::{string::String, vec::Vec};

use super::Site;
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
    ///
    /// An op may throw, or call a function that throws, only if [`Dialect::may_throw`] says so.
    /// Any other throw would skip the handlers around the op, and so ends the run with an error.
    fn eval(
        &mut self,
        op: &<Self::Dialect as Dialect>::Op,
        operands: &[Self::Datum],
        results: &mut Vec<Self::Datum>,
    ) -> Result<(), Interrupt<Self::Datum>>;

    /// Like [`eval`](Self::eval), but told the op's place and the calls that led to it.
    ///
    /// The interpreter runs every op through this method, which by default calls `eval`.
    ///
    /// ```
    /// use sealant::basic::{Basic, Datum, Machine, Op, Type};
    /// use sealant::interpret::{Interpreter, Interrupt, Semantics, Site};
    ///
    /// /// Keeps a traceback of the latest throw.
    /// #[derive(Default)]
    /// struct Traced(Machine, Vec<String>);
    ///
    /// impl Semantics for Traced {
    ///     type Dialect = Basic;
    ///     type Datum = Datum;
    ///     fn eval_at(&mut self, at: &Site<Basic>, op: &Op, operands: &[Datum], results: &mut Vec<Datum>)
    ///     -> Result<(), Interrupt<Datum>> {
    ///         let done = self.eval(op, operands, results);
    ///         if let Err(Interrupt::Throw(_)) = done {
    ///             self.1 = at.traceback().map(|(name, span)| format!("{name}:{}", span.unwrap().start)).collect();
    ///         }
    ///         done
    ///     }
    ///     // The other methods are the machine's.
    /// #   fn eval(&mut self, op: &Op, operands: &[Datum], results: &mut Vec<Datum>) -> Result<(), Interrupt<Datum>> {
    /// #       self.0.eval(op, operands, results)
    /// #   }
    /// #   fn is_true(&self, datum: &Datum) -> Option<bool> {
    /// #       self.0.is_true(datum)
    /// #   }
    /// }
    ///
    /// let mut b = sealant::Builder::new(Basic, "ratio");
    /// let x = b.param("x", Type::Int);
    /// b.set_span(12..17);
    /// let quotient = b.op(Op::Div, [x, x]);
    /// b.ret([quotient]);
    /// let mut interpreter = Interpreter::new(Traced::default());
    /// interpreter.run(&b.finish()?, &[Datum::Int(0)])?;
    /// assert_eq!(interpreter.semantics.1, ["ratio:12"]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    fn eval_at(
        &mut self,
        _at: &Site<'_, Self::Dialect>,
        op: &<Self::Dialect as Dialect>::Op,
        operands: &[Self::Datum],
        results: &mut Vec<Self::Datum>,
    ) -> Result<(), Interrupt<Self::Datum>> {
        self.eval(op, operands, results)
    }

    /// The datum to compute with in place of an undefined value of type `ty`. By default there is
    /// none, and such a use ends the run with an error.
    ///
    /// A `finally` has phis for a pending result and exception, which are undefined on the paths
    /// that have none. A pass that releases or saves every live value therefore needs a harmless
    /// datum here, such as the zero that the Cranelift back-end uses.
    fn undefined(&self, _ty: <Self::Dialect as Dialect>::Type) -> Option<Self::Datum> {
        None
    }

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
