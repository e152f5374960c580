//! The types that one instruction gives its results.

use alloc::{format, string::String, vec::Vec};

use super::Lattice;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{AnyFunction, Definition, Function, Inst, Kind, StoredKind, Ty, Value};
use crate::verify::report::locate;
use crate::verify::types::invalid_op;

/// Whether `value` is what an untyped variable holds before its first write. It adds nothing to a
/// join.
#[inline]
pub(crate) fn is_unwritten<D: Lattice>(function: &Function<D>, value: Value) -> bool {
    function.ty(value) == function.dialect().top()
        && function.definition(value) == Some(Definition::Undefined)
}

/// The operands that the types of the results of an op, assertion or guard depend on.
#[inline]
pub(super) fn typed_operands<D: Lattice>(function: &Function<D>, inst: Inst) -> &[Value] {
    match function.stored_kind(inst) {
        StoredKind::Guard { .. } => &function.operands(inst)[..1],
        _ => function.operands(inst),
    }
}

/// Pushes the results' types, apart from an exception. A guard that always fails gives none.
#[inline]
pub(super) fn evaluate<D: Lattice>(
    function: &Function<D>,
    inst: Inst,
    operands: &[D::Type],
    results: &mut Vec<D::Type>,
) -> Result<(), String> {
    let dialect = function.dialect();
    match function.kind(inst) {
        Kind::Op(op) => {
            let expected = function.normal_results(inst).len();
            dialect.check(op, operands, results)?;
            if results.len() != expected {
                let count = results.len();
                return Err(format!(
                    "it has {count} results on these types, but was built with {expected}"
                ));
            }
        }
        Kind::Assert(stated) => {
            results.push(dialect.meet(operands[0], stated).ok_or_else(String::new)?);
        }
        Kind::Guard { ty, .. } => results.extend(dialect.meet(operands[0], ty)),
        _ => {}
    }
    Ok(())
}

/// Why an op or assertion cannot take its operands, if it cannot.
#[cold]
pub(super) fn refusal<D: Lattice>(function: &Function<D>, inst: Inst) -> Option<Error> {
    let operands = function.operands(inst);
    let types: Vec<_> = operands.iter().map(|&it| function.ty(it)).collect();
    let reason = evaluate(function, inst, &types, &mut Vec::new()).err()?;
    let erased = function.erased();
    let error = match function.stored_kind(inst) {
        StoredKind::Op(op) => invalid_op(erased, &erased.terms.show_op(op), operands, &reason),
        StoredKind::Assert(stated) => contradiction(erased, operands[0], stated),
        _ => return None,
    };
    Some(locate(function, inst, error))
}

/// The error for asserting a type that `source` cannot have.
#[cold]
pub(crate) fn contradiction(function: AnyFunction<'_>, source: Value, stated: Ty) -> Error {
    let message = format!(
        "{} has type {}, which contradicts the assertion that it has type {}",
        function.show_value(source),
        function.terms.show_type(function.ty(source)),
        function.terms.show_type(stated),
    );
    Error::new(ErrorKind::Contradiction, message)
}
