//! Sealant's builder with checks on, and then its back-end.

use anyhow::{Context, Result};
use cranelift_codegen::ir::{self, Function, InstBuilder, Value, types};
use cranelift_codegen::isa::CallConv;
use sealant::cranelift::{self, Backend, Site};

use super::Route;
use crate::dialect::{Arithmetic, Op, Type};
use crate::engines::{Engine, Sealant};
use crate::trace::Trace;

pub(in crate::engines) struct Translated {
    builder: Sealant,
    function: Function,
}

impl Default for Translated {
    fn default() -> Self {
        let (builder, function) = (Sealant::default(), Function::new());
        Self { builder, function }
    }
}

impl Engine for Translated {
    fn build(&mut self, trace: &Trace) -> Result<()> {
        self.builder.build(trace)?;
        let built = self.builder.function().context("the input is faulty")?;
        self.function.clear();
        self.function.signature = cranelift::signature(&Ops, &built.signature(), CallConv::Fast);
        let translated = cranelift::translate(built, &mut Ops, &mut self.function, types::I64);
        Ok(translated?)
    }

    fn phi_count(&self) -> usize {
        super::phi_count(&self.function)
    }
}

impl Route for Translated {
    fn function(&mut self) -> &mut Function {
        &mut self.function
    }
}

struct Ops;

impl Backend<Arithmetic> for Ops {
    fn parts(&self, ty: Type) -> &[ir::Type] {
        match ty {
            Type::I32 => &[types::I32],
            Type::I64 => &[types::I64],
        }
    }

    fn op(
        &mut self,
        at: &mut Site<Arithmetic>,
        op: &Op,
        operands: &[Value],
        results: &mut Vec<Value>,
    ) -> Result<(), String> {
        results.push(match *op {
            Op::Const(ty, bits) => at.ins().iconst(self.parts(ty)[0], bits),
            Op::Negate => at.ins().ineg(operands[0]),
            Op::Subtract => at.ins().isub(operands[0], operands[1]),
        });
        Ok(())
    }
}
