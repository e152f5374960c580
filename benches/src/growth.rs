//! Programs that stress parts of the builder which a trace cannot reach: `finally`, tests of
//! unwritten variables, errors and closures. Each fails unless the builder answers as it should.

use anyhow::{Result, bail, ensure};
use sealant::basic::{Basic, Op, Type};
use sealant::control::Clause;
use sealant::{ErrorKind, Module, Value, Var};

use crate::engines::{Contender, Engine, EngineName, Usage};

type Builder = sealant::Builder<Basic>;

/// A family of functions that differ only in size.
#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    /// Builds and finishes the function of a size, and returns its number of phis.
    run: fn(&mut Builder, usize) -> Result<usize>,
}

/// Every program.
pub const PROGRAMS: &[Program] = &[
    program("finally-variables", finally_variables),
    program("finally-exits", finally_exits),
    program("finally-undefined-reads", finally_undefined_reads),
    program("unwritten-chain", unwritten_chain),
    program("unwritten-after-finally", unwritten_after_finally),
    program("rejected-calls", rejected_calls),
    program("closure-rejected-calls", closure_rejected_calls),
    program("closure-undefined-reads", closure_undefined_reads),
];

const fn program(name: &'static str, run: fn(&mut Builder, usize) -> Result<usize>) -> Program {
    Program { name, run }
}

/// A program and its size.
pub type Job = (Program, u32);

impl Contender<Job> for EngineName {
    fn engine(self, usage: Usage) -> Result<Box<dyn Engine<Job>>> {
        let is_able = self == Self::Sealant && usage == Usage::Reused;
        ensure!(is_able, "it cannot run these programs");
        Ok(Box::new(Runner { phis: 0 }))
    }
}

struct Runner {
    phis: usize,
}

impl Engine<Job> for Runner {
    fn build(&mut self, &(program, size): &Job) -> Result<()> {
        self.phis = (program.run)(&mut Builder::new(Basic, "f"), size as usize)?;
        Ok(())
    }

    fn phi_count(&self) -> usize {
        self.phis
    }
}

/// Each of n variables is first written in a try of its own, with a `finally`. The end reads all.
fn finally_variables(b: &mut Builder, n: usize) -> Result<usize> {
    let (p, vars) = (b.param("p", Type::Int), vars(b, n));
    for &var in &vars {
        in_try_finally(b, |b| write_quotient(b, var, p));
    }
    vars.iter().for_each(|&var| print(b, var));
    finish(b)
}

/// One try breaks from each of n labelled blocks, after which a variable that it wrote is read.
fn finally_exits(b: &mut Builder, n: usize) -> Result<usize> {
    let (p, c) = (b.param("p", Type::Int), b.param("c", Type::Bool));
    let var = b.var("x", Type::Int);
    let labels: Vec<_> = (0..n).map(|_| b.begin_labelled()).collect();
    in_try_finally(b, |b| {
        write_quotient(b, var, p);
        for label in &labels {
            in_if(b, c, |b| b.break_from(label));
        }
    });
    for label in labels.into_iter().rev() {
        b.end_labelled(label);
        print(b, var);
    }
    finish(b)
}

/// Each of n variables may be written in one try with a `finally`, and is read after it.
fn finally_undefined_reads(b: &mut Builder, n: usize) -> Result<usize> {
    let (p, c) = (b.param("p", Type::Int), b.param("c", Type::Bool));
    let vars = vars(b, n);
    in_try_finally(b, |b| {
        b.op(Op::Div, [p, p]);
        for &var in &vars {
            in_if(b, c, |b| b.write(var, p));
        }
    });
    vars.iter().for_each(|&var| print(b, var));
    finish_with_undefined_reads(b, n)
}

/// In a loop, each of n variables is copied from the next, and is deleted if that one is unwritten.
/// The last is deleted at the end, so each test can fail only because the one after it can.
fn unwritten_chain(b: &mut Builder, n: usize) -> Result<usize> {
    let (p, c) = (b.param("p", Type::Int), b.param("c", Type::Bool));
    let vars = vars(b, n + 1);
    vars.iter().for_each(|&var| b.write(var, p));
    let the_loop = b.begin_loop();
    for pair in vars.windows(2) {
        let region = b.begin_try([Clause::CatchAll]);
        throw_if_unwritten(b, pair[1], p);
        let value = b.read(pair[1]);
        b.write(pair[0], value);
        b.begin_catch(&region);
        b.unwrite(pair[0]);
        b.end_try(region);
    }
    b.unwrite(vars[n]);
    b.end_do_while(the_loop, c);
    let phis = finish(b)?;
    ensure!(phis >= n, "not all {n} tests have kept their flags");
    Ok(phis)
}

/// Like [`finally_variables`], with a test before each read. None can fail.
fn unwritten_after_finally(b: &mut Builder, n: usize) -> Result<usize> {
    let (p, vars) = (b.param("p", Type::Int), vars(b, n));
    for &var in &vars {
        in_try_finally(b, |b| write_quotient(b, var, p));
    }
    for &var in &vars {
        throw_if_unwritten(b, var, p);
        print(b, var);
    }
    let phis = finish(b)?;
    // Each clause has a handler's parameter, and phis for its variable, its way and its exception.
    ensure!(phis == 4 * n, "a test that cannot fail has kept its flag");
    Ok(phis)
}

/// After each of n ifs, a use of a value from its arm is rejected, and the front-end goes on.
fn rejected_calls(b: &mut Builder, n: usize) -> Result<usize> {
    let c = b.param("c", Type::Bool);
    for _ in 0..n {
        let local = in_if(b, c, |b| b.op(Op::Int(1), []));
        misuse(b, local)?;
    }
    finish(b)
}

/// In each of n nested closures, a use of a value from the outermost function is rejected.
fn closure_rejected_calls(b: &mut Builder, n: usize) -> Result<usize> {
    let p = b.param("p", Type::Int);
    in_nested_closures(b, n, |b| misuse(b, p))?;
    finish(b)
}

/// Each of n nested closures reads a variable of its own that it has not written.
fn closure_undefined_reads(b: &mut Builder, n: usize) -> Result<usize> {
    in_nested_closures(b, n, |b| {
        let var = b.var("x", Type::Int);
        print(b, var);
        Ok(())
    })?;
    finish_with_undefined_reads(b, n)
}

fn vars(b: &mut Builder, count: usize) -> Vec<Var> {
    (0..count).map(|_| b.var("x", Type::Int)).collect()
}

/// The division may throw before the write.
fn write_quotient(b: &mut Builder, var: Var, operand: Value) {
    let quotient = b.op(Op::Div, [operand, operand]);
    b.write(var, quotient);
}

fn print(b: &mut Builder, var: Var) {
    let value = b.read(var);
    b.emit(Op::Print, [value]);
}

fn throw_if_unwritten(b: &mut Builder, var: Var, exception: Value) {
    let unbound = b.begin_if_unwritten(var);
    b.throw(exception);
    b.end_if(unbound);
}

fn misuse(b: &mut Builder, value: Value) -> Result<()> {
    b.emit(Op::Print, [value]);
    ensure!(b.take_error().is_some(), "a wrong use was accepted");
    Ok(())
}

fn in_if<T>(b: &mut Builder, condition: Value, arm: impl FnOnce(&mut Builder) -> T) -> T {
    let branch = b.begin_if(condition);
    let result = arm(b);
    b.end_if(branch);
    result
}

fn in_try_finally(b: &mut Builder, body: impl FnOnce(&mut Builder)) {
    let region = b.begin_try([Clause::Finally]);
    body(b);
    b.begin_finally(&region);
    b.end_try(region);
}

fn in_nested_closures(
    b: &mut Builder,
    n: usize,
    body: impl Fn(&mut Builder) -> Result<()>,
) -> Result<()> {
    let (mut module, mut open) = (Module::new(Basic), Vec::new());
    for depth in 0..n {
        open.push(b.begin_closure(&format!("closure{depth}")));
        body(b)?;
    }
    for nested in open.into_iter().rev() {
        b.ret([]);
        b.end_closure(nested, &mut module);
    }
    Ok(())
}

fn finish(b: &mut Builder) -> Result<usize> {
    b.ret([]);
    Ok(b.finish()?.phi_count())
}

fn finish_with_undefined_reads(b: &mut Builder, count: usize) -> Result<usize> {
    b.ret([]);
    match b.finish() {
        Err(error) if error.kind() != ErrorKind::UndefinedRead => Err(error.into()),
        Err(error) if error.undefined_reads().len() == count => Ok(0),
        _ => bail!("not all {count} undefined reads were reported"),
    }
}
