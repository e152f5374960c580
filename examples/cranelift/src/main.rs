//! Runs Bril as native code. Sealant's core builds the Cranelift IR: see `variables.rs`.

mod arithmetic;
mod jit;
mod runtime;
mod translate;
mod variables;

use std::{path::PathBuf, process::ExitCode, thread};

use clap::Parser;
use sealant_bril::Source;

/// The stack that a program's calls may fill.
const STACK_MIB: usize = 256;

/// Compiles Bril programs, in text or JSON, with Sealant and Cranelift.
#[derive(Parser)]
enum Command {
    /// Run the program as native code
    Run {
        file: PathBuf,
        /// The arguments of @main
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

fn main() -> anyhow::Result<ExitCode> {
    let Command::Run { file, args } = Command::parse();
    let run = move || Source::with(&file, |source| jit::run(source, &args, STACK_MIB << 20));
    // The stack is tested before each call, so the rest is for one frame and the runtime.
    let thread = thread::Builder::new()
        .stack_size((2 * STACK_MIB) << 20)
        .spawn(run)?;
    Ok(thread.join().map_or(ExitCode::FAILURE, ExitCode::from))
}
