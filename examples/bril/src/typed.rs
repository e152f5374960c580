//! A program as native code needs it: each value has one known type, and nothing but its bits.

use std::{mem, sync::Arc};

use sealant::{Module, Unwritten};

use crate::flow::{Action, Body, Statement, replace_checks};
use crate::lower::{build, checked_bodies};
use crate::runtime::Datum;
use crate::{Bril, Check, Fault, Op, Options, Type, ast::Program};

/// Checks a program, and refuses it if it needs the type `any`.
///
/// The operand of each [`Op::Check`] is then a bool, which is false if it fails with its [`failure`].
pub fn bodies(program: Program) -> Result<Vec<Body>, Fault> {
    let mut bodies = checked_bodies(program)?;
    for body in &mut bodies {
        drop_untyped_names(body);
        refuse_any(body)?;
        split_checks(body);
        replace_checks(body);
    }
    Ok(bodies)
}

/// The SSA form of [`bodies`].
pub fn lower(bodies: &[Body], options: Options) -> Result<Module<Bril>, Fault> {
    let signatures: Vec<_> = bodies.iter().map(|body| body.signature.clone()).collect();
    let mut module = Module::new(Bril);
    for body in bodies {
        module.add(build(body, &signatures, Unwritten::Undefined, options)?)?;
    }
    Ok(module)
}

/// What to report when a check in one of the [`bodies`] fails.
pub fn failure(check: &Check) -> String {
    let content = (!check.is_copy).then_some(Datum::Undef);
    check.test(content).expect_err("neither can be read")
}

fn is_check(statement: &Statement) -> bool {
    matches!(statement.action, Action::Op(Op::Check(_)))
}

/// Two kinds of variable have no stated type, and need none: one that nothing writes, whose reads
/// never get past their checks, and one that `set` writes but no `get` reads.
fn drop_untyped_names(body: &mut Body) {
    let count = body.variables.len();
    let (mut is_written, mut is_read) = (vec![false; count], vec![false; count]);
    is_written[..body.signature.params.len()].fill(true);
    for statement in body.blocks.iter().flat_map(|block| &block.statements) {
        statement.dest.iter().for_each(|&it| is_written[it] = true);
        statement.args.iter().for_each(|&it| is_read[it] = true);
    }
    let mut lost_edges = Vec::new();
    for statements in body.blocks.iter_mut().map(|block| &mut block.statements) {
        let cannot_run = |it: &Statement| !is_check(it) && it.args.iter().any(|&x| !is_written[x]);
        if let Some(position) = statements.iter().position(cannot_run) {
            match statements[statements.len() - 1].action {
                Action::Jump(target) => lost_edges.push(target),
                Action::Branch(yes, no) => lost_edges.extend([yes, no]),
                _ => {}
            }
            statements.truncate(position + 1);
            let end = &mut statements[position];
            (end.action, end.args, end.dest) = (Action::NoResult, Vec::new(), None);
        }
        for statement in statements {
            let is_copy = matches!(statement.action, Action::Copy);
            let is_untyped = |dest: usize| body.variables[dest].ty == Type::ANY;
            let is_needless = |dest: &mut usize| is_copy && !is_read[*dest] && is_untyped(*dest);
            statement.dest.take_if(is_needless);
        }
    }
    for target in lost_edges {
        body.blocks[target].incoming -= 1;
    }
}

fn refuse_any(body: &Body) -> Result<(), Fault> {
    let signature = &body.signature;
    let cause = "the type any, which native code does not support";
    let mut passed = signature.params.iter().chain(&signature.returns);
    if passed.any(|ty| ty.is_dynamic()) {
        let message = format!("`@{}` takes or returns {cause}", signature.name);
        let span = None;
        return Err(Fault { span, message });
    }
    for statement in body.blocks.iter().flat_map(|block| &block.statements) {
        let variable = statement.dest.map(|dest| &body.variables[dest]);
        if let Some(variable) = variable.filter(|it| it.ty.is_dynamic()) {
            let message = format!("`{}` has several types or {cause}", variable.name);
            return Err(Fault::at(statement.span, message));
        }
    }
    Ok(())
}

/// A flag cannot say why it is false, so a use gets one check for an unset variable, and then one
/// for `undef`.
fn split_checks(body: &mut Body) {
    for block in &mut body.blocks {
        for statement in mem::take(&mut block.statements) {
            if let Action::Op(Op::Check(check)) = &statement.action
                && !check.is_copy
            {
                let mut is_set = Check::clone(check);
                is_set.is_copy = true;
                block.statements.push(Statement {
                    action: Action::Op(Op::Check(Arc::new(is_set))),
                    args: statement.args.clone(),
                    ..statement
                });
            }
            block.statements.push(statement);
        }
    }
}
