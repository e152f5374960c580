//! From a function body to SSA.
//!
//! Locals become variables, and the operand stack holds SSA values. The builder places every phi.

mod control;
mod locals;

use anyhow::{Context, Result};
use sealant::{Builder, Function, Signature, Unwritten, Value, Var};
use wasmparser::{FuncValidator, Operator, OperatorsReader, ValidatorResources};

use crate::dialect::{Op, Type, Wasm};
use crate::module::{Body, Module};
use control::Frame;
use locals::Locals;

impl Module<'_> {
    /// Lowers each function that the module defines, one at a time.
    pub fn functions(&self) -> impl Iterator<Item = Result<Function<Wasm<'_>>>> {
        let mut b = Builder::new(self.dialect(), "");
        b.set_merges(false);
        let mut locals = Locals::default();
        self.bodies.iter().map(move |body| {
            lower(self, body, &mut b, &mut locals)
                .with_context(|| format!("function {}", body.index()))
        })
    }
}

fn lower<'a>(
    module: &'a Module<'a>,
    body: &'a Body<'a>,
    b: &mut Builder<Wasm<'a>>,
    locals: &mut Locals,
) -> Result<Function<Wasm<'a>>> {
    let signature = &module.signatures[body.index()];
    locals.clear();
    b.restart(&signature.name);
    b.returns(signature.returns.iter().copied());

    let mut reader = body.code.get_binary_reader();
    let mut validator = body.validator();
    validator.read_locals(&mut reader)?;
    let mut lowering =
        Lowering { module, b, validator, locals, stack: Vec::new(), frames: Vec::new() };
    lowering.declare_params(signature);
    lowering.begin_body(&signature.returns);

    for item in OperatorsReader::new(reader).into_iter_with_offsets() {
        let (operator, offset) = item?;
        lowering.step(operator, offset)?;
        // Even valid code can pass the size limit. From then on `emit` yields no results, and the
        // operand stack would run dry.
        if let Some(error) = lowering.b.error() {
            return Err(error.clone().into());
        }
    }
    lowering.b.ret(&lowering.stack);
    Ok(b.finish()?)
}

struct Lowering<'a, 'b> {
    module: &'a Module<'a>,
    b: &'b mut Builder<Wasm<'a>>,
    /// Follows along, to tell each operator's types and where code is dead.
    validator: FuncValidator<&'a ValidatorResources>,
    locals: &'b mut Locals,
    stack: Vec<Value>,
    frames: Vec<Frame>,
}

impl<'a> Lowering<'a, '_> {
    fn declare_params(&mut self, signature: &Signature<Type>) {
        for (index, &ty) in (0..).zip(&signature.params) {
            let (local, value) = (self.local(index), self.b.param(&local_name(index), ty));
            self.b.write(local, value);
        }
    }

    fn local(&mut self, index: u32) -> Var {
        self.locals.get_or_declare(index as usize, || {
            let ty = Type::from(self.validator.get_local_type(index).expect("the module is valid"));
            let local = self.b.var(&local_name(index), ty);
            self.b.set_unwritten(local, Unwritten::Default(ty.zero()));
            local
        })
    }

    fn step(&mut self, operator: Operator<'a>, offset: u64) -> Result<()> {
        // Code after a branch is skipped, since its operands need not exist. The validator opens
        // frames in there that we do not.
        let depth = self.validator.control_stack_height() as usize;
        let innermost = self.validator.get_control_frame(depth - self.frames.len());
        let is_live = innermost.is_some_and(|frame| !frame.unreachable);
        let closes_frame =
            depth == self.frames.len() && matches!(operator, Operator::Else | Operator::End);

        // Operands' types are on the validator's stack before the operator, and results' after.
        let arity = operator.operator_arity(&self.validator).context("unknown operator")?;
        let operand_types =
            [1, 2, 3].map(|position| self.stack_type(arity.0.checked_sub(position)?));
        self.validator.op(offset, &operator)?;
        self.b.set_span(offset as u32..offset as u32 + 1);

        match operator {
            _ if !is_live && !closes_frame => {}
            Operator::Block { blockty } => self.begin_block(blockty),
            Operator::Loop { blockty } => self.begin_loop(blockty),
            Operator::If { blockty } => self.begin_if(blockty),
            Operator::Else => self.begin_else(is_live),
            Operator::End => self.end(is_live),
            Operator::Br { relative_depth } => self.br(relative_depth),
            Operator::BrIf { relative_depth } => self.br_if(relative_depth),
            Operator::BrTable { targets } => self.br_table(&targets)?,
            Operator::Return => self.ret(),
            Operator::Unreachable => self.b.unreachable(),
            Operator::Nop => {}
            Operator::Drop => _ = self.pop(),
            Operator::LocalGet { local_index } => {
                let local = self.local(local_index);
                let value = self.b.read(local);
                self.stack.push(value);
            }
            Operator::LocalSet { local_index } => {
                let (local, value) = (self.local(local_index), self.pop());
                self.b.write(local, value);
            }
            Operator::LocalTee { local_index } => {
                let (local, value) = (self.local(local_index), self.pop());
                self.b.write(local, value);
                self.stack.push(value);
            }
            Operator::Call { function_index } => {
                let callee = &self.module.signatures[function_index as usize];
                let args = self.stack.drain(self.stack.len() - callee.params.len()..);
                let results = self.b.call(callee, args);
                self.stack.extend(results);
            }
            _ => self.op(operator, arity, operand_types),
        }
        Ok(())
    }

    fn op(
        &mut self,
        operator: Operator<'a>,
        (inputs, outputs): (u32, u32),
        operand_types: [Option<Type>; 3],
    ) {
        let op = Op {
            operator,
            operands: operand_types,
            result: self.stack_type(0).filter(|_| outputs > 0),
        };
        let operands = self.stack.drain(self.stack.len() - inputs as usize..);
        let results = self.b.emit(op, operands);
        self.stack.extend(results);
    }

    /// The validator's type for the operand at this depth.
    fn stack_type(&self, depth: u32) -> Option<Type> {
        self.validator.get_operand_type(depth as usize).flatten().map(Type::from)
    }

    fn pop(&mut self) -> Value {
        self.stack.pop().expect("the module is valid")
    }
}

fn local_name(index: u32) -> String {
    format!("local{index}")
}

#[cfg(test)]
mod tests {
    use sealant::{Error, ErrorKind};

    use super::*;

    #[test]
    fn the_size_limit_is_an_error_at_any_operator() {
        let code = "(local.set 0 (if (result i32) (local.get 0)
            (then (i32.eqz (call 0 (i32.const 1)))) (else (i32.const 2))))";
        let text = format!("(func (param i32) (result i32) {} local.get 0)", code.repeat(200));
        let bytes = wat::parse_str(text).unwrap();
        let module = Module::parse(&bytes).unwrap();
        for limit in (0..2000).step_by(50) {
            let mut b = Builder::new(module.dialect(), "");
            b.set_size_limit(limit);
            let outcome = lower(&module, &module.bodies[0], &mut b, &mut Locals::default());
            let error: Error = outcome.err().unwrap().downcast().unwrap();
            assert_eq!(error.kind(), ErrorKind::Limit);
        }
    }
}
