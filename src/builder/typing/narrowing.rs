//! Assertions and guards, which narrow a value's type.

use alloc::{vec, vec::Vec};

use super::{ExitState, Typing};
use crate::builder::{Body, Builder};
use crate::draft::{Draft, Purpose};
use crate::ir::{Definition, Kind, StoredKind, Value};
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
            let draft = &mut b.body.draft;
            draft.check_open()?;
            let source = draft.check_use(value, Purpose::Operand)?;
            let both = draft.dialect().meet(source, ty);
            let both = both.ok_or_else(|| contradiction(draft.function(), value, ty))?;
            Ok(match is_implied(&mut b.body, value, ty) {
                true => value,
                false => narrow(&mut b.body, StoredKind::Assert(ty), &[value], both),
            })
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
            let draft = &mut b.body.draft;
            draft.check_open()?;
            let source = draft.check_use(value, Purpose::Operand)?;
            b.check_state(&state)?;
            if is_implied(&mut b.body, value, ty) {
                return Ok(value);
            }
            let (typing, draft) = b.body.typing();
            if let Some(shared) = typing.find_guarded(draft, value, ty) {
                draft.accept_uses();
                return Ok(shared);
            }
            let operands = b.read_state(Some(value), &state)?;
            let (typing, draft) = b.body.typing();
            typing.guards.offer_next(draft, value, Some(ty));
            // A guard that always fails is no fault: what was observed may be out of date.
            let both = b.dialect().meet(source, ty).unwrap_or(ty);
            Ok(narrow(&mut b.body, StoredKind::Guard { ty, exit }, &operands, both))
        });
        narrowed.unwrap_or(Value::PLACEHOLDER)
    }
}

impl<D: Lattice> Typing<D> {
    /// The result of a guard for `ty` that `value` has passed already.
    fn find_guarded(&self, draft: &mut Draft<D>, value: Value, ty: D::Type) -> Option<Value> {
        let (value, function) = (draft.resolve(value), draft.function());
        let guard = passed_guard(function, value, ty);
        let guard = guard.or_else(|| self.guards.find(draft, value, Some(ty)))?;
        Some(draft.function().results(guard).first())
    }
}

fn narrow<D: Lattice>(
    body: &mut Body<D>,
    kind: StoredKind<D::Op, D::Type>,
    operands: &[Value],
    ty: D::Type,
) -> Value {
    let (typing, draft) = body.typing();
    draft.set_result_types([ty]);
    let results = draft.append(kind, operands);
    (typing.infer_types(draft)).mark_results(draft, results.clone(), &operands[..1]);
    results.first()
}

/// Whether a checked test of `value` for `ty` needs no instruction. The call is then complete.
fn is_implied<D: Lattice>(body: &mut Body<D>, value: Value, ty: D::Type) -> bool {
    body.draft.open();
    let is_implied = always_has_type(body.typing.as_deref(), &body.draft, value, ty);
    if is_implied {
        body.draft.accept_uses();
    }
    is_implied
}

/// Whether `value` has type `ty`, however the guards relax.
fn always_has_type<D: Lattice>(
    typing: Option<&Typing<D>>,
    draft: &Draft<D>,
    value: Value,
    ty: D::Type,
) -> bool {
    let (function, dialect) = (draft.function(), draft.dialect());
    if !dialect.is_subtype(function.ty(value), ty) {
        return false;
    }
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
        _ => Some(function.ty(value))
            .filter(|_| !typing.is_some_and(|it| it.is_inferred(draft, value))),
    };
    dialect.is_subtype(widest.unwrap_or(dialect.top()), ty)
}
