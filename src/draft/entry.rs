//! Adding an op to the entry from anywhere in the function.

use super::{Draft, Purpose};
use crate::ir::error::Error;
use crate::ir::{OpId, StoredKind, Value};

impl Draft<'_> {
    /// Checks an op with one result, and puts it last in the entry, but before any terminator.
    pub(crate) fn entry_op(&mut self, op: OpId, operands: &[Value]) -> Result<Value, Error> {
        let entry = self.function.entry();
        for &operand in operands {
            self.check_value(operand)?;
            self.check_use_in(entry, operand, Purpose::Operand)?;
        }
        self.check_op_types(op, operands)?;
        self.check_result_count(op, Some(1))?;

        let kind = StoredKind::Op(op);
        if self.current() == entry && self.is_open() {
            return Ok(self.append(kind, operands).first());
        }
        let (function, line) = (&mut self.function, Some(self.line));
        let value = function.handle(function.value_bound());
        let inst = function.make_inst(None, kind, operands, &self.result_types, false, line);
        function.place_inst(inst, entry, function.terminator(entry));
        self.audit_insts();
        Ok(value)
    }
}
