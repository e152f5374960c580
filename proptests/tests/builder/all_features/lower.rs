//! Lowers the small language, choosing at random among the ways to build each construct.
//!
//! Printing [`FORBIDDEN`] takes a side exit instead, which carries that number twice.

use sealant::control::{Breakable, Clause, Condition};
use sealant::types::Constraint;
use sealant::{Block, Builder, Closure, Error, ExitState, Label, Module, Value, Var};
use sealant_proptests::Rng;
use sealant_proptests::lang::{Expr, FIRST_SHARED, Op, Stmt, Type, VARIABLES};

use super::dialect::{INT, Set, Sets, like, multiples};

pub const FORBIDDEN: i64 = 11;

pub fn lower(program: &[Stmt], seed: u64) -> Result<Module<Sets>, Error> {
    let mut rng = Rng::new(seed);
    let dialect = Sets { is_precise: rng.one_in(2) };
    let mut b = Builder::new(dialect, "main");
    b.set_folding(rng.one_in(2));
    b.set_merges(!rng.one_in(4));
    if dialect.is_precise {
        b.enable_inference();
    }
    let vars = (0..VARIABLES).map(|n| {
        let (name, initial) = (format!("v{n}"), b.op(Op::Int(n as i64), []));
        let var = match n {
            FIRST_SHARED.. => return b.shared_var(&name, INT, initial),
            _ if dialect.is_precise && !rng.one_in(3) => b.untyped_var(&name),
            _ => b.var(&name, INT),
        };
        if rng.one_in(4) {
            b.track(var);
        }
        b.write(var, initial);
        var
    });
    let mut it = Lowering {
        vars: vars.collect(),
        has_guards: !rng.one_in(3),
        module: Module::new(dialect),
        targets: Vec::new(),
        closures: Vec::new(),
        count: 0,
        depth: 0,
        b,
        rng,
    };
    it.body(program);
    let main = match it.rng.one_in(2) {
        true => it.b.finish_guarded()?.relax()?,
        false => it.b.finish()?,
    };
    it.module.add(main)?;
    Ok(it.module)
}

#[derive(Clone, Copy)]
enum Target {
    Helper(Breakable),
    Raw { exit: Block, update: Block },
}

struct Lowering {
    b: Builder<Sets>,
    module: Module<Sets>,
    rng: Rng,
    vars: Vec<Var>,
    targets: Vec<Target>,
    closures: Vec<Closure<Set>>,
    /// Whether guards test types, or only conditions.
    has_guards: bool,
    count: usize,
    /// How many closures are open.
    depth: usize,
}

fn mentions(code: &dyn std::fmt::Debug, constructs: &[&str]) -> bool {
    let code = format!("{code:?}");
    constructs.iter().any(|it| code.contains(it))
}

/// Only the helpers' exits may cross a `finally`.
fn has_finally(code: &[Stmt]) -> bool {
    mentions(&code, &["Finally"])
}

impl Lowering {
    fn body(&mut self, body: &[Stmt]) {
        if !self.b.dialect().is_precise || self.rng.one_in(2) {
            self.b.returns([INT]);
        }
        self.block(body);
        let result = self.expression(&Expr::Read(0));
        self.b.ret([result]);
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn within(&mut self, target: Target, block: &[Stmt]) {
        self.targets.push(target);
        self.block(block);
        self.targets.pop();
    }

    /// Goes on in a block that has all its edges, which need not be said.
    fn enter(&mut self, block: Block) {
        if self.rng.one_in(2) {
            self.b.seal(block);
        }
        self.b.switch_to(block);
    }

    fn fall_into(&mut self, block: Block) {
        self.b.jump(block);
        self.enter(block);
    }

    fn goto(&mut self, target: Block) {
        self.b.jump(target);
        let dead = self.b.block("dead");
        self.enter(dead);
    }

    fn go_unless(&mut self, test: &Expr, target: Block) {
        let (test, next) = (self.expression(test), self.b.block("next"));
        self.b.branch(test, next, target);
        self.enter(next);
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
        let is_raw = self.rng.one_in(3);
        match statement {
            Stmt::Eval(value) => _ = self.expression(value),
            Stmt::Print(value) => {
                let value = self.expression(value);
                self.print(value);
            }
            Stmt::If(test, then, otherwise) if is_raw => {
                let (other, join) = (self.b.block("other"), self.b.block("join"));
                self.go_unless(test, other);
                self.block(then);
                self.b.jump(join);
                self.enter(other);
                self.block(otherwise.as_deref().unwrap_or(&[]));
                self.fall_into(join);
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
            Stmt::For { test, body, update: step } if is_raw && !has_finally(body) => {
                let [header, update, exit] =
                    ["header", "update", "exit"].map(|it| self.b.block(it));
                self.b.jump(header);
                self.b.switch_to(header);
                test.iter().for_each(|test| self.go_unless(test, exit));
                self.within(Target::Raw { exit, update }, body);
                self.fall_into(update);
                step.iter().for_each(|step| _ = self.expression(step));
                self.b.jump(header);
                self.b.seal(header);
                self.enter(exit);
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
                let exit = self.b.block("exit");
                self.within(Target::Raw { exit, update: exit }, body);
                self.fall_into(exit);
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
            Stmt::Try(body, clauses) if !mentions(&(body, clauses), &["Try", "Finally"]) => {
                self.exception_table(body, clauses);
            }
            Stmt::Try(body, clauses) => self.try_statement(body, clauses),
            Stmt::Closure(body, rest) => self.closure(body, rest),
            Stmt::FreshCell(var) => self.b.fresh_cell(self.vars[*var]),
        }
    }

    fn print(&mut self, mut value: Value) {
        let copy = self.b.var("copy", INT);
        self.b.write(copy, value);
        let state = ExitState::new().vars([copy]).values([value]);
        if self.has_guards && self.rng.one_in(2) {
            // Relaxing may remove the first guard, and must keep the second.
            value = self.b.guard(value, INT, 0, []);
            value = self.b.guard(value, INT & !like(FORBIDDEN), 1, state);
            self.b.constrain(value, Constraint::Exact);
        } else {
            let [below, above] = [-1, 1].map(|it| self.b.entry_op(Op::Int(FORBIDDEN + it), []));
            let is_high = self.b.op(Op::Less, [below, value]);
            let branch = self.b.begin_if(is_high);
            let is_low = self.b.op(Op::Less, [value, above]);
            let is_allowed = self.b.op(Op::Not, [is_low]);
            self.b.exit_unless(is_allowed, 1, state);
            self.b.end_if(branch);
        }
        self.b.emit(Op::Print, [value]);
    }

    fn switch(&mut self, selector: &Expr, cases: &[(Option<i64>, Vec<Stmt>)]) {
        let selector = self.expression(selector);
        let switch = match self.rng.one_in(2) {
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
            Clause::Catch(Type::Multiple(divisor)) => Clause::Catch(multiples(divisor)),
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

    fn exception_table(&mut self, body: &[Stmt], clauses: &[(Clause<Type>, Vec<Stmt>)]) {
        let handlers = clauses.iter().map(|(clause, _)| {
            let (label, ty) = match *clause {
                Clause::Catch(Type::Multiple(it)) => (Label::Catch(multiples(it)), multiples(it)),
                _ => (Label::CatchAll, INT),
            };
            let block = self.b.block("handler");
            (label, block, self.b.block_param(block, "exception", ty))
        });
        let (handlers, join) = (Vec::from_iter(handlers), self.b.block("join"));
        self.b.set_handlers(handlers.iter().map(|it| (it.0, it.1)));
        self.block(body);
        self.b.set_handlers([]);
        for ((_, block, exception), (_, body)) in handlers.into_iter().zip(clauses) {
            self.b.jump(join);
            self.enter(block);
            self.print(exception);
            self.block(body);
        }
        self.fall_into(join);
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
            _ if self.rng.one_in(3) => return self.expression(test).into(),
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

    fn narrow(&mut self, value: Value, may_be_top: bool) -> Value {
        match may_be_top && self.b.dialect().is_precise {
            true => self.b.assert(value, INT),
            false => value,
        }
    }

    fn expression(&mut self, expression: &Expr) -> Value {
        match expression {
            &Expr::Read(var) => {
                let value = self.b.read(self.vars[var]);
                // A captured variable that is untyped has the top type.
                self.narrow(value, self.depth > 0)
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
                let choice = self.b.begin_conditional(test, self.rng.one_in(2).then_some(INT));
                let first = self.expression(&parts[1]);
                self.b.begin_otherwise(&choice, first);
                let second = self.expression(&parts[2]);
                self.b.end_conditional(choice, second)
            }
            &Expr::Call(closure) => {
                let closure = &self.closures[closure];
                let result = self.b.call(&closure.signature, &closure.captures).next();
                let result = result.unwrap_or_else(|| self.b.undefined(INT));
                // So has the inferred result of a closure that never returns.
                self.narrow(result, true)
            }
        }
    }
}
