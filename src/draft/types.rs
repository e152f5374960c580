//! Types that are not final until the end.

use alloc::vec::Vec;

use super::Draft;
use crate::ir::error::Error;
use crate::ir::{Dialect, Inst, Value};
use crate::verify::inst;

impl<D: Dialect> Draft<D> {
    /// Whether `op` takes the operands that were [just checked](Self::check_operands). If so, it gives the
    /// [result types](Self::result_types).
    pub(crate) fn try_op(&mut self, op: &D::Op) -> bool {
        self.result_types.clear();
        let dialect = self.function.dialect();
        (dialect.check(op, &self.operand_types, &mut self.result_types)).is_ok()
    }

    /// Whether every call has been checked, so that only changes of types can invalidate one.
    pub(crate) fn is_checking(&self) -> bool {
        self.is_checking
    }

    /// Adds the values whose uses were excused, or checked with the type of a phi that they replace.
    pub(crate) fn list_retyped(&self, values: &mut Vec<Value>) {
        let function = &self.function;
        let provisional = self.provisional.ids().filter(|&it| self.provisional[it]);
        values.extend(provisional.map(|it| function.resolve(it)));
        if !function.is_verified() {
            for value in (0..function.value_bound()).map(|it| function.handle(it)) {
                let replacement = function.resolve(value);
                if replacement != value && function.ty(replacement) != function.ty(value) {
                    values.push(replacement);
                }
            }
        }
    }

    /// Checks the final types in `insts`, which are all that may have become invalid.
    pub(crate) fn check_retyped(&mut self, insts: &[Inst]) -> Result<(), Error> {
        for &inst in insts.iter().filter(|_| self.is_checking) {
            self.check_final_args(inst)?;
            inst::check_types(&self.function, inst)?;
        }
        self.function.set_verified(self.is_checking);
        Ok(())
    }
}
