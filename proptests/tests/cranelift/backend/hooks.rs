//! `translate`: spans, and what it says of a back-end that is wrong or lacks a hook.

use cranelift_codegen::Context;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use sealant::basic::{Basic, Op, Type};
use sealant::cranelift::{self, Backend, Site};
use sealant::{Builder, Error, Function, Signature};

/// Right for `Add`, and wrong in another way for each other op.
struct Careless;

impl Backend<Basic> for Careless {
    fn parts(&self, _: Type) -> &[ir::Type] {
        &[I64]
    }

    fn op(
        &mut self,
        at: &mut Site<Basic>,
        op: &Op,
        operands: &[Value],
        results: &mut Vec<Value>,
    ) -> Result<(), String> {
        match op {
            Op::Add => results.push(at.ins().iadd(operands[0], operands[1])),
            Op::Sub => results.push(at.ins().iconst(I32, 0)),
            Op::Mul => _ = at.ins().return_(&operands[..1]),
            Op::Div => {
                at.throw_if(operands[1], &[]);
                results.push(operands[0]);
            }
            Op::Gt => {
                at.declare_value_needs_stack_map(operands[0]);
                results.push(operands[0]);
            }
            Op::Eq => {
                let (arm, join) = (at.create_block(), at.create_block());
                at.ins().brif(operands[0], arm, &[], join, &[]);
                at.switch_to_block(arm);
                results.push(at.ins().ineg(operands[1]));
                at.ins().jump(join, &[]);
                at.switch_to_block(join);
            }
            _ => return Err("no such luck".into()),
        }
        Ok(())
    }
}

fn function(fill: impl FnOnce(&mut Builder<Basic>, sealant::Value)) -> Function<Basic> {
    let mut b = Builder::new(Basic, "f");
    let n = b.param("n", Type::Int);
    b.set_span(0x21..0x30);
    fill(&mut b, n);
    b.finish().unwrap()
}

fn applying(op: Op) -> Function<Basic> {
    function(|b, n| {
        let result = b.op(op, [n, n]);
        b.set_span(0x20..0x30);
        b.ret([result]);
    })
}

fn translate(function: &Function<Basic>) -> Result<ir::Function, Error> {
    let mut func = ir::Function::new();
    func.signature = cranelift::signature(&Careless, &function.signature(), CallConv::SystemV);
    cranelift::translate(function, &mut Careless, &mut func, I64).map(|()| func)
}

#[test]
fn variable_locations_become_value_labels() {
    let mut tracked = Vec::new();
    let function = function(|b, n| {
        let (first, sum) = (b.var("first", Type::Int), b.var("sum", Type::Int));
        tracked.extend([b.track(first), b.track(sum)]);
        b.write(first, n);
        let twice = b.op(Op::Add, [n, n]);
        b.write(sum, twice);
        let thrice = b.op(Op::Add, [twice, n]);
        b.write(sum, thrice);
        b.ret([thrice]);
    });
    let [first, sum] = [0, 1].map(|it| cranelift::value_label(&function, tracked[it], 0));
    let func = translate(&function).unwrap();
    let mut jit = JITModule::new(JITBuilder::new(default_libcall_names()).unwrap());
    let mut context = Context::for_function(func);
    let id = jit.declare_anonymous_function(&context.func.signature);
    jit.define_function(id.unwrap(), &mut context).unwrap();
    let ranges = &context.compiled_code().unwrap().value_labels_ranges;
    assert!(!ranges[&first].is_empty() && !ranges[&sum].is_empty());
    let locations = context.compiled_code().unwrap().buffer.get_srclocs_sorted();
    assert!(locations.iter().any(|it| it.loc.bits() == 0x21));
}

#[test]
fn spans_become_source_locations() {
    let func = translate(&applying(Op::Add)).unwrap();
    let insts = func.layout.block_insts(func.layout.entry_block().unwrap());
    let locations: Vec<_> = insts.map(|inst| func.srcloc(inst).bits()).collect();
    assert_eq!(locations, [0x21, 0x20]);
}

#[test]
fn errors_name_the_instruction_and_the_hook() {
    let call = function(|b, _| {
        b.call(&Signature::new("g", [], []), []);
        b.ret([]);
    });
    for (function, expected) in [
        (applying(Op::Rem), "Op(Rem): no such luck"),
        (applying(Op::Sub), "Op(Sub): `Backend::op` gives (i32), where (i64) is needed"),
        (applying(Op::Mul), "Op(Mul): its code must leave the current block open"),
        (applying(Op::Div), "Op(Div): the thrown exception has (), where (i64) is needed"),
        (
            applying(Op::Gt),
            "Op(Gt): a hook marks v0 for stack maps, but it is a part that is not collected; \
             mark a `bitcast` of it",
        ),
        (call, "Call(\"g\"): it needs `Backend::callee`"),
        (function(|b, n| b.throw(n)), "Throw: it needs `Backend::throw`"),
    ] {
        let error = translate(&function).unwrap_err();
        assert_eq!(error.message(), format!("cannot translate {expected}"));
        assert_eq!(error.span(), Some((0x21..0x30).into()));
    }
}

#[test]
#[cfg(debug_assertions)]
fn a_value_that_a_hook_makes_in_one_arm_cannot_be_used_after_it() {
    let error = translate(&applying(Op::Eq)).unwrap_err();
    let expected = "v1 is used in block2, but a path there avoids its definition in block1";
    assert_eq!(error.message(), expected);
    assert!(error.to_string().contains(&format!("v1 is defined at {}", file!())), "{error}");
}

#[test]
fn the_signature_must_fit() {
    let mut func = ir::Function::new();
    let error = cranelift::translate(&applying(Op::Add), &mut Careless, &mut func, I64);
    let expected = "the signature has the parameters (), where (i64) is needed";
    assert_eq!(error.unwrap_err().message(), expected);
}

#[test]
fn a_malformed_function_is_refused() {
    let text = applying(Op::Add).to_string().replace("return %1", "jump entry.0");
    let module = sealant::text::parse(Basic, &text).unwrap();
    let error = translate(&module.functions()[0]).unwrap_err();
    assert_eq!(error.kind(), sealant::ErrorKind::SealedTarget);
}
