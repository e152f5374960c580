//! Random modules in [`Tagged`]: any graph, with every kind of instruction. Ticks make them end.

use std::{collections::BTreeMap, mem};

use fastrand::Rng;
use sealant::control::{Breakable, Clause};
use sealant::internals::Budgets;
use sealant::{Block, Builder, Function, Module, Signature, Unwritten, Value, Var, transform};

use super::dialect::{Op, Tagged, Type, Type::*, key};

const TYPES: [Type; 4] = [Int, Byte, Ref, Any];

/// What a module has for a debugger. The same seed gives the same program with each.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Debugging {
    None,
    /// Each variable is tracked, and is named after its position among a probe's operands.
    Tracked,
    /// Each probe reads every variable.
    Reading,
}

/// The seed also picks the budgets, and whether to fold, inline and simplify.
pub(super) fn module(seed: u64, debugging: Debugging) -> Module<Tagged> {
    let (mut rng, mut module) = (Rng::with_seed(seed), Module::new(Tagged));
    let mixed = Budgets::Mixed(rng.u32(..));
    rng.choice([Budgets::Usual, Budgets::Tiny, mixed, Budgets::Coarse]).unwrap().set();
    let mut callees = Vec::new();
    for name in ["leaf", "middle", "top"] {
        let function = Generator::function(name, &mut rng, &mut module, &callees, debugging);
        callees.push(function.signature());
        module.add(function).unwrap();
    }
    let mut b = Builder::new(Tagged, "");
    if rng.u8(..3) == 0 {
        transform::inline(&mut b, &mut module, 500, |_| true).unwrap();
    }
    if rng.u8(..3) == 0 {
        module.functions_mut().for_each(|it| transform::simplify(&mut b, it).unwrap());
    }
    module.add(root(&callees[2], rng.i64(..))).unwrap();
    module
}

/// Prints what `top` returns or throws.
fn root(top: &Signature<Type>, argument: i64) -> Function<Tagged> {
    let mut b = Builder::new(Tagged, "root");
    let argument = b.op(Op::Const(argument), []);
    let region = b.begin_try([Clause::CatchAll]);
    for result in b.call(top, [argument; 2]) {
        b.emit(Op::Print, [result]);
    }
    let exception = b.begin_catch(&region);
    b.emit(Op::Print, [exception]);
    b.end_try(region);
    b.ret([]);
    b.finish().unwrap()
}

struct Generator<'a> {
    b: Builder<Tagged>,
    rng: &'a mut Rng,
    /// Receives the closures.
    module: &'a mut Module<Tagged>,
    callees: &'a [Signature<Type>],
    /// Two of each type.
    vars: Vec<Var>,
    /// An `Int` that may be undefined, and that only side exits and probes read.
    maybe: Var,
    /// An `Any` that is tested before it is read, and may be unwritten again.
    tested: Var,
    /// The loops around the current statement, in its own function.
    loops: Vec<Breakable>,
    is_in_closure: bool,
    debugging: Debugging,
}

impl<'a> Generator<'a> {
    fn function(
        name: &str,
        rng: &'a mut Rng,
        module: &'a mut Module<Tagged>,
        callees: &'a [Signature<Type>],
        debugging: Debugging,
    ) -> Function<Tagged> {
        let mut b = Builder::new(Tagged, name);
        b.set_folding(rng.u8(..3) == 0);
        b.set_merges(rng.bool());
        if rng.u8(..3) == 0 {
            b.enable_inference();
        }
        b.returns([Any, Ref]);
        let (int, any) = (b.param("int", Int), b.param("any", Any));
        let (byte, cell) = (b.op(Op::Low(-1), [int]), b.op(Op::New, [int]));
        let mut vars = Vec::new();
        let types = TYPES.into_iter().flat_map(|ty| [ty; 2]).chain([Int, Any]);
        for (position, ty) in types.enumerate() {
            vars.push(b.var(&position.to_string(), ty));
            if debugging == Debugging::Tracked {
                b.track(vars[position]);
            }
        }
        let (tested, maybe) = (vars.pop().unwrap(), vars.pop().unwrap());
        for (position, &var) in vars.iter().enumerate() {
            b.write(var, [int, byte, cell, any][position / 2]);
        }
        b.set_unwritten(maybe, Unwritten::Undefined);
        b.set_unwritten(tested, Unwritten::Undefined);
        let (loops, is_in_closure) = (Vec::new(), false);
        let mut generator =
            Self { b, rng, module, callees, vars, maybe, tested, loops, is_in_closure, debugging };
        generator.graph();
        generator.b.finish().unwrap()
    }

    /// Each block has a parameter of its own, so two edges to it may differ.
    fn graph(&mut self) {
        let count = self.rng.usize(1..6);
        let blocks: Vec<_> = (0..count).map(|_| self.b.block("")).collect();
        let params = Vec::from_iter(blocks.iter().map(|&it| self.b.block_param(it, "", Any)));
        let (first, end) = (self.value(Any), self.b.block("end"));
        self.b.jump(blocks[0].with(&[first]));
        for (&block, param) in blocks.iter().zip(params) {
            self.b.switch_to(block);
            self.assign(Any, param);
            self.b.emit(Op::Print, [param]);
            let (has_fuel, body) = (self.b.op(Op::Tick, []), self.b.block(""));
            self.b.branch(has_fuel, body, end);
            self.b.switch_to(body);
            self.statements(2);
            self.terminator(&blocks);
        }
        self.b.switch_to(end);
        self.ret();
    }

    fn terminator(&mut self, blocks: &[Block]) {
        let edge = |it: &mut Self| (blocks[it.rng.usize(..blocks.len())], [it.value(Any)]);
        let (selector, (default, args), (other, others)) =
            (self.value(Int), edge(self), edge(self));
        let (selector, keys): (_, Vec<i64>) = match self.rng.u8(..9) {
            0 if self.rng.u8(..4) == 0 => {
                let state = [self.var(Any), self.maybe];
                return self.b.exit(self.rng.u32(..), state);
            }
            0 => return self.ret(),
            1 => return self.throw(),
            2 => return self.b.jump(default.with(&args)),
            3 | 4 => {
                let bit = self.b.op(Op::Low(4), [selector]);
                return self.b.branch(bit, default.with(&args), other.with(&others));
            }
            5 => {
                let byte = self.b.op(Op::Low(-125), [selector]);
                (byte, vec![-128, -127, -126, -125, 0, 1, 2, 3, 127])
            }
            _ => {
                let base = self.rng.choice([0, -3, i64::MIN, i64::MAX - 3]).unwrap();
                let stride = self.rng.choice([8, 11, 1 << 32, 1 << 62]).unwrap();
                let keys = (0..32).map(|bits| key(base, stride, bits)).collect();
                (self.b.op(Op::Key { base, stride }, [selector]), keys)
            }
        };
        let (density, mut cases) = (self.rng.f32(), BTreeMap::new());
        for key in keys {
            if self.rng.f32() < density {
                cases.insert(key, edge(self));
            }
        }
        let cases = cases.iter().map(|(&key, (to, args))| (key, to.with(args)));
        self.b.switch(selector, default.with(&args), cases);
    }

    fn ret(&mut self) {
        let results = [self.value(Any), self.value(Ref)];
        self.b.ret(results);
    }

    fn throw(&mut self) {
        let exception = self.value(Any);
        self.b.throw(exception);
    }

    fn probe(&mut self) {
        let vars = self.vars.iter().chain([&self.maybe, &self.tested]);
        let vars = vars.filter(|_| self.debugging == Debugging::Reading);
        let values = Vec::from_iter(vars.map(|&var| self.b.read(var)));
        self.b.emit(Op::Probe, values);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.usize(1..5) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: u32) {
        if self.rng.bool() && self.debugging != Debugging::None {
            self.probe();
        }
        let (int, any) = (self.value(Int), self.value(Any));
        let ty = TYPES[self.rng.usize(..3)];
        let (ty, value) = match self.rng.u8(..30) {
            0..3 => {
                let constant = self.b.op(Op::Const(self.rng.i64(..)), []);
                (Int, self.b.op(Op::Mix, [int, constant]))
            }
            3 => (Byte, self.b.op(Op::Low(-1), [int])),
            4..7 => (Ref, self.b.op(Op::New, [int])),
            7 => {
                let cell = self.value(Ref);
                (Int, self.b.op(Op::Get, [cell]))
            }
            8 => (Any, any),
            9 => (ty, self.value(ty)),
            10 => return self.b.write(self.maybe, int),
            11 if self.rng.u8(..3) == 0 => {
                let live = [self.maybe, self.var(Ref), self.var(Any)];
                let held = self.var(Any);
                let held = self.b.read(held);
                (ty, self.b.guard(held, ty, self.rng.u32(..), live))
            }
            11 if self.rng.bool() => {
                let (passes, state) = (self.b.op(Op::Low(7), [int]), [self.var(Ref)]);
                return self.b.exit_unless(passes, self.rng.u32(..), state);
            }
            12 if depth < 2 => (Int, self.b.op(Op::Check, [int])),
            13..15 if !self.callees.is_empty() => {
                let callee = &self.callees[self.rng.usize(..self.callees.len())];
                let results = Vec::from_iter(self.b.call(callee, [int, any]));
                self.assign(Any, results[0]);
                (Ref, results[1])
            }
            15..18 if depth > 0 => return self.region(depth - 1),
            18 if depth < 2 && self.rng.u8(..3) == 0 => (Int, self.b.op(Op::Raise, [any])),
            19 | 20 => {
                let cell = self.value(Ref);
                let address = self.b.op(Op::Hide, [cell]);
                let cell = self.b.op(Op::Reveal, [address]);
                self.b.op(Op::New, [int]);
                let left_behind = self.b.op(Op::Peek, [address]);
                self.b.emit(Op::Print, [left_behind]);
                (Ref, cell)
            }
            21 if depth > 0 => return self.conditional(int, depth - 1),
            22 if depth > 0 => return self.repetition(depth - 1),
            23 if depth > 0 => return self.closure(depth - 1),
            24 if !self.is_in_closure => return self.b.write(self.tested, any),
            25 if !self.is_in_closure && self.rng.bool() => return self.b.unwrite(self.tested),
            26 | 27 if !self.is_in_closure => (Any, self.tested_read()),
            _ => {
                self.b.emit(Op::Print, [any]);
                return;
            }
        };
        self.assign(ty, value);
    }

    /// The first arm may leave, through any `finally` around it.
    fn conditional(&mut self, int: Value, depth: u32) {
        let bit = self.b.op(Op::Low(2), [int]);
        let branch = self.b.begin_if(bit);
        self.statement(depth);
        match (self.rng.u8(..4), self.loops.last()) {
            (0, _) => self.ret(),
            (1 | 2, Some(&innermost)) => self.b.break_from(innermost),
            _ => {}
        }
        self.b.begin_else(&branch);
        self.statement(0);
        self.b.end_if(branch);
    }

    fn repetition(&mut self, depth: u32) {
        let repetition = self.b.begin_loop();
        let tick = self.b.op(Op::Tick, []);
        let goes_on = self.b.op(Op::Low(3), [tick]);
        self.b.break_unless(goes_on, &repetition);
        self.loops.push((&repetition).into());
        self.statements(depth);
        self.loops.pop();
        self.b.end_loop(repetition);
    }

    /// Makes a closure that captures whichever variables it reads, and calls it.
    fn closure(&mut self, depth: u32) {
        let nested = self.b.begin_closure(&format!("closure{}", self.rng.u64(..)));
        let outer = (mem::take(&mut self.loops), mem::replace(&mut self.is_in_closure, true));
        self.b.returns([Any, Ref]);
        self.statements(depth);
        self.ret();
        (self.loops, self.is_in_closure) = outer;
        let closure = self.b.end_closure(nested, self.module);
        let results = Vec::from_iter(self.b.call(&closure.signature, &closure.captures));
        self.assign(Any, results[0]);
        self.assign(Ref, results[1]);
    }

    fn tested_read(&mut self) -> Value {
        let unwritten = self.b.begin_if_unwritten(self.tested);
        let any = self.value(Any);
        self.b.emit(Op::Print, [any]);
        match self.rng.u8(..4) {
            0 => self.throw(),
            _ => self.b.write(self.tested, any),
        }
        self.b.end_if(unwritten);
        self.b.read(self.tested)
    }

    fn region(&mut self, depth: u32) {
        let typed = TYPES[..3].iter().filter(|_| self.rng.bool());
        let mut clauses: Vec<_> = typed.map(|&ty| Clause::Catch(ty)).collect();
        if clauses.is_empty() || self.rng.bool() {
            clauses.push(Clause::CatchAll);
        }
        let (mut handlers, has_finally) = (clauses.len(), self.rng.u8(..3) == 0);
        clauses.extend(has_finally.then_some(Clause::Finally));
        let region = self.b.begin_try(clauses);
        self.statements(depth);
        if self.rng.u8(..3) == 0 {
            self.throw();
        }
        while handlers > 0 {
            let count = self.rng.usize(1..=handlers.min(2));
            handlers -= count;
            let exception = match count {
                1 => self.b.begin_catch(&region),
                _ => self.b.begin_catch_several(&region, count),
            };
            self.assign(Any, exception);
            self.statement(0);
        }
        if has_finally {
            self.b.begin_finally(&region);
            self.statement(0);
            if self.rng.bool() {
                let (thrown, exception) = self.b.begin_if_thrown(&region);
                self.b.emit(Op::Print, [exception]);
                self.assign(Any, exception);
                self.statement(0);
                self.b.end_if(thrown);
            }
        }
        self.b.end_try(region);
    }

    fn var(&mut self, ty: Type) -> Var {
        self.vars[2 * ty as usize + self.rng.usize(..2)]
    }

    fn assign(&mut self, ty: Type, value: Value) {
        let var = self.var(ty);
        self.b.write(var, value);
    }

    /// For `Any`, a variable of whichever type.
    fn value(&mut self, ty: Type) -> Value {
        let ty = match ty {
            Any => TYPES[self.rng.usize(..4)],
            _ => ty,
        };
        let var = self.var(ty);
        self.b.read(var)
    }
}
