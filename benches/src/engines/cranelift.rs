//! cranelift-frontend, building Cranelift's own IR with one reused context and function.

use anyhow::Result;
use cranelift_codegen::ir::{
    AbiParam, Block, BlockCall, Function, InstBuilder, JumpTableData, TrapCode, Value, types::I32,
};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_codegen::settings::{self, Flags};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};

use super::Engine;
use crate::trace::{Receiver, Replayer, Trace};

const TARGET: TargetFrontendConfig = TargetFrontendConfig {
    default_call_conv: CallConv::Fast,
    pointer_width: target_lexicon::PointerWidth::U64,
    page_size_align_log2: 12,
};

pub(super) struct Cranelift {
    function: Function,
    context: FunctionBuilderContext,
    cases: Vec<BlockCall>,
    replayer: Replayer<Value, Block, Variable>,
    /// The verifier's settings, if it runs.
    verifier: Option<Flags>,
}

impl Cranelift {
    pub(super) fn new(verifies: bool) -> Self {
        Self {
            function: Function::new(),
            context: FunctionBuilderContext::new(),
            cases: Vec::new(),
            replayer: Replayer::default(),
            verifier: verifies.then(|| Flags::new(settings::builder())),
        }
    }
}

impl Engine for Cranelift {
    fn build(&mut self, trace: &Trace) -> Result<()> {
        self.function.clear();
        let returns = &mut self.function.signature.returns;
        returns.resize(trace.results as usize, AbiParam::new(I32));
        let mut b = FunctionBuilder::new(&mut self.function, &mut self.context);
        let (entry, cases) = (b.create_block(), &mut self.cases);
        b.switch_to_block(entry);
        b.seal_block(entry);

        let mut calls = Calls { b, entry, cases };
        self.replayer.replay(trace, &mut calls);
        calls.b.finalize(TARGET);
        if let Some(flags) = &self.verifier {
            cranelift_codegen::verify_function(&self.function, flags)?;
        }
        Ok(())
    }

    fn phi_count(&self) -> usize {
        let Function { stencil, .. } = &self.function;
        let blocks = stencil.layout.blocks().skip(1);
        blocks.map(|it| stencil.dfg.num_block_params(it)).sum()
    }
}

struct Calls<'a> {
    b: FunctionBuilder<'a>,
    entry: Block,
    cases: &'a mut Vec<BlockCall>,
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
        self.b.declare_var(I32)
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

    fn seal_rest(&mut self) {
        self.b.seal_all_blocks();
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
        let table = self.b.create_jump_table(table);
        self.b.ins().br_table(selector, table);
    }

    fn ret(&mut self, values: &[Value]) {
        self.b.ins().return_(values);
    }

    fn unreachable(&mut self) {
        self.b.ins().trap(TrapCode::unwrap_user(1));
    }
}
