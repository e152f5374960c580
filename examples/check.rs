//! Verifies a file in the text form and the ready-made dialect, and prints each error by its line.
//!
//! `cargo run --example check -- [--structured] FILE` exits with 1 if the file has errors, and with
//! 2 if it cannot be read or parsed.

use std::io::{self, Write};
use std::{env, fs, path::Path, process::ExitCode};

use sealant::{Report, basic::Basic, text};

fn main() -> ExitCode {
    let args: Vec<_> = env::args_os().skip(1).collect();
    let outcome = match &args[..] {
        [flag, path] if flag == "--structured" => check(path.as_ref(), true),
        [path] if !path.as_encoded_bytes().starts_with(b"--") => check(path.as_ref(), false),
        _ => Err("usage: check [--structured] FILE".into()),
    };
    // If a reader has closed its pipe, the exit code still gives the verdict.
    match outcome {
        Ok(reports) if reports.is_empty() => ExitCode::SUCCESS,
        Ok(reports) => {
            let _ = reports.iter().try_for_each(|report| writeln!(io::stdout(), "{report}"));
            ExitCode::FAILURE
        }
        Err(message) => {
            let _ = writeln!(io::stderr(), "error: {message}");
            ExitCode::from(2)
        }
    }
}

fn check(path: &Path, is_structured: bool) -> Result<Vec<Report>, String> {
    let name = path.display();
    let source = fs::read_to_string(path).map_err(|error| format!("{name}: {error}"))?;
    let module = text::parse(Basic, &source).map_err(|error| format!("{name}:{error}"))?;
    Ok(match module.verify() {
        Err(report) => vec![report],
        Ok(()) if is_structured => {
            let functions = module.functions().iter();
            functions.filter_map(|it| it.verify_structured().err()).collect()
        }
        Ok(()) => Vec::new(),
    })
}
