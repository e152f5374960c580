//! Where a hook emits its code, and the calls by which that code can throw.

use alloc::{format, vec::Vec};
use core::ops::{Deref, DerefMut};

use cranelift_codegen::ir::{
    self, ArgumentPurpose, Block, BlockArg, ExceptionTable, ExceptionTableData, ExceptionTableItem,
    FuncRef, InstBuilder, SigRef, TrapCode, Type, Value,
};

use super::Exceptions;
use super::exceptions::{Phase, Route, Throws};
use super::references::References;
use super::signature::has_status_after;
use crate::cranelift::FunctionBuilder;
use crate::cranelift::builder::{Root, zero};
use crate::{Dialect, Error, Function, Inst};

/// The trap that ends a block which never runs to its end.
const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);

/// The place of one instruction in the Cranelift function. It dereferences to a
/// [`FunctionBuilder`], so `at.ins()` emits there.
///
/// A call, and an op for which [`Dialect::may_throw`] holds, may throw through the methods here. So
/// may [`Backend::exit`](super::Backend::exit), whose exception goes to the function's caller. A
/// throw anywhere else would skip the handlers around the instruction, and is an error.
pub struct Site<'a, D: Dialect> {
    builder: FunctionBuilder<'a>,
    function: &'a Function<D>,
    pointer_type: Type,
    inst: Option<Inst>,
    pub(super) exceptions: Exceptions,
    pub(super) phase: Phase,
    pub(super) throws: Throws,
    pub(super) references: References,
}

#[derive(Clone, Copy)]
enum Callee {
    Direct(FuncRef),
    At(Value),
}

impl<'a, D: Dialect> Site<'a, D> {
    /// The function that is being translated.
    pub fn source(&self) -> &'a Function<D> {
        self.function
    }

    /// The instruction that is being translated, which [`source`](Self::source) knows the types and
    /// span of.
    pub fn inst(&self) -> Inst {
        self.inst.expect("hooks run only for an instruction")
    }

    /// The function's parameter with the purpose `VMContext`, if its signature has one.
    pub fn context(&self) -> Option<Value> {
        self.func.special_param(ArgumentPurpose::VMContext)
    }

    /// Calls a function that may throw, and gives its results. An exception goes to the
    /// instruction's handlers. Where nothing may throw, it stops at a trap with the user code 2.
    ///
    /// With [`Exceptions::Status`], the callee's last result is its status, which this tests and
    /// leaves out. Call a function that never throws with `ins().call`.
    #[track_caller]
    pub fn call(&mut self, callee: FuncRef, args: &[Value]) -> &[Value] {
        self.call_any(Callee::Direct(callee), self.func.dfg.ext_funcs[callee].signature, args)
    }

    /// Like [`call`](Self::call), for the function at `address`.
    #[track_caller]
    pub fn call_indirect(&mut self, signature: SigRef, address: Value, args: &[Value]) -> &[Value] {
        self.call_any(Callee::At(address), signature, args)
    }

    /// Ends the current block by throwing the exception with these parts. It reaches a handler in
    /// this function by a jump.
    ///
    /// The hook may go on in another block. If it does not, the op always throws, and need push no
    /// results.
    #[track_caller]
    pub fn throw(&mut self, exception: &[Value]) {
        let thrown = self.note_throw(exception);
        self.ins().jump(thrown, &[]);
    }

    /// [Throws](Self::throw) if `condition` is not zero, and otherwise goes on.
    #[track_caller]
    pub fn throw_if(&mut self, condition: Value, exception: &[Value]) {
        let thrown = self.note_throw(exception);
        self.leave_if(condition, thrown);
    }
}

/// Calls.
impl<D: Dialect> Site<'_, D> {
    #[track_caller]
    fn call_any(&mut self, callee: Callee, signature: SigRef, args: &[Value]) -> &[Value] {
        let route = self.route();
        if self.exceptions == Exceptions::Unwind && self.needs_landing(route, signature) {
            let (table, next) = self.exception_table(route, signature);
            match callee {
                Callee::Direct(callee) => self.ins().try_call(callee, args, table),
                Callee::At(address) => self.ins().try_call_indirect(address, args, table),
            };
            self.seal_and_enter(next);
            self.references.note_call_results(self.builder.block_params(next));
            return self.block_params(next);
        }
        let call = match callee {
            Callee::Direct(callee) => self.ins().call(callee, args),
            Callee::At(address) => self.ins().call_indirect(signature, address, args),
        };
        match self.exceptions {
            Exceptions::Unwind => self.inst_results(call),
            Exceptions::Status => self.test_status(call, route, signature),
        }
    }

    /// Whether an unwinder must stop at this call.
    fn needs_landing(&mut self, route: Route, signature: SigRef) -> bool {
        let convention = self.func.dfg.signatures[signature].call_conv;
        match route {
            Route::Caller => false,
            Route::Forbidden => {
                self.function.dialect().exception_type().is_some()
                    && convention.supports_exceptions()
            }
            Route::Handlers if convention.supports_exceptions() => true,
            Route::Handlers => {
                let reason = format!("the convention `{convention}` has no exceptions");
                self.throws.misuse.get_or_insert(reason);
                false
            }
        }
    }

    /// A table that catches everything, and the block that takes the results.
    fn exception_table(&mut self, route: Route, signature: SigRef) -> (ExceptionTable, Block) {
        let callee = self.func.dfg.signatures[signature].clone();
        let payload = match route {
            Route::Handlers => callee.call_conv.exception_payload_types(self.pointer_type),
            _ => &[],
        };
        let landing = self.landing(route, payload);
        let next = self.block_with(callee.returns.iter().map(|it| it.value_type));

        let dfg = &mut self.func.dfg;
        let mut edge = |block, arg: fn(u32) -> BlockArg| {
            let args: Vec<_> = (0..dfg.num_block_params(block) as u32).map(arg).collect();
            dfg.block_call(block, &args)
        };
        let handler = ExceptionTableItem::Default(edge(landing, BlockArg::TryCallExn));
        let table = ExceptionTableData::new(signature, edge(next, BlockArg::TryCallRet), [handler]);
        (dfg.exception_tables.push(table), next)
    }

    /// Leaves if `call` has thrown, and gives its other results.
    #[track_caller]
    fn test_status(&mut self, call: ir::Inst, route: Route, signature: SigRef) -> &[Value] {
        let count = self.inst_results(call).len().saturating_sub(1);
        if !has_status_after(&self.func.dfg.signatures[signature], count) {
            let reason = "its callee has no status result; if it never throws, use `ins().call`";
            self.throws.misuse.get_or_insert(reason.into());
            return self.inst_results(call);
        }
        let (status, landing) = (self.inst_results(call)[count], self.landing(route, &[]));
        self.leave_if(status, landing);
        &self.inst_results(call)[..count]
    }

    #[track_caller]
    fn leave_if(&mut self, condition: Value, target: Block) {
        let next = self.create_block();
        self.ins().brif(condition, target, &[], next, &[]);
        self.seal_and_enter(next);
    }
}

/// What the translation itself needs of the builder.
impl<'a, D: Dialect> Site<'a, D> {
    pub(super) fn new(
        builder: FunctionBuilder<'a>,
        function: &'a Function<D>,
        pointer_type: Type,
        exceptions: Exceptions,
    ) -> Self {
        Self {
            builder,
            function,
            pointer_type,
            inst: None,
            exceptions,
            phase: Phase::Control,
            throws: Throws::default(),
            references: References::default(),
        }
    }

    #[inline]
    pub(super) fn begin(&mut self, inst: Inst) {
        self.inst = Some(inst);
    }

    #[track_caller]
    pub(super) fn finalize(self) -> Result<Vec<Root>, Error> {
        self.builder.finish_verified(self.pointer_type)
    }

    /// The block that instructions are added to.
    pub(super) fn block(&self) -> Block {
        self.current_block().expect("code is emitted only in a block")
    }

    pub(super) fn block_with(&mut self, params: impl IntoIterator<Item = Type>) -> Block {
        let block = self.create_block();
        for ty in params {
            self.append_block_param(block, ty);
        }
        block
    }

    pub(super) fn zero(&mut self, ty: Type) -> Value {
        zero(&mut self.cursor(), ty)
    }

    pub(super) fn trap_unless_ended(&mut self) {
        if !self.is_ended() {
            self.ins().trap(UNREACHABLE);
        }
    }
}

impl<'a, D: Dialect> Deref for Site<'a, D> {
    type Target = FunctionBuilder<'a>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl<D: Dialect> DerefMut for Site<'_, D> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
