//! Runs Bril as native code, by either of Sealant's routes to Cranelift.

mod arithmetic;
mod backend;
mod direct;
mod jit;
mod runtime;
mod unit;

use std::{path::PathBuf, process::ExitCode, thread};

use clap::Parser;
use sealant_bril::Source;

use jit::Route;

/// The stack that a program's calls may fill.
const STACK_MIB: usize = 256;

/// Compiles Bril programs, in text or JSON, with Sealant and Cranelift.
#[derive(Parser)]
enum Command {
    /// Run the program as native code
    Run {
        /// Build Cranelift's IR at once, with Sealant's variables alone
        #[arg(long)]
        direct: bool,
        /// Inline small functions, and simplify, before Cranelift sees the code
        #[arg(long, conflicts_with = "direct")]
        optimize: bool,
        file: PathBuf,
        /// The arguments of @main
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

fn main() -> anyhow::Result<ExitCode> {
    let Command::Run { direct, optimize, file, args } = Command::parse();
    let route = match direct {
        true => Route::Direct,
        false => Route::Backend { optimize },
    };
    let run = move || Source::with(&file, |it| jit::run(it, route, &args, STACK_MIB << 20));
    // The stack is tested before each call, so the rest is for one frame and the runtime.
    let thread = thread::Builder::new().stack_size((2 * STACK_MIB) << 20).spawn(run)?;
    Ok(thread.join().map_or(ExitCode::FAILURE, ExitCode::from))
}
