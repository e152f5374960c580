//! Lowering with the helpers alone.

use sealant::basic::{Basic, Op, Type};
use sealant::control::{Breakable, Condition, Loop, Switch};
use sealant::{Builder, Error, Function, Value, Var};

use crate::syntax::{Assign, Cond, FUEL, MODULUS, Stmt, VARIABLES};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub merges: bool,
    pub folding: bool,
    pub checks: bool,
    /// Each loop prints a value from just before it, which a case inside the loop may skip.
    pub is_reckless: bool,
}

struct Lowering {
    b: Builder<Basic>,
    is_reckless: bool,
    variables: [Var; VARIABLES],
    fuel: Var,
    breaks: Vec<Breakable>,
    loops: Vec<Breakable>,
    switches: Vec<Switch>,
}

pub fn lower(program: &[Stmt], options: Options) -> Result<Function<Basic>, Error> {
    let mut b = Builder::new(Basic, "f");
    b.set_merges(options.merges);
    b.set_folding(options.folding);
    b.set_checks(options.checks);
    let variables = [(); VARIABLES].map(|()| {
        let (param, variable) = (b.param("x", Type::Int), b.var("x", Type::Int));
        b.write(variable, param);
        variable
    });
    let (fuel, full) = (b.var("fuel", Type::Int), b.op(Op::Int(FUEL), []));
    b.write(fuel, full);
    let mut lowering = Lowering {
        b,
        is_reckless: options.is_reckless,
        variables,
        fuel,
        breaks: Vec::new(),
        loops: Vec::new(),
        switches: Vec::new(),
    };
    lowering.body(program);
    lowering.b.ret([]);
    lowering.b.finish()
}

impl Lowering {
    fn body(&mut self, body: &[Stmt]) {
        body.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Assign(assign) => _ = self.assign(*assign),
            Stmt::Choose(target, condition, [first, second], is_increased) => {
                let condition = self.condition(condition);
                let ty = (!is_increased && *target == 0).then_some(Type::Int);
                let choice = self.b.begin_conditional(condition, ty);
                let first = self.assign(*first);
                self.b.begin_otherwise(&choice, first);
                let mut last = self.assign(*second);
                if *is_increased {
                    self.b.resume_other_arm(&choice, last);
                    last = self.with_constant(Op::Add, first, 1);
                }
                let value = self.b.end_conditional(choice, last);
                self.set(*target, value);
            }
            Stmt::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                let branch = self.b.begin_if(condition);
                self.body(then);
                if !otherwise.is_empty() {
                    self.b.begin_else(&branch);
                    self.body(otherwise);
                }
                self.b.end_if(branch);
            }
            Stmt::While(condition, body) => {
                let the_loop = self.begin_loop();
                let condition = self.condition(condition);
                self.b.break_unless(condition, &the_loop);
                self.loop_body(&the_loop, body);
                self.without_trace(|b| b.end_loop(the_loop));
            }
            Stmt::DoWhile(body, condition) => {
                let the_loop = self.begin_loop();
                self.loop_body(&the_loop, body);
                self.b.begin_update(&the_loop);
                let condition = self.condition(condition);
                if body.len() % 2 == 0 {
                    return self.without_trace(|b| b.end_do_while(the_loop, condition));
                }
                self.b.break_unless(condition, &the_loop);
                self.without_trace(|b| b.end_loop(the_loop));
            }
            Stmt::Labelled(body) => {
                let block = self.b.begin_labelled();
                self.breakable((&block).into(), body);
                self.b.end_labelled(block);
            }
            Stmt::Switch(variable, body) => {
                let value = self.b.read(self.variables[*variable]);
                let selector = self.with_constant(Op::Rem, value, 5);
                let switch = self.b.begin_open_switch(selector);
                self.switches.push(switch.clone());
                self.breakable((&switch).into(), body);
                self.switches.pop();
                self.b.end_switch(switch);
            }
            Stmt::Case(Some(key)) => self.b.begin_case(self.switches.last().unwrap(), *key),
            Stmt::Case(None) => self.b.begin_default(self.switches.last().unwrap()),
            Stmt::Break => self.b.break_from(*self.breaks.last().unwrap()),
            Stmt::Continue => self.b.continue_loop(*self.loops.last().unwrap()),
            Stmt::Return => self.b.ret([]),
        }
    }

    fn begin_loop(&mut self) -> Loop {
        let before = self.is_reckless.then(|| self.b.op(Op::Int(-1), []));
        let the_loop = self.b.begin_loop();
        if let Some(before) = before {
            self.b.emit(Op::Print, [before]);
        }
        the_loop
    }

    /// Makes a call, and checks that it changes nothing if it is rejected.
    fn without_trace(&mut self, call: impl FnOnce(&mut Builder<Basic>)) {
        let before = self.is_reckless.then(|| self.b.to_string());
        call(&mut self.b);
        if let Some(before) = before.filter(|_| self.b.error().is_some()) {
            assert_eq!(self.b.to_string(), before);
        }
    }

    fn loop_body(&mut self, the_loop: &Loop, body: &[Stmt]) {
        self.loops.push(the_loop.into());
        self.breakable(the_loop.into(), body);
        self.loops.pop();
    }

    fn breakable(&mut self, construct: Breakable, body: &[Stmt]) {
        self.breaks.push(construct);
        self.body(body);
        self.breaks.pop();
    }

    fn condition(&mut self, condition: &Cond) -> Condition {
        let (test, last) = match condition {
            Cond::Constant(it) => return self.b.op(Op::Bool(*it), []).into(),
            Cond::IsEven(variable) => {
                let value = self.b.read(self.variables[*variable]);
                return self.is_even(value);
            }
            Cond::Assign(assign) => {
                let value = self.assign(*assign);
                return self.is_even(value);
            }
            Cond::HasFuel => {
                let fuel = self.b.read(self.fuel);
                let less = self.with_constant(Op::Sub, fuel, 1);
                self.b.write(self.fuel, less);
                return !Condition::from(self.with_constant(Op::Lt, less, 0));
            }
            Cond::Not(it) => return !self.condition(it),
            Cond::And(it) => {
                let left = self.condition(&it[0]);
                (self.b.begin_and_test(left), &it[1])
            }
            Cond::Or(it) => {
                let left = self.condition(&it[0]);
                (self.b.begin_or_test(left), &it[1])
            }
            Cond::Choose(it) => {
                let condition = self.condition(&it[0]);
                let test = self.b.begin_conditional_test(condition);
                let first = self.condition(&it[1]);
                self.b.begin_otherwise_test(&test, first);
                (test, &it[2])
            }
        };
        let last = self.condition(last);
        self.b.end_test(test, last)
    }

    fn is_even(&mut self, value: Value) -> Condition {
        let remainder = self.with_constant(Op::Rem, value, 2);
        self.with_constant(Op::Eq, remainder, 0).into()
    }

    fn assign(&mut self, assign: Assign) -> Value {
        let mut value = self.b.op(Op::Int(assign.constant), []);
        if let Some(source) = assign.source {
            let source = self.b.read(self.variables[source]);
            let operands =
                [self.b.op(Op::Add, [source, value]), self.b.entry_op(Op::Int(MODULUS), [])];
            value = self.b.op(Op::Rem, operands);
        }
        self.set(assign.target, value)
    }

    fn set(&mut self, target: usize, value: Value) -> Value {
        self.b.write(self.variables[target], value);
        self.b.emit(Op::Print, [value]);
        value
    }

    fn with_constant(&mut self, op: Op, value: Value, constant: i64) -> Value {
        let constant = self.b.op(Op::Int(constant), []);
        self.b.op(op, [value, constant])
    }
}
