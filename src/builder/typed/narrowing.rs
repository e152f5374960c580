//! Assertions and guards, which narrow a value's type.

use alloc::{vec, vec::Vec};

use crate::builder::{Builder, Caller, Var};
use crate::ir::error::Error;
use crate::ir::{Definition, Kind, StoredKind, Value};
use crate::types::Lattice;
use crate::types::infer::contradiction;
use crate::verify::incremental::Purpose;

impl<D: Lattice> Builder<D> {
    /// States that `value` has type `ty`, whatever the guards say. Returns it with the meet of both
    /// types; write that back if a variable should have it.
    ///
    /// An assertion that can never say anything new makes no instruction. One that no value can
    /// satisfy is a [`Contradiction`](crate::ErrorKind::Contradiction).
    ///
    /// ```
    #[doc = crate::types::example!()]
    /// let number = b.param("number", INT | FLOAT);
    /// assert_eq!(b.assert(number, ANY), number);
    /// let int = b.assert(number, INT | STRING);
    /// assert_eq!(b.ty(int), Some(INT));
    /// b.assert(int, STRING);
    /// assert_eq!(b.error().unwrap().kind(), sealant::ErrorKind::Contradiction);
    /// ```
    #[track_caller]
    pub fn assert(&mut self, value: Value, ty: D::Type) -> Value {
        let narrowed = self.attempt(|b, at| {
            b.open(at)?;
            let source = b.check_use(value, Purpose::Operand, at)?;
            let both = b.dialect().meet(source, ty);
            let both = both.ok_or_else(|| contradiction(&b.function, value, ty))?;
            match b.always_has_type(value, ty) {
                true => Ok(value),
                false => b.narrow(StoredKind::Assert(ty), &[value], both, at),
            }
        });
        narrowed.unwrap_or(Value::PLACEHOLDER)
    }

    /// Tests that `value` has type `ty`. Returns it with the meet of both types; write that back if
    /// a variable should have it.
    ///
    /// If the test fails, the function leaves by a side exit with the number `exit`, for a slow
    /// path that must do the same as the rest of the function would. The exit carries the values
    /// of the `live` variables, in that order: they are the guard's operands after the first.
    ///
    /// ```
    #[doc = crate::types::example!()]
    /// let (x, argument) = (b.untyped_var("x"), b.param("argument", ANY));
    /// b.write(x, argument);
    /// let int = b.guard(argument, INT, 7, [x]);
    /// assert_eq!(b.ty(int), Some(INT));
    /// b.write(x, int);
    /// ```
    #[track_caller]
    pub fn guard(
        &mut self,
        value: Value,
        ty: D::Type,
        exit: u32,
        live: impl AsRef<[Var]>,
    ) -> Value {
        let narrowed = self.attempt(|b, at| {
            b.open(at)?;
            let source = b.check_use(value, Purpose::Operand, at)?;
            if b.always_has_type(value, ty) {
                return Ok(value);
            }
            let mut operands = vec![value];
            for &var in live.as_ref() {
                operands.push(b.try_read(var, at)?);
            }
            // A guard that always fails is no fault: what was observed may be out of date.
            let both = b.dialect().meet(source, ty).unwrap_or(ty);
            b.narrow(StoredKind::Guard { ty, exit }, &operands, both, at)
        });
        narrowed.unwrap_or(Value::PLACEHOLDER)
    }

    fn narrow(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        ty: D::Type,
        at: Caller,
    ) -> Result<Value, Error> {
        self.infer_types();
        self.scratch.result_types.clear();
        self.scratch.result_types.push(ty);
        let mut results = self.append(kind, operands, at)?;
        self.mark_results(results.clone(), &operands[..1]);
        Ok(results.next().expect("it has one result"))
    }

    /// Whether `value` has type `ty`, however the guards relax.
    fn always_has_type(&self, value: Value, ty: D::Type) -> bool {
        let (function, dialect) = (&self.function, self.dialect());
        let widest = match function.definition(value) {
            Some(Definition::Result(inst, position)) => match function.kind(inst) {
                Kind::Op(op) => {
                    let anything = vec![dialect.top(); function.operands(inst).len()];
                    let mut results = Vec::new();
                    let verdict = dialect.check(op, &anything, &mut results);
                    verdict.ok().and(results.get(position).copied())
                }
                Kind::Assert(stated) => Some(stated),
                Kind::Call(_) => Some(function.ty(value)),
                _ => None,
            },
            // A declared type holds.
            _ => Some(function.ty(value)).filter(|_| !self.is_inferred(value)),
        };
        dialect.is_subtype(widest.unwrap_or(dialect.top()), ty)
    }
}
