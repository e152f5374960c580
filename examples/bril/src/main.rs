//! The command line.

use std::io::{self, BufWriter, Write};
use std::{fmt::Display, path::PathBuf, process::ExitCode};

use clap::{Args, Parser};
use sealant::{Function, Module, dot::Dot};
use sealant_bril::{Bril, Fault, Options, Source, ast::Program, to_llvm, to_plain, to_ssa};

/// Lowers Bril programs, in text or JSON, to SSA with Sealant.
#[derive(Parser)]
enum Command {
    /// Interpret the program's SSA form
    Run {
        /// Print the number of Bril instructions executed to stderr
        #[arg(short, long)]
        profile: bool,
        #[command(flatten)]
        passes: Passes,
        file: PathBuf,
        /// The arguments of @main
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Print the SSA form
    Ir {
        #[command(flatten)]
        passes: Passes,
        file: PathBuf,
    },
    /// Count functions, blocks, instructions and phis
    Stats {
        #[command(flatten)]
        passes: Passes,
        file: PathBuf,
    },
    /// Print the control-flow graphs for Graphviz
    Dot { file: PathBuf },
    /// Print the program in Bril's SSA form, with `set` and `get`
    Ssa { file: PathBuf },
    /// Print plain Bril made from the SSA form
    Unssa {
        /// Inline small functions, and simplify
        #[arg(long)]
        optimize: bool,
        file: PathBuf,
    },
    /// Print an LLVM module with debug information
    Llvm { file: PathBuf },
}

#[derive(Args, Clone, Copy, Default)]
struct Passes {
    /// Fold constants and share pure ops while building
    #[arg(long)]
    fold: bool,
    /// Inline small functions, and simplify
    #[arg(long)]
    optimize: bool,
}

fn main() -> ExitCode {
    ExitCode::from(match Command::parse() {
        Command::Run { profile, passes, file, args } => {
            Source::with(&file, |source| run(source, &args, passes, profile))
        }
        Command::Ir { passes, file } => {
            Source::with(&file, |source| print(lower(source, passes, false)?))
        }
        Command::Stats { passes, file } => {
            Source::with(&file, |source| print(stats(&lower(source, passes, false)?)))
        }
        Command::Dot { file } => Source::with(&file, |source| {
            print(Dot::module(&lower(source, Passes::default(), false)?))
        }),
        Command::Ssa { file } => Source::with(&file, |source| rewrite(source, to_ssa)),
        Command::Unssa { optimize, file } => {
            Source::with(&file, |source| rewrite(source, |it| to_plain(it, optimize)))
        }
        Command::Llvm { file } => Source::with(&file, |source| print(to_llvm(source)?.trim_end())),
    })
}

fn lower(source: &Source, passes: Passes, count_instrs: bool) -> anyhow::Result<Module<Bril>> {
    let options = Options { count_instrs, fold: passes.fold, ..Options::default() };
    let mut module = sealant_bril::lower(sealant_bril::parse(source.text())?, options)?;
    if passes.optimize {
        sealant_bril::optimize(&mut module)?;
    }
    Ok(module)
}

fn run(source: &Source, args: &[String], passes: Passes, profile: bool) -> anyhow::Result<()> {
    let module = lower(source, passes, profile)?;
    let executed = sealant_bril::run(&module, args, io::stdout().lock())?;
    if profile {
        writeln!(io::stderr(), "total_dyn_inst: {executed}")?;
    }
    Ok(())
}

fn rewrite(
    source: &Source,
    form: impl Fn(Program) -> Result<Program, Fault>,
) -> anyhow::Result<()> {
    let program = form(sealant_bril::parse(source.text())?)?;
    print(program.to_string().trim_end())
}

fn stats(module: &Module<Bril>) -> String {
    let total = |count: fn(&Function<Bril>) -> usize| module.functions().iter().map(count).sum();
    let rows: [(&str, usize); 4] = [
        ("functions", module.functions().len()),
        ("blocks", total(|it| it.blocks().count())),
        ("instructions", total(|it| it.blocks().flat_map(|block| it.insts(block)).count())),
        ("phis", total(Function::phi_count)),
    ];
    rows.map(|(name, count)| format!("{name}: {count}")).join("\n")
}

fn print(text: impl Display) -> anyhow::Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    // The flag leaves out spans, so that the output does not depend on the file's layout.
    writeln!(stdout, "{text:#}")?;
    Ok(stdout.flush()?)
}
