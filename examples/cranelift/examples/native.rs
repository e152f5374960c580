//! A small language, from its syntax tree to a native call.
//!
//! It needs `sealant` with the feature `cranelift`, and cranelift-jit and cranelift-module 0.135.

use std::{collections::HashMap, error::Error};

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use sealant::basic::{Basic, Op, Type};
use sealant::cranelift::codegen::ir::{self, InstBuilder, condcodes::IntCC, types};
use sealant::cranelift::{self, Backend, Site};
use sealant::{Builder, Function, Value, Var};

enum Expr {
    Int(i64),
    Name(&'static str),
    Binary(Op, &'static Expr, &'static Expr),
}

enum Stmt {
    Assign(&'static str, Expr),
    While(Expr, &'static [Stmt]),
    Return(Expr),
}

/// The front-end: from the tree to SSA.
struct Lowering {
    b: Builder<Basic>,
    vars: HashMap<&'static str, Var>,
}

impl Lowering {
    fn function(param: &'static str, body: &[Stmt]) -> Result<Function<Basic>, sealant::Error> {
        let (b, vars) = (Builder::new(Basic, "f"), HashMap::new());
        let mut lowering = Self { b, vars };
        let (var, value) = (lowering.var(param), lowering.b.param(param, Type::Int));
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
        }
    }
}

/// The back-end: from types and single ops to Cranelift's.
struct Native;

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
            (Op::Gt, &[a, b]) => at.ins().icmp(IntCC::SignedGreaterThan, a, b),
            _ => return Err("the language has no such op".into()),
        });
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    use {Expr::*, Stmt::*};
    // product = 1; while n > 1 { product = product * n; n = n - 1 }; return product
    let body = [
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
    let function = Lowering::function("n", &body)?;

    let mut jit = JITModule::new(JITBuilder::new(default_libcall_names())?);
    let (convention, pointer) = (jit.isa().default_call_conv(), jit.isa().pointer_type());
    let mut context = jit.make_context();
    context.func.signature = cranelift::signature(&Native, &function.signature(), convention);
    cranelift::translate(&function, &mut Native, &mut context.func, pointer)?;
    print!("{}", context.func);

    let id = jit.declare_anonymous_function(&context.func.signature)?;
    jit.define_function(id, &mut context)?;
    jit.finalize_definitions()?;
    let code = jit.get_finalized_function(id);
    // SAFETY: the function has this signature, and its code lives as long as `jit`.
    let factorial = unsafe { std::mem::transmute::<*const u8, extern "C" fn(i64) -> i64>(code) };
    println!("factorial(20) = {}", factorial(20));
    Ok(())
}
