//! `FunctionBuilder`: cranelift-frontend's API on Sealant's engine.

mod by_hand;
mod calls;
mod debug;
mod dominance;
#[cfg(all(target_arch = "x86_64", unix))]
mod memory;
mod pieces;
#[cfg(all(target_arch = "x86_64", unix))]
mod variables;

use cranelift_codegen::ir::{AbiParam, Block, Function, Inst, Value, types::I32};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_codegen::settings::{self, Flags};
use cranelift_codegen::verify_function;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext};
use sealant::{Error, ErrorKind};

fn jit() -> JITModule {
    JITModule::new(JITBuilder::new(default_libcall_names()).unwrap())
}

fn target() -> TargetFrontendConfig {
    jit().target_config()
}

/// Makes an entry with the function's parameters on either library's builder, and switches to it.
macro_rules! enter {
    ($b:ident) => {{
        let entry = $b.create_block();
        $b.append_block_params_for_function_params(entry);
        $b.switch_to_block(entry);
        $b.block_params(entry)[0]
    }};
}
use enter;

/// A function from an `i32` to an `i32`, without blocks.
fn blank() -> Function {
    let mut func = Function::new();
    func.signature.params.push(AbiParam::new(I32));
    func.signature.returns.push(AbiParam::new(I32));
    func
}

fn is_valid(func: &Function) -> bool {
    verify_function(func, &Flags::new(settings::builder())).is_ok()
}

/// Builds and verifies a function from an `i32` to an `i32`.
fn build(fill: impl FnOnce(&mut FunctionBuilder, Value)) -> Result<Function, Error> {
    let (mut func, mut context) = (blank(), FunctionBuilderContext::new());
    let mut b = FunctionBuilder::new(&mut func, &mut context);
    let param = enter!(b);
    fill(&mut b, param);
    b.try_finalize(target())?;
    assert!(is_valid(&func), "{func}");
    Ok(func)
}

/// Checks the error, and that it names a line of the test's own file.
#[track_caller]
fn refused(
    kind: ErrorKind,
    message: &str,
    fill: impl FnOnce(&mut FunctionBuilder, Value),
) -> Error {
    let error = build(fill).unwrap_err();
    assert_eq!((error.kind(), error.message()), (kind, message));
    assert_eq!(error.location().unwrap().file(), std::panic::Location::caller().file());
    error
}

/// Compares the function's blocks with `expected`, line by line.
#[track_caller]
fn assert_blocks(mut func: Function, expected: &str) {
    func.dfg.resolve_all_aliases();
    let lines = |text: &str| {
        Vec::from_iter(
            text.lines()
                .map(|line| line.split("  ;").next().unwrap().trim().to_owned())
                .filter(|it| !it.is_empty() && it != "}"),
        )
    };
    assert_eq!(lines(&func.to_string())[1..], lines(expected), "{func}");
}

/// Does what `change_jump_destination` does, without the builder.
fn move_by_hand(b: &mut FunctionBuilder, branch: Inst, old: Block, new: Block) {
    let dfg = &mut b.func.stencil.dfg;
    let calls =
        dfg.insts[branch].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
    for call in calls {
        if call.block(&dfg.value_lists) == old {
            call.set_block(new, &mut dfg.value_lists);
        }
    }
}
