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
                let (span, is_copy) = (statement.span, statement.action.is_copy());
                let mut check = |arg: usize, ty| {
                    has_checks = true;
                    let variable = self.variables[arg].name.clone();
                    let check = Check { variable, ty, is_copy };
                    Statement {
                        action: Action::Op(Op::Check(Arc::new(check))),
                        args: vec![arg],
                        dest: None,
                        span,
                    }
                };
                for (position, &arg) in statement.args.iter().enumerate() {
                    let variable = &self.variables[arg];
                    let ty = self.needed_type(&statement, position, callees);
                    let ty = ty.unwrap_or(Type::ANY);
                    if unset.contains(&(Some(span), &variable.name))
                        || (may_hold_undef[arg] && !is_copy)
                        || (variable.ty == Type::ANY && ty != Type::ANY)
                    {
                        checked.push(check(arg, ty));
                    }
                }
                let narrowed = self.narrowed_result(&statement, callees);
                checked.push(statement);
                checked.extend(narrowed.map(|dest| check(dest, self.variables[dest].ty)));
            }
            self.blocks[block].statements = checked;
        }
        has_checks
    }

    /// The variable of a narrower type that receives a call's result of type `any`.
    fn narrowed_result(&self, statement: &Statement, callees: &[Signature<Type>]) -> Option<usize> {
        let Action::Call(callee) = statement.action else {
            return None;
        };
        let is_narrower = |&dest: &usize| self.variables[dest].ty != Type::ANY;
        let dest = statement.dest.filter(is_narrower)?;
        (callees[callee].returns == [Type::ANY]).then_some(dest)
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
