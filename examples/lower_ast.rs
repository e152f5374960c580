//! Lowers a small language with loops and branches to SSA, prints it and runs it.
//!
//! Copy this file to begin a front-end of your own. It needs no crate but `sealant`.

use std::collections::HashMap;

use sealant::basic::{self, Basic, Datum, Op, Type};
use sealant::control::{Breakable, Condition};
use sealant::{Builder, Error, Function, Value, Var};

enum Expr {
    Int(i64),
    Name(&'static str),
    Binary(Op, Box<Expr>, Box<Expr>),
}

enum Cond {
    Test(Expr),
    Not(Box<Cond>),
    And(Box<Cond>, Box<Cond>),
    Or(Box<Cond>, Box<Cond>),
}

enum Stmt {
    Assign(&'static str, Expr),
    If(Cond, Vec<Stmt>, Vec<Stmt>),
    While(Cond, Vec<Stmt>),
    Break,
    Return(Expr),
}

/// The builder keeps its first error for `finish`, so no method here needs a `Result`.
struct Lowering {
    b: Builder<Basic>,
    vars: HashMap<&'static str, Var>,
    loops: Vec<Breakable>,
}

fn lower(name: &str, params: &[&'static str], body: &[Stmt]) -> Result<Function<Basic>, Error> {
    let mut lowering =
        Lowering { b: Builder::new(Basic, name), vars: HashMap::new(), loops: Vec::new() };
    for &param in params {
        let value = lowering.b.param(param, Type::Int);
        lowering.assign(param, value);
    }
    lowering.stmts(body);
    lowering.b.finish()
}

impl Lowering {
    fn stmts(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Assign(name, expr) => {
                let value = self.expr(expr);
                self.assign(name, value);
            }
            Stmt::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                let branch = self.b.begin_if(condition);
                self.stmts(then);
                self.b.begin_else(&branch);
                self.stmts(otherwise);
                self.b.end_if(branch);
            }
            Stmt::While(condition, body) => {
                let the_loop = self.b.begin_loop();
                let condition = self.condition(condition);
                self.b.break_unless(condition, &the_loop);
                self.loops.push(Breakable::from(&the_loop));
                self.stmts(body);
                self.loops.pop();
                self.b.end_loop(the_loop);
            }
            Stmt::Break => {
                let innermost = self.loops.last().expect("`break` is inside a loop");
                self.b.break_from(*innermost);
            }
            Stmt::Return(expr) => {
                let value = self.expr(expr);
                self.b.ret([value]);
            }
        }
    }

    /// The operators of a condition become control flow, and make no values.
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

    fn expr(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Int(int) => self.b.op(Op::Int(*int), []),
            Expr::Name(name) => {
                let var = self.var(name);
                self.b.read(var)
            }
            Expr::Binary(op, left, right) => {
                let operands = [self.expr(left), self.expr(right)];
                self.b.op(*op, operands)
            }
        }
    }

    fn assign(&mut self, name: &'static str, value: Value) {
        let var = self.var(name);
        self.b.write(var, value);
    }

    /// A variable is declared where it is first named.
    fn var(&mut self, name: &'static str) -> Var {
        let declare = || self.b.var(name, Type::Int);
        *self.vars.entry(name).or_insert_with(declare)
    }
}

/// ```text
/// steps = 0
/// while n > 0 && !(n == 1) {
///     if steps == limit || n > 1000000 { break }
///     if n % 2 == 0 { n = n / 2 } else { n = n * 3 + 1 }
///     steps = steps + 1
/// }
/// return steps
/// ```
fn collatz() -> Vec<Stmt> {
    use {
        Expr::*,
        Op::{Add, Div, Eq, Gt, Mul, Rem},
        Stmt::*,
    };
    let op = |left, op, right| Binary(op, Box::new(left), Box::new(right));
    let test = |left, relation, right| Box::new(Cond::Test(op(left, relation, right)));
    let is_not_one = Box::new(Cond::Not(test(Name("n"), Eq, Int(1))));
    let goes_on = Cond::And(test(Name("n"), Gt, Int(0)), is_not_one);
    let is_too_large = test(Name("n"), Gt, Int(1_000_000));
    let gives_up = Cond::Or(test(Name("steps"), Eq, Name("limit")), is_too_large);
    let is_even = *test(op(Name("n"), Rem, Int(2)), Eq, Int(0));
    let halve = Assign("n", op(Name("n"), Div, Int(2)));
    let triple = Assign("n", op(op(Name("n"), Mul, Int(3)), Add, Int(1)));
    let body = vec![
        If(gives_up, vec![Break], vec![]),
        If(is_even, vec![halve], vec![triple]),
        Assign("steps", op(Name("steps"), Add, Int(1))),
    ];
    vec![Assign("steps", Int(0)), While(goes_on, body), Return(Name("steps"))]
}

fn main() -> Result<(), Error> {
    let function = lower("collatz", &["n", "limit"], &collatz())?;
    println!("{function}\n");
    let results = basic::run(&function, &[Datum::Int(27), Datum::Int(1000)])?;
    println!("collatz(27, 1000) = {}", results[0]);
    Ok(())
}
