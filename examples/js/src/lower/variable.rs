//! Scopes, and reading and writing whatever can be assigned to.

use oxc::ast::ast::*;
use oxc::span::GetSpan;
use sealant::{Value, Var};

use super::Lowering;
use crate::dialect::{Form, Op, Type};
use crate::literal::Literal;
use crate::scopes::{BindingKind, Reference, SCRIPT, ScopeId};

#[derive(Clone, Copy)]
pub(super) enum Storage {
    /// The builder keeps the variable in SSA values or, if it is shared, in a cell.
    Variable(Var),
    /// The variable holds the cell of a slot of `arguments`.
    Argument(Var),
}

/// What an assignment writes, with its object and key already evaluated.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Local(Reference),
    Global(&'a str),
    Property(Value, Value),
}

impl<'a> Lowering<'a> {
    /// Enters the scope that the node at `span` opens.
    pub(super) fn enter(&mut self, span: Span) {
        self.enter_scope(self.scopes.opened_by[&span], &[]);
    }

    pub(super) fn enter_scope(&mut self, scope: ScopeId, arguments: &[Value]) {
        self.declare_bindings(scope, arguments);
        for function in &self.scopes.scopes[scope].functions {
            let id = function.id.as_ref().expect("a declaration has a name");
            let value = self
                .spanned(function.span, |this| this.function(function, "".into(), Form::Function));
            self.store(self.named_place(id.name.as_str(), id.span), value);
        }
    }

    pub(super) fn declare_bindings(&mut self, id: ScopeId, arguments: &[Value]) {
        let scope = &self.scopes.scopes[id];
        for &binding_id in &scope.bindings {
            let binding = &self.scopes.bindings[binding_id];
            let initial = match binding.kind {
                BindingKind::This => self.b.op(Op::This, []),
                _ if id == SCRIPT => continue,
                BindingKind::Parameter(position) if scope.aliases_arguments => {
                    let var = self.b.var(binding.name, Type::Cell);
                    let cell = self.b.op(Op::ArgumentCell(position), []);
                    self.b.write(var, cell);
                    self.storage.insert(binding_id, Storage::Argument(var));
                    continue;
                }
                BindingKind::Parameter(position) => arguments[position],
                BindingKind::Arguments => self.b.op(Op::Arguments, []),
                BindingKind::Callee => self.b.op(Op::Callee, []),
                // Such a variable is unwritten in its dead zone. The builder confirms that no read
                // without a test lies there.
                _ if binding.is_lexical() && !binding.is_shared() => {
                    let var = self.b.var(binding.name, Type::Any);
                    if binding.is_checked {
                        // In a loop, it still has the value of the last iteration.
                        self.b.unwrite(var);
                    }
                    self.storage.insert(binding_id, Storage::Variable(var));
                    continue;
                }
                _ if binding.is_checked => self.constant(Literal::Uninitialized),
                _ => self.constant(Literal::Undefined),
            };
            let var = if binding.is_shared() {
                self.b.shared_var(binding.name, Type::Any, initial)
            } else {
                let var = self.b.var(binding.name, Type::Any);
                self.b.write(var, initial);
                var
            };
            self.storage.insert(binding_id, Storage::Variable(var));
        }
    }

    /// Leaves the closures made so far with this iteration's `let`s.
    pub(super) fn begin_iteration(&mut self, for_loop: Span) {
        for id in &self.scopes.scopes[self.scopes.opened_by[&for_loop]].bindings {
            if let Storage::Variable(var) = self.storage[id] {
                self.b.fresh_cell(var);
            }
        }
    }

    pub(super) fn named_place(&self, name: &'a str, span: Span) -> Place<'a> {
        let reference = self.scopes.references.get(&span);
        reference.map_or(Place::Global(name), |&it| Place::Local(it))
    }

    pub(super) fn target_place(&mut self, target: &'a SimpleAssignmentTarget<'a>) -> Place<'a> {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(id) => {
                self.named_place(id.name.as_str(), id.span)
            }
            _ => self.member_place(target.to_member_expression()),
        }
    }

    /// The place that an expression stands for, if it is a name or a property.
    pub(super) fn place(&mut self, expression: &'a Expression<'a>) -> Option<Place<'a>> {
        match expression {
            Expression::Identifier(id) => Some(self.named_place(id.name.as_str(), id.span)),
            Expression::ThisExpression(this) => Some(self.named_place("this", this.span())),
            _ => Some(self.member_place(expression.as_member_expression()?)),
        }
    }

    fn member_place(&mut self, member: &'a MemberExpression<'a>) -> Place<'a> {
        let object = self.expression(member.object());
        let key = match member {
            MemberExpression::ComputedMemberExpression(it) => self.expression(&it.expression),
            MemberExpression::StaticMemberExpression(it) => {
                self.constant(it.property.name.as_str().into())
            }
            MemberExpression::PrivateFieldExpression(_) => unreachable!("refused by the parser"),
        };
        Place::Property(object, key)
    }

    pub(super) fn load(&mut self, place: Place<'a>) -> Value {
        let reference = match place {
            Place::Local(reference) => reference,
            Place::Global(name) => return self.b.op(Op::GetGlobal(name.into()), []),
            Place::Property(object, key) => return self.b.op(Op::Get, [object, key]),
        };
        let binding = &self.scopes.bindings[reference.binding];
        let value = match self.storage[&reference.binding] {
            Storage::Variable(var) if reference.may_be_uninitialized && !binding.is_shared() => {
                return self.load_unless_unwritten(var, binding.name);
            }
            Storage::Variable(var) => self.b.read(var),
            Storage::Argument(var) => {
                let cell = self.b.read(var);
                self.b.op(Op::Load, [cell])
            }
        };
        if reference.may_be_uninitialized {
            self.b.emit(Op::CheckInitialized(binding.name.into()), [value]);
        }
        value
    }

    /// Reads a variable that has no cell. The builder drops the test if no path can fail it.
    fn load_unless_unwritten(&mut self, var: Var, name: &str) -> Value {
        let dead_zone = self.b.begin_if_unwritten(var);
        let nothing = self.constant(Literal::Uninitialized);
        self.b.emit(Op::CheckInitialized(name.into()), [nothing]);
        self.b.unreachable();
        self.b.end_if(dead_zone);
        self.b.read(var)
    }

    /// Stores as an assignment does, which respects dead zones and constants.
    pub(super) fn assign(&mut self, place: Place<'a>, value: Value) {
        if let Place::Local(reference) = place {
            if reference.may_be_uninitialized {
                self.load(place);
            }
            match self.scopes.bindings[reference.binding].kind {
                BindingKind::Callee if !self.is_strict => return,
                BindingKind::Callee | BindingKind::Const => {
                    self.b.emit(Op::AssignToConst, []);
                    return;
                }
                _ => {}
            }
        }
        self.store(place, value);
    }

    pub(super) fn store(&mut self, place: Place<'a>, value: Value) {
        match place {
            Place::Global(name) => _ = self.b.emit(Op::SetGlobal(name.into()), [value]),
            Place::Property(object, key) => _ = self.b.emit(Op::Set, [object, key, value]),
            Place::Local(reference) => match self.storage[&reference.binding] {
                Storage::Variable(var) => self.b.write(var, value),
                Storage::Argument(var) => {
                    let cell = self.b.read(var);
                    self.b.emit(Op::Store, [cell, value]);
                }
            },
        }
    }
}
