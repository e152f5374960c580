//! Building such a program, with its sections filled and sealed in a random order.

use sealant::control::{Breakable, Clause, Try};
use sealant::{Block, Builder, Dialect, Error, Module, Unwritten, Value, Var};
use sealant_proptests::Rng;
use sealant_proptests::all_features::{self, Sets};
use sealant_proptests::lang::{Lang, Op, Type};

use super::syntax::{Sections, Stmt, VARIABLES};

/// A dialect with the ops of the small language, and its way to give types.
pub trait Typed: Dialect<Op = Op> {
    const INT: Self::Type;
    fn multiples(divisor: i64) -> Self::Type;
    fn declare(b: &mut Builder<Self>) -> Var;
}

impl Typed for Lang {
    const INT: Type = Type::Int;

    fn multiples(divisor: i64) -> Type {
        Type::Multiple(divisor)
    }

    fn declare(b: &mut Builder<Self>) -> Var {
        b.var("x", Type::Int)
    }
}

impl Typed for Sets {
    const INT: Self::Type = all_features::INT;

    fn multiples(divisor: i64) -> Self::Type {
        all_features::multiples(divisor)
    }

    fn declare(b: &mut Builder<Self>) -> Var {
        b.untyped_var("x")
    }
}

/// If it `warns`, a plain read is a warning, and its value is unused. Otherwise it is printed.
pub fn lower<D: Typed>(
    b: &mut Builder<D>,
    program: &Sections,
    rng: &mut Rng,
    warns: bool,
) -> Result<Module<D>, Error> {
    let mut module = Module::new(b.dialect().clone());
    function(b, &mut module, program, rng, warns);
    module.add(b.finish()?)?;
    Ok(module)
}

fn function<D: Typed>(
    b: &mut Builder<D>,
    module: &mut Module<D>,
    sections: &Sections,
    rng: &mut Rng,
    warns: bool,
) {
    b.returns([D::INT]);
    let variables = [(); VARIABLES].map(|()| D::declare(b));
    if warns {
        variables.iter().for_each(|&var| b.set_unwritten(var, Unwritten::Warn));
    }
    let mut blocks = vec![b.current_block().unwrap()];
    blocks.extend(sections[1..].iter().map(|_| b.block("section")));
    let (loops, cleanups) = (Vec::new(), Vec::new());
    let mut it = Lowering { b, module, rng, warns, variables, blocks, loops, cleanups };

    let mut unfilled: Vec<_> = (0..sections.len()).collect();
    while !unfilled.is_empty() {
        let position = unfilled.remove(it.rng.below(unfilled.len()));
        it.b.switch_to(it.blocks[position]);
        it.block(&sections[position]);
        match it.blocks.get(position + 1) {
            Some(&next) => it.b.jump(next),
            None => it.statement(&Stmt::Return),
        }
    }
    let mut unsealed = it.blocks.split_off(1);
    while !unsealed.is_empty() && !it.rng.one_in(4) {
        it.b.seal(unsealed.remove(it.rng.below(unsealed.len())));
    }
}

struct Lowering<'a, D: Typed> {
    b: &'a mut Builder<D>,
    module: &'a mut Module<D>,
    rng: &'a mut Rng,
    warns: bool,
    variables: [Var; VARIABLES],
    blocks: Vec<Block>,
    loops: Vec<Breakable>,
    cleanups: Vec<Try>,
}

impl<D: Typed> Lowering<'_, D> {
    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|it| self.statement(it));
    }

    fn int(&mut self, int: i64) -> Value {
        self.b.op(Op::Int(int), [])
    }

    fn print_then(&mut self, value: Value, block: &[Stmt]) {
        self.b.emit(Op::Print, [value]);
        self.block(block);
    }

    fn test(&mut self, var: Var, number: i64, failed: &[Stmt], passed: impl FnOnce(&mut Self)) {
        let branch = self.b.begin_if_unwritten(var);
        let mark = self.int(-number);
        self.print_then(mark, failed);
        self.b.begin_else(&branch);
        passed(self);
        self.b.end_if(branch);
    }

    fn statement(&mut self, statement: &Stmt) {
        match *statement {
            Stmt::Write(var, number) => {
                let value = self.int(number);
                self.b.write(self.variables[var], value);
            }
            Stmt::Unwrite(var) => self.b.unwrite(self.variables[var]),
            Stmt::Read(var, number) => {
                self.b.set_span(number as u32..number as u32);
                let value = self.b.read(self.variables[var]);
                if !self.warns {
                    self.print_then(value, &[]);
                }
                self.b.set_span(0..0);
            }
            Stmt::Test(var, number, [ref failed, ref passed]) => {
                self.test(self.variables[var], number, failed, |it| {
                    let value = it.b.read(it.variables[var]);
                    it.print_then(value, passed);
                });
            }
            Stmt::Risk(number) => {
                let value = self.int(number);
                self.b.op(Op::Risk, [value]);
            }
            Stmt::If([ref then, ref otherwise]) => {
                let input = self.b.op(Op::Input, []);
                let branch = self.b.begin_if(input);
                self.block(then);
                self.b.begin_else(&branch);
                self.block(otherwise);
                self.b.end_if(branch);
            }
            Stmt::Loop(ref body) => {
                let the_loop = self.b.begin_loop();
                let fuel = self.b.op(Op::Fuel, []);
                self.b.break_unless(fuel, &the_loop);
                self.loops.push((&the_loop).into());
                self.block(body);
                self.loops.pop();
                self.b.end_loop(the_loop);
            }
            Stmt::Break(target) => self.b.break_from(self.loops[target]),
            Stmt::Return => {
                let zero = self.int(0);
                self.b.ret([zero]);
            }
            Stmt::Throw(number) => {
                let exception = self.int(number);
                self.b.throw(exception);
            }
            Stmt::MaybeGoto(target) => {
                let fuel = self.b.op(Op::Fuel, []);
                let branch = self.b.begin_if(fuel);
                self.b.jump(self.blocks[target]);
                self.b.end_if(branch);
            }
            Stmt::Catch(ref body, ref divisors, ref handler) => {
                let typed = divisors.clone().map(|it| Clause::Catch(D::multiples(it)));
                let region =
                    self.b.begin_try(typed.chain(divisors.is_empty().then_some(Clause::CatchAll)));
                self.block(body);
                let exception =
                    self.b.begin_catch_several(&region, divisors.clone().count().max(1));
                self.print_then(exception, handler);
                self.b.end_try(region);
            }
            Stmt::Finally(ref body, ref cleanup) => {
                let region = self.b.begin_try([Clause::Finally]);
                self.block(body);
                self.b.begin_finally(&region);
                self.cleanups.push(region);
                self.block(cleanup);
                self.b.end_try(self.cleanups.pop().unwrap());
            }
            Stmt::IfThrown(ref arm) => {
                let (branch, exception) = self.b.begin_if_thrown(self.cleanups.last().unwrap());
                self.print_then(exception, arm);
                self.b.end_if(branch);
            }
            Stmt::Closure(var, number, ref sections) => {
                self.test(self.variables[var], number, &[], |it| {
                    let nested = it.b.begin_closure(&format!("closure{number}"));
                    let captured = it.b.read(it.variables[var]);
                    it.print_then(captured, &[]);
                    function(it.b, it.module, sections, it.rng, it.warns);
                    let closure = it.b.end_closure(nested, it.module);
                    it.b.call(&closure.signature, &closure.captures);
                });
            }
        }
    }
}
