//! Writes SSA back as Bril: in the `set`/`get` form, or plain.

mod listing;
mod names;
mod plain;
mod ssa;

use sealant::{Function, Module, Unwritten};

use crate::ast::{self, Program};
use crate::lower::{Options, build, checked_bodies, lower};
use crate::{Bril, Fault};
use listing::Listing;
use names::Renaming;

/// The program in Bril's SSA form, with a `get` for each phi.
pub fn to_ssa(program: Program) -> Result<Program, Fault> {
    let module = lower(program, Options::default())?;
    Ok(write(module.functions(), ssa::write))
}

/// The program after a trip through SSA, with no `set`, `get` or `undef`.
pub fn to_plain(program: Program, optimizes: bool) -> Result<Program, Fault> {
    let bodies = checked_bodies(program)?;
    let signatures: Vec<_> = bodies.iter().map(|body| body.signature.clone()).collect();
    let (mut module, options) = (Module::new(Bril), Options::default());
    for mut body in bodies {
        crate::flow::replace_checks(&mut body);
        module.add(build(&body, &signatures, Unwritten::Undefined, options)?)?;
    }
    if optimizes {
        crate::optimize(&mut module)?;
    }
    Ok(write(module.functions(), plain::write))
}

fn write(functions: &[Function<Bril>], form: fn(Listing<'_>) -> ast::Function) -> Program {
    let callees = Renaming::new(functions.iter().map(|it| (it.name(), it.name())));
    let functions = functions.iter().map(|it| form(Listing::new(it, &callees)));
    Program { functions: functions.collect() }
}
