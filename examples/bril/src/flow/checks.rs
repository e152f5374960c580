//! Puts a check before each read that may fail. Most programs get none.

use std::collections::HashSet;
use std::{mem, sync::Arc};

use sealant::{Signature, UndefinedRead};

use super::{Action, Body, Statement};
use crate::{Check, Op, Opcode, Type};

impl Body {
    /// Checks the reads that may find a variable unset, holding `undef` or holding another type.
    /// Returns whether there are any.
    pub(crate) fn add_checks(
        &mut self,
        unset: &[UndefinedRead],
        callees: &[Signature<Type>],
    ) -> bool {
        let unset: HashSet<_> = unset.iter().map(|it| (it.span(), it.name())).collect();
        let may_hold_undef = self.may_hold_undef();
        let mut has_checks = false;
        for block in 0..self.blocks.len() {
            let mut checked = Vec::new();
            for statement in mem::take(&mut self.blocks[block].statements) {
                let is_copy = matches!(statement.action, Action::Copy);
                for (position, &arg) in statement.args.iter().enumerate() {
                    let (variable, span) = (&self.variables[arg], statement.span);
                    let ty = self.needed_type(&statement, position, callees);
                    let ty = ty.unwrap_or(Type::ANY);
                    if unset.contains(&(Some(span), &variable.name))
                        || (may_hold_undef[arg] && !is_copy)
                        || (variable.ty == Type::ANY && ty != Type::ANY)
                    {
                        let variable = variable.name.clone();
                        let action = Action::Op(Op::Check(Arc::new(Check {
                            variable,
                            ty,
                            is_copy,
                        })));
                        checked.push(Statement {
                            action,
                            args: vec![arg],
                            dest: None,
                            span,
                        });
                        has_checks = true;
                    }
                }
                checked.push(statement);
            }
            self.blocks[block].statements = checked;
        }
        has_checks
    }

    /// For each variable, whether `undef` or a chain of copies from it writes the variable.
    fn may_hold_undef(&self) -> Vec<bool> {
        let mut copies_of = vec![Vec::new(); self.variables.len()];
        let mut work = Vec::new();
        for statement in self.blocks.iter().flat_map(|block| &block.statements) {
            match statement.action {
                Action::Copy => copies_of[statement.args[0]].extend(statement.dest),
                Action::Op(Op::Typed(Opcode::Undef, _)) => work.extend(statement.dest),
                _ => {}
            }
        }
        let mut may_hold = vec![false; self.variables.len()];
        while let Some(variable) = work.pop() {
            may_hold[variable] = true;
            work.append(&mut copies_of[variable]);
        }
        may_hold
    }

    fn needed_type(
        &self,
        statement: &Statement,
        position: usize,
        callees: &[Signature<Type>],
    ) -> Option<Type> {
        use Opcode::{Alloc, Free, Load, PtrAdd, Store};
        let types: &[Type] = match statement.action {
            Action::Op(Op::Plain(opcode) | Op::Typed(opcode, _)) => match opcode {
                Alloc => &[Type::INT],
                Load | Store | Free => &[Type::ANY.pointer()],
                PtrAdd => &[Type::ANY.pointer(), Type::INT],
                _ => opcode.fixed_types()?.0,
            },
            Action::Copy => &[self.variables[statement.dest?].ty],
            Action::Call(callee) => &callees[callee].params,
            Action::Branch(..) => &[Type::BOOL],
            Action::Return => &self.signature.returns,
            _ => &[],
        };
        types.get(position).copied()
    }
}
