//! The typing rules and their wording, shared by the builder, the editor and the whole check.
//!
//! Every value given here must belong to the function. The caller adds the place to an error.

use alloc::{format, string::String, vec::Vec};
use core::fmt::{self, Display};

use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Dialect, Function, Value};

#[inline]
pub(crate) fn fits<D: Dialect>(dialect: &D, from: D::Type, to: D::Type) -> bool {
    from == to || dialect.assignable(from, to)
}

/// Whether `value` is the exception of a handler's `edge`, and fits `ty` for being caught there.
pub(crate) fn is_caught_as<D: Dialect>(
    function: &Function<D>,
    edge: crate::ir::Edge,
    value: Value,
    ty: D::Type,
) -> bool {
    let dialect = function.dialect();
    function.caught_type(edge, value).is_some_and(|caught| {
        let mut known = [caught].into_iter().chain(dialect.exception_type());
        known.any(|known| fits(dialect, known, ty))
    })
}

/// The error for an op that [`Dialect::check`] refused.
#[cold]
pub(crate) fn invalid_op<D: Dialect>(
    function: &Function<D>,
    op: &D::Op,
    operands: &[Value],
    reason: &str,
) -> Error {
    let typed: Vec<String> =
        operands.iter().map(|&it| format!("{}", typed(function, it))).collect();
    let op = function.show_op(op);
    let message = match typed.is_empty() {
        true => format!("`{op}` is invalid: {reason}"),
        false => format!("`{op}` cannot take ({}): {reason}", typed.join(", ")),
    };
    Error::new(ErrorKind::InvalidOp, message)
}

/// Checks that `value` may go into `destination`, which has type `expected`.
#[inline]
pub(crate) fn check_assignment<D: Dialect>(
    function: &Function<D>,
    value: Value,
    expected: D::Type,
    destination: impl Display,
) -> Result<(), Error> {
    #[cold]
    fn mismatch(
        value: &dyn Display,
        ty: &dyn Display,
        to: &dyn Display,
        expected: &dyn Display,
    ) -> Error {
        let message = format!("{value} has type {ty}, but {to} needs {expected}");
        Error::new(ErrorKind::TypeMismatch, message)
    }
    let ty = function.ty(value);
    if fits(function.dialect(), ty, expected) {
        return Ok(());
    }
    let (ty, expected) = (function.show_type(ty), function.show_type(expected));
    Err(mismatch(&function.show_value(value), &ty, &destination, &expected))
}

/// Checks that `result` may stand for `source`, once that is known to have type `stated`.
pub(super) fn check_narrowing<D: Dialect>(
    function: &Function<D>,
    source: Value,
    stated: D::Type,
    result: Value,
) -> Result<(), Error> {
    let (from, to) = (function.ty(source), function.ty(result));
    if to == stated || to == from || function.dialect().narrows_to(from, stated, to) {
        return Ok(());
    }
    let message = format!(
        "{} has type {}, but is a value of type {} that is only known to be {}",
        function.show_value(result),
        function.show_type(to),
        function.show_type(from),
        function.show_type(stated),
    );
    Err(Error::new(ErrorKind::TypeMismatch, message))
}

/// What receives a list of values.
#[derive(Clone, Copy)]
pub(crate) enum Receiver<'a> {
    Block(crate::ir::Block),
    Callee(&'a str),
    Return,
}

/// Checks that `receiver` gets as many values as it expects.
#[inline]
pub(crate) fn check_count<D: Dialect>(
    function: &Function<D>,
    receiver: Receiver<'_>,
    given: usize,
    expected: usize,
) -> Result<(), Error> {
    if given == expected { Ok(()) } else { Err(miscount(function, receiver, given, expected)) }
}

#[cold]
fn miscount<D: Dialect>(
    function: &Function<D>,
    receiver: Receiver<'_>,
    given: usize,
    expected: usize,
) -> Error {
    let (name, s) = (receiver_name(function, receiver), if expected == 1 { "" } else { "s" });
    let message = match receiver {
        Receiver::Block(_) => {
            format!("{name} takes {expected} argument{s}, but the edge passes {given}")
        }
        Receiver::Callee(_) => {
            format!("{name} takes {expected} argument{s}, but the call passes {given}")
        }
        Receiver::Return => {
            format!("{name} returns {expected} value{s}, but this return has {given}")
        }
    };
    Error::new(ErrorKind::CountMismatch, message)
}

/// An error for each of `values` that does not fit the type in its position.
pub(crate) fn mismatches<'a, D: Dialect>(
    function: &'a Function<D>,
    receiver: Receiver<'a>,
    values: &'a [Value],
    expected: impl Iterator<Item = D::Type> + 'a,
) -> impl Iterator<Item = Error> + 'a {
    values.iter().zip(expected).zip(1_usize..).filter_map(move |((&value, ty), position)| {
        let destination = fmt::from_fn(|f| {
            let role = if matches!(receiver, Receiver::Return) { "result" } else { "argument" };
            write!(f, "{role} {position} of {}", receiver_name(function, receiver))
        });
        check_assignment(function, value, ty, destination).err()
    })
}

/// Checks the operand of a branch.
#[inline]
pub(crate) fn check_condition<D: Dialect>(
    function: &Function<D>,
    value: Value,
) -> Result<(), Error> {
    let is_valid = function.dialect().is_condition(function.ty(value));
    if is_valid { Ok(()) } else { Err(unfit(function, value, "a branch cannot test")) }
}

/// Checks the operand of a switch.
pub(crate) fn check_selector<D: Dialect>(
    function: &Function<D>,
    value: Value,
) -> Result<(), Error> {
    let is_valid = function.dialect().is_selector(function.ty(value));
    if is_valid { Ok(()) } else { Err(unfit(function, value, "a switch cannot select on")) }
}

#[cold]
fn unfit<D: Dialect>(function: &Function<D>, value: Value, complaint: &str) -> Error {
    Error::new(ErrorKind::TypeMismatch, format!("{complaint} {}", typed(function, value)))
}

fn typed<D: Dialect>(function: &Function<D>, value: Value) -> impl Display + '_ {
    let (name, ty) = (function.show_value(value), function.show_type(function.ty(value)));
    fmt::from_fn(move |f| write!(f, "{name}: {ty}"))
}

fn receiver_name<D: Dialect>(function: &Function<D>, receiver: Receiver<'_>) -> String {
    match receiver {
        Receiver::Block(block) => format!("{}", function.show_block(block)),
        Receiver::Callee(name) => format!("`{name}`"),
        Receiver::Return => format!("`{}`", function.name()),
    }
}
