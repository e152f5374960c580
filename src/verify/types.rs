//! The typing rules and their wording, shared by the builder, the editor and the whole check.
//!
//! Every value given here must belong to the function. The caller adds the place to an error.

use alloc::{format, string::String, vec::Vec};
use core::fmt::{self, Display};

use crate::ir::error::{Error, ErrorKind};
use crate::ir::{AnyFunction, Block, Dialect, Edge, Skeleton, Ty, Value};

/// Whether a value of type `from` may go where `to` is expected.
#[inline]
pub(crate) fn fits<D: Dialect>(dialect: &D, from: D::Type, to: D::Type) -> bool {
    from == to || dialect.assignable(from, to)
}

/// Whether `value` is the exception of a handler's `edge`, and fits `ty` for being caught there.
pub(crate) fn is_caught_as(function: AnyFunction<'_>, edge: Edge, value: Value, ty: Ty) -> bool {
    function.caught_type(edge, value).is_some_and(|caught| {
        let mut known = [caught].into_iter().chain(function.terms.exception_type());
        known.any(|known| function.terms.fits(known, ty))
    })
}

/// The error for an op that [`Dialect::check`] refused.
#[cold]
pub(crate) fn invalid_op(
    function: AnyFunction<'_>,
    op: &dyn Display,
    operands: &[Value],
    reason: &str,
) -> Error {
    let typed: Vec<String> =
        operands.iter().map(|&it| format!("{}", typed(function, it))).collect();
    let message = if typed.is_empty() {
        format!("`{op}` is invalid: {reason}")
    } else {
        format!("`{op}` cannot take ({}): {reason}", typed.join(", "))
    };
    Error::new(ErrorKind::InvalidOp, message)
}

/// Checks that `value` may go into `destination`, which has type `expected`.
pub(crate) fn check_assignment(
    function: AnyFunction<'_>,
    value: Value,
    expected: Ty,
    destination: &dyn Display,
) -> Result<(), Error> {
    if function.terms.fits(function.ty(value), expected) {
        return Ok(());
    }
    Err(mismatch(function, value, destination, &function.terms.show_type(expected)))
}

/// The error for a value that does not fit `destination`, which needs the type `expected`.
#[cold]
pub(super) fn mismatch(
    function: AnyFunction<'_>,
    value: Value,
    destination: &dyn Display,
    expected: &dyn Display,
) -> Error {
    let (ty, value) = (function.terms.show_type(function.ty(value)), function.show_value(value));
    let message = format!("{value} has type {ty}, but {destination} needs {expected}");
    Error::new(ErrorKind::TypeMismatch, message)
}

/// Checks that `result` may stand for `source`, once that is known to have type `stated`.
pub(super) fn check_narrowing(
    function: AnyFunction<'_>,
    source: Value,
    stated: Ty,
    result: Value,
) -> Result<(), Error> {
    let (from, to) = (function.ty(source), function.ty(result));
    if to == stated || to == from || function.terms.narrows_to(from, stated, to) {
        return Ok(());
    }
    let message = format!(
        "{} has type {}, but is a value of type {} that is only known to be {}",
        function.show_value(result),
        function.terms.show_type(to),
        function.terms.show_type(from),
        function.terms.show_type(stated),
    );
    Err(Error::new(ErrorKind::TypeMismatch, message))
}

/// What receives a list of values.
#[derive(Clone, Copy)]
pub(crate) enum Receiver<'a> {
    Block(Block),
    Callee(&'a str),
    Return,
}

/// Checks that `receiver` gets as many values as it expects.
#[inline]
pub(crate) fn check_count(
    function: &Skeleton,
    receiver: Receiver<'_>,
    given: usize,
    expected: usize,
) -> Result<(), Error> {
    if given == expected { Ok(()) } else { Err(miscount(function, receiver, given, expected)) }
}

#[cold]
fn miscount(function: &Skeleton, receiver: Receiver<'_>, given: usize, expected: usize) -> Error {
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
pub(crate) fn mismatches<'a>(
    function: AnyFunction<'a>,
    receiver: Receiver<'a>,
    values: &'a [Value],
    expected: impl Iterator<Item = Ty> + 'a,
) -> impl Iterator<Item = Error> + 'a {
    values.iter().zip(expected).enumerate().filter_map(move |(position, (&value, ty))| {
        let destination = show_position(function.skeleton, receiver, position);
        check_assignment(function, value, ty, &destination).err()
    })
}

/// `argument 1 of join.3`, for position 0.
pub(super) fn show_position(
    function: &Skeleton,
    receiver: Receiver<'_>,
    position: usize,
) -> impl Display {
    fmt::from_fn(move |f| {
        let role = if matches!(receiver, Receiver::Return) { "result" } else { "argument" };
        write!(f, "{role} {} of {}", position + 1, receiver_name(function, receiver))
    })
}

/// Checks the operand of a branch.
#[inline]
pub(crate) fn check_condition(function: AnyFunction<'_>, value: Value) -> Result<(), Error> {
    let is_valid = function.terms.is_condition(function.ty(value));
    if is_valid { Ok(()) } else { Err(unfit(function, value, "a branch cannot test")) }
}

/// Checks the operand of a switch.
pub(crate) fn check_selector(function: AnyFunction<'_>, value: Value) -> Result<(), Error> {
    let is_valid = function.terms.is_selector(function.ty(value));
    if is_valid { Ok(()) } else { Err(unfit(function, value, "a switch cannot select on")) }
}

#[cold]
fn unfit(function: AnyFunction<'_>, value: Value, complaint: &str) -> Error {
    Error::new(ErrorKind::TypeMismatch, format!("{complaint} {}", typed(function, value)))
}

fn typed(function: AnyFunction<'_>, value: Value) -> impl Display {
    let (name, ty) = (function.show_value(value), function.terms.show_type(function.ty(value)));
    fmt::from_fn(move |f| write!(f, "{name}: {ty}"))
}

fn receiver_name(function: &Skeleton, receiver: Receiver<'_>) -> String {
    match receiver {
        Receiver::Block(block) => format!("{}", function.show_block(block)),
        Receiver::Callee(name) => format!("`{name}`"),
        Receiver::Return => format!("`{}`", function.name()),
    }
}
