//! Calls, and the types that they must pass.
//!
//! A function does not keep its callees' types. The draft does, since an argument's type may change
//! at the end.

use alloc::vec::Vec;

use super::{Draft, Provisional};
use crate::ir::error::Error;
use crate::ir::{Callee, Inst, StoredKind, Ty, Value};
use crate::verify::report::locate;
use crate::verify::types::{self, Receiver};

pub(super) struct Calls {
    /// Each call, with where its callee's parameter types begin in `param_types`.
    insts: Vec<(Inst, u32)>,
    param_types: Vec<Ty>,
}

impl Calls {
    pub(super) fn new() -> Self {
        Self { insts: Vec::new(), param_types: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.insts.clear();
        self.param_types.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, call: Inst, params: &[Ty]) {
        self.insts.push((call, self.param_types.len() as u32));
        self.param_types.extend_from_slice(params);
    }
}

impl Draft<'_> {
    /// Checks a call's arguments. The callee's results become the [result types](Self::result_types).
    pub(crate) fn check_call(
        &mut self,
        callee: &Callee<'_>,
        args: &[Value],
        provisional: &Provisional,
    ) -> Result<(), Error> {
        self.check_operands(args)?;
        let params = callee.params.iter().copied();
        self.check_passed(Receiver::Callee(callee.name), args, params, provisional)?;
        self.set_result_types(callee.returns.iter().copied());
        Ok(())
    }

    /// The kind of a call of `callee`, which must be the next instruction.
    pub(crate) fn call_kind(&mut self, callee: &Callee<'_>) -> StoredKind {
        self.calls.push(self.next_inst(), &callee.params);
        StoredKind::Call(self.function.add_symbol(callee.name, None))
    }

    /// The types that `call` must pass.
    pub(crate) fn callee_params(&self, call: Inst) -> &[Ty] {
        let Calls { insts, param_types } = &self.calls;
        let position = insts.partition_point(|it| it.0.index < call.index);
        let end = insts.get(position + 1).map_or(param_types.len(), |next| next.1 as usize);
        &param_types[insts[position].1 as usize..end]
    }

    pub(super) fn check_all_final_args(&self) -> Result<(), Error> {
        let calls = self.calls.insts.iter().map(|it| it.0);
        calls.filter(|&it| self.function.contains(it)).try_for_each(|it| self.check_final_args(it))
    }

    /// Checks the arguments of a call against their final types, which the verifier cannot.
    pub(super) fn check_final_args(&self, call: Inst) -> Result<(), Error> {
        let function = self.any_function();
        let StoredKind::Call(callee) = function.stored_kind(call) else {
            return Ok(());
        };
        let (args, params) = (function.operands(call), self.callee_params(call));
        let callee = Receiver::Callee(function.symbol_name(callee).unwrap_or(""));
        let error = types::mismatches(function, callee, args, params.iter().copied()).next();
        error.map_or(Ok(()), |error| Err(locate(&function, call, error)))
    }
}
