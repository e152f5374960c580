//! Sealant's variables on Cranelift's own IR, with the calls that cranelift-frontend gets.

use anyhow::Result;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{
    AbiParam, Block, BlockCall, Function, InstBuilder, JumpTableData, TrapCode, Value,
};
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext, Variable};

use super::Route;
use crate::engines::Engine;
use crate::engines::cranelift::TARGET;
use crate::trace::{Receiver, Replayer, Trace, UnwrittenReads};

pub(in crate::engines) struct Variables {
    function: Function,
    context: FunctionBuilderContext,
    cases: Vec<BlockCall>,
    replayer: Replayer<Value, Block, Variable>,
}

impl Default for Variables {
    fn default() -> Self {
        Self {
            function: Function::new(),
            context: FunctionBuilderContext::new(),
            cases: Vec::new(),
            replayer: Replayer::default(),
        }
    }
}

impl Engine for Variables {
    fn build(&mut self, trace: &Trace) -> Result<()> {
        self.function.clear();
        let returns = &mut self.function.signature.returns;
        returns.resize(trace.results as usize, AbiParam::new(I32));
        let mut b = FunctionBuilder::new(&mut self.function, &mut self.context);
        let entry = b.create_block();
        b.switch_to_block(entry);
        let mut calls = Calls {
            b,
            entry,
            cases: &mut self.cases,
            allows_unwritten: trace.unwritten == UnwrittenReads::Allowed,
        };
        self.replayer.replay(trace, &mut calls);
        Ok(calls.b.try_finalize(TARGET)?)
    }

    fn phi_count(&self) -> usize {
        super::phi_count(&self.function)
    }
}

impl Route for Variables {
    fn function(&mut self) -> &mut Function {
        &mut self.function
    }
}

struct Calls<'a> {
    b: FunctionBuilder<'a>,
    entry: Block,
    cases: &'a mut Vec<BlockCall>,
    allows_unwritten: bool,
}

impl Receiver for Calls<'_> {
    type Value = Value;
    type Block = Block;
    type Var = Variable;

    fn entry(&self) -> Block {
        self.entry
    }

    fn block(&mut self) -> Block {
        self.b.create_block()
    }

    fn var(&mut self) -> Variable {
        let var = self.b.declare_var(I32);
        if self.allows_unwritten {
            self.b.allow_unwritten(var);
        }
        var
    }

    fn param(&mut self) -> Value {
        self.b.func.signature.params.push(AbiParam::new(I32));
        self.b.append_block_param(self.entry, I32)
    }

    fn constant(&mut self, bits: u32) -> Value {
        self.b.ins().iconst(I32, i64::from(bits))
    }

    fn negate(&mut self, operand: Value) -> Value {
        self.b.ins().ineg(operand)
    }

    fn subtract(&mut self, left: Value, right: Value) -> Value {
        self.b.ins().isub(left, right)
    }

    fn read(&mut self, var: Variable) -> Value {
        self.b.use_var(var)
    }

    fn write(&mut self, var: Variable, value: Value) {
        self.b.def_var(var, value);
    }

    fn switch_to(&mut self, block: Block) {
        self.b.switch_to_block(block);
    }

    fn seal(&mut self, block: Block) {
        self.b.seal_block(block);
    }

    fn jump(&mut self, target: Block) {
        self.b.ins().jump(target, &[]);
    }

    fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.b.ins().brif(condition, then, &[], otherwise, &[]);
    }

    fn switch(&mut self, selector: Value, default: Block, cases: impl Iterator<Item = Block>) {
        let dfg = &mut self.b.func.dfg;
        self.cases.clear();
        self.cases.extend(cases.map(|it| dfg.block_call(it, &[])));
        let table = JumpTableData::new(dfg.block_call(default, &[]), self.cases);
        let table = self.b.func.create_jump_table(table);
        self.b.ins().br_table(selector, table);
    }

    fn ret(&mut self, values: &[Value]) {
        self.b.ins().return_(values);
    }

    fn unreachable(&mut self) {
        self.b.ins().trap(TrapCode::unwrap_user(1));
    }
}
