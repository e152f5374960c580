//! What both routes share: the module's functions, and the code for each of Bril's ops.

use std::collections::HashMap;

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{
    self, AbiParam, ArgumentPurpose, FuncRef, InstBuilder, StackSlot, StackSlotData, StackSlotKind,
    TrapCode, Value, condcodes::IntCC,
};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Linkage, Module};
use sealant::{Span, cranelift::FunctionBuilder};
use sealant_bril::{Literal, Op, Opcode, Type, flow::Body, typed};

use crate::arithmetic;
use crate::runtime::{Request, Site, words};

/// A pointer is an offset and an allocation. All else is one word.
pub(crate) fn parts(ty: Type) -> &'static [ir::Type] {
    match ty {
        Type::FLOAT => &[F64],
        _ if ty.pointee().is_some() => &[I64, I64],
        _ => &[I64],
    }
}

/// The runtime, which every function takes first.
pub(crate) fn context(b: &FunctionBuilder) -> Value {
    b.block_params(b.func.layout.entry_block().expect("the entry has been begun"))[0]
}

pub(crate) struct Unit<'a> {
    pub(crate) module: JITModule,
    pub(crate) bodies: &'a [Body],
    pub(crate) positions: HashMap<&'a str, usize>,
    pub(crate) ids: Vec<FuncId>,
    pub(crate) sites: Vec<Site>,
    /// [`Runtime::serve`](crate::runtime::Runtime::serve).
    serve: FuncId,
    /// The lowest stack address from which a call may be made.
    stack_limit: usize,
}

impl<'a> Unit<'a> {
    /// Declares a function for each body.
    pub(crate) fn new(
        mut module: JITModule,
        bodies: &'a [Body],
        stack_limit: usize,
    ) -> anyhow::Result<Self> {
        let mut signature = module.make_signature();
        signature.params = vec![AbiParam::new(I64); 3];
        let names = bodies.iter().map(|body| &*body.signature.name);
        let mut unit = Self {
            serve: module.declare_function("serve", Linkage::Import, &signature)?,
            module,
            bodies,
            positions: names.zip(0..).collect(),
            ids: Vec::new(),
            sites: Vec::new(),
            stack_limit,
        };
        for body in bodies {
            let signature = unit.signature(body);
            let id = unit.module.declare_anonymous_function(&signature)?;
            unit.ids.push(id);
        }
        Ok(unit)
    }

    pub(crate) fn signature(&self, body: &Body) -> ir::Signature {
        let convention = self.module.isa().default_call_conv();
        let mut signature = sealant::cranelift::signature(self, &body.signature, convention);
        let runtime = AbiParam::special(I64, ArgumentPurpose::VMContext);
        signature.params.insert(0, runtime);
        signature
    }

    /// Emits `op` on the parts of operands of these `types`, and gives the parts of its result.
    pub(crate) fn emit(
        &mut self,
        b: &mut FunctionBuilder,
        op: &Op,
        operands: &[Value],
        types: Vec<Type>,
        span: Span,
    ) -> Vec<Value> {
        let result = match *op {
            Op::Const(Literal::Float(bits)) => return vec![b.ins().f64const(f64::from_bits(bits))],
            Op::Const(literal) => {
                let words = words(literal.into()).into_iter();
                let words = words.take(parts(literal.ty()).len());
                return words.map(|it| b.ins().iconst(I64, it as i64)).collect();
            }
            Op::Typed(Opcode::Undef, ty) => {
                return self.emit(b, &Op::Const(any_literal(ty)), &[], types, span);
            }
            Op::Check(ref check) => {
                self.fail_unless(b, operands[0], &typed::failure(check), span);
                return Vec::new();
            }
            Op::Plain(Opcode::PtrAdd) => {
                return vec![b.ins().iadd(operands[0], operands[2]), operands[1]];
            }
            Op::Plain(Opcode::IntToChar) => Some(Type::CHAR),
            Op::Plain(opcode) if opcode.fixed_types().is_some() => {
                if opcode == Opcode::Div {
                    self.fail_unless(b, operands[1], "division by zero", span);
                }
                return vec![arithmetic::emit(b, opcode, operands)];
            }
            Op::Typed(_, ty) => Some(ty),
            Op::Plain(_) | Op::Count(_) => None,
        };
        let slot = self.request(b, Request::Apply(op.clone(), types), operands, span);
        let result = result.map_or(&[][..], parts).iter().zip([0, 8]);
        let load = |(&ty, offset)| b.ins().stack_load(I64, ty, slot, offset);
        result.map(load).collect()
    }

    /// Tests that the stack has room for a call, and imports the callee.
    pub(crate) fn prepare_call(
        &mut self,
        b: &mut FunctionBuilder,
        callee: usize,
        span: Span,
    ) -> FuncRef {
        let limit = b.ins().iconst(I64, self.stack_limit as i64);
        let top = b.ins().get_stack_pointer(I64);
        let has_room = b.ins().icmp(IntCC::UnsignedGreaterThan, top, limit);
        let size = crate::STACK_MIB;
        let message = format!("calls nest deeper than a stack of {size} MiB allows");
        self.fail_unless(b, has_room, &message, span);
        self.module.declare_func_in_func(self.ids[callee], b.func)
    }

    fn fail_unless(&mut self, b: &mut FunctionBuilder, holds: Value, message: &str, span: Span) {
        let (success, failure) = (b.create_block(), b.create_block());
        b.ins().brif(holds, success, &[], failure, &[]);
        b.seal_block(success);
        b.set_cold_block(failure);
        b.switch_to_block(failure);
        self.fail(b, message, span);
        b.switch_to_block(success);
    }

    pub(crate) fn fail(&mut self, b: &mut FunctionBuilder, message: &str, span: Span) {
        self.request(b, Request::Fail(message.into()), &[], span);
        b.ins().trap(TrapCode::unwrap_user(1));
    }

    /// Calls the runtime. Operands and the result pass through the function's only stack slot.
    fn request(
        &mut self,
        b: &mut FunctionBuilder,
        request: Request,
        operands: &[Value],
        span: Span,
    ) -> StackSlot {
        let slots = &mut b.func.sized_stack_slots;
        let for_result = StackSlotData::new(StackSlotKind::ExplicitSlot, 16, 3);
        let slot = slots.keys().next();
        let slot = slot.unwrap_or_else(|| slots.push(for_result));
        slots[slot].size = slots[slot].size.max(8 * operands.len() as u32);
        for (&operand, offset) in operands.iter().zip((0..).step_by(8)) {
            b.ins().stack_store(I64, operand, slot, offset);
        }
        let site = b.ins().iconst(I64, self.sites.len() as i64);
        self.sites.push(Site { request, span });
        let args = [context(b), site, b.ins().stack_addr(I64, slot, 0)];
        let serve = self.module.declare_func_in_func(self.serve, b.func);
        b.ins().call(serve, &args);
        slot
    }
}

/// A check stops every use of `undef`, so any constant with the right parts stands for it.
fn any_literal(ty: Type) -> Literal {
    match ty {
        Type::FLOAT => Literal::Float(0),
        _ if ty.pointee().is_some() => Literal::Null(ty),
        _ => Literal::Int(0),
    }
}
