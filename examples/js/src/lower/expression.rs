//! Expressions. Each is lowered in the order that JavaScript evaluates it.

use oxc::ast::ast::*;
use oxc::span::GetSpan;
use sealant::{Value, control::Condition};

use super::Lowering;
use super::variable::Place;
use crate::dialect::{Form, Op, Type};
use crate::literal::Literal;

impl<'a> Lowering<'a> {
    pub(super) fn expression(&mut self, expression: &'a Expression<'a>) -> Value {
        self.named_expression(expression, None)
    }

    /// Lowers an expression that gives `name` to itself if it is an anonymous function.
    pub(super) fn named_expression(
        &mut self,
        expression: &'a Expression<'a>,
        name: Option<Literal>,
    ) -> Value {
        self.spanned(expression.span(), |this| this.evaluate(expression, name))
    }

    /// Lowers an expression of which only the truth matters. Its operators become control flow.
    pub(super) fn condition(&mut self, expression: &'a Expression<'a>) -> Condition {
        self.spanned(expression.span(), |this| match expression {
            Expression::UnaryExpression(it) if it.operator.is_not() => {
                !this.condition(&it.argument)
            }
            Expression::LogicalExpression(it) => {
                let left = this.condition(&it.left);
                let test = match it.operator.is_and() {
                    true => this.b.begin_and_test(left),
                    false => this.b.begin_or_test(left),
                };
                let right = this.condition(&it.right);
                this.b.end_test(test, right)
            }
            Expression::ConditionalExpression(it) => {
                let condition = this.condition(&it.test);
                let test = this.b.begin_conditional_test(condition);
                let consequent = this.condition(&it.consequent);
                this.b.begin_otherwise_test(&test, consequent);
                let alternate = this.condition(&it.alternate);
                this.b.end_test(test, alternate)
            }
            _ => this.evaluate(expression, None).into(),
        })
    }

    fn evaluate(&mut self, expression: &'a Expression<'a>, name: Option<Literal>) -> Value {
        use Expression::*;
        if let Some(literal) = Literal::of(expression) {
            return self.constant(literal);
        }
        let name = || name.unwrap_or_else(|| "".into());
        match expression {
            RegExpLiteral(it) => self.b.op(Op::RegExp(it.regex.to_string().into()), []),
            ArrayExpression(it) => self.array(it),
            ObjectExpression(it) => self.object(it),
            FunctionExpression(it) => self.function(it, name(), Form::Function),
            ArrowFunctionExpression(it) => self.arrow(it, name()),
            UnaryExpression(it) => self.unary(it),
            UpdateExpression(it) => self.update(it),
            AssignmentExpression(it) => self.assignment(it),
            CallExpression(it) => self.call(it),
            NewExpression(it) => {
                let constructor = self.expression(&it.callee);
                self.invoke(Op::New, vec![constructor], &it.arguments)
            }
            BinaryExpression(it) => {
                let operands = [self.expression(&it.left), self.expression(&it.right)];
                self.b.op(Op::Binary(it.operator), operands)
            }
            LogicalExpression(it) => {
                let left = self.expression(&it.left);
                let rest = match it.operator.is_and() {
                    true => self.b.begin_and(left),
                    false => self.b.begin_or(left),
                };
                let right = self.expression(&it.right);
                self.b.end_short_circuit(rest, right)
            }
            ConditionalExpression(it) => {
                let test = self.condition(&it.test);
                let choice = self.b.begin_conditional(test, Type::Any);
                let consequent = self.expression(&it.consequent);
                self.b.begin_otherwise(&choice, consequent);
                let alternate = self.expression(&it.alternate);
                self.b.end_conditional(choice, alternate)
            }
            SequenceExpression(it) => {
                let values: Vec<_> = it.expressions.iter().map(|it| self.expression(it)).collect();
                values[values.len() - 1]
            }
            _ => {
                let place = self.place(expression).expect("the rest has been refused");
                self.load(place)
            }
        }
    }

    fn unary(&mut self, unary: &'a UnaryExpression<'a>) -> Value {
        use UnaryOperator::{Delete, Typeof};
        let place = self.place(&unary.argument);
        let is_this = matches!(unary.argument, Expression::ThisExpression(_));
        let operand = match (unary.operator, place) {
            (Typeof, Some(Place::Global(name))) => {
                return self.b.op(Op::TypeofGlobal(name.into()), []);
            }
            (Delete, Some(Place::Global(name))) => {
                return self.b.op(Op::DeleteGlobal(name.into()), []);
            }
            (Delete, Some(Place::Property(object, key))) => {
                return self.b.op(Op::Delete, [object, key]);
            }
            (Delete, Some(Place::Local(_))) => return self.constant(Literal::Bool(is_this)),
            (_, Some(place)) => self.load(place),
            (_, None) => self.expression(&unary.argument),
        };
        match unary.operator {
            Delete => self.constant(Literal::Bool(true)),
            operator => self.b.op(Op::Unary(operator), [operand]),
        }
    }

    fn update(&mut self, update: &'a UpdateExpression<'a>) -> Value {
        let place = self.target_place(&update.argument);
        let current = self.load(place);
        let old = self.b.op(Op::ToNumeric, [current]);
        let new = self.b.op(Op::Step(update.operator), [old]);
        self.assign(place, new);
        if update.prefix { new } else { old }
    }

    fn assignment(&mut self, assignment: &'a AssignmentExpression<'a>) -> Value {
        let place = self.target_place(assignment.left.to_simple_assignment_target());
        let value = match (assignment.operator.to_binary_operator(), &assignment.left) {
            (Some(operator), _) => {
                let operands = [self.load(place), self.expression(&assignment.right)];
                self.b.op(Op::Binary(operator), operands)
            }
            // A name in parentheses is not passed on to a function.
            (None, AssignmentTarget::AssignmentTargetIdentifier(id))
                if id.span.start == assignment.span.start =>
            {
                self.named_expression(&assignment.right, Some(id.name.as_str().into()))
            }
            (None, _) => self.expression(&assignment.right),
        };
        self.assign(place, value);
        value
    }

    fn call(&mut self, call: &'a CallExpression<'a>) -> Value {
        let (op, operands) = match self.place(&call.callee) {
            Some(method @ Place::Property(object, _)) => {
                (Op::CallMethod, vec![self.load(method), object])
            }
            Some(place) => (Op::Call, vec![self.load(place)]),
            None => (Op::Call, vec![self.expression(&call.callee)]),
        };
        self.invoke(op, operands, &call.arguments)
    }

    fn invoke(&mut self, op: Op, mut operands: Vec<Value>, arguments: &'a [Argument<'a>]) -> Value {
        operands.extend(arguments.iter().map(|it| self.expression(it.to_expression())));
        self.b.op(op, operands)
    }
}
