//! A plain front-end for an [`Ast`], whose locals are variables and whose expressions return values.
//!
//! The walk is the same for both libraries. Only the [`Target`] that makes the blocks differs.

mod by_hand;
mod dynamic;
mod features;
mod with_helpers;

use anyhow::Result;

use super::{Contender, Engine, EngineName, Usage};
use crate::inputs::ast::{Ast, Expr, Operator, PARAMS, Stmt, Type};

pub(super) use by_hand::ByHand;
pub use features::{Feature, Typing};
pub(super) use with_helpers::WithHelpers;
#[cfg(test)]
pub(super) use {
    dynamic::{Dynamic, Kinds},
    features::{Building, Parsing},
};

impl Contender<Ast> for EngineName {
    fn engine(self, usage: Usage) -> Result<Box<dyn Engine<Ast>>> {
        super::library::<_, WithHelpers, ByHand>(self, usage)
    }
}

/// A builder that stands in the entry of a new function.
trait Target {
    type Value: Copy;
    type Var: Copy;
    type If;
    type Conditional;
    type ShortCircuit;
    type Switch;

    fn param(&mut self) -> Self::Value;
    fn var(&mut self, ty: Type) -> Self::Var;
    fn read(&mut self, var: Self::Var) -> Self::Value;
    fn write(&mut self, var: Self::Var, value: Self::Value);

    fn int(&mut self, int: i64) -> Self::Value;
    fn float(&mut self, float: f64) -> Self::Value;
    fn convert(&mut self, to: Type, operand: Self::Value) -> Self::Value;
    fn binary(&mut self, operator: Operator, ty: Type, operands: [Self::Value; 2]) -> Self::Value;
    fn ret(&mut self, result: Self::Value);

    fn begin_if(&mut self, condition: Self::Value, has_else: bool) -> Self::If;
    fn begin_else(&mut self, branch: &Self::If);
    fn end_if(&mut self, branch: Self::If);

    fn begin_conditional(&mut self, condition: Self::Value, ty: Type) -> Self::Conditional;
    fn begin_otherwise(&mut self, choice: &Self::Conditional, first: Self::Value);
    fn end_conditional(&mut self, choice: Self::Conditional, second: Self::Value) -> Self::Value;

    fn begin_short_circuit(&mut self, left: Self::Value, goes_on_if: bool) -> Self::ShortCircuit;
    fn end_short_circuit(&mut self, open: Self::ShortCircuit, right: Self::Value) -> Self::Value;

    fn begin_switch(&mut self, selector: Self::Value, cases: usize) -> Self::Switch;
    fn begin_case(&mut self, switch: &Self::Switch, key: usize);
    fn break_from_switch(&mut self, switch: &Self::Switch);
    fn begin_default(&mut self, switch: &Self::Switch);
    fn end_switch(&mut self, switch: Self::Switch);

    /// The calls that follow are about the innermost loop.
    fn begin_loop(&mut self);
    fn break_unless(&mut self, condition: Self::Value);
    fn break_from_loop(&mut self);
    fn continue_loop(&mut self);
    fn begin_update(&mut self);
    fn end_loop(&mut self);
}

struct Walk<'a, T: Target> {
    to: T,
    scope: &'a mut Vec<T::Var>,
}

impl<T: Target> Walk<'_, T> {
    fn function(mut self, ast: &Ast) {
        self.scope.clear();
        for param in [(); PARAMS].map(|()| self.to.param()) {
            self.declare(Type::Int, param);
        }
        ast.body.iter().for_each(|it| self.statement(it));
        let result = self.value(&ast.result);
        self.to.ret(result);
    }

    fn nested(&mut self, statements: &[Stmt]) {
        let outer = self.scope.len();
        statements.iter().for_each(|it| self.statement(it));
        self.scope.truncate(outer);
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Let(ty, initial) => {
                let value = self.value(initial);
                self.declare(*ty, value);
            }
            Stmt::Assign(local, expr) => {
                let value = self.value(expr);
                self.to.write(self.scope[*local], value);
            }
            Stmt::If(condition, then, otherwise) => {
                let condition = self.value(condition);
                let branch = self.to.begin_if(condition, !otherwise.is_empty());
                self.nested(then);
                if !otherwise.is_empty() {
                    self.to.begin_else(&branch);
                    self.nested(otherwise);
                }
                self.to.end_if(branch);
            }
            Stmt::For { condition, body, update } => {
                self.to.begin_loop();
                let condition = self.value(condition);
                self.to.break_unless(condition);
                self.nested(body);
                self.to.begin_update();
                self.statement(update);
                self.to.end_loop();
            }
            Stmt::Switch { selector, cases, default } => {
                let selector = self.value(selector);
                let switch = self.to.begin_switch(selector, cases.len());
                for (key, case) in cases.iter().enumerate() {
                    self.to.begin_case(&switch, key);
                    self.nested(&case.body);
                    if !case.falls_through {
                        self.to.break_from_switch(&switch);
                    }
                }
                self.to.begin_default(&switch);
                self.nested(default);
                self.to.end_switch(switch);
            }
            Stmt::Break => self.to.break_from_loop(),
            Stmt::Continue => self.to.continue_loop(),
            Stmt::Return(result) => {
                let result = self.value(result);
                self.to.ret(result);
            }
        }
    }

    fn value(&mut self, expr: &Expr) -> T::Value {
        match expr {
            Expr::Local(local) => self.to.read(self.scope[*local]),
            Expr::Int(int) => self.to.int(*int),
            Expr::Float(float) => self.to.float(*float),
            Expr::Convert(ty, operand) => {
                let operand = self.value(operand);
                self.to.convert(*ty, operand)
            }
            Expr::Binary(operator, ty, operands) => {
                let operands = [self.value(&operands[0]), self.value(&operands[1])];
                self.to.binary(*operator, *ty, operands)
            }
            Expr::And(sides) | Expr::Or(sides) => {
                let left = self.value(&sides[0]);
                let open = self.to.begin_short_circuit(left, matches!(expr, Expr::And(_)));
                let right = self.value(&sides[1]);
                self.to.end_short_circuit(open, right)
            }
            Expr::Conditional(ty, parts) => {
                let condition = self.value(&parts[0]);
                let choice = self.to.begin_conditional(condition, *ty);
                let first = self.value(&parts[1]);
                self.to.begin_otherwise(&choice, first);
                let second = self.value(&parts[2]);
                self.to.end_conditional(choice, second)
            }
        }
    }

    fn declare(&mut self, ty: Type, value: T::Value) {
        let var = self.to.var(ty);
        self.to.write(var, value);
        self.scope.push(var);
    }
}
