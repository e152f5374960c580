//! Translates a Bril function into Cranelift IR.
//!
//! A Bril variable is three variables here, one for each field of [`Words`]. All three are
//! always written, but most code reads only the bits, and SSA keeps no phi for the others.

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, Function, InstBuilder, MemFlagsData, Signature, StackSlot, StackSlotData,
    StackSlotKind, TrapCode, UserFuncName, Value, condcodes::IntCC,
};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use sealant::Span;
use sealant_bril::flow::{Action, Body, Statement};
use sealant_bril::runtime::NO_RESULT;
use sealant_bril::{Op, Opcode, Type};

use crate::arithmetic;
use crate::runtime::{Request, Site, Tag, Words};
use crate::variables::{Builder, Result, Variable};

/// The positions of the fields of [`Words`].
const TAG: usize = 0;
const BITS: usize = 1;
const ALLOCATION: usize = 2;

/// What the translations of all functions share.
pub(crate) struct Unit<'a> {
    pub(crate) module: JITModule,
    pub(crate) bodies: &'a [Body],
    pub(crate) ids: Vec<FuncId>,
    /// [`Runtime::serve`](crate::runtime::Runtime::serve).
    pub(crate) serve: FuncId,
    pub(crate) sites: Vec<Site>,
    /// The lowest stack address from which a call may be made.
    pub(crate) stack_limit: usize,
}

/// Every function takes the runtime first.
pub(crate) fn signature(module: &JITModule, body: &Body) -> Signature {
    let flatten = |types: &[Type]| -> Vec<AbiParam> {
        let words = types
            .iter()
            .flat_map(|&ty| passed_fields(ty).iter().map(move |&it| word_type(ty, it)));
        words.map(AbiParam::new).collect()
    };
    let mut signature = module.make_signature();
    signature.params.push(AbiParam::new(I64));
    signature.params.extend(flatten(&body.signature.params));
    signature.returns = flatten(&body.signature.returns);
    signature
}

/// The fields that a value of a stated type needs. The type implies the rest.
fn passed_fields(ty: Type) -> &'static [usize] {
    if ty.pointee().is_some() {
        &[BITS, ALLOCATION]
    } else {
        &[BITS]
    }
}

fn word_type(ty: Type, field: usize) -> cranelift_codegen::ir::Type {
    if (ty, field) == (Type::FLOAT, BITS) {
        F64
    } else {
        I64
    }
}

pub(crate) fn translate(unit: &mut Unit, body: &Body) -> Result<Function> {
    let signature = signature(&unit.module, body);
    let function = Function::with_name_signature(UserFuncName::default(), signature);
    let (mut b, params) = Builder::new(function);
    let mut variables = Vec::new();
    for variable in &body.variables {
        let [tag, bits, allocation] =
            [TAG, BITS, ALLOCATION].map(|it| b.variable(word_type(variable.ty, it)));
        variables.push([tag?, bits?, allocation?]);
    }
    // The entry of `body` gets a block of its own too, after the one that takes the parameters.
    let mut blocks = vec![b.block(1)?];
    for block in &body.blocks[1..] {
        blocks.push(b.block(block.incoming)?);
    }
    let statements = body.blocks.iter().flat_map(|block| &block.statements);
    let most_operands = statements.map(|it| it.args.len()).fold(1, usize::max);
    let size = (most_operands * size_of::<Words>()) as u32;
    let scratch = StackSlotData::new(StackSlotKind::ExplicitSlot, size, 3);
    let scratch = b.function().create_sized_stack_slot(scratch);

    let runtime = params[0];
    let mut translator = Translator {
        unit,
        body,
        b,
        variables,
        blocks,
        runtime,
        scratch,
    };
    translator.entry(&params[1..])?;
    for (position, block) in body.blocks.iter().enumerate() {
        translator.b.switch_to(translator.blocks[position]);
        block
            .statements
            .iter()
            .try_for_each(|it| translator.statement(it))?;
    }
    translator.b.finish()
}

struct Translator<'a, 'u> {
    unit: &'a mut Unit<'u>,
    body: &'a Body,
    b: Builder,
    variables: Vec<[Variable; 3]>,
    blocks: Vec<Block>,
    runtime: Value,
    /// Where operands and results pass to and from the runtime.
    scratch: StackSlot,
}

impl Translator<'_, '_> {
    fn entry(&mut self, mut words: &[Value]) -> Result<()> {
        for (variable, &ty) in self.body.signature.params.iter().enumerate() {
            let (own, rest) = words.split_at(passed_fields(ty).len());
            self.write_typed(variable, ty, own)?;
            words = rest;
        }
        self.b.jump(self.blocks[0])
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let Statement {
            ref action,
            ref args,
            dest,
            span,
        } = *statement;
        match (action, dest) {
            (Action::Op(op), Some(dest)) => self.op(op, statement, dest),
            (Action::Op(op), None) => self.apply(op, statement),
            (Action::Copy, _) => {
                let words = self.read_all(args[0])?;
                dest.map_or(Ok(()), |dest| self.write_all(dest, words))
            }
            (&Action::Call(callee), _) => self.call(callee, statement),
            (&Action::Jump(target), _) => self.b.jump(self.blocks[target]),
            (&Action::Branch(yes, no), _) => {
                let condition = self.read_typed(args, &[Type::BOOL])?[0];
                self.b.branch(condition, self.blocks[yes], self.blocks[no])
            }
            (Action::Return, _) => {
                let words = self.read_typed(args, &self.body.signature.returns)?;
                self.b.cursor().ins().return_(&words);
                Ok(())
            }
            (Action::NoResult, _) => {
                self.fail(NO_RESULT, span);
                Ok(())
            }
        }
    }

    /// An op with a result. Checks have gone before it, so its operands are of the right types.
    fn op(&mut self, op: &Op, statement: &Statement, dest: usize) -> Result<()> {
        let args = &statement.args;
        match *op {
            Op::Const(literal) => {
                let words = Words::encode(literal.into())
                    .to_array()
                    .map(|it| self.int(it));
                self.write_all(dest, words)
            }
            Op::Plain(Opcode::PtrAdd) => {
                let mut pointer = self.read_all(args[0])?;
                let count = self.read_typed(&args[1..], &[Type::INT])?[0];
                pointer[BITS] = self.b.cursor().ins().iadd(pointer[BITS], count);
                self.write_all(dest, pointer)
            }
            Op::Plain(opcode) if opcode != Opcode::IntToChar => {
                let (operand_types, ty) = opcode.fixed_types().expect("the rest have no result");
                let operands = self.read_typed(args, operand_types)?;
                if opcode == Opcode::Div {
                    self.fail_unless(operands[1], "division by zero", statement.span)?;
                }
                let result = arithmetic::emit(&mut self.b.cursor(), opcode, &operands);
                self.write_typed(dest, ty, &[result])
            }
            _ => self.apply(op, statement),
        }
    }

    fn call(&mut self, callee: usize, statement: &Statement) -> Result<()> {
        let limit = self.int(self.unit.stack_limit as u64);
        let top = self.b.cursor().ins().get_stack_pointer(I64);
        let has_room = self
            .b
            .cursor()
            .ins()
            .icmp(IntCC::UnsignedGreaterThan, top, limit);
        let message = format!(
            "calls nest deeper than a stack of {} MiB allows",
            crate::STACK_MIB
        );
        self.fail_unless(has_room, &message, statement.span)?;

        let signature = &self.unit.bodies[callee].signature;
        let args = self.read_typed(&statement.args, &signature.params)?;
        let results = self.call_with_runtime(self.unit.ids[callee], &args);
        let write = |dest| self.write_typed(dest, signature.returns[0], &results);
        statement.dest.map_or(Ok(()), write)
    }

    fn call_with_runtime(&mut self, callee: FuncId, args: &[Value]) -> Vec<Value> {
        let callee = self
            .unit
            .module
            .declare_func_in_func(callee, self.b.function());
        let call = self
            .b
            .cursor()
            .ins()
            .call(callee, &[&[self.runtime], args].concat());
        self.b.function().dfg.inst_results(call).to_vec()
    }
}

/// Calls of the runtime.
impl Translator<'_, '_> {
    fn apply(&mut self, op: &Op, statement: &Statement) -> Result<()> {
        let mut words = Vec::new();
        for &arg in &statement.args {
            words.extend(self.read_all(arg)?);
        }
        for (word, offset) in words.into_iter().zip((0..).step_by(8)) {
            self.b
                .cursor()
                .ins()
                .stack_store(I64, word, self.scratch, offset);
        }
        self.request(
            Request::Apply(op.clone(), statement.args.len()),
            statement.span,
        );
        let Some(dest) = statement.dest else {
            return Ok(());
        };
        let result =
            [0, 8, 16].map(|at| self.b.cursor().ins().stack_load(I64, I64, self.scratch, at));
        self.write_all(dest, result)
    }

    fn fail_unless(&mut self, condition: Value, message: &str, span: Span) -> Result<()> {
        let (success, failure) = (self.b.block(1)?, self.b.block(1)?);
        self.b.branch(condition, success, failure)?;
        self.b.switch_to(failure);
        self.b.function().layout.set_cold(failure);
        self.fail(message, span);
        self.b.switch_to(success);
        Ok(())
    }

    fn fail(&mut self, message: &str, span: Span) {
        self.request(Request::Fail(message.into()), span);
        self.b.cursor().ins().trap(TrapCode::unwrap_user(1));
    }

    fn request(&mut self, request: Request, span: Span) {
        let site = self.int(self.unit.sites.len() as u64);
        self.unit.sites.push(Site { request, span });
        let words = self.b.cursor().ins().stack_addr(I64, self.scratch, 0);
        self.call_with_runtime(self.unit.serve, &[site, words]);
    }
}

/// Reading and writing Bril's variables.
impl Translator<'_, '_> {
    fn read_all(&mut self, variable: usize) -> Result<[Value; 3]> {
        let [tag, bits, allocation] = self.variables[variable].map(|it| self.b.read(it));
        Ok([tag?, bits?, allocation?])
    }

    /// The [`passed_fields`] of variables that are known to hold these types.
    fn read_typed(&mut self, variables: &[usize], types: &[Type]) -> Result<Vec<Value>> {
        let mut words = Vec::new();
        for (&variable, &ty) in variables.iter().zip(types) {
            for &field in passed_fields(ty) {
                let word = self.b.read(self.variables[variable][field])?;
                words.push(self.cast(word, word_type(ty, field)));
            }
        }
        Ok(words)
    }

    fn write_all(&mut self, variable: usize, words: [Value; 3]) -> Result<()> {
        for (field, word) in words.into_iter().enumerate() {
            let word = self.cast(word, word_type(self.body.variables[variable].ty, field));
            self.b.write(self.variables[variable][field], word)?;
        }
        Ok(())
    }

    /// Writes a value of a stated type, given its [`passed_fields`].
    fn write_typed(&mut self, variable: usize, ty: Type, words: &[Value]) -> Result<()> {
        let tag = self.int(Tag::of(ty).expect("the type is stated") as u64);
        let allocation = words.get(1).copied().unwrap_or_else(|| self.int(0));
        self.write_all(variable, [tag, words[0], allocation])
    }

    fn int(&mut self, bits: u64) -> Value {
        self.b.cursor().ins().iconst(I64, bits as i64)
    }

    fn cast(&mut self, word: Value, ty: cranelift_codegen::ir::Type) -> Value {
        match self.b.function().dfg.value_type(word) == ty {
            true => word,
            false => self.b.cursor().ins().bitcast(ty, MemFlagsData::new(), word),
        }
    }
}
