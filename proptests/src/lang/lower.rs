//! Lowers the small language with the helpers alone.

use sealant::control::{Breakable, Clause};
use sealant::{Builder, Closure, Error, Module, Value, Var};

use super::{Expr, FIRST_SHARED, Lang, Op, Stmt, Type, VARIABLES};

/// Variable `n` starts out as `n`, unless it is `unwritten`.
pub fn lower(
    dialect: Lang,
    program: &[Stmt],
    unwritten: Option<usize>,
) -> Result<Module<Lang>, Error> {
    lower_with(Builder::new(dialect, "main"), dialect, program, unwritten)
}

/// Like [`lower`], on a new builder for `main` whose settings the caller has chosen.
pub fn lower_with(
    b: Builder<Lang>,
    dialect: Lang,
    program: &[Stmt],
    unwritten: Option<usize>,
) -> Result<Module<Lang>, Error> {
    build(b, dialect, program, unwritten, false)
}

/// Like [`lower_with`], and tracks the variables that are not shared.
pub fn lower_tracked(
    b: Builder<Lang>,
    dialect: Lang,
    program: &[Stmt],
    unwritten: Option<usize>,
) -> Result<Module<Lang>, Error> {
    build(b, dialect, program, unwritten, true)
}

fn build(
    mut b: Builder<Lang>,
    dialect: Lang,
    program: &[Stmt],
    unwritten: Option<usize>,
    tracks: bool,
) -> Result<Module<Lang>, Error> {
    let vars = (0..VARIABLES).map(|n| {
        let (name, initial) = (format!("v{n}"), b.op(Op::Int(n as i64), []));
        if n >= FIRST_SHARED {
            return b.shared_var(&name, Type::Int, initial);
        }
        let var = b.var(&name, Type::Int);
        if tracks {
            b.track(var);
        }
        if unwritten != Some(n) {
            b.write(var, initial);
        }
        var
    });
    let (vars, module) = (vars.collect(), Module::new(dialect));
    let mut lowering = Lowering { b, module, vars, targets: vec![], closures: vec![], count: 0 };
    lowering.body(program);
    lowering.module.add(lowering.b.finish()?)?;
    Ok(lowering.module)
}

struct Lowering {
    b: Builder<Lang>,
    module: Module<Lang>,
    vars: Vec<Var>,
    targets: Vec<Breakable>,
    closures: Vec<Closure<Type>>,
    count: usize,
}

impl Lowering {
    fn body(&mut self, body: &[Stmt]) {
        self.block(body);
        let result = self.b.read(self.vars[0]);
        self.b.ret([result]);
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn block_within(&mut self, target: impl Into<Breakable>, block: &[Stmt]) {
        self.targets.push(target.into());
        self.block(block);
        self.targets.pop();
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Eval(value) => _ = self.expression(value),
            Stmt::Print(value) => {
                let value = self.expression(value);
                self.b.emit(Op::Print, [value]);
            }
            Stmt::If(test, then, otherwise) => {
                let test = self.expression(test);
                let branch = self.b.begin_if(test);
                self.block(then);
                if let Some(otherwise) = otherwise {
                    self.b.begin_else(&branch);
                    self.block(otherwise);
                }
                self.b.end_if(branch);
            }
            Stmt::For { test, body, update } => {
                let the_loop = self.b.begin_loop();
                if let Some(test) = test {
                    let test = self.expression(test);
                    self.b.break_unless(test, &the_loop);
                }
                self.block_within(&the_loop, body);
                if let Some(update) = update {
                    self.b.begin_update(&the_loop);
                    self.expression(update);
                }
                self.b.end_loop(the_loop);
            }
            Stmt::DoWhile(body, test) => {
                let the_loop = self.b.begin_loop();
                self.block_within(&the_loop, body);
                self.b.begin_update(&the_loop);
                let test = self.expression(test);
                self.b.end_do_while(the_loop, test);
            }
            Stmt::Labelled(body) => {
                let block = self.b.begin_labelled();
                self.block_within(&block, body);
                self.b.end_labelled(block);
            }
            Stmt::Switch(selector, cases) => {
                let selector = self.expression(selector);
                let switch = self.b.begin_switch(selector, cases.iter().filter_map(|it| it.0));
                for (key, body) in cases {
                    match *key {
                        Some(key) => self.b.begin_case(&switch, key),
                        None => self.b.begin_default(&switch),
                    }
                    self.block_within(&switch, body);
                }
                self.b.end_switch(switch);
            }
            Stmt::Break(target) => self.b.break_from(self.targets[*target]),
            Stmt::BreakUnless(test, target) => {
                let test = self.expression(test);
                self.b.break_unless(test, self.targets[*target]);
            }
            Stmt::Continue(target) => self.b.continue_loop(self.targets[*target]),
            Stmt::Return(value) => {
                let value = self.expression(value);
                self.b.ret([value]);
            }
            Stmt::Throw(value) => {
                let value = self.expression(value);
                self.b.throw(value);
            }
            Stmt::Try(body, clauses) => {
                let region = self.b.begin_try(clauses.iter().map(|it| it.0));
                self.block(body);
                for (clause, body) in clauses {
                    if *clause == Clause::Finally {
                        self.b.begin_finally(&region);
                    } else {
                        let exception = self.b.begin_catch(&region);
                        self.b.emit(Op::Print, [exception]);
                    }
                    self.block(body);
                }
                self.b.end_try(region);
            }
            Stmt::Closure(body, rest) => {
                self.count += 1;
                let nested = self.b.begin_closure(&format!("closure{}", self.count));
                let outside =
                    (std::mem::take(&mut self.targets), std::mem::take(&mut self.closures));
                self.body(body);
                (self.targets, self.closures) = outside;
                self.closures.push(self.b.end_closure(nested, &mut self.module));
                self.block(rest);
                self.closures.pop();
            }
            Stmt::FreshCell(var) => self.b.fresh_cell(self.vars[*var]),
        }
    }

    fn expression(&mut self, expression: &Expr) -> Value {
        match expression {
            Expr::Read(var) => self.b.read(self.vars[*var]),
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
                let test = self.expression(&parts[0]);
                let choice = self.b.begin_conditional(test, Type::Int);
                let first = self.expression(&parts[1]);
                self.b.begin_otherwise(&choice, first);
                let second = self.expression(&parts[2]);
                self.b.end_conditional(choice, second)
            }
            Expr::Call(closure) => {
                let Closure { signature, captures } = &self.closures[*closure];
                self.b.call(signature, captures).next().unwrap()
            }
        }
    }
}
