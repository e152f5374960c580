//! The `sealant-wasm` command.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use sealant_wasm::Module;

/// Takes WebAssembly 2.0 modules to SSA and back.
#[derive(Parser)]
#[command(name = "sealant-wasm")]
enum Command {
    /// Lowers every function, and counts functions, blocks and phis.
    Stats { file: PathBuf },
    /// Regenerates every function body from SSA.
    Rewrite {
        input: PathBuf,
        /// Where to write the new module.
        #[arg(short, long)]
        output: PathBuf,
        /// Inline small functions into their callers.
        #[arg(long)]
        inline: bool,
    },
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Stats { file } => {
            let report = with_module(&file, stats)?;
            Ok(io::stdout().write_all(report.as_bytes())?)
        }
        Command::Rewrite { input, output, inline } => {
            let bytes = with_module(&input, |module| match inline {
                true => module.rewrite_inlined(),
                false => module.rewrite(),
            })?;
            save(&output, &bytes).with_context(|| format!("cannot write {}", output.display()))
        }
    }
}

fn with_module<T>(path: &Path, action: impl Fn(&Module<'_>) -> Result<T>) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Module::parse(&bytes)
        .and_then(|module| action(&module))
        .with_context(|| path.display().to_string())
}

/// Writes beside `path` and then renames, so that a failed write leaves what was there.
fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (path, permissions) = match File::options().write(true).open(path) {
        Ok(mut device) if !device.metadata()?.is_file() => return device.write_all(bytes),
        Ok(old) => (path.canonicalize()?, Some(old.metadata()?.permissions())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (path.into(), None),
        Err(error) => return Err(error),
    };
    // Unlike an ordinary temporary file, this has the permissions of any new one.
    let mut new =
        tempfile::Builder::new().make_in(path.with_file_name("."), |it| File::create_new(it))?;
    if let Some(permissions) = permissions {
        new.as_file().set_permissions(permissions)?;
    }
    new.as_file_mut().write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}

fn stats(module: &Module<'_>) -> Result<String> {
    let (mut functions, mut blocks, mut phis) = (0, 0, 0);
    for function in module.functions() {
        let function = function?;
        functions += 1;
        blocks += function.blocks().count();
        phis += function.phi_count();
    }
    Ok(format!("functions: {functions}\nblocks: {blocks}\nphis: {phis}\n"))
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
