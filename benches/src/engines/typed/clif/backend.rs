//! The typed front-end on Sealant's IR with checks on, and then Sealant's back-end.

use anyhow::Result;
use cranelift_codegen::ir::{self, FuncRef, Function, InstBuilder, Value, types};
use cranelift_codegen::isa::CallConv;
use sealant::Signature;
use sealant::cranelift::{self, Backend, Site};

use super::imports::Imports;
use super::instructions::{self, machine_type, source_type};
use crate::engines::Engine;
use crate::engines::native::{Route, phi_count};
use crate::engines::typed::ours::{Feature, Sealant};
use crate::engines::typed::{Memory, Op, Wasm};
use crate::inputs::wasm::{Body, Type};

pub(in crate::engines::typed) struct Translated {
    builder: Sealant,
    imports: Imports,
    function: Function,
}

impl Translated {
    pub(in crate::engines::typed) fn new() -> Self {
        let builder = Sealant::new(Feature::None, Memory::REUSED);
        Self { builder, imports: Imports::default(), function: Function::new() }
    }
}

impl Engine<Body> for Translated {
    fn build(&mut self, body: &Body) -> Result<()> {
        self.builder.build(body)?;
        translate(&self.builder.finished[0], &mut self.imports, &mut self.function)
    }

    fn phi_count(&self) -> usize {
        phi_count(&self.function)
    }
}

impl Route<Body> for Translated {
    fn function(&mut self) -> &mut Function {
        &mut self.function
    }
}

pub(in crate::engines::typed) fn translate(
    built: &sealant::Function<Wasm>,
    imports: &mut Imports,
    function: &mut Function,
) -> Result<()> {
    imports.begin_function(built.dialect().callees);
    function.clear();
    function.signature = cranelift::signature(imports, &built.signature(), CallConv::Fast);
    Ok(cranelift::translate(built, imports, function, types::I64)?)
}

impl Backend<Wasm> for Imports {
    fn parts(&self, ty: Type) -> &[ir::Type] {
        std::slice::from_ref(machine_type(ty))
    }

    fn op(
        &mut self,
        at: &mut Site<Wasm>,
        op: &Op,
        operands: &[Value],
        results: &mut Vec<Value>,
    ) -> Result<(), String> {
        let type_of = |at: &Site<Wasm>, value| source_type(at.func.dfg.value_type(value));
        match (op, operands) {
            (&Op::Const(ty, bits), _) => results.push(instructions::constant(at.ins(), ty, bits)),
            (&Op::Convert(to), &[x]) => {
                let from = type_of(at, x);
                results.push(instructions::convert(at.ins(), from, to, x));
            }
            (&Op::Binary(op), &[x, y]) => {
                let ty = type_of(at, x);
                results.push(instructions::binary(at.ins(), op, ty, [x, y]));
            }
            (&Op::Compare(op), &[x, y]) => {
                let ty = type_of(at, x);
                results.push(instructions::compare(at.ins(), op, ty, [x, y]));
            }
            (Op::Select, &[condition, x, y]) => results.push(at.ins().select(condition, x, y)),
            (&Op::Load(ty, offset), &[address]) => {
                results.push(instructions::load(at.ins(), ty, address, offset));
            }
            (&Op::Store(offset), &[value, address]) => {
                instructions::store(at.ins(), value, address, offset);
            }
            (&Op::CallIndirect(id), [address, args @ ..]) => {
                let (signature, _) = self.get(at.func, id);
                results.extend(at.call_indirect(signature, *address, args));
            }
            _ => return Err("the front-end makes no such op".into()),
        }
        Ok(())
    }

    fn callee(
        &mut self,
        at: &mut Site<Wasm>,
        name: &str,
    ) -> Result<(FuncRef, Signature<Type>), String> {
        let id = name.strip_prefix("callee_").and_then(|number| number.parse().ok());
        let id = id.ok_or("the module has no such callee")?;
        Ok((self.get(at.func, id).1, at.source().dialect().callees[id as usize].clone()))
    }
}
