//! Lowers each construct of the small language, in one of the ways that the builder offers.

use sealant::control::{Breakable, Clause, Condition};
use sealant::{Block, Builder, Closure, Dialect, Error, Module, Value, Var};

use super::Style;
use super::raw::{fits_a_table, has_finally};
use crate::Rng;
use crate::lang::{Expr, Op, Stmt, Type};

/// What a `break` or a `continue` names.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Helper(Breakable),
    Raw { exit: Block, update: Block },
}

pub(crate) struct Lowering<S: Style> {
    pub(crate) b: Builder<S::Dialect>,
    pub(crate) style: S,
    rng: Option<Rng>,
    module: Module<S::Dialect>,
    vars: Vec<Var>,
    targets: Vec<Target>,
    closures: Vec<Closure<<S::Dialect as Dialect>::Type>>,
    /// How many closures have been begun.
    count: usize,
    /// How many closures are open.
    depth: usize,
}

impl<S: Style> Lowering<S> {
    /// Without `rng`, every construct is built in the plainest way that the helpers offer.
    pub(crate) fn new(b: Builder<S::Dialect>, vars: Vec<Var>, style: S, rng: Option<Rng>) -> Self {
        let module = Module::new(b.dialect().clone());
        Self {
            b,
            style,
            depth: 0,
            rng,
            module,
            vars,
            targets: Vec::new(),
            closures: Vec::new(),
            count: 0,
        }
    }

    pub(crate) fn main(mut self, program: &[Stmt]) -> Result<Module<S::Dialect>, Error> {
        self.body(program);
        let main = S::finish(&mut self)?;
        self.module.add(main)?;
        Ok(self.module)
    }

    /// Whether to leave the plain way, which happens one time in `n` if ways are mixed.
    pub(crate) fn varies(&mut self, n: usize) -> bool {
        self.rng.as_mut().is_some_and(|rng| rng.one_in(n))
    }

    /// Whether to keep to the plain way, which happens only one time in `n` if ways are mixed.
    fn stays_plain(&mut self, n: usize) -> bool {
        self.rng.as_mut().is_none_or(|rng| rng.one_in(n))
    }

    fn body(&mut self, body: &[Stmt]) {
        S::begin_body(self);
        self.block(body);
        let result = self.expression(&Expr::Read(0));
        self.b.ret([result]);
    }

    pub(super) fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    pub(super) fn within(&mut self, target: Target, block: &[Stmt]) {
        self.targets.push(target);
        self.block(block);
        self.targets.pop();
    }

    fn break_unless(&mut self, test: &Expr, target: Target) {
        match target {
            Target::Raw { exit, .. } => self.go_unless(test, exit),
            Target::Helper(construct) => {
                let test = self.condition(test);
                self.b.break_unless(test, construct);
            }
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        let is_raw = self.varies(3);
        match statement {
            Stmt::Eval(value) => _ = self.expression(value),
            Stmt::Print(value) => {
                let value = self.expression(value);
                self.print(value);
            }
            Stmt::If(test, then, otherwise) if is_raw => {
                self.raw_if(test, then, otherwise.as_deref().unwrap_or(&[]));
            }
            Stmt::If(test, then, otherwise) => {
                let test = self.condition(test);
                let branch = self.b.begin_if(test);
                self.block(then);
                if let Some(otherwise) = otherwise {
                    self.b.begin_else(&branch);
                    self.block(otherwise);
                }
                self.b.end_if(branch);
            }
            Stmt::For { test, body, update } if is_raw && !has_finally(body) => {
                self.raw_for(test.as_ref(), body, update.as_ref());
            }
            Stmt::For { test, body, update } => {
                let the_loop = self.b.begin_loop();
                let target = Target::Helper((&the_loop).into());
                test.iter().for_each(|test| self.break_unless(test, target));
                self.within(target, body);
                if let Some(update) = update {
                    self.b.begin_update(&the_loop);
                    self.expression(update);
                }
                self.b.end_loop(the_loop);
            }
            Stmt::DoWhile(body, test) => {
                let the_loop = self.b.begin_loop();
                self.within(Target::Helper((&the_loop).into()), body);
                self.b.begin_update(&the_loop);
                let test = self.condition(test);
                self.b.end_do_while(the_loop, test);
            }
            Stmt::Labelled(body) if is_raw && !has_finally(body) => {
                self.raw_labelled(body);
            }
            Stmt::Labelled(body) => {
                let block = self.b.begin_labelled();
                self.within(Target::Helper((&block).into()), body);
                self.b.end_labelled(block);
            }
            Stmt::Switch(selector, cases) => self.switch(selector, cases),
            &Stmt::Break(target) => match self.targets[target] {
                Target::Helper(construct) => self.b.break_from(construct),
                Target::Raw { exit, .. } => self.goto(exit),
            },
            &Stmt::Continue(target) => match self.targets[target] {
                Target::Helper(construct) => self.b.continue_loop(construct),
                Target::Raw { update, .. } => self.goto(update),
            },
            Stmt::BreakUnless(test, target) => self.break_unless(test, self.targets[*target]),
            Stmt::Return(value) => {
                let value = self.expression(value);
                self.b.ret([value]);
            }
            Stmt::Throw(value) => {
                let value = self.expression(value);
                self.b.throw(value);
            }
            Stmt::Try(body, clauses) if self.rng.is_some() && fits_a_table(body, clauses) => {
                self.exception_table(body, clauses);
            }
            Stmt::Try(body, clauses) => self.try_statement(body, clauses),
            Stmt::Closure(body, rest) => self.closure(body, rest),
            Stmt::FreshCell(var) => self.b.fresh_cell(self.vars[*var]),
        }
    }

    pub(super) fn print(&mut self, value: Value) {
        let value = S::before_print(self, value);
        self.b.emit(Op::Print, [value]);
    }

    fn switch(&mut self, selector: &Expr, cases: &[(Option<i64>, Vec<Stmt>)]) {
        let selector = self.expression(selector);
        let switch = match self.varies(2) {
            true => self.b.begin_open_switch(selector),
            false => self.b.begin_switch(selector, cases.iter().filter_map(|it| it.0)),
        };
        for (key, body) in cases {
            match *key {
                Some(key) => self.b.begin_case(&switch, key),
                None => self.b.begin_default(&switch),
            }
            self.within(Target::Helper((&switch).into()), body);
        }
        self.b.end_switch(switch);
    }

    fn try_statement(&mut self, body: &[Stmt], clauses: &[(Clause<Type>, Vec<Stmt>)]) {
        let region = self.b.begin_try(clauses.iter().map(|it| match it.0 {
            Clause::Catch(Type::Multiple(divisor)) => Clause::Catch(S::multiples(divisor)),
            Clause::Finally => Clause::Finally,
            _ => Clause::CatchAll,
        }));
        self.block(body);
        for (clause, body) in clauses {
            if *clause == Clause::Finally {
                self.b.begin_finally(&region);
            } else {
                let exception = self.b.begin_catch(&region);
                self.print(exception);
            }
            self.block(body);
        }
        self.b.end_try(region);
    }

    fn closure(&mut self, body: &[Stmt], rest: &[Stmt]) {
        use std::mem::take;
        (self.count, self.depth) = (self.count + 1, self.depth + 1);
        let nested = self.b.begin_closure(&format!("closure{}", self.count));
        let outside = (take(&mut self.targets), take(&mut self.closures));
        self.body(body);
        (self.targets, self.closures) = outside;
        self.depth -= 1;
        let closure = self.b.end_closure(nested, &mut self.module);
        self.closures.push(closure);
        self.block(rest);
        self.closures.pop();
    }

    fn condition(&mut self, test: &Expr) -> Condition {
        let (test, last) = match test {
            _ if self.stays_plain(3) => return self.expression(test).into(),
            Expr::Op(Op::Not, operand) => return !self.condition(&operand[0]),
            Expr::And(sides) => {
                let left = self.condition(&sides[0]);
                (self.b.begin_and_test(left), &sides[1])
            }
            Expr::Or(sides) => {
                let left = self.condition(&sides[0]);
                (self.b.begin_or_test(left), &sides[1])
            }
            Expr::Conditional(parts) => {
                let choice = self.condition(&parts[0]);
                let (test, first) =
                    (self.b.begin_conditional_test(choice), self.condition(&parts[1]));
                self.b.begin_otherwise_test(&test, first);
                (test, &parts[2])
            }
            _ => return self.expression(test).into(),
        };
        let last = self.condition(last);
        self.b.end_test(test, last)
    }

    pub(super) fn expression(&mut self, expression: &Expr) -> Value {
        match expression {
            &Expr::Read(var) => {
                let value = self.b.read(self.vars[var]);
                if self.depth > 0 { S::read_in_closure(&mut self.b, value) } else { value }
            }
            Expr::Assign(var, value) => {
                let value = self.expression(value);
                self.b.write(self.vars[*var], value);
                value
            }
            Expr::Op(op, operands) => {
                let operands: Vec<_> = operands.iter().map(|it| self.expression(it)).collect();
                self.b.op(*op, operands)
            }
            Expr::And(sides) | Expr::Or(sides) => {
                let left = self.expression(&sides[0]);
                let operator = match expression {
                    Expr::And(_) => self.b.begin_and(left),
                    _ => self.b.begin_or(left),
                };
                let right = self.expression(&sides[1]);
                self.b.end_short_circuit(operator, right)
            }
            Expr::Conditional(parts) => {
                let test = self.condition(&parts[0]);
                let ty = self.stays_plain(2).then_some(S::INT);
                let choice = self.b.begin_conditional(test, ty);
                let first = self.expression(&parts[1]);
                self.b.begin_otherwise(&choice, first);
                let second = self.expression(&parts[2]);
                self.b.end_conditional(choice, second)
            }
            &Expr::Call(closure) => {
                let closure = &self.closures[closure];
                let result = self.b.call(&closure.signature, &closure.captures).next();
                S::call_result(&mut self.b, result)
            }
        }
    }
}
