//! Compiles a program with cranelift-jit, and runs it.

use std::{mem, ptr};

use anyhow::anyhow;
use cranelift_codegen::ir::types::I64;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use sealant::Signature;
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext, translate};
use sealant_bril::flow::{Action, Block, Body, Statement, Variable};
use sealant_bril::{Op, Options, Source, runtime::main_args, typed};

use crate::{direct, runtime::Runtime, unit::Unit};

#[derive(Clone, Copy)]
pub(crate) enum Route {
    /// Through Sealant's IR and its back-end.
    Backend { optimize: bool },
    /// With Sealant's variables on Cranelift's IR.
    Direct,
}

/// Runs `@main` on the command line's `words`. The stack must have `stack_size` bytes free, and
/// some more for the last frame and the runtime.
pub(crate) fn run(
    source: &Source,
    route: Route,
    words: &[String],
    stack_size: usize,
) -> anyhow::Result<()> {
    let mut bodies = typed::bodies(sealant_bril::parse(source.text())?)?;
    bodies.push(caller_of_main(&bodies, words)?);
    let stack_limit = ptr::from_ref(&stack_size).addr() - stack_size;
    let unit = compile(&bodies, route, stack_limit)?;
    let start = unit.module.get_finalized_function(unit.ids[bodies.len() - 1]);
    let mut runtime = Runtime::new(source, unit.sites);
    // SAFETY: the function takes the runtime alone, returns nothing, and has the platform's
    // calling convention. Its code lives as long as the module.
    let start = unsafe { mem::transmute::<*const u8, extern "C" fn(&mut Runtime)>(start) };
    start(&mut runtime);
    runtime.finish(Ok(()))
}

fn compile(bodies: &[Body], route: Route, stack_limit: usize) -> anyhow::Result<Unit<'_>> {
    let flags = [("opt_level", "speed"), ("enable_verifier", "true")];
    let mut builder = JITBuilder::with_flags(&flags, default_libcall_names())?;
    builder.symbol("serve", Runtime::serve as *const u8);
    let mut unit = Unit::new(JITModule::new(builder), bodies, stack_limit)?;
    let lowered = match route {
        Route::Backend { optimize } => {
            let mut module = typed::lower(bodies, Options::default())?;
            if optimize {
                sealant_bril::optimize(&mut module)?;
            }
            Some(module)
        }
        Route::Direct => None,
    };
    let (mut context, mut variables) = (unit.module.make_context(), FunctionBuilderContext::new());
    for (position, body) in bodies.iter().enumerate() {
        context.clear();
        context.func.signature = unit.signature(body);
        if let Some(lowered) = &lowered {
            let function = &lowered.functions()[position];
            translate(function, &mut unit, &mut context.func, I64)?;
        } else {
            let mut b = FunctionBuilder::new(&mut context.func, &mut variables);
            direct::translate(&mut unit, body, &mut b);
            b.try_finalize(unit.module.target_config())?;
        }
        // This runs Cranelift's verifier on our IR before anything else.
        let defined = unit.module.define_function(unit.ids[position], &mut context);
        defined
            .map_err(|error| anyhow!("Cranelift rejects `@{}`: {error:?}", body.signature.name))?;
    }
    unit.module.finalize_definitions()?;
    Ok(unit)
}

/// A function that passes constants to `@main`, so that Rust need not know `@main`'s type.
fn caller_of_main(bodies: &[Body], words: &[String]) -> anyhow::Result<Body> {
    let main = bodies.iter().position(|body| body.signature.name == "main");
    let args = main_args(main.map(|it| &bodies[it].signature.params[..]), words)?;
    let statement = |action, args, dest| Statement { action, args, dest, span: (0..0).into() };
    let constants = args.iter().enumerate();
    let statements = constants
        .map(|(variable, &arg)| statement(Action::Op(Op::Const(arg)), Vec::new(), Some(variable)))
        .chain(main.map(|main| statement(Action::Call(main), (0..args.len()).collect(), None)))
        .chain([statement(Action::Return, Vec::new(), None)]);
    let variables =
        args.iter().map(|arg| Variable { name: String::new(), ty: arg.ty(), is_in_source: false });
    // A name that is longer than all others is not taken.
    let longest = bodies.iter().map(|body| body.signature.name.len()).max();
    let name = "_".repeat(longest.unwrap_or(0) + 1);
    Ok(Body {
        signature: Signature::new(&name, [], []),
        variables: variables.collect(),
        blocks: vec![Block { statements: statements.collect(), ..Block::default() }],
    })
}
