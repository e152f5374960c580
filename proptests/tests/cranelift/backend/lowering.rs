//! The back-end for [`Tagged`], which needs every hook. An `Any` is a tag, a number and a reference.

use std::{cell::Cell, collections::HashMap};

use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, FuncRef, InstBuilder, MemFlagsData, Value, condcodes::IntCC};
use cranelift_codegen::{Context, isa::CallConv};
use cranelift_module::{FuncId, Module as _};
use sealant::cranelift::{self, Backend, Exceptions, Site};
use sealant::{Module, Signature};

use super::debugger;
use super::dialect::{EXIT, Op, Tagged, Type};
use crate::machine::{self, Jit, Service};

thread_local! {
    /// The exception that a status stands for.
    static PENDING: Cell<[i64; 3]> = const { Cell::new([0; 3]) };
}

/// A function's translation, and the context that holds its code.
pub(super) struct Compiled {
    pub(super) id: FuncId,
    pub(super) translated: ir::Function,
    pub(super) context: Context,
}

/// Compiles all functions, in their order. The last one, `root`, is to be called from Rust.
pub(super) fn compile(
    jit: &mut Jit,
    module: &Module<Tagged>,
    exceptions: Exceptions,
) -> Vec<Compiled> {
    let mut lowering = Lowering { jit, module, exceptions, ids: HashMap::new() };
    let mut compiled = Vec::new();
    for function in module.functions() {
        let is_root = function.name() == "root";
        let convention = if is_root { CallConv::SystemV } else { CallConv::Tail };
        let mut func = ir::Function::new();
        func.signature = cranelift::signature(&lowering, &function.signature(), convention);
        if is_root {
            // It catches everything, and so needs no status.
            func.signature.returns.clear();
        }
        let context = machine::signature(convention, 0, 0).params[0];
        func.signature.params.push(context);
        let declared = lowering.jit.module.declare_anonymous_function(&func.signature);
        let id = declared.unwrap();
        lowering.ids.insert(function.name(), id);
        cranelift::translate(function, &mut lowering, &mut func, I64).unwrap();
        let context = lowering.jit.define(id, func.clone());
        compiled.push(Compiled { id, translated: func, context });
    }
    compiled
}

struct Lowering<'a> {
    jit: &'a mut Jit,
    module: &'a Module<Tagged>,
    exceptions: Exceptions,
    ids: HashMap<&'a str, FuncId>,
}

fn pending(at: &mut Site<Tagged>) -> Value {
    int(at, PENDING.with(Cell::as_ptr) as i64)
}

/// Passes `value` through a variable and a needless phi, which ends as an alias of it.
fn through_phi(at: &mut Site<Tagged>, value: Value) -> Value {
    let (variable, next) = (at.declare_var(I64), at.create_block());
    at.def_var(variable, value);
    at.ins().jump(next, &[]);
    at.switch_to_block(next);
    at.use_var(variable)
}

fn int(at: &mut Site<Tagged>, int: i64) -> Value {
    at.ins().iconst(I64, int)
}

fn tagged(at: &mut Site<Tagged>, value: &[Value], ty: Type) -> [Value; 3] {
    let (tag, zero) = (int(at, ty as i64), int(at, 0));
    match ty {
        Type::Int => [tag, value[0], zero],
        Type::Byte => [tag, at.ins().sextend(I64, value[0]), zero],
        Type::Ref => [tag, zero, value[0]],
        Type::Any => [value[0], value[1], value[2]],
    }
}

impl Lowering<'_> {
    fn serve(&mut self, at: &mut Site<Tagged>, service: Service, a: Value, b: Value) -> Value {
        let args = [at.context().unwrap(), int(at, service as i64), a, b];
        let callee = self.jit.module.declare_func_in_func(self.jit.service, at.func);
        if self.exceptions == Exceptions::Status {
            let call = at.ins().call(callee, &args);
            return at.inst_results(call)[0];
        }
        if !matches!(service, Service::New) {
            return at.call(callee, &args)[0];
        }
        let address = at.ins().func_addr(I64, callee);
        let signature = at.func.dfg.ext_funcs[callee].signature;
        at.call_indirect(signature, address, &args)[0]
    }

    /// A hook may have control flow and variables of its own.
    fn print(&mut self, at: &mut Site<Tagged>, value: &[Value], ty: Type) {
        let [tag, number, reference] = tagged(at, value, ty);
        let (shown, follow, join) = (at.declare_var(I64), at.create_block(), at.create_block());
        at.def_var(shown, number);
        at.ins().brif(reference, follow, &[], join, &[]);
        at.switch_to_block(follow);
        let content = at.ins().load(I64, MemFlagsData::trusted(), reference, 0);
        at.def_var(shown, content);
        at.ins().jump(join, &[]);
        at.switch_to_block(join);
        let shown = at.use_var(shown);
        self.serve(at, Service::Print, tag, shown);
    }
}

impl Backend<Tagged> for Lowering<'_> {
    fn parts(&self, ty: Type) -> &[ir::Type] {
        match ty {
            Type::Int | Type::Ref => &[I64],
            Type::Byte => &[I8],
            Type::Any => &[I64; 3],
        }
    }

    fn is_collected(&self, ty: Type, part: usize) -> bool {
        matches!((ty, part), (Type::Ref, 0) | (Type::Any, 2))
    }

    fn op(
        &mut self,
        at: &mut Site<Tagged>,
        op: &Op,
        operands: &[Value],
        results: &mut Vec<Value>,
    ) -> Result<(), String> {
        let a = operands.first().copied().unwrap_or_else(|| int(at, 0));
        let masked = |at: &mut Site<Tagged>, shift, mask| {
            let (shift, mask) = (int(at, shift), int(at, mask));
            let shifted = at.ins().sshr(a, shift);
            at.ins().band(shifted, mask)
        };
        results.push(match *op {
            Op::Const(constant) => int(at, constant),
            Op::Mix => {
                let (high, factor) = (masked(at, 2, -1), int(at, 31));
                let product = at.ins().imul(high, factor);
                at.ins().bxor(product, operands[1])
            }
            Op::Low(mask) => {
                let low = masked(at, 0, mask.into());
                at.ins().ireduce(I8, low)
            }
            Op::Key { base, stride } => {
                let (run, within) = (masked(at, 3, 3), masked(at, 0, 7));
                let (base, stride) = (int(at, base), int(at, stride));
                let offset = at.ins().imul(run, stride);
                let start = at.ins().iadd(base, offset);
                at.ins().iadd(start, within)
            }
            Op::Check => {
                let (rest, zero) = (masked(at, 0, 3), int(at, 0));
                let is_multiple = at.ins().icmp(IntCC::Equal, rest, zero);
                let exception = tagged(at, operands, Type::Int);
                at.throw_if(is_multiple, &exception);
                a
            }
            Op::New => self.serve(at, Service::New, a, a),
            Op::Raise => {
                let ty = at.source().ty(at.source().operands(at.inst())[0]);
                let exception = tagged(at, operands, ty);
                at.throw(&exception);
                return Ok(());
            }
            Op::Hide | Op::Reveal if at.func.dfg.num_values().is_multiple_of(2) => a,
            Op::Hide | Op::Reveal => through_phi(at, a),
            Op::Probe => {
                debugger::emit_probe(at);
                return Ok(());
            }
            Op::Get | Op::Peek => at.ins().load(I64, MemFlagsData::trusted(), a, 0),
            Op::Tick => self.serve(at, Service::Tick, a, a),
            Op::Print => {
                let ty = at.source().ty(at.source().operands(at.inst())[0]);
                self.print(at, operands, ty);
                return Ok(());
            }
        });
        Ok(())
    }

    fn callee(
        &mut self,
        at: &mut Site<Tagged>,
        name: &str,
    ) -> Result<(FuncRef, Signature<Type>), String> {
        let callee = self.jit.module.declare_func_in_func(self.ids[name], at.func);
        Ok((callee, self.module.signature(name).unwrap()))
    }

    fn convert(
        &mut self,
        at: &mut Site<Tagged>,
        value: &[Value],
        from: Type,
        to: Type,
        converted: &mut Vec<Value>,
    ) -> Result<(), String> {
        let all @ [_, number, reference] = tagged(at, value, from);
        match to {
            Type::Int => converted.push(number),
            Type::Byte => converted.push(at.ins().ireduce(I8, number)),
            Type::Ref => converted.push(reference),
            Type::Any => converted.extend(all),
        }
        Ok(())
    }

    fn has_type(
        &mut self,
        at: &mut Site<Tagged>,
        value: &[Value],
        known: Type,
        wanted: Type,
    ) -> Result<Value, String> {
        let (tag, wanted) = (tagged(at, value, known)[0], int(at, wanted as i64));
        Ok(at.ins().icmp(IntCC::Equal, tag, wanted))
    }

    fn exit(
        &mut self,
        at: &mut Site<Tagged>,
        exit: u32,
        mut values: &[Value],
        types: &[Type],
    ) -> Result<(), String> {
        for &ty in types {
            self.print(at, values, ty);
            values = &values[self.parts(ty).len()..];
        }
        let (marker, exit) = (int(at, EXIT), int(at, exit.into()));
        if self.exceptions == Exceptions::Unwind {
            self.serve(at, Service::Leave, marker, exit);
        } else {
            // The callers may catch this and go on, but they can print no more.
            self.serve(at, Service::Close, marker, exit);
            let exception = tagged(at, &[exit], Type::Int);
            at.throw(&exception);
        }
        Ok(())
    }

    fn exceptions(&self) -> Exceptions {
        self.exceptions
    }

    fn throw(&mut self, at: &mut Site<Tagged>, exception: &[Value]) -> Result<(), String> {
        if self.exceptions == Exceptions::Status {
            let pending = pending(at);
            for (offset, &part) in [0, 8, 16].into_iter().zip(exception) {
                at.ins().store(MemFlagsData::trusted(), part, pending, offset);
            }
            return Ok(());
        }
        let either = at.ins().bor(exception[1], exception[2]);
        self.serve(at, Service::Throw, exception[0], either);
        Ok(())
    }

    fn caught(
        &mut self,
        at: &mut Site<Tagged>,
        payload: &[Value],
        _: Type,
        exception: &mut Vec<Value>,
    ) -> Result<(), String> {
        if self.exceptions == Exceptions::Status {
            let (pending, flags) = (pending(at), MemFlagsData::trusted());
            exception.extend([0, 8, 16].map(|offset| at.ins().load(I64, flags, pending, offset)));
            return Ok(());
        }
        let (zero, ref_tag) = (int(at, 0), int(at, Type::Ref as i64));
        let is_ref = at.ins().icmp(IntCC::Equal, payload[0], ref_tag);
        let number = at.ins().select(is_ref, zero, payload[1]);
        let reference = at.ins().select(is_ref, payload[1], zero);
        exception.extend([payload[0], number, reference]);
        Ok(())
    }
}
