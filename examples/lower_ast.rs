//! Lowers a small language to SSA, and prints a program, its SSA form and its result. With the
//! argument `faulty`, it prints the error for a program that reads an unwritten variable.
//!
//! Copy this file to begin a front-end of your own. docs/tutorial.md explains it step by step.

enum Expr {
    Const(i64),
    Name(&'static str),
    Binary(Box<Expr>, Op, Box<Expr>),
}

enum Cond {
    Test(Expr),
    Not(Box<Cond>),
    And(Box<Cond>, Box<Cond>),
    Or(Box<Cond>, Box<Cond>),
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
            Cond::Not(operand) => !self.condition(operand),
            Cond::And(left, right) | Cond::Or(left, right) => {
                let left = self.condition(left);
                let test = match condition {
                    Cond::And(..) => self.b.begin_and_test(left),
                    _ => self.b.begin_or_test(left),
                };
                let right = self.condition(right);
                self.b.end_test(test, right)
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
    lowering.b.set_merges(false);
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

const GCD: &str = "\
1  while 0 < a && 0 < b {
2      if b < a {
3          a = a - b
4      } else { b = b - a }
5  }
6  return a";

fn run_gcd() -> Result<(), Error> {
    use {Expr::*, Stmt::*};
    let minus = |left, right| Binary(Box::new(Name(left)), Op::Sub, Box::new(Name(right)));
    let then = vec![(3, Assign("a", minus("a", "b")))];
    let otherwise = vec![(4, Assign("b", minus("b", "a")))];
    let step = vec![(2, If(*less(Name("b"), Name("a")), then, otherwise))];
    let are_positive = Cond::And(less(Const(0), Name("a")), less(Const(0), Name("b")));
    let body = vec![(1, While(are_positive, step)), (6, Return(Name("a")))];

    let function = lower("gcd", &["a", "b"], &body)?;
    let outcome = Interpreter::new(Machine).run(&function, &[84, 36])?;
    println!("// The source\n{GCD}\n");
    println!("// Its SSA form, where #2..3 marks the code of line 2\n{function}\n");
    println!("// Its result\ngcd(84, 36): {outcome:?}");
    Ok(())
}

fn less(left: Expr, right: Expr) -> Box<Cond> {
    Box::new(Cond::Test(Expr::Binary(Box::new(left), Op::Less, Box::new(right))))
}

const FAULTY: &str = "\
1  if a < 0 || !(a < 10) {
2      x = a
3  }
4  return x";

fn report_fault() {
    use {Expr::*, Stmt::*};
    let is_large = Box::new(Cond::Not(less(Name("a"), Const(10))));
    let is_outside = Cond::Or(less(Name("a"), Const(0)), is_large);
    let then = vec![(2, Assign("x", Name("a")))];
    let body = vec![(1, If(is_outside, then, vec![])), (4, Return(Name("x")))];

    let error = lower("faulty", &["a"], &body).unwrap_err();
    println!("{FAULTY}\n\nerror: {error}\n");
    for read in error.undefined_reads() {
        let line = read.span().expect("every statement sets a span").start;
        println!("line {line}: `{}` may have no value", read.name());
    }
}

fn main() -> Result<(), Error> {
    match std::env::args().nth(1).as_deref() {
        Some("faulty") => report_fault(),
        _ => run_gcd()?,
    }
    Ok(())
}
