//! Instructions that stay within their block: ops and calls.

use core::panic::Location;

use super::Builder;
use crate::draft::{Caller, SlowFlags};
use crate::ir::{Dialect, Signature, Value, Values};

impl<D: Dialect> Builder<D> {
    /// Appends an op with one result, and returns that.
    #[inline(never)]
    #[track_caller]
    pub fn op(&mut self, op: D::Op, operands: impl AsRef<[Value]>) -> Value {
        let (operands, line) = (operands.as_ref(), Location::caller());
        if self.body.draft.has_flag(SlowFlags::WATCH_OPS)
            && let Some(folds) = &self.fast_folds
        {
            return folds[operands.len().min(3)](self, op, operands, line);
        }
        let draft = &mut self.body.draft;
        let Some(ty) = draft.fast_result_type(&op, operands) else {
            return self.op_in_general(op, operands, line);
        };
        let op = draft.terms_mut().add_op(op);
        draft.push_op(op, operands, ty, line)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn op_in_general(&mut self, op: D::Op, operands: &[Value], line: Caller) -> Value {
        self.any_op(op, operands, Some(1), line).map_or(Value::PLACEHOLDER, Values::first)
    }

    /// Appends an op with any number of results, and returns them.
    ///
    /// To add an op to a finished function, use [`Editor::insert`](crate::edit::Editor::insert). The
    /// module [`emit`](mod@crate::emit) has a different job: it helps a back-end to write a function out.
    ///
    /// After an error there are no results. If you know how many to expect, use
    /// [`emit_array`](Self::emit_array), which always gives that many.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op};
    ///
    /// let mut b = Builder::new(Basic, "greet");
    /// let answer = b.op(Op::Int(42), []);
    /// assert_eq!(b.emit(Op::Print, [answer]).len(), 0);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn emit(&mut self, op: D::Op, operands: impl AsRef<[Value]>) -> Values {
        self.emit_slice(op, operands.as_ref())
    }

    #[inline(never)]
    #[track_caller]
    fn emit_slice(&mut self, op: D::Op, operands: &[Value]) -> Values {
        match self.body.draft.fast_emit(op, operands, Location::caller()) {
            Ok(results) => results,
            Err(op) => self
                .any_op(op, operands, None, Location::caller())
                .unwrap_or(Values::placeholders(0)),
        }
    }

    /// Appends an op with exactly `N` results, and returns them. Any other number is an error.
    ///
    /// ```
    /// # #[derive(Clone)] struct Calc;
    /// # #[derive(Clone, Debug)] struct DivRem;
    /// # impl sealant::Dialect for Calc {
    /// #     type Op = DivRem;
    /// #     type Type = ();
    /// #     fn check(&self, _: &DivRem, _: &[()], results: &mut Vec<()>) -> Result<(), String> {
    /// #         Ok(results.extend([(), ()]))
    /// #     }
    /// # }
    /// let mut b = sealant::Builder::new(Calc, "divide");
    /// let operands = [b.param("n", ()), b.param("d", ())];
    /// let [quotient, remainder] = b.emit_array(DivRem, operands);
    /// b.ret([remainder, quotient]);
    /// assert_eq!(b.finish()?.return_types().len(), 2);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn emit_array<const N: usize>(
        &mut self,
        op: D::Op,
        operands: impl AsRef<[Value]>,
    ) -> [Value; N] {
        let results = self.any_op(op, operands.as_ref(), Some(N), Location::caller());
        let mut results = results.into_iter().flatten();
        core::array::from_fn(|_| results.next().unwrap_or(Value::PLACEHOLDER))
    }

    #[inline(never)]
    fn any_op(
        &mut self,
        op: D::Op,
        operands: &[Value],
        count: Option<usize>,
        line: Caller,
    ) -> Option<Values> {
        self.attempt_at(line, |b| {
            let op = b.terms().add_op(op);
            b.body().new_op(op, operands, count)
        })
    }

    /// Like [`op`](Self::op), but puts the op in the entry, even if that has ended. It then runs
    /// once, and its result is available everywhere, as a stack slot needs.
    ///
    /// The operands must come from the entry. The op is never folded or shared, and has no handlers.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op, Type};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let flag = b.param("flag", Type::Bool);
    /// let branch = b.begin_if(flag);
    /// let answer = b.entry_op(Op::Int(42), []);
    /// b.end_if(branch);
    /// b.ret([answer]);
    /// assert!(b.finish().is_ok());
    /// ```
    #[track_caller]
    pub fn entry_op(&mut self, op: D::Op, operands: impl AsRef<[Value]>) -> Value {
        let value = self.attempt(|b| {
            let op = b.terms().add_op(op);
            let value = b.draft_mut().entry_op(op, operands.as_ref());
            value.inspect_err(|_| b.terms().drop_ops_from(op))
        });
        value.unwrap_or(Value::PLACEHOLDER)
    }

    /// Appends a call, and returns its results. The callee need not be built yet.
    ///
    /// See [`Module`](crate::Module) for an example.
    #[inline(always)]
    #[track_caller]
    pub fn call(&mut self, callee: &Signature<D::Type>, args: impl AsRef<[Value]>) -> Values {
        self.call_slice(callee, args.as_ref())
    }

    #[inline(never)]
    #[track_caller]
    fn call_slice(&mut self, callee: &Signature<D::Type>, args: &[Value]) -> Values {
        if let Some(results) = self.body.draft.fast_call(callee, args, Location::caller()) {
            return results;
        }
        let results = self.attempt(|b| {
            let callee = b.terms().intern_callee(callee);
            b.body().call(&callee, args)
        });
        results.unwrap_or_else(|| Values::placeholders(callee.returns.len()))
    }

    /// The undefined value of this type, which is available everywhere.
    #[track_caller]
    pub fn undefined(&mut self, ty: D::Type) -> Value {
        let value = self.attempt(|b| {
            let ty = b.terms().intern(ty);
            Ok(b.draft_mut().undefined(ty))
        });
        value.unwrap_or(Value::PLACEHOLDER)
    }

    /// The type of `value`, unless it is a placeholder or belongs to another function.
    #[inline]
    pub fn ty(&self, value: Value) -> Option<D::Type> {
        let function = self.body.draft.typed();
        function.type_if_made(value).map(|ty| function.terms.ty(ty))
    }
}
