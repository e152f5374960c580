//! The typed front-end on Cranelift's own IR, with the `FunctionBuilder` of the parent module.

use std::mem;
use std::ops::Range;

use anyhow::Result;
use cranelift_codegen::ir::{
    AbiParam, Block, BlockCall, Function, Inst, InstBuilder, SourceLoc, TrapCode, Value,
};

use super::{FunctionBuilder, FunctionBuilderContext, Variable};
use crate::engines::Engine;
use crate::engines::cranelift::{Names, jump_table};
use crate::engines::native::{Route, phi_count};
use crate::engines::source::FUNCTION_NAME;
use crate::engines::typed::Memory;
use crate::engines::typed::clif::imports::Imports;
use crate::engines::typed::clif::instructions::{self, abi, machine_type};
use crate::engines::typed::walk::{Tables, Target, Walk};
use crate::inputs::wasm::{Binary, Body, CalleeId, Comparison, Type};

pub(in crate::engines::typed) struct Direct {
    memory: Memory,
    context: FunctionBuilderContext,
    tables: Tables<Value, Block, Variable>,
    imports: Imports,
    cases: Vec<BlockCall>,
    /// The last function, or all that are kept.
    pub(in crate::engines::typed) finished: Vec<(Function, Names)>,
}

impl Direct {
    pub(in crate::engines::typed) fn new(memory: Memory) -> Self {
        let (context, imports, cases, finished) = Default::default();
        Self { memory, context, tables: Tables::new(memory.keeps), imports, cases, finished }
    }
}

impl Engine<Body> for Direct {
    fn build(&mut self, body: &Body) -> Result<()> {
        if self.memory.keeps || self.finished.is_empty() {
            self.finished.push((Function::new(), Names::default()));
        }
        let (function, names) = self.finished.last_mut().expect("there is a function");
        match self.memory.keeps {
            true => names.text.push_str(FUNCTION_NAME),
            false => function.clear(),
        }
        function.signature.returns.extend(abi(&body.results));
        self.imports.begin_function(body.callees);

        let mut b = FunctionBuilder::new(function, &mut self.context);
        let entry = b.create_block();
        b.switch_to_block(entry);
        b.seal_block(entry);
        let calls = Calls { b, entry, names, imports: &mut self.imports, cases: &mut self.cases };
        let mut walk = Walk::new(calls, &mut self.tables, body);
        walk.run();
        super::finalize(walk.to.b)?;
        if !self.memory.shares_builder {
            drop(mem::take(&mut self.context));
        }
        Ok(())
    }

    fn phi_count(&self) -> usize {
        self.finished.last().map_or(0, |(function, _)| phi_count(function))
    }

    fn release(&mut self) {
        if self.memory.keeps {
            self.finished = Vec::new();
        }
    }
}

impl Route<Body> for Direct {
    fn function(&mut self) -> &mut Function {
        &mut self.finished.last_mut().expect("a function was built").0
    }
}

struct Calls<'a> {
    b: FunctionBuilder<'a>,
    entry: Block,
    names: &'a mut Names,
    imports: &'a mut Imports,
    cases: &'a mut Vec<BlockCall>,
}

impl Calls<'_> {
    fn copy_results(&self, call: Inst, results: &mut [Value]) {
        results.iter_mut().zip(self.b.inst_results(call)).for_each(|(slot, &it)| *slot = it);
    }
}

// The methods that several of the walk's functions share are inlined. Where the walk passes a fixed
// type or op, the choice of an instruction then costs nothing.
impl Target for Calls<'_> {
    type Value = Value;
    type Block = Block;
    type Var = Variable;

    fn entry(&self) -> Block {
        self.entry
    }

    fn block(&mut self, name: &str) -> Block {
        if !name.is_empty() {
            self.names.add_block(name);
        }
        self.b.create_block()
    }

    fn var(&mut self, name: &str, ty: Type) -> Variable {
        if !name.is_empty() {
            self.names.add_var(name);
        }
        self.b.declare_var(*machine_type(ty))
    }

    fn param(&mut self, ty: Type) -> Value {
        self.b.func.signature.params.push(AbiParam::new(*machine_type(ty)));
        self.b.append_block_param(self.entry, *machine_type(ty))
    }

    fn set_span(&mut self, span: Range<u32>) {
        self.b.set_srcloc(SourceLoc::new(span.start));
    }

    fn read(&mut self, var: Variable) -> Value {
        self.b.use_var(var)
    }

    fn write(&mut self, var: Variable, value: Value) {
        self.b.def_var(var, value);
    }

    fn constant(&mut self, ty: Type, bits: u32) -> Value {
        instructions::constant(self.b.ins(), ty, bits.into())
    }

    #[inline(always)]
    fn convert(&mut self, from: Type, to: Type, operand: Value) -> Value {
        instructions::convert(self.b.ins(), from, to, operand)
    }

    #[inline(always)]
    fn binary(&mut self, op: Binary, ty: Type, operands: [Value; 2]) -> Value {
        instructions::binary(self.b.ins(), op, ty, operands)
    }

    fn compare(&mut self, op: Comparison, ty: Type, operands: [Value; 2]) -> Value {
        instructions::compare(self.b.ins(), op, ty, operands)
    }

    fn select(&mut self, [condition, x, y]: [Value; 3]) -> Value {
        self.b.ins().select(condition, x, y)
    }

    #[inline(always)]
    fn load(&mut self, ty: Type, address: Value, offset: u32) -> Value {
        instructions::load(self.b.ins(), ty, address, offset)
    }

    #[inline(always)]
    fn store(&mut self, value: Value, address: Value, offset: u32) {
        instructions::store(self.b.ins(), value, address, offset);
    }

    fn call(&mut self, callee: CalleeId, args: &[Value], results: &mut [Value]) {
        let (_, callee) = self.imports.get(self.b.func, callee);
        let call = self.b.ins().call(callee, args);
        self.copy_results(call, results);
    }

    fn call_indirect(&mut self, callee: CalleeId, args: &[Value], results: &mut [Value]) {
        let (signature, _) = self.imports.get(self.b.func, callee);
        let call = self.b.ins().call_indirect(signature, args[0], &args[1..]);
        self.copy_results(call, results);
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
        let table = jump_table(self.b.func, default, cases, self.cases);
        self.b.ins().br_table(selector, table);
    }

    fn ret(&mut self, values: &[Value]) {
        self.b.ins().return_(values);
    }

    fn unreachable(&mut self) {
        self.b.ins().trap(TrapCode::unwrap_user(1));
    }
}
