//! Where a hook emits its code, and how that code reaches the instruction's handlers.

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

use cranelift_codegen::ir::{
    ArgumentPurpose, Block, BlockArg, ExceptionTable, ExceptionTableData, ExceptionTableItem,
    FuncRef, InstBuilder, SigRef, Type, Value,
};

use crate::cranelift::FunctionBuilder;
use crate::{Dialect, Error, ErrorKind, Function, Inst};

/// The place of one instruction in the Cranelift function. It dereferences to a
/// [`FunctionBuilder`], so `at.ins()` emits there.
pub struct Site<'a, D: Dialect> {
    builder: FunctionBuilder<'a>,
    function: &'a Function<D>,
    pointer_type: Type,
    inst: Option<Inst>,
    /// Whether an exception from a call goes to the instruction's handlers.
    pub(super) is_covered: bool,
    /// Where `try_call`s go with the unwinder's payload, once one needs it.
    pub(super) landing: Option<Block>,
    /// A block for each [`throw_if`](Self::throw_if), with its exception.
    pub(super) throws: Vec<(Block, Vec<Value>)>,
}

impl<'a, D: Dialect> Site<'a, D> {
    pub(super) fn new(
        builder: FunctionBuilder<'a>,
        function: &'a Function<D>,
        pointer_type: Type,
    ) -> Self {
        Self {
            builder,
            function,
            pointer_type,
            inst: None,
            is_covered: false,
            landing: None,
            throws: Vec::new(),
        }
    }

    pub(super) fn begin(&mut self, inst: Inst) {
        self.inst = Some(inst);
    }

    #[track_caller]
    pub(super) fn finalize(self, pointer_type: Type) -> Result<(), Error> {
        self.builder.finish(pointer_type)
    }

    /// The block that code is added to.
    pub(super) fn block(&self) -> Block {
        self.current_block().expect("code is emitted only in a block")
    }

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

    /// Calls `callee`, and gives its results. If the instruction has handlers, this is a `try_call`
    /// that leads to them.
    #[track_caller]
    pub fn call(&mut self, callee: FuncRef, args: &[Value]) -> &[Value] {
        if !self.is_covered {
            let call = self.ins().call(callee, args);
            return self.inst_results(call);
        }
        let (table, next) = self.exception_table(self.func.dfg.ext_funcs[callee].signature);
        self.ins().try_call(callee, args, table);
        self.seal_and_enter(next);
        self.block_params(next)
    }

    /// Like [`call`](Self::call), for the function at `address`.
    #[track_caller]
    pub fn call_indirect(&mut self, signature: SigRef, address: Value, args: &[Value]) -> &[Value] {
        if !self.is_covered {
            let call = self.ins().call_indirect(signature, address, args);
            return self.inst_results(call);
        }
        let (table, next) = self.exception_table(signature);
        self.ins().try_call_indirect(address, args, table);
        self.seal_and_enter(next);
        self.block_params(next)
    }

    /// Throws the exception with these parts if `condition` is not zero. It reaches a handler in
    /// this function by a jump, with no unwinding.
    #[track_caller]
    pub fn throw_if(&mut self, condition: Value, exception: &[Value]) {
        let (thrown, next) = (self.create_block(), self.create_block());
        self.set_cold_block(thrown);
        self.ins().brif(condition, thrown, &[], next, &[]);
        self.throws.push((thrown, exception.to_vec()));
        self.seal_and_enter(next);
    }

    /// A table that catches everything, and the block that takes the results.
    #[track_caller]
    fn exception_table(&mut self, signature: SigRef) -> (ExceptionTable, Block) {
        let callee = self.func.dfg.signatures[signature].clone();
        let convention = callee.call_conv;
        if !convention.supports_exceptions() {
            let message = format_args!("the convention `{convention}` has no exceptions");
            self.fail(ErrorKind::Misuse, message);
        }
        let payload = convention.exception_payload_types(self.pointer_type);
        let landing = match self.landing {
            Some(landing) => landing,
            None => self.block_with(payload.iter().copied()),
        };
        self.landing = Some(landing);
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

    pub(super) fn block_with(&mut self, params: impl IntoIterator<Item = Type>) -> Block {
        let block = self.create_block();
        for ty in params {
            self.append_block_param(block, ty);
        }
        block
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
