//! One long function with many locals, as generated code and heavy inlining give.

use super::{Binary, Body, Step, Type};

/// A function that zeroes `count` locals, adds its parameter to each in an `if` of its own, and
/// returns their sum.
pub fn many_locals(count: u32) -> Body {
    let mut body = Body::new(vec![Type::I32]);
    let add = Step::Binary(0, Type::I32, Binary::Add);
    let param = body.var(Type::I32);
    body.steps.extend([Step::Param(0, Type::I32), Step::Write(param, 0)]);

    let locals: Vec<_> = (0..count).map(|_| body.var(Type::I32)).collect();
    body.steps.push(Step::Const(0, Type::I32, 0));
    body.steps.extend(locals.iter().map(|&local| Step::Write(local, 0)));
    for &local in &locals {
        let (then, join) = (body.block(), body.block());
        body.steps.push(Step::Read(0, param));
        body.branch(0, then, join);
        body.enter(then);
        body.steps.extend([Step::Read(1, local), add, Step::Write(local, 0), Step::Jump(join)]);
        body.enter(join);
    }
    body.steps.push(Step::Const(0, Type::I32, 0));
    body.steps.extend(locals.iter().flat_map(|&local| [Step::Read(1, local), add]));
    body.steps.push(Step::Return(0));
    body
}
