//! Instructions that stay within their block.

use alloc::{format, string::String, vec::Vec};

use super::{Draft, Purpose};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Inst, OpId, StoredKind, Ty, Value, Values};
use crate::verify::{counted, types};

impl Draft<'_> {
    /// Checks the operands and asks the dialect, whose answer becomes the
    /// [result types](Self::result_types).
    #[inline]
    pub(crate) fn check_op(&mut self, op: OpId, operands: &[Value]) -> Result<(), Error> {
        self.check_operands(operands)?;
        self.judge_op(op, operands)
    }

    /// Like [`check_op`](Self::check_op), for operands that have been checked.
    pub(crate) fn check_op_types(&mut self, op: OpId, operands: &[Value]) -> Result<(), Error> {
        self.operand_types.clear();
        self.operand_types.extend(operands.iter().map(|&it| self.function.ty(it)));
        self.judge_op(op, operands)
    }

    /// Asks the dialect about `op`, given the operands that were [just checked](Self::check_operands).
    pub(crate) fn try_op(&mut self, op: OpId) -> Result<(), String> {
        self.result_types.clear();
        self.language.check(op, &self.operand_types, &mut self.result_types)
    }

    #[inline]
    fn judge_op(&mut self, op: OpId, operands: &[Value]) -> Result<(), Error> {
        self.try_op(op).map_err(|reason| {
            types::invalid_op(self.any_function(), &self.terms().show_op(op), operands, &reason)
        })
    }

    /// Like [`check_op_types`](Self::check_op_types), for operands that do not exist yet.
    pub(crate) fn check_op_on_types(&mut self, op: OpId, types: &[Ty]) -> Result<(), Error> {
        self.result_types.clear();
        let verdict = self.language.check(op, types, &mut self.result_types);
        let terms = self.terms();
        verdict.map_err(|reason| {
            let types = types.iter().map(|&it| format!("{}", terms.show_type(it)));
            let (op, types) = (terms.show_op(op), types.collect::<Vec<_>>().join(", "));
            Error::new(ErrorKind::InvalidOp, format!("`{op}` cannot take ({types}): {reason}"))
        })
    }

    /// Checks that `op` takes no operands and has one result, and returns the type of that.
    pub(crate) fn check_constant(&mut self, op: OpId) -> Result<Ty, Error> {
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
    pub(crate) fn check_result_count(&self, op: OpId, count: Option<usize>) -> Result<(), Error> {
        match count {
            Some(count) if count != self.result_types.len() => {
                Err(self.wrong_result_count(op, count))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    #[inline(never)]
    fn wrong_result_count(&self, op: OpId, expected: usize) -> Error {
        let op = self.terms().show_op(op);
        let results = counted(self.result_types.len(), "result");
        let message = format!("`{op}` has {results}, not {expected}");
        let error = Error::new(ErrorKind::CountMismatch, message);
        error.note("`emit` takes an op with any number of results, for the current block")
    }

    /// The handle that the next instruction will get.
    pub(crate) fn next_inst(&self) -> Inst {
        self.function.handle(self.function.inst_bound())
    }

    /// The types that the next instruction's results will have.
    pub(crate) fn result_types(&self) -> &[Ty] {
        &self.result_types
    }

    pub(crate) fn set_result_types(&mut self, types: impl IntoIterator<Item = Ty>) {
        self.result_types.clear();
        self.result_types.extend(types);
    }

    /// Appends a checked instruction with the [result types](Self::result_types).
    pub(crate) fn append(&mut self, kind: StoredKind, operands: &[Value]) -> Values {
        self.open();
        let results = self.push_checked(kind, operands, self.line);
        self.audit_insts();
        results
    }

    /// The undefined value of this type, which is available everywhere.
    pub(crate) fn undefined(&mut self, ty: Ty) -> Value {
        self.hasten_audit(1);
        self.function.undefined(ty)
    }
}
