//! Compiles a program with cranelift-jit, and runs it.

use std::{mem, ptr};

use anyhow::{anyhow, ensure};
use cranelift_codegen::ir::{AbiParam, types::I64};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, default_libcall_names};
use sealant::Signature;
use sealant_bril::flow::{Action, Block, Body, Statement, Variable};
use sealant_bril::{Op, Source, Type, runtime::main_args};

use crate::runtime::Runtime;
use crate::translate::{self, Unit};

/// Runs `@main` on the command line's `words`. The stack must have `stack_size` bytes free, and
/// some more for the last frame and the runtime.
pub(crate) fn run(source: &Source, words: &[String], stack_size: usize) -> anyhow::Result<()> {
    let mut bodies = sealant_bril::checked_bodies(sealant_bril::parse(source.text())?)?;
    for Signature {
        name,
        params,
        returns,
        ..
    } in bodies.iter().map(|body| &body.signature)
    {
        let passes_any = params.iter().chain(returns).any(|&ty| ty == Type::ANY);
        ensure!(
            !passes_any,
            "`@{name}` takes or returns the type any, which native code does not support"
        );
    }
    bodies.push(caller_of_main(&bodies, words)?);
    let unit = compile(&bodies, ptr::from_ref(&stack_size).addr() - stack_size)?;
    let start = unit
        .module
        .get_finalized_function(unit.ids[bodies.len() - 1]);
    let mut runtime = Runtime::new(source, unit.sites);
    // SAFETY: the function takes the runtime alone, returns nothing, and has the platform's
    // calling convention. Its code lives as long as the module.
    let start = unsafe { mem::transmute::<*const u8, extern "C" fn(&mut Runtime)>(start) };
    start(&mut runtime);
    runtime.finish(Ok(()))
}

fn compile(bodies: &[Body], stack_limit: usize) -> anyhow::Result<Unit<'_>> {
    let flags = [("opt_level", "speed"), ("enable_verifier", "true")];
    let mut builder = JITBuilder::with_flags(&flags, default_libcall_names())?;
    builder.symbol("serve", Runtime::serve as *const u8);
    let mut module = JITModule::new(builder);

    let mut signature = module.make_signature();
    signature.params = vec![AbiParam::new(I64); 3];
    let serve = module.declare_function("serve", Linkage::Import, &signature)?;
    let mut ids = Vec::new();
    for body in bodies {
        ids.push(module.declare_anonymous_function(&translate::signature(&module, body))?);
    }

    let mut unit = Unit {
        module,
        bodies,
        ids,
        serve,
        sites: Vec::new(),
        stack_limit,
    };
    let mut context = unit.module.make_context();
    for (position, body) in bodies.iter().enumerate() {
        context.clear();
        context.func = translate::translate(&mut unit, body)?;
        // This runs Cranelift's verifier on our IR before anything else.
        let defined = unit
            .module
            .define_function(unit.ids[position], &mut context);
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
    let statement = |action, args, dest| Statement {
        action,
        args,
        dest,
        span: (0..0).into(),
    };
    let constants = args.iter().enumerate();
    let statements = constants
        .map(|(variable, &arg)| statement(Action::Op(Op::Const(arg)), Vec::new(), Some(variable)))
        .chain(main.map(|main| statement(Action::Call(main), (0..args.len()).collect(), None)))
        .chain([statement(Action::Return, Vec::new(), None)]);
    let variables = args.iter().map(|arg| Variable {
        name: String::new(),
        ty: arg.ty(),
    });
    Ok(Body {
        signature: Signature::new("", [], []),
        variables: variables.collect(),
        blocks: vec![Block {
            statements: statements.collect(),
            ..Block::default()
        }],
    })
}
