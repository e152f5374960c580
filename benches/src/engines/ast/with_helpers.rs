//! Lowers syntax with Sealant's control helpers, which make and seal the blocks.

use sealant::basic::{Basic, Op};
use sealant::control::{Conditional, If, Loop, ShortCircuit, Switch};
use sealant::{Builder, Dialect, Error, Function, Value, Var};

use super::{Target, Walk};
use crate::engines::ours::{Annotating, FrontEnd};
use crate::inputs::ast::{Ast, Operator, Type};

#[derive(Default)]
pub(in crate::engines) struct WithHelpers {
    scope: Vec<Var>,
    loops: Vec<Loop>,
}

impl FrontEnd for WithHelpers {
    type Input = Ast;
    type Dialect = Basic;
    const DIALECT: Basic = Basic;

    fn lower<const ANNOTATED: bool>(&mut self, ast: &Ast, b: &mut Builder<Basic>) {
        self.lower_in::<_, ANNOTATED>(&mut Declared, ast, b);
    }
}

impl WithHelpers {
    pub(super) fn lower_in<S: Style, const ANNOTATED: bool>(
        &mut self,
        style: &mut S,
        ast: &Ast,
        b: &mut Builder<S::Dialect>,
    ) {
        b.returns([S::ty(Type::Int)]);
        let Self { scope, loops } = self;
        let to = Annotating::new(b);
        let to = Calls::<S, ANNOTATED> { to, style, loops };
        Walk { to, scope }.function(ast);
    }
}

/// How a front-end treats types. The defaults declare them all, and test none.
pub(in crate::engines) trait Style {
    type Dialect: Dialect<Op = Op>;

    fn ty(ty: Type) -> <Self::Dialect as Dialect>::Type;

    fn param(&mut self, b: &mut Builder<Self::Dialect>) -> Value {
        b.param("", Self::ty(Type::Int))
    }

    fn var<const ANNOTATED: bool>(
        &mut self,
        to: &mut Annotating<Self::Dialect, ANNOTATED>,
        ty: Type,
    ) -> Var {
        to.var(Self::ty(ty))
    }

    /// Prepares the first operand of a comparison.
    fn compared(&mut self, _: &mut Builder<Self::Dialect>, value: Value, _: Type) -> Value {
        value
    }

    fn finish(&mut self, b: &mut Builder<Self::Dialect>) -> Result<Function<Self::Dialect>, Error> {
        b.finish()
    }
}

pub(in crate::engines) struct Declared;

impl Style for Declared {
    type Dialect = Basic;

    fn ty(ty: Type) -> Type {
        ty
    }
}

struct Calls<'a, S: Style, const ANNOTATED: bool> {
    to: Annotating<'a, S::Dialect, ANNOTATED>,
    style: &'a mut S,
    loops: &'a mut Vec<Loop>,
}

const IN_LOOP: &str = "a loop is open";

impl<S: Style, const ANNOTATED: bool> Target for Calls<'_, S, ANNOTATED> {
    type Value = Value;
    type Var = Var;
    type If = If;
    type Conditional = Conditional;
    type ShortCircuit = ShortCircuit;
    type Switch = Switch;

    fn param(&mut self) -> Value {
        self.style.param(self.to.b)
    }

    fn var(&mut self, ty: Type) -> Var {
        self.style.var(&mut self.to, ty)
    }

    fn read(&mut self, var: Var) -> Value {
        self.to.b.read(var)
    }

    fn write(&mut self, var: Var, value: Value) {
        self.to.b.write(var, value);
    }

    fn int(&mut self, int: i64) -> Value {
        self.to.ins().op(Op::Int(int), [])
    }

    fn float(&mut self, float: f64) -> Value {
        self.to.ins().op(Op::Float(float), [])
    }

    fn convert(&mut self, to: Type, operand: Value) -> Value {
        let op = match to {
            Type::Float => Op::ToFloat,
            _ => Op::ToInt,
        };
        self.to.ins().op(op, [operand])
    }

    fn binary(&mut self, operator: Operator, ty: Type, mut operands: [Value; 2]) -> Value {
        if operator.result(ty) == Type::Bool {
            operands[0] = self.style.compared(self.to.b, operands[0], ty);
        }
        let op = match operator {
            Operator::Add => Op::Add,
            Operator::Subtract => Op::Sub,
            Operator::Multiply => Op::Mul,
            Operator::Remainder => Op::Rem,
            Operator::Less => Op::Lt,
            Operator::Equal => Op::Eq,
        };
        self.to.ins().op(op, operands)
    }

    fn ret(&mut self, result: Value) {
        self.to.ins().ret([result]);
    }

    fn begin_if(&mut self, condition: Value, _: bool) -> If {
        self.to.ins().begin_if(condition)
    }

    fn begin_else(&mut self, branch: &If) {
        self.to.ins().begin_else(branch);
    }

    fn end_if(&mut self, branch: If) {
        self.to.ins().end_if(branch);
    }

    fn begin_conditional(&mut self, condition: Value, ty: Type) -> Conditional {
        self.to.ins().begin_conditional(condition, S::ty(ty))
    }

    fn begin_otherwise(&mut self, choice: &Conditional, first: Value) {
        self.to.ins().begin_otherwise(choice, first);
    }

    fn end_conditional(&mut self, choice: Conditional, second: Value) -> Value {
        self.to.ins().end_conditional(choice, second)
    }

    fn begin_short_circuit(&mut self, left: Value, goes_on_if: bool) -> ShortCircuit {
        match goes_on_if {
            true => self.to.ins().begin_and(left),
            false => self.to.ins().begin_or(left),
        }
    }

    fn end_short_circuit(&mut self, open: ShortCircuit, right: Value) -> Value {
        self.to.ins().end_short_circuit(open, right)
    }

    fn begin_switch(&mut self, selector: Value, cases: usize) -> Switch {
        self.to.ins().begin_switch(selector, 0..cases as i64)
    }

    fn begin_case(&mut self, switch: &Switch, key: usize) {
        self.to.b.begin_case(switch, key as i64);
    }

    fn break_from_switch(&mut self, switch: &Switch) {
        self.to.ins().break_from(switch);
    }

    fn begin_default(&mut self, switch: &Switch) {
        self.to.b.begin_default(switch);
    }

    fn end_switch(&mut self, switch: Switch) {
        self.to.ins().end_switch(switch);
    }

    fn begin_loop(&mut self) {
        self.loops.push(self.to.ins().begin_loop());
    }

    fn break_unless(&mut self, condition: Value) {
        self.to.ins().break_unless(condition, self.loops.last().expect(IN_LOOP));
    }

    fn break_from_loop(&mut self) {
        self.to.ins().break_from(self.loops.last().expect(IN_LOOP));
    }

    fn continue_loop(&mut self) {
        self.to.ins().continue_loop(self.loops.last().expect(IN_LOOP));
    }

    fn begin_update(&mut self) {
        self.to.b.begin_update(self.loops.last().expect(IN_LOOP));
    }

    fn end_loop(&mut self) {
        self.to.ins().end_loop(self.loops.pop().expect(IN_LOOP));
    }
}
