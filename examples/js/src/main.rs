//! The command line of `sealant-js`.

mod rehearsal;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, process::ExitCode};

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use sealant::dot::Dot;
use sealant_js::{Refusal, Script};

/// Lowers JavaScript (ES5, let, const and arrow functions) to SSA form.
#[derive(Parser)]
#[command(name = "sealant-js")]
enum Command {
    /// Prints the SSA.
    Ir { file: PathBuf },
    /// Prints the SSA as a Graphviz graph.
    Dot { file: PathBuf },
    /// Writes JavaScript that is generated from the SSA.
    Rewrite {
        file: PathBuf,
        /// Where to write, instead of standard output.
        #[arg(short, long)]
        output: Option<PathBuf>,
    },
    /// Parses standard input, for the other commands.
    #[command(hide = true)]
    Rehearse,
}

fn main() -> ExitCode {
    let Err(error) = run(Command::parse()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    ExitCode::from(2)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Rehearse => rehearsal::rehearse(),
        Command::Ir { file } => print(&format!("{}\n", lower(&file)?.module)),
        Command::Dot { file } => print(&Dot::module(&lower(&file)?.module).to_string()),
        Command::Rewrite { file, output } => {
            let text = lower(&file)?.to_javascript();
            match output {
                Some(path) => fs::write(&path, text)
                    .with_context(|| format!("cannot write {}", path.display())),
                None => print(&text),
            }
        }
    }
}

fn lower(file: &Path) -> Result<Script> {
    let name = file.display();
    let bytes = fs::read(file).with_context(|| format!("cannot read {name}"))?;
    // Node, too, reads what is not UTF-8 as U+FFFD.
    let source = String::from_utf8_lossy(&bytes);
    let source = source.trim_start_matches('\u{feff}');
    let script = rehearsal::check(source).and_then(|()| Script::lower(source));
    script.map_err(|error| match error.is::<Refusal>() {
        true => anyhow!("{name}:{error}"),
        false => error.context(name.to_string()),
    })
}

fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}
