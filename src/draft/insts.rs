//! Instructions that stay within their block: ops and calls.

use alloc::{format, vec::Vec};

use super::{Draft, Purpose};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Dialect, Function, Inst, Signature, StoredKind, Value, Values};
use crate::verify::counted;
use crate::verify::types::{self, Receiver};

impl<D: Dialect> Draft<D> {
    /// Checks the operands and asks the dialect, whose answer becomes the
    /// [result types](Self::result_types).
    #[inline]
    pub(crate) fn check_op(&mut self, op: &D::Op, operands: &[Value]) -> Result<(), Error> {
        self.check_operands(operands)?;
        let (types, results) = (&self.operand_types, &mut self.result_types);
        ask_dialect(&self.function, op, operands, types, results)
    }

    /// Like [`check_op`](Self::check_op), for operands that have been checked.
    pub(crate) fn check_op_types(&mut self, op: &D::Op, operands: &[Value]) -> Result<(), Error> {
        self.operand_types.clear();
        (self.operand_types).extend(operands.iter().map(|&it| self.function.ty(it)));
        let (types, results) = (&self.operand_types, &mut self.result_types);
        ask_dialect(&self.function, op, operands, types, results)
    }

    /// Like [`check_op_types`](Self::check_op_types), for operands that do not exist yet.
    pub(crate) fn check_op_on_types(&mut self, op: &D::Op, types: &[D::Type]) -> Result<(), Error> {
        let function = &self.function;
        self.result_types.clear();
        let verdict = function.dialect().check(op, types, &mut self.result_types);
        verdict.map_err(|reason| {
            let types = types.iter().map(|&it| format!("{}", function.show_type(it)));
            let (op, types) = (function.show_op(op), types.collect::<Vec<_>>().join(", "));
            Error::new(ErrorKind::InvalidOp, format!("`{op}` cannot take ({types}): {reason}"))
        })
    }

    /// Checks that `op` takes no operands and has one result, and returns the type of that.
    pub(crate) fn check_constant(&mut self, op: &D::Op) -> Result<D::Type, Error> {
        self.check_op_types(op, &[])?;
        self.check_result_count(op, Some(1))?;
        Ok(self.result_types[0])
    }

    /// Checks that each operand is available.
    #[inline]
    pub(crate) fn check_operands(&mut self, operands: &[Value]) -> Result<(), Error> {
        self.operand_types.clear();
        for &operand in operands {
            let ty = self.check_use(operand, Purpose::Operand)?;
            self.operand_types.push(ty);
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn check_result_count(&self, op: &D::Op, count: Option<usize>) -> Result<(), Error> {
        match count {
            Some(count) if count != self.result_types.len() => {
                Err(self.wrong_result_count(op, count))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    #[inline(never)]
    fn wrong_result_count(&self, op: &D::Op, expected: usize) -> Error {
        let op = self.function.show_op(op);
        let results = counted(self.result_types.len(), "result");
        let message = format!("`{op}` has {results}, not {expected}");
        let error = Error::new(ErrorKind::CountMismatch, message);
        error.note("`emit` takes an op with any number of results, for the current block")
    }

    /// Checks a call's arguments. The callee's results become the [result types](Self::result_types).
    pub(crate) fn check_call(
        &mut self,
        callee: &Signature<D::Type>,
        args: &[Value],
    ) -> Result<(), Error> {
        self.check_operands(args)?;
        let params = callee.params.iter().copied();
        self.check_passed(Receiver::Callee(&callee.name), args, params)?;
        self.set_result_types(callee.returns.iter().copied());
        Ok(())
    }

    /// The kind of a call of `callee`, which must be the next instruction.
    ///
    /// A function does not keep its callees' types. The draft does, since an argument's type may
    /// change at the end.
    pub(crate) fn begin_call(&mut self, callee: &Signature<D::Type>) -> StoredKind<D::Op, D::Type> {
        self.calls.push((self.next_inst(), self.param_types.len() as u32));
        self.param_types.extend_from_slice(&callee.params);
        StoredKind::Call(self.function.add_symbol(&callee.name, None))
    }

    /// The types that `call` must pass.
    pub(crate) fn callee_params(&self, call: Inst) -> &[D::Type] {
        let position = self.calls.partition_point(|it| it.0.index < call.index);
        let end = self.calls.get(position + 1).map(|next| next.1 as usize);
        &self.param_types[self.calls[position].1 as usize..end.unwrap_or(self.param_types.len())]
    }

    /// The handle that the next instruction will get.
    pub(crate) fn next_inst(&self) -> Inst {
        self.function.handle(self.function.inst_bound())
    }

    /// The types that the next instruction's results will have.
    pub(crate) fn result_types(&self) -> &[D::Type] {
        &self.result_types
    }

    pub(crate) fn set_result_types(&mut self, types: impl IntoIterator<Item = D::Type>) {
        self.result_types.clear();
        self.result_types.extend(types);
    }

    /// Appends a checked instruction with the [result types](Self::result_types).
    #[inline(never)]
    pub(crate) fn append(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
    ) -> Values {
        self.open();
        let (function, types) = (&mut self.function, &self.result_types);
        let first = function.push_inst(kind, operands, types, Some(self.line));
        let results = Values::new(first, types.len() as u32, function.owner());
        self.audit_insts();
        results
    }

    /// The undefined value of this type, which is available everywhere.
    pub(crate) fn undefined(&mut self, ty: D::Type) -> Value {
        self.function.undefined(ty)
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
