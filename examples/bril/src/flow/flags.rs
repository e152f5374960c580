//! Keeps the error for reading an unset variable.
//!
//! Out of SSA, and in native code, an unset variable may well hold something. Each
//! variable therefore gets flags that say whether it may be read. They are ordinary variables, so
//! SSA construction keeps only what a check really depends on.

use std::mem;

use super::{Action, Body, Statement, Variable};
use crate::{Literal, Op, Opcode, Type};

/// Makes the operand of every [`Op::Check`] a flag, which is false if the read must fail.
pub(crate) fn replace_checks(body: &mut Body) {
    let mut statements = body.blocks.iter().flat_map(|block| &block.statements);
    if !statements.any(|it| matches!(it.action, Action::Op(Op::Check(_)))) {
        return;
    }
    // A variable that holds `undef` is set, which is all that a copy asks, but it is not usable.
    let count = body.variables.len();
    let (is_set, is_usable) = (|of| count + of, |of| 2 * count + of);
    let (no, yes) = (3 * count, 3 * count + 1);
    body.variables.resize_with(yes + 1, || Variable {
        name: "is_set".into(),
        ty: Type::BOOL,
        is_in_source: false,
    });

    let constant = |flag| Action::Op(Op::Const(Literal::Bool(flag)));
    let copy = |to, from| statement(Action::Copy, to, vec![from]);
    let mut code = vec![
        statement(constant(false), no, Vec::new()),
        statement(constant(true), yes, Vec::new()),
    ];
    for variable in 0..count {
        let is_param = variable < body.signature.params.len();
        let flag = if is_param { yes } else { no };
        code.extend([copy(is_set(variable), flag), copy(is_usable(variable), flag)]);
    }
    for block in &mut body.blocks {
        for mut statement in mem::take(&mut block.statements) {
            let mut usable = yes;
            match (&statement.action, &mut statement.args[..]) {
                (Action::Op(Op::Check(check)), [arg]) if check.is_copy => *arg = is_set(*arg),
                (Action::Op(Op::Check(_)), [arg]) => *arg = is_usable(*arg),
                (Action::Op(Op::Typed(Opcode::Undef, _)), _) => usable = no,
                (action, [arg]) if action.is_copy() => usable = is_usable(*arg),
                _ => {}
            }
            if let Some(dest) = statement.dest {
                code.extend([copy(is_set(dest), yes), copy(is_usable(dest), usable)]);
            }
            code.push(statement);
        }
        block.statements = mem::take(&mut code);
    }
}

fn statement(action: Action, dest: usize, args: Vec<usize>) -> Statement {
    let (dest, span) = (Some(dest), (0..0).into());
    Statement { action, args, dest, span }
}
