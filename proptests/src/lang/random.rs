//! Random programs, with every construct nested in every other. They all end.

use sealant::control::Clause;

use super::{Expr, Op, Stmt, Type, VARIABLES};
use crate::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Loop,
    Switch,
    Labelled,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Features {
    All,
    /// No closures, no typed handlers, and many writes of variable 0.
    Cleanups,
    /// No exceptions, and no break or continue that passes over a construct that it could name.
    Structured,
    /// Like `Structured`, where a labelled block counts as a loop.
    StructuredWithoutSelector,
}

pub fn random_program(seed: u64, features: Features) -> Vec<Stmt> {
    let mut generator =
        Generator { rng: Rng::new(seed), features, targets: Vec::new(), closures: 0 };
    (0..3).map(|_| generator.statement(4)).collect()
}

struct Generator {
    rng: Rng,
    features: Features,
    targets: Vec<Target>,
    closures: usize,
}

impl Generator {
    fn is_structured(&self) -> bool {
        !matches!(self.features, Features::All | Features::Cleanups)
    }

    fn sometimes<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.rng.below(2) == 0).then(|| make(self))
    }

    fn expression(&mut self, depth: usize) -> Expr {
        let inner = |this: &mut Self| this.expression(depth - 1);
        match self.rng.below(if depth == 0 { 4 } else { 12 }) {
            0 => Expr::Op(Op::Int(self.rng.below(7) as i64), vec![]),
            1 => Expr::Op(Op::Input, vec![]),
            4 | 5 => Expr::Assign(self.rng.below(VARIABLES), inner(self).into()),
            6 => Expr::Op(Op::Mix, vec![inner(self), inner(self)]),
            7 if !self.is_structured() => Expr::Op(Op::Risk, vec![inner(self)]),
            8 => Expr::And([inner(self), inner(self)].into()),
            9 => Expr::Or([inner(self), inner(self)].into()),
            10 => Expr::Conditional([inner(self), inner(self), inner(self)].into()),
            11 if self.closures > 0 => Expr::Call(self.rng.below(self.closures)),
            _ => Expr::Read(self.rng.below(VARIABLES)),
        }
    }

    /// What a branch tests: a boolean, or any integer.
    fn condition(&mut self, depth: usize) -> Expr {
        match self.rng.below(4) {
            0 => self.boolean(depth),
            _ => self.expression(depth),
        }
    }

    fn boolean(&mut self, depth: usize) -> Expr {
        match self.rng.below(8) {
            0 => Expr::Op(Op::Bool(self.rng.one_in(2)), vec![]),
            1 | 2 => Expr::Op(Op::Not, vec![self.boolean(depth)]),
            _ => Expr::Op(Op::Less, vec![self.expression(depth), self.expression(0)]),
        }
    }

    fn block(&mut self, depth: usize) -> Vec<Stmt> {
        (0..self.rng.below(4)).map(|_| self.statement(depth - 1)).collect()
    }

    fn within<T>(&mut self, target: Target, make: impl FnOnce(&mut Self) -> T) -> T {
        self.targets.push(target);
        let made = make(self);
        self.targets.pop();
        made
    }

    fn statement(&mut self, depth: usize) -> Stmt {
        let fuel = || Expr::Op(Op::Fuel, vec![]);
        match self.rng.below(if depth == 0 { 6 } else { 16 }) {
            0 | 5 if self.features == Features::Cleanups => {
                Stmt::Eval(Expr::Assign(0, Expr::Op(Op::Risk, vec![Expr::Read(1)]).into()))
            }
            0 | 1 => Stmt::Eval(Expr::Assign(self.rng.below(VARIABLES), self.expression(2).into())),
            2 => Stmt::If(self.condition(0), vec![self.exit()], None),
            3 if self.rng.below(2) == 0 => self.exit(),
            4 if self.rng.below(2) == 0 => Stmt::FreshCell(self.rng.below(VARIABLES)),
            6 => {
                Stmt::If(self.condition(1), self.block(depth), self.sometimes(|it| it.block(depth)))
            }
            7 | 8 => {
                let test = self.sometimes(|it| Expr::And([fuel(), it.expression(1)].into()));
                let mut body = self.within(Target::Loop, |it| it.block(depth));
                if test.is_none() {
                    body.insert(0, Stmt::BreakUnless(fuel(), self.targets.len()));
                }
                Stmt::For { test, body, update: self.sometimes(|it| it.expression(2)) }
            }
            9 => {
                let test = self.sometimes(|it| Expr::And([it.expression(1), fuel()].into()));
                Stmt::DoWhile(
                    self.within(Target::Loop, |it| it.block(depth)),
                    test.unwrap_or(fuel()),
                )
            }
            10 => Stmt::Labelled(self.within(Target::Labelled, |it| it.block(depth))),
            11 => self.switch(depth),
            12 if self.features != Features::Cleanups => self.closure(depth),
            12.. if !self.is_structured() => self.try_statement(depth),
            _ => Stmt::Print(self.expression(1)),
        }
    }

    fn exit(&mut self) -> Stmt {
        let choice = self.rng.below(7);
        let is_continue = choice < 2;
        let is_loop = |target: &Target| match self.features {
            Features::StructuredWithoutSelector => *target != Target::Switch,
            _ => *target == Target::Loop,
        };
        let innermost_loop = self.targets.iter().rposition(is_loop);
        let allowed = (0..self.targets.len()).filter(|&it| {
            let is_near = it + 1 == self.targets.len() || Some(it) == innermost_loop;
            (is_near || !self.is_structured()) && (self.targets[it] == Target::Loop || !is_continue)
        });
        let allowed: Vec<_> = allowed.collect();
        let target = allowed.get(self.rng.below(allowed.len().max(1))).copied();
        match (choice, target) {
            (0 | 1, Some(target)) => Stmt::Continue(target),
            (2 | 3, Some(target)) => Stmt::Break(target),
            (4, Some(target)) => Stmt::BreakUnless(self.condition(0), target),
            _ if choice % 2 == 1 && !self.is_structured() => Stmt::Throw(self.expression(0)),
            _ => Stmt::Return(self.expression(1)),
        }
    }

    fn switch(&mut self, depth: usize) -> Stmt {
        let mut keys = vec![None, Some(0), Some(1), Some(2)];
        let cases = (0..self.rng.below(5)).map(|_| {
            let key = keys.swap_remove(self.rng.below(keys.len()));
            (key, self.within(Target::Switch, |it| it.block(depth)))
        });
        let cases = cases.collect();
        Stmt::Switch(self.expression(0), cases)
    }

    fn closure(&mut self, depth: usize) -> Stmt {
        let outside = (std::mem::take(&mut self.targets), std::mem::take(&mut self.closures));
        let body = self.block(depth);
        (self.targets, self.closures) = outside;
        self.closures += 1;
        let mut rest = self.block(depth);
        self.closures -= 1;
        rest.push(Stmt::Print(Expr::Call(self.closures)));
        Stmt::Closure(body, rest)
    }

    fn try_statement(&mut self, depth: usize) -> Stmt {
        let [two, three, four] = [2, 3, 4].map(|it| Clause::Catch(Type::Multiple(it)));
        let kinds = if self.features == Features::All { 4 } else { 1 };
        let catches = (0..self.rng.below(3))
            .map(|_| [Clause::CatchAll, two, three, four][self.rng.below(kinds)]);
        let mut clauses: Vec<_> = catches.collect();
        clauses.extend((self.rng.below(3) > 0).then_some(Clause::Finally));
        let mut body = self.block(depth);
        body.push(self.statement(depth - 1));
        Stmt::Try(body, clauses.into_iter().map(|clause| (clause, self.block(depth))).collect())
    }
}
