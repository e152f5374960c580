//! Instructions that stay within their block: ops and calls.

use alloc::{format, vec::Vec};

use super::{Builder, Caller, Scratch};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Dialect, Function, Signature, StoredKind, Value, Values};
use crate::verify::counted;
use crate::verify::incremental::Purpose;
use crate::verify::types::{self, Receiver};

impl<D: Dialect> Builder<D> {
    /// Appends an op with one result, and returns that.
    #[inline]
    #[track_caller]
    pub fn op(&mut self, op: D::Op, operands: impl AsRef<[Value]>) -> Value {
        let results = self.attempt(|b, at| b.try_op(op, operands.as_ref(), Some(1), at));
        results
            .and_then(|mut results| results.next())
            .unwrap_or(Value::PLACEHOLDER)
    }

    /// Appends an op with any number of results, and returns them.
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
    #[inline]
    #[track_caller]
    pub fn emit(&mut self, op: D::Op, operands: impl AsRef<[Value]>) -> Values {
        let results = self.attempt(|b, at| b.try_op(op, operands.as_ref(), None, at));
        results.unwrap_or_else(|| Values::placeholders(0))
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
        let results = self.attempt(|b, at| b.try_op(op, operands.as_ref(), Some(N), at));
        let mut results = results.into_iter().flatten();
        core::array::from_fn(|_| results.next().unwrap_or(Value::PLACEHOLDER))
    }

    /// Appends a call, and returns its results. The callee need not be built yet.
    ///
    /// See [`Module`](crate::Module) for an example.
    #[track_caller]
    pub fn call(&mut self, callee: &Signature<D::Type>, args: impl AsRef<[Value]>) -> Values {
        let args = args.as_ref();
        let results = self.attempt(|b, at| {
            b.open(at)?;
            b.check_operands(args, at)?;
            b.check_passed(
                Receiver::Callee(&callee.name),
                args,
                callee.params.iter().copied(),
            )?;
            b.scratch.result_types.clone_from(&callee.returns);
            let name = b.function.add_symbol(&callee.name, None);
            let results = b.append(StoredKind::Call(name), args, at)?;
            if b.typed.is_some() {
                b.note_call(callee);
            }
            Ok(results)
        });
        results.unwrap_or_else(|| Values::placeholders(callee.returns.len()))
    }

    /// The undefined value of this type, which is available everywhere.
    #[track_caller]
    pub fn undefined(&mut self, ty: D::Type) -> Value {
        self.attempt(|b, _| Ok(b.function.undefined(ty)))
            .unwrap_or(Value::PLACEHOLDER)
    }

    /// The type of `value`, unless it is a placeholder or belongs to another function.
    #[inline]
    pub fn ty(&self, value: Value) -> Option<D::Type> {
        Some(self.function.type_and_home(value)?.0)
    }

    /// Appends an op with one result, on behalf of a helper.
    pub(super) fn try_value(
        &mut self,
        op: D::Op,
        operands: &[Value],
        at: Caller,
    ) -> Result<Value, Error> {
        let mut results = self.try_op(op, operands, Some(1), at)?;
        Ok(results.next().expect("the count has been checked"))
    }

    #[inline(always)]
    pub(super) fn try_op(
        &mut self,
        op: D::Op,
        operands: &[Value],
        result_count: Option<usize>,
        at: Caller,
    ) -> Result<Values, Error> {
        self.open(at)?;
        if let Some(typed_op) = self.typed.as_ref().map(|typed| typed.op) {
            core::hint::cold_path();
            self.check_operands(operands, at)?;
            return typed_op(self, op, operands, result_count, at);
        }
        // The types of a few operands can stay in registers.

        match *operands {
            [a] => {
                let types = [self.check_use(a, Purpose::Operand, at)?];
                ask_dialect(
                    &self.function,
                    &op,
                    operands,
                    &types,
                    &mut self.scratch.result_types,
                )?;
            }
            [a, b] => {
                let types = [
                    self.check_use(a, Purpose::Operand, at)?,
                    self.check_use(b, Purpose::Operand, at)?,
                ];
                ask_dialect(
                    &self.function,
                    &op,
                    operands,
                    &types,
                    &mut self.scratch.result_types,
                )?;
            }
            _ => {
                self.check_operands(operands, at)?;
                self.check_op(&op, operands)?;
            }
        }
        if let Some(count) = result_count {
            self.expect_results(&op, count)?;
        }
        self.append(StoredKind::Op(op), operands, at)
    }

    /// Checks that each operand is available, and leaves their types in the scratch buffer.
    #[inline(always)]
    pub(super) fn check_operands(&mut self, operands: &[Value], at: Caller) -> Result<(), Error> {
        self.scratch.operand_types.clear();
        for &operand in operands {
            let ty = self.check_use(operand, Purpose::Operand, at)?;
            self.scratch.operand_types.push(ty);
        }
        Ok(())
    }

    /// Asks the dialect, about the operand types in the scratch buffer, for the result types.
    #[inline(always)]
    pub(super) fn check_op(&mut self, op: &D::Op, operands: &[Value]) -> Result<(), Error> {
        let Scratch {
            operand_types,
            result_types,
            ..
        } = &mut self.scratch;
        ask_dialect(&self.function, op, operands, operand_types, result_types)
    }

    #[inline]
    pub(super) fn expect_results(&self, op: &D::Op, count: usize) -> Result<(), Error> {
        if self.scratch.result_types.len() == count {
            Ok(())
        } else {
            Err(self.wrong_result_count(op, count))
        }
    }

    #[cold]
    fn wrong_result_count(&self, op: &D::Op, expected: usize) -> Error {
        let op = self.function.show_op(op);
        let results = counted(self.scratch.result_types.len(), "result");
        let message = format!("`{op}` has {results}, not {expected}");
        let error = Error::new(ErrorKind::CountMismatch, message);
        error.note("`emit` appends an op with any number of results")
    }

    /// Appends a checked instruction, whose result types are in the scratch buffer.
    #[inline(always)]
    pub(super) fn append(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        at: Caller,
    ) -> Result<Values, Error> {
        if self.control.has_handlers() {
            let may_throw = match &kind {
                StoredKind::Op(op) => self.dialect().may_throw(op),
                kind => matches!(kind, StoredKind::Call(_)),
            };
            if may_throw {
                return self.append_with_handlers(kind, operands, at);
            }
        }
        let (first, types) = (
            self.function.value_bound() as u32,
            &self.scratch.result_types,
        );
        self.function
            .make_inst(Some(self.current), kind, operands, types, false, Some(at));
        Ok(Values::new(
            first,
            types.len() as u32,
            self.function.owner(),
        ))
    }
}

#[inline(always)]
fn ask_dialect<D: Dialect>(
    function: &Function<D>,
    op: &D::Op,
    operands: &[Value],
    types: &[D::Type],
    results: &mut Vec<D::Type>,
) -> Result<(), Error> {
    results.clear();
    let verdict = function.dialect().check(op, types, results);
    verdict.map_err(|reason| types::invalid_op(function, op, operands, &reason))
}
