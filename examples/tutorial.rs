//! The program that docs/tutorial.md builds: a front-end with its own dialect and interpreter.

enum Expr {
    Const(i64),
    Name(&'static str),
    Binary(Box<Expr>, Op, Box<Expr>),
}

enum Cond {
    Test(Expr),
    And(Box<Cond>, Box<Cond>),
}

enum Stmt {
    Assign(&'static str, Expr),
    If(Cond, Body, Body),
    While(Cond, Body),
    Return(Expr),
}

/// Statements, each with its line in the source.
type Body = Vec<(u32, Stmt)>;

use sealant::Dialect;

#[derive(Clone)]
struct Tiny;

#[derive(Clone, Copy, Debug)]
enum Op {
    Const(i64),
    Sub,
    Less,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Ty {
    Int,
    Bool,
}

impl Dialect for Tiny {
    type Op = Op;
    type Type = Ty;

    fn check(&self, op: &Op, operands: &[Ty], results: &mut Vec<Ty>) -> Result<(), String> {
        results.push(match (op, operands) {
            (Op::Const(_), []) | (Op::Sub, [Ty::Int, Ty::Int]) => Ty::Int,
            (Op::Less, [Ty::Int, Ty::Int]) => Ty::Bool,
            _ => return Err("no such operation".into()),
        });
        Ok(())
    }

    fn is_condition(&self, ty: Ty) -> bool {
        ty == Ty::Bool
    }
}

use sealant::{Builder, Value, Var};
use std::collections::HashMap;

struct Lowering {
    b: Builder<Tiny>,
    vars: HashMap<&'static str, Var>,
}

impl Lowering {
    /// A variable is declared where it is first named.
    fn var(&mut self, name: &'static str) -> Var {
        let declare = || self.b.var(name, Ty::Int);
        *self.vars.entry(name).or_insert_with(declare)
    }

    fn assign(&mut self, name: &'static str, value: Value) {
        let var = self.var(name);
        self.b.write(var, value);
    }

    fn expr(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Const(int) => self.b.op(Op::Const(*int), []),
            Expr::Name(name) => {
                let var = self.var(name);
                self.b.read(var)
            }
            Expr::Binary(left, op, right) => {
                let operands = [self.expr(left), self.expr(right)];
                self.b.op(*op, operands)
            }
        }
    }
}

use sealant::control::Condition;

impl Lowering {
    fn condition(&mut self, condition: &Cond) -> Condition {
        match condition {
            Cond::Test(expr) => self.expr(expr).into(),
            Cond::And(left, right) => {
                let left = self.condition(left);
                let and = self.b.begin_and_test(left);
                let right = self.condition(right);
                self.b.end_test(and, right)
            }
        }
    }

    fn if_else(&mut self, condition: &Cond, then: &Body, otherwise: &Body) {
        let condition = self.condition(condition);
        let branch = self.b.begin_if(condition);
        self.body(then);
        self.b.begin_else(&branch);
        self.body(otherwise);
        self.b.end_if(branch);
    }

    fn while_loop(&mut self, condition: &Cond, body: &Body) {
        let the_loop = self.b.begin_loop();
        let condition = self.condition(condition);
        self.b.break_unless(condition, &the_loop);
        self.body(body);
        self.b.end_loop(the_loop);
    }

    fn body(&mut self, body: &Body) {
        for (line, stmt) in body {
            self.b.set_span(*line..line + 1);
            match stmt {
                Stmt::Assign(name, expr) => {
                    let value = self.expr(expr);
                    self.assign(name, value);
                }
                Stmt::If(condition, then, otherwise) => self.if_else(condition, then, otherwise),
                Stmt::While(condition, body) => self.while_loop(condition, body),
                Stmt::Return(expr) => {
                    let value = self.expr(expr);
                    self.b.ret([value]);
                }
            }
        }
    }
}

use sealant::{Error, Function};

fn lower(name: &str, params: &[&'static str], body: &Body) -> Result<Function<Tiny>, Error> {
    let mut lowering = Lowering { b: Builder::new(Tiny, name), vars: HashMap::new() };
    lowering.b.returns([Ty::Int]);
    for &param in params {
        let value = lowering.b.param(param, Ty::Int);
        lowering.assign(param, value);
    }
    lowering.body(body);
    lowering.b.finish()
}

use sealant::interpret::{Interpreter, Interrupt, Semantics};

struct Machine;

impl Semantics for Machine {
    type Dialect = Tiny;
    type Datum = i64;

    fn eval(&mut self, op: &Op, args: &[i64], out: &mut Vec<i64>) -> Result<(), Interrupt<i64>> {
        out.push(match op {
            Op::Const(int) => *int,
            Op::Sub => args[0].wrapping_sub(args[1]),
            Op::Less => (args[0] < args[1]).into(),
        });
        Ok(())
    }

    fn is_true(&self, datum: &i64) -> Option<bool> {
        Some(*datum != 0)
    }
}

fn main() -> Result<(), Error> {
    use {Expr::*, Op::Less, Op::Sub, Stmt::*};
    let op = |left, op, right| Binary(Box::new(left), op, Box::new(right));
    let less = |left, right| Cond::Test(op(left, Less, right));
    let positive = |name| Box::new(less(Const(0), Name(name)));

    let then = vec![(3, Assign("a", op(Name("a"), Sub, Name("b"))))];
    let otherwise = vec![(4, Assign("b", op(Name("b"), Sub, Name("a"))))];
    let step = vec![(2, If(less(Name("b"), Name("a")), then, otherwise))];
    let gcd =
        vec![(1, While(Cond::And(positive("a"), positive("b")), step)), (6, Return(Name("a")))];
    let function = lower("gcd", &["a", "b"], &gcd)?;
    println!("{function}\n");
    println!("{:?}\n", Interpreter::new(Machine).run(&function, &[84, 36])?);

    // 1  if 0 < a {
    // 2      x = a
    // 3  }
    // 4  return x
    let then = vec![(2, Assign("x", Name("a")))];
    let faulty = vec![(1, If(less(Const(0), Name("a")), then, vec![])), (4, Return(Name("x")))];
    let error = lower("faulty", &["a"], &faulty).unwrap_err();
    println!("error: {error}\n");
    for read in error.undefined_reads() {
        let line = read.span().expect("every statement sets a span").start;
        println!("line {line}: `{}` may have no value", read.name());
    }
    Ok(())
}
