//! A small language, from its syntax tree to a native call. Its exceptions need no unwinder.
//!
//! It needs `sealant` with the feature `cranelift`, and cranelift-jit and cranelift-module 0.135.

use std::{collections::HashMap, error::Error, mem::transmute};

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use sealant::basic::{Basic, DIVISION_BY_ZERO, Op, Type};
use sealant::control::Clause;
use sealant::cranelift::codegen::ir::{self, AbiParam, ArgumentPurpose, InstBuilder, MemFlagsData};
use sealant::cranelift::codegen::ir::{condcodes::IntCC, types};
use sealant::cranelift::{self, Backend, Exceptions, Site};
use sealant::{Builder, Function, Signature, Value, Var};

enum Expr {
    Int(i64),
    Name(&'static str),
    Binary(Op, &'static Expr, &'static Expr),
    Call(&'static str, &'static Expr),
}

enum Stmt {
    Assign(&'static str, Expr),
    While(Expr, &'static [Stmt]),
    /// A body, and what runs if that throws.
    Try(&'static [Stmt], &'static [Stmt]),
    Return(Expr),
}

/// Every function takes an integer `n`, and returns one.
fn signature(name: &str) -> Signature<Type> {
    Signature::new(name, [Type::Int], [Type::Int])
}

/// The front-end: from the tree to SSA.
struct Lowering {
    b: Builder<Basic>,
    vars: HashMap<&'static str, Var>,
}

impl Lowering {
    fn function(name: &str, body: &[Stmt]) -> Result<Function<Basic>, sealant::Error> {
        let (b, vars) = (Builder::new(Basic, name), HashMap::new());
        let mut lowering = Self { b, vars };
        lowering.b.set_merges(false);
        let (var, value) = (lowering.var("n"), lowering.b.param("n", Type::Int));
        lowering.b.write(var, value);
        body.iter().for_each(|stmt| lowering.stmt(stmt));
        lowering.b.finish()
    }

    fn var(&mut self, name: &'static str) -> Var {
        let declare = || self.b.var(name, Type::Int);
        *self.vars.entry(name).or_insert_with(declare)
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Assign(name, expr) => {
                let (var, value) = (self.var(name), self.expr(expr));
                self.b.write(var, value);
            }
            Stmt::While(condition, body) => {
                let the_loop = self.b.begin_loop();
                let condition = self.expr(condition);
                self.b.break_unless(condition, &the_loop);
                body.iter().for_each(|stmt| self.stmt(stmt));
                self.b.end_loop(the_loop);
            }
            Stmt::Try(body, handler) => {
                let region = self.b.begin_try([Clause::CatchAll]);
                body.iter().for_each(|stmt| self.stmt(stmt));
                self.b.begin_catch(&region);
                handler.iter().for_each(|stmt| self.stmt(stmt));
                self.b.end_try(region);
            }
            Stmt::Return(expr) => {
                let value = self.expr(expr);
                self.b.ret([value]);
            }
        }
    }

    fn expr(&mut self, expr: &Expr) -> Value {
        match *expr {
            Expr::Int(int) => self.b.op(Op::Int(int), []),
            Expr::Name(name) => {
                let var = self.var(name);
                self.b.read(var)
            }
            Expr::Binary(op, left, right) => {
                let operands = [self.expr(left), self.expr(right)];
                self.b.op(op, operands)
            }
            Expr::Call(name, argument) => {
                let argument = self.expr(argument);
                self.b.call(&signature(name), [argument]).next().expect("it has one result")
            }
        }
    }
}

/// The back-end: from types and single ops to Cranelift's.
struct Native {
    jit: JITModule,
    ids: HashMap<String, FuncId>,
}

impl Backend<Basic> for Native {
    fn parts(&self, ty: Type) -> &[ir::Type] {
        match ty {
            Type::Int | Type::Ptr => &[types::I64],
            Type::Bool => &[types::I8],
            Type::Float => &[types::F64],
        }
    }

    fn op(
        &mut self,
        at: &mut Site<Basic>,
        op: &Op,
        operands: &[ir::Value],
        results: &mut Vec<ir::Value>,
    ) -> Result<(), String> {
        results.push(match (op, operands) {
            (&Op::Int(int), []) => at.ins().iconst(types::I64, int),
            (Op::Sub, &[a, b]) => at.ins().isub(a, b),
            (Op::Mul, &[a, b]) => at.ins().imul(a, b),
            (Op::Rem, &[a, b]) => remainder(at, a, b),
            (Op::Gt, &[a, b]) => at.ins().icmp(IntCC::SignedGreaterThan, a, b),
            _ => return Err("the language has no such op".into()),
        });
        Ok(())
    }

    fn callee(
        &mut self,
        at: &mut Site<Basic>,
        name: &str,
    ) -> Result<(ir::FuncRef, Signature<Type>), String> {
        let id = *self.ids.get(name).ok_or("no such function is defined yet")?;
        Ok((self.jit.declare_func_in_func(id, at.func), signature(name)))
    }

    // A function that throws returns a status, and leaves the exception where its context points.
    fn exceptions(&self) -> Exceptions {
        Exceptions::Status
    }

    fn throw(&mut self, at: &mut Site<Basic>, exception: &[ir::Value]) -> Result<(), String> {
        let pending = at.context().ok_or("the function has no context")?;
        at.ins().store(MemFlagsData::trusted(), exception[0], pending, 0);
        Ok(())
    }

    fn caught(
        &mut self,
        at: &mut Site<Basic>,
        _: &[ir::Value],
        _: Type,
        exception: &mut Vec<ir::Value>,
    ) -> Result<(), String> {
        let pending = at.context().ok_or("the function has no context")?;
        exception.push(at.ins().load(types::I64, MemFlagsData::trusted(), pending, 0));
        Ok(())
    }
}

/// An op may have blocks of its own. This one makes its exception only when it has to throw.
fn remainder(at: &mut Site<Basic>, a: ir::Value, b: ir::Value) -> ir::Value {
    let (divides, fails) = (at.create_block(), at.create_block());
    at.ins().brif(b, divides, &[], fails, &[]);
    at.switch_to_block(fails);
    let exception = at.ins().iconst(types::I64, DIVISION_BY_ZERO);
    at.throw(&[exception]);
    at.switch_to_block(divides);
    at.ins().srem(a, b)
}

impl Native {
    /// Compiles a function. Rust can call it only if it lets no exception out, and so has no status.
    fn define(
        &mut self,
        function: &Function<Basic>,
        may_throw: bool,
    ) -> Result<(), Box<dyn Error>> {
        let (isa, mut context) = (self.jit.isa(), self.jit.make_context());
        let (convention, pointer) = (isa.default_call_conv(), isa.pointer_type());
        let mut native = cranelift::signature(self, &function.signature(), convention);
        native.params.push(AbiParam::special(pointer, ArgumentPurpose::VMContext));
        if !may_throw {
            native.returns.pop();
        }
        let id = self.jit.declare_anonymous_function(&native)?;
        self.ids.insert(function.name().into(), id);

        context.func.signature = native;
        cranelift::translate(function, self, &mut context.func, pointer)?;
        println!("; {}\n{}", function.name(), context.func);
        Ok(self.jit.define_function(id, &mut context)?)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    use {Expr::*, Stmt::*};
    // product = 1; while n > 1 { product = product * n; n = n - 1 }; return product
    let factorial = [
        Assign("product", Int(1)),
        While(
            Binary(Op::Gt, &Name("n"), &Int(1)),
            &[
                Assign("product", Binary(Op::Mul, &Name("product"), &Name("n"))),
                Assign("n", Binary(Op::Sub, &Name("n"), &Int(1))),
            ],
        ),
        Return(Name("product")),
    ];
    // return factorial(20) % n
    let residue = [Return(Binary(Op::Rem, &Call("factorial", &Int(20)), &Name("n")))];
    // try { return residue(n) } catch { return -1 }
    let checked = [Try(&[Return(Call("residue", &Name("n")))], &[Return(Int(-1))])];

    let jit = JITModule::new(JITBuilder::new(default_libcall_names())?);
    let mut native = Native { jit, ids: HashMap::new() };
    native.define(&Lowering::function("factorial", &factorial)?, false)?;
    native.define(&Lowering::function("residue", &residue)?, true)?;
    native.define(&Lowering::function("checked", &checked)?, false)?;
    native.jit.finalize_definitions()?;

    let calls =
        [("factorial", 20, 2_432_902_008_176_640_000), ("checked", 23, 11), ("checked", 0, -1)];
    for (name, n, expected) in calls {
        let code = native.jit.get_finalized_function(native.ids[name]);
        // SAFETY: the function has this signature, and its code lives as long as `native`.
        let function = unsafe { transmute::<*const u8, extern "C" fn(i64, &mut i64) -> i64>(code) };
        let mut pending = 0;
        let result = function(n, &mut pending);
        println!("{name}({n}) = {result}");
        assert_eq!(result, expected);
    }
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
