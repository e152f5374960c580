//! The commonest calls, in their commonest case.
//!
//! Each method here first tests that nothing about the call is out of the ordinary: the handles are
//! this function's, the values are local, no feature is watching, and no audit of the size is due.
//! Then it makes the change by the same steps as the general method. Otherwise it changes nothing and
//! says so, and the general method takes the call, and finds the fault if there is one.
//!
//! So nothing here words an error, and the compiler can keep it all in a few registers.

use core::hint::cold_path;

use super::{Caller, Detours, Draft, Var};
use crate::ir::{Block, Dialect, Label, StoredKind, Value, Values};

impl<D: Dialect> Draft<D> {
    /// The type of `value`, if it is known to be available here whatever edges follow.
    #[inline(always)]
    fn local_type(&self, value: Value) -> Option<D::Type> {
        self.function.type_if_seen_in(value, self.current())
    }

    /// Appends an op with at most three operands and one result, or gives it back.
    #[inline(always)]
    pub(crate) fn plain_op(
        &mut self,
        op: D::Op,
        operands: &[Value],
        line: Caller,
    ) -> Result<Value, D::Op> {
        let Some(&[ty]) = self.plain_result_types(&op, operands) else {
            return Err(op);
        };
        let kind = StoredKind::Op(op);
        let result = self.function.push_inst(kind, operands, &[ty], Some(line));
        Ok(Value::of(result, self.function.owner()))
    }

    /// Like [`plain_op`](Self::plain_op), for an op with one result or none.
    #[inline]
    pub(crate) fn plain_emit(
        &mut self,
        op: D::Op,
        operands: &[Value],
        line: Caller,
    ) -> Result<Values, D::Op> {
        let count = match self.plain_result_types(&op, operands) {
            Some(types @ ([] | [_])) => types.len(),
            _ => return Err(op),
        };
        let (kind, types) = (StoredKind::Op(op), &self.result_types[..count]);
        let first = self.function.push_inst(kind, operands, types, Some(line));
        Ok(Values::new(first, count as u32, self.function.owner()))
    }

    #[inline(always)]
    fn plain_result_types(&mut self, op: &D::Op, operands: &[Value]) -> Option<&[D::Type]> {
        self.result_types.clear();
        if self.has_detour(Detours::OF_OPS)
            || self.is_audit_due()
            || self.result_types.capacity() == 0
        {
            return None;
        }
        let types: &[D::Type] = match *operands {
            [] => &[],
            [a] => &[self.local_type(a)?],
            [a, b] => &[self.local_type(a)?, self.local_type(b)?],
            [a, b, c] => &[self.local_type(a)?, self.local_type(b)?, self.local_type(c)?],
            _ => return None,
        };
        let verdict = (self.function.dialect()).check(op, types, &mut self.result_types);
        verdict.is_ok().then_some(&self.result_types)
    }

    #[inline(always)]
    pub(crate) fn plain_read(&mut self, var: Var, line: Caller) -> Option<Value> {
        if self.has_detour(Detours::OF_READS) || !self.is_plain(var) {
            cold_path();
            return None;
        }
        Some(self.read_at(var, line))
    }

    /// Writes a local value of the variable's own type. Returns whether it did.
    #[inline(always)]
    pub(crate) fn plain_write(&mut self, var: Var, value: Value, line: Caller) -> bool {
        let is_plain = !self.has_detour(Detours::OF_CHANGES)
            && self.is_plain(var)
            && self.local_type(value) == Some(self.var_type(var));
        if is_plain {
            self.store_in(var, value, line);
        }
        is_plain
    }

    #[inline(always)]
    pub(crate) fn plain_jump(&mut self, target: Block, line: Caller) -> bool {
        self.plain_terminator(StoredKind::Jump, &[], [target], line)
    }

    #[inline(always)]
    pub(crate) fn plain_branch(
        &mut self,
        condition: Value,
        targets: [Block; 2],
        line: Caller,
    ) -> bool {
        !self.has_detour(Detours::OF_BRANCHES)
            && (self.local_type(condition)).is_some_and(|ty| self.dialect().is_condition(ty))
            && self.plain_terminator(StoredKind::Branch, &[condition], targets, line)
    }

    /// Ends the block with edges that pass no arguments, seal nothing, and can break no use.
    #[inline(always)]
    fn plain_terminator<const N: usize>(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        targets: [Block; N],
        line: Caller,
    ) -> bool {
        if self.has_detour(Detours::OF_CHANGES)
            || self.dominance.needs_every_edge()
            || self.is_audit_due()
            || !self.engine.can_add_plain_edges()
        {
            cold_path();
            return false;
        }
        for target in targets {
            if self.function.param_count_if_made(target) != Some(0)
                || !(self.engine).takes_plain_edges(target.into(), N, || self.dominance.is_idle())
            {
                cold_path();
                return false;
            }
        }
        self.function.push_inst(kind, operands, &[], Some(line));
        for target in targets {
            self.function.push_edge(Label::Plain, target, &[]);
        }
        self.engine.add_plain_edges(&targets);
        self.note_terminator();
        true
    }
}
