//! Assertions and guards, which narrow a value's type.

use alloc::{vec, vec::Vec};

use super::ExitState;
use crate::builder::closures::{Bodies, Closures};
use crate::builder::{Body, Builder};
use crate::draft::Purpose;
use crate::ir::error::Error;
use crate::ir::{Definition, StoredKind, Ty, Value};
use crate::types::Lattice;
use crate::types::repeated::passed_guard;
use crate::types::results::contradiction;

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
        let narrowed = self.attempt(|b| {
            let ty = b.terms().intern(ty);
            b.body_with_lattice().assert(value, ty)
        });
        narrowed.unwrap_or(Value::PLACEHOLDER)
    }

    /// Tests that `value` has type `ty`. Returns it with the meet of both types; write that back if
    /// a variable should have it.
    ///
    /// If the test fails, the function leaves by a side exit with the number `exit`, for a slow
    /// path that must do the same as the rest of the function would. The exit carries `state`,
    /// which is a list of variables or an [`ExitState`]: those are the guard's operands after the first.
    ///
    /// If an equal guard is sure to have been passed, this returns that one's result.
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
        state: impl Into<ExitState>,
    ) -> Value {
        let state = state.into();
        let narrowed = self.attempt(|b| {
            let ty = b.terms().intern(ty);
            b.body.draft.language_mut().offer_lattice();
            b.with_bodies(|closures, bodies| closures.guard(bodies, (value, ty), exit, &state))
        });
        narrowed.unwrap_or(Value::PLACEHOLDER)
    }
}

impl Body<'_> {
    fn assert(&mut self, value: Value, ty: Ty) -> Result<Value, Error> {
        let source = self.check_tested(value)?;
        let both = self.draft.language_mut().lattice().meet(source, ty);
        let both = both.ok_or_else(|| contradiction(self.draft.any_function(), value, ty))?;
        self.draft.open();
        if self.always_has_type(value, ty) {
            return Ok(value);
        }
        Ok(self.narrow(StoredKind::Assert(ty), &[value], both))
    }

    fn check_tested(&mut self, value: Value) -> Result<Ty, Error> {
        self.draft.check_open()?;
        // The tested type may be new, and add to the size, even if the test makes no instruction.
        self.draft.hasten_audit(1);
        self.draft.check_use(value, Purpose::Operand)
    }

    /// What stands for a guard of `value` for `ty` that needs no instruction.
    fn needless_guard(&mut self, value: Value, ty: Ty) -> Option<Value> {
        self.draft.open();
        if self.always_has_type(value, ty) {
            return Some(value);
        }
        let (value, draft) = (self.draft.resolve(value), &mut self.draft);
        let guard = passed_guard(draft.function(), value, ty);
        let guard = guard.or_else(|| self.typing.guards.find(draft, value, Some(ty)))?;
        Some(draft.function().results(guard).first())
    }

    fn narrow(&mut self, kind: StoredKind, operands: &[Value], ty: Ty) -> Value {
        self.draft.set_result_types([ty]);
        let results = self.draft.append(kind, operands);
        self.typing.infer_types(&mut self.draft);
        self.typing.note_results(results.clone(), &operands[..1]);
        results.first()
    }

    /// Whether `value` has type `ty`, however the guards relax.
    fn always_has_type(&mut self, value: Value, ty: Ty) -> bool {
        let own = self.draft.function().ty(value);
        if !self.draft.language_mut().lattice().is_subtype(own, ty) {
            return false;
        }
        let (top, function) = (self.draft.language_mut().lattice().top(), self.draft.function());
        let widest = match function.definition(value) {
            Some(Definition::Result(inst, position)) => match function.stored_kind(inst) {
                StoredKind::Op(op) => {
                    let (anything, mut results) =
                        (vec![top; function.operands(inst).len()], Vec::new());
                    let verdict = self.draft.language_mut().check(op, &anything, &mut results);
                    verdict.ok().and(results.get(position).copied())
                }
                StoredKind::Assert(stated) => Some(stated),
                StoredKind::Call(_) => Some(own),
                _ => None,
            },
            // Relaxing widens only inferred types, so a parameter with a declared type keeps that
            // type.
            _ => Some(own).filter(|_| !self.typing.is_inferred(&self.draft, value)),
        };
        self.draft.language_mut().lattice().is_subtype(widest.unwrap_or(top), ty)
    }
}

impl Closures {
    fn guard(
        &mut self,
        bodies: &mut dyn Bodies,
        (value, ty): (Value, Ty),
        exit: u32,
        state: &ExitState,
    ) -> Result<Value, Error> {
        let source = bodies.current().check_tested(value)?;
        self.check_state(bodies, state)?;
        if let Some(known) = bodies.current().needless_guard(value, ty) {
            return Ok(known);
        }
        let operands = self.read_state(bodies, Some(value), state)?;
        let body = bodies.current();
        body.typing.guards.offer_next(&mut body.draft, value, Some(ty));
        // The meet is empty if the guard always fails. That is no fault, since what the JIT
        // observed may be out of date, and the result then gets the tested type.
        let both = body.draft.language_mut().lattice().meet(source, ty).unwrap_or(ty);
        Ok(body.narrow(StoredKind::Guard { ty, exit }, &operands, both))
    }
}
