//! cranelift-frontend, building Cranelift's own IR.

use std::mem;

use anyhow::Result;
use cranelift_codegen::ir::{
    AbiParam, Block, BlockCall, Function, InstBuilder, JumpTable, JumpTableData, SourceLoc,
    TrapCode, Type, Value, types::I32,
};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_codegen::settings::{self, Flags};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, FunctionBuilderContext, Variable};

use super::source::{FUNCTION_NAME, Source};
use super::{Engine, Usage};
use crate::trace::{Receiver, Replayer, Trace};

pub(super) const TARGET: TargetFrontendConfig = TargetFrontendConfig {
    default_call_conv: CallConv::Fast,
    pointer_width: target_lexicon::PointerWidth::U64,
    page_size_align_log2: 12,
};

/// Makes the builder calls for one kind of input.
pub(super) trait FrontEnd: Default {
    type Input;

    fn lower<const ANNOTATED: bool>(&mut self, input: &Self::Input, to: &mut Annotating<ANNOTATED>);
}

/// Cranelift's IR has no names, so a front-end that wants them keeps them beside the function.
/// This is the least that it can own: one text, and where in it each name ends.
#[derive(Default)]
pub(super) struct Names {
    pub(super) text: String,
    pub(super) block_ends: Vec<u32>,
    pub(super) var_ends: Vec<u32>,
}

impl Names {
    pub(super) fn add_block(&mut self, name: &str) {
        self.text.push_str(name);
        self.block_ends.push(self.text.len() as u32);
    }

    pub(super) fn add_var(&mut self, name: &str) {
        self.text.push_str(name);
        self.var_ends.push(self.text.len() as u32);
    }
}

/// Makes a table whose edges carry no arguments, with `buffer` for its cases.
#[inline]
pub(super) fn jump_table(
    function: &mut Function,
    default: Block,
    cases: impl Iterator<Item = Block>,
    buffer: &mut Vec<BlockCall>,
) -> JumpTable {
    buffer.clear();
    buffer.extend(cases.map(|it| function.dfg.block_call(it, &[])));
    let table = JumpTableData::new(function.dfg.block_call(default, &[]), buffer);
    function.create_jump_table(table)
}

pub(super) struct Cranelift<F = Replay> {
    front_end: F,
    /// The context, if all functions share one.
    reused: Option<FunctionBuilderContext>,
    pub(super) function: Function,
    pub(super) names: Names,
    kept: Vec<(Function, Names)>,
    cases: Vec<BlockCall>,
    /// The verifier's settings, if it runs.
    verifier: Option<Flags>,
}

impl<F: FrontEnd> Cranelift<F> {
    pub(super) fn new(verifies: bool, usage: Usage) -> Self {
        Self {
            front_end: F::default(),
            reused: (usage == Usage::Reused).then(FunctionBuilderContext::new),
            function: Function::new(),
            names: Names::default(),
            kept: Vec::new(),
            cases: Vec::new(),
            verifier: verifies.then(|| Flags::new(settings::builder())),
        }
    }

    /// Moves the function that was built last, if any, among those that are kept.
    fn keep(&mut self) {
        if self.function.layout.entry_block().is_some() {
            let function = mem::replace(&mut self.function, Function::new());
            self.kept.push((function, mem::take(&mut self.names)));
        }
    }
}

impl<F: FrontEnd> Engine<F::Input> for Cranelift<F> {
    fn build(&mut self, input: &F::Input) -> Result<()> {
        if let Some(context) = &mut self.reused {
            self.function.clear();
            let b = FunctionBuilder::new(&mut self.function, context);
            Annotating::<false>::new(b, &mut self.names, &mut self.cases)
                .lower(&mut self.front_end, input);
        } else {
            self.keep();
            self.names.text.push_str(FUNCTION_NAME);
            let mut context = FunctionBuilderContext::new();
            let b = FunctionBuilder::new(&mut self.function, &mut context);
            Annotating::<true>::new(b, &mut self.names, &mut self.cases)
                .lower(&mut self.front_end, input);
        }
        if let Some(flags) = &self.verifier {
            cranelift_codegen::verify_function(&self.function, flags)?;
        }
        Ok(())
    }

    fn phi_count(&self) -> usize {
        super::native::phi_count(&self.function)
    }

    fn release(&mut self) {
        if self.reused.is_none() {
            self.keep();
            self.kept = Vec::new();
        }
    }
}

/// A builder that has begun its entry, and the source whose names and spans it is given.
pub(super) struct Annotating<'a, const ANNOTATED: bool> {
    pub(super) b: FunctionBuilder<'a>,
    entry: Block,
    source: Source<ANNOTATED>,
    names: &'a mut Names,
    cases: &'a mut Vec<BlockCall>,
}

impl<'a, const ANNOTATED: bool> Annotating<'a, ANNOTATED> {
    fn new(
        mut b: FunctionBuilder<'a>,
        names: &'a mut Names,
        cases: &'a mut Vec<BlockCall>,
    ) -> Self {
        let (entry, source) = (b.create_block(), Source::default());
        b.switch_to_block(entry);
        b.seal_block(entry);
        Self { b, entry, source, names, cases }
    }

    fn lower<F: FrontEnd>(mut self, front_end: &mut F, input: &F::Input) {
        front_end.lower(input, &mut self);
        self.b.finalize(TARGET);
    }

    pub(super) fn typed_var(&mut self, ty: Type) -> Variable {
        if ANNOTATED {
            self.names.add_var(self.source.var_name());
        }
        self.b.declare_var(ty)
    }

    pub(super) fn typed_param(&mut self, ty: Type) -> Value {
        self.b.func.signature.params.push(AbiParam::new(ty));
        self.b.append_block_param(self.entry, ty)
    }

    /// Begins an instruction. A source location has room for the start of its span only.
    #[inline]
    pub(super) fn ins<'b>(&'b mut self) -> FuncInstBuilder<'b, 'a> {
        if let Some(span) = self.source.span() {
            self.b.set_srcloc(SourceLoc::new(span.start));
        }
        self.b.ins()
    }
}

/// The front-end for traces.
pub(super) type Replay = Replayer<Value, Block, Variable>;

impl FrontEnd for Replay {
    type Input = Trace;

    fn lower<const ANNOTATED: bool>(&mut self, trace: &Trace, to: &mut Annotating<ANNOTATED>) {
        let returns = &mut to.b.func.signature.returns;
        returns.resize(trace.results as usize, AbiParam::new(I32));
        self.replay(trace, to);
    }
}

impl<const ANNOTATED: bool> Receiver for Annotating<'_, ANNOTATED> {
    type Value = Value;
    type Block = Block;
    type Var = Variable;

    fn entry(&self) -> Block {
        self.entry
    }

    fn block(&mut self) -> Block {
        if ANNOTATED {
            self.names.add_block(self.source.block_name());
        }
        self.b.create_block()
    }

    fn var(&mut self) -> Variable {
        self.typed_var(I32)
    }

    fn param(&mut self) -> Value {
        self.typed_param(I32)
    }

    fn constant(&mut self, bits: u32) -> Value {
        self.ins().iconst(I32, i64::from(bits))
    }

    fn negate(&mut self, operand: Value) -> Value {
        self.ins().ineg(operand)
    }

    fn subtract(&mut self, left: Value, right: Value) -> Value {
        self.ins().isub(left, right)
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
        self.ins().jump(target, &[]);
    }

    fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.ins().brif(condition, then, &[], otherwise, &[]);
    }

    fn switch(&mut self, selector: Value, default: Block, cases: impl Iterator<Item = Block>) {
        let table = jump_table(self.b.func, default, cases, self.cases);
        self.ins().br_table(selector, table);
    }

    fn ret(&mut self, values: &[Value]) {
        self.ins().return_(values);
    }

    fn unreachable(&mut self) {
        self.ins().trap(TrapCode::unwrap_user(1));
    }
}
