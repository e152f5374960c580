//! What crosses a native call: extended parts, many results, and exceptions that may not be thrown.

use cranelift_codegen::ir::types::{I8, I16, I64};
use cranelift_codegen::ir::{self, ArgumentExtension, InstBuilder, Value};
use cranelift_codegen::{Context, isa::CallConv};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};
use sealant::basic::{Basic, Op, Type};
use sealant::control::Clause;
use sealant::cranelift::{self, Backend, Exceptions, Site};
use sealant::{Builder, Function, Signature};

/// Reads all 32 bits of its argument, as a function from clang or rustc may for a narrow one.
extern "C" fn widen(bits: i32) -> i64 {
    bits.into()
}

/// A `Bool` is a byte, and a `Ptr` stands for a signed integer of 16 bits.
struct Native {
    jit: JITModule,
    exceptions: Exceptions,
    /// The hook that throws.
    thrower: &'static str,
}

impl Native {
    fn new(exceptions: Exceptions, thrower: &'static str, flags: &[(&str, &str)]) -> Self {
        let mut jit = JITBuilder::with_flags(flags, default_libcall_names()).unwrap();
        jit.symbol("widen", widen as *const u8);
        Self { jit: JITModule::new(jit), exceptions, thrower }
    }

    fn signature(&self, of: &Signature<Type>, has_status: bool) -> ir::Signature {
        let mut signature = cranelift::signature(self, of, self.jit.isa().default_call_conv());
        if self.exceptions == Exceptions::Status && !has_status {
            signature.returns.pop();
        }
        signature
    }

    fn translate(
        &mut self,
        function: &Function<Basic>,
        has_status: bool,
    ) -> Result<ir::Function, String> {
        let mut func = ir::Function::new();
        func.signature = self.signature(&function.signature(), has_status);
        let done = cranelift::translate(function, self, &mut func, I64);
        done.map(|()| func).map_err(|error| error.message().into())
    }

    fn define(&mut self, func: ir::Function) -> Option<FuncId> {
        let id = self.jit.declare_anonymous_function(&func.signature).unwrap();
        self.jit.define_function(id, &mut Context::for_function(func)).ok().map(|()| id)
    }

    fn hook(&self, name: &str, at: &mut Site<Basic>) -> Value {
        let one = at.ins().iconst(I64, 1);
        if name == self.thrower {
            at.throw_if(one, &[one]);
        }
        one
    }
}

impl Backend<Basic> for Native {
    fn parts(&self, ty: Type) -> &[ir::Type] {
        match ty {
            Type::Bool => &[I8],
            Type::Ptr => &[I16],
            _ => &[I64],
        }
    }

    fn extension(&self, ty: Type, part: usize) -> ArgumentExtension {
        if ty == Type::Ptr { ArgumentExtension::Sext } else { Defaults.extension(ty, part) }
    }

    fn op(
        &mut self,
        at: &mut Site<Basic>,
        op: &Op,
        operands: &[Value],
        results: &mut Vec<Value>,
    ) -> Result<(), String> {
        results.push(match op {
            Op::Lt => at.ins().icmp(ir::condcodes::IntCC::SignedLessThan, operands[0], operands[1]),
            Op::Alloc => at.ins().ireduce(I16, operands[0]),
            Op::Sub | Op::Rem => {
                let has_status = self.thrower == "callee";
                let callee = self.signature(&Signature::new("", [], [Type::Int]), has_status);
                let callee = at.func.import_signature(callee);
                at.call_indirect(callee, operands[0], &[])[0]
            }
            _ => self.hook("op", at),
        });
        Ok(())
    }

    fn callee(
        &mut self,
        at: &mut Site<Basic>,
        name: &str,
    ) -> Result<(ir::FuncRef, Signature<Type>), String> {
        let signature = widening(name);
        let native = self.signature(&signature, false);
        let id = self.jit.declare_function("widen", Linkage::Import, &native).unwrap();
        Ok((self.jit.declare_func_in_func(id, at.func), signature))
    }

    fn is_true(&mut self, at: &mut Site<Basic>, _: &[Value], _: Type) -> Result<Value, String> {
        Ok(self.hook("is_true", at))
    }

    fn case(&mut self, at: &mut Site<Basic>, _: &[Value], _: Type) -> Result<Value, String> {
        Ok(self.hook("case", at))
    }

    fn has_type(
        &mut self,
        at: &mut Site<Basic>,
        _: &[Value],
        _: Type,
        _: Type,
    ) -> Result<Value, String> {
        Ok(self.hook("has_type", at))
    }

    fn unreachable(&mut self, at: &mut Site<Basic>) -> Result<(), String> {
        self.hook("unreachable", at);
        Ok(())
    }

    fn exceptions(&self) -> Exceptions {
        self.exceptions
    }

    fn throw(&mut self, at: &mut Site<Basic>, _: &[Value]) -> Result<(), String> {
        self.hook("throw", at);
        Ok(())
    }
}

struct Defaults;

impl Backend<Basic> for Defaults {
    fn parts(&self, ty: Type) -> &[ir::Type] {
        if ty == Type::Bool { &[I8] } else { &[I64] }
    }

    fn op(
        &mut self,
        _: &mut Site<Basic>,
        _: &Op,
        _: &[Value],
        _: &mut Vec<Value>,
    ) -> Result<(), String> {
        Ok(())
    }
}

fn widening(name: &str) -> Signature<Type> {
    Signature::new(name, [if name == "bool" { Type::Bool } else { Type::Ptr }], [Type::Int])
}

fn function(fill: impl FnOnce(&mut Builder<Basic>, [sealant::Value; 2])) -> Function<Basic> {
    let mut b = Builder::new(Basic, "f");
    let params = ["x", "y"].map(|name| b.param(name, Type::Int));
    fill(&mut b, params);
    b.finish().unwrap()
}

/// `try { body } catch (int) {} catch {}`
fn tried(body: impl FnOnce(&mut Builder<Basic>, [sealant::Value; 2])) -> Function<Basic> {
    function(|b, params| {
        let region = b.begin_try([Clause::Catch(Type::Int), Clause::CatchAll]);
        body(b, params);
        b.begin_catch(&region);
        b.begin_catch(&region);
        b.end_try(region);
        b.ret([]);
    })
}

#[test]
fn narrow_arguments_reach_c_extended() {
    for exceptions in [Exceptions::Unwind, Exceptions::Status] {
        for (name, op, arity, x, expected) in
            [("bool", Op::Lt, 2, 1000, 0), ("short", Op::Alloc, 1, 0x7_fffe, -2)]
        {
            let function = function(|b, params| {
                let narrow = b.op(op, &params[..arity]);
                let results = Vec::from_iter(b.call(&widening(name), [narrow]));
                b.ret(results);
            });
            let mut native = Native::new(exceptions, "", &[]);
            let func = native.translate(&function, false).unwrap();
            let id = native.define(func).unwrap();
            native.jit.finalize_definitions().unwrap();
            let code = native.jit.get_finalized_function(id);
            // SAFETY: the function has this signature, and its code lives as long as `native`.
            let run =
                unsafe { std::mem::transmute::<*const u8, extern "C" fn(i64, i64) -> i64>(code) };
            assert_eq!(run(x, 5), expected, "{name}");
        }
    }
}

#[test]
fn a_boolean_result_is_extended_too() {
    let of = Signature::new("f", [Type::Int], [Type::Bool]);
    let signature = cranelift::signature(&Defaults, &of, CallConv::SystemV);
    assert_eq!(signature.to_string(), "(i64) -> i8 uext system_v");
}

#[test]
#[cfg(all(target_arch = "x86_64", unix))]
fn three_results_need_another_convention_or_a_flag() {
    let function = function(|b, [x, y]| b.ret([x, y, x]));
    let flag = [("enable_multi_ret_implicit_sret", "true")];
    for (convention, flags, compiles) in [
        (CallConv::SystemV, &[][..], false),
        (CallConv::SystemV, &flag, true),
        (CallConv::Tail, &[], true),
    ] {
        let mut native = Native::new(Exceptions::Unwind, "", flags);
        let mut func = native.translate(&function, false).unwrap();
        func.signature.call_conv = convention;
        assert_eq!(native.define(func).is_some(), compiles);
    }
}

#[test]
fn a_throw_that_would_skip_a_handler_is_refused() {
    let branch = tried(|b, params| {
        let is_less = b.op(Op::Lt, params);
        let test = b.begin_if(is_less);
        b.end_if(test);
    });
    let switch = tried(|b, [x, _]| {
        let next = b.block("");
        b.switch(x, next, [(1, next)]);
        b.switch_to(next);
    });
    let elsewhere = "a hook throws where only an op or a call may";
    for (thrower, function, cause) in [
        (
            "op",
            tried(|b, params| _ = b.op(Op::Add, params)),
            "`Dialect::may_throw` says that it cannot",
        ),
        ("is_true", branch, elsewhere),
        ("case", switch, elsewhere),
        ("has_type", tried(|b, [x, _]| b.throw(x)), elsewhere),
        ("unreachable", tried(|b, _| b.unreachable()), elsewhere),
        ("throw", function(|b, [x, _]| b.throw(x)), "cannot throw another"),
    ] {
        for exceptions in [Exceptions::Unwind, Exceptions::Status] {
            let error =
                Native::new(exceptions, thrower, &[]).translate(&function, true).unwrap_err();
            assert!(error.contains(cause), "{thrower}: {error}");
            Native::new(exceptions, "", &[]).translate(&function, true).unwrap();
        }
    }
    let declared = tried(|b, params| _ = b.op(Op::Div, params));
    Native::new(Exceptions::Unwind, "op", &[]).translate(&declared, true).unwrap();
}

#[test]
#[cfg(unix)]
fn a_callee_that_throws_where_nothing_may_reaches_a_trap() {
    let function = tried(|b, params| _ = b.op(Op::Sub, params));
    for (exceptions, call) in [(Exceptions::Unwind, "try_call"), (Exceptions::Status, "brif")] {
        let text =
            Native::new(exceptions, "callee", &[]).translate(&function, true).unwrap().to_string();
        assert!(text.contains(call) && text.contains("trap user2"), "{text}");
    }
}

#[test]
fn a_missing_status_or_hook_is_an_error() {
    let calling = |b: &mut Builder<Basic>, params| _ = b.op(Op::Rem, params);
    let uncaught = function(|b, params| {
        calling(b, params);
        b.ret([]);
    });
    let no_result = "an exception may leave the function, which has no status result";
    for (thrower, function, has_status, cause) in [
        ("", &function(|b, [x, _]| b.throw(x)), false, no_result),
        ("callee", &uncaught, false, no_result),
        ("", &uncaught, true, "its callee has no status result"),
        ("callee", &tried(calling), true, "it needs `Backend::caught`"),
    ] {
        let mut native = Native::new(Exceptions::Status, thrower, &[]);
        let error = native.translate(function, has_status).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
