//! Asks the compiler about altered copies of a crate. Only it knows which method a call means.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use serde::Deserialize;

/// The text of each file of a crate, by its path from the manifest.
pub type Files = std::collections::BTreeMap<PathBuf, String>;

#[derive(Deserialize)]
pub struct Diagnostic {
    level: String,
    pub message: String,
    /// All that the compiler would print. A child has none of its own.
    rendered: Option<String>,
    children: Vec<Diagnostic>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    file_name: PathBuf,
    line_start: usize,
    is_primary: bool,
}

impl Diagnostic {
    /// The file, and the line counted from 1.
    pub fn place(&self) -> Option<(&Path, usize)> {
        let span = self.spans.iter().find(|span| span.is_primary)?;
        Some((&span.file_name, span.line_start))
    }

    /// The message and its notes, without the code that they quote.
    pub fn sentences(&self) -> impl Iterator<Item = &str> {
        [self].into_iter().chain(&self.children).map(|it| &*it.message)
    }

    pub fn is_error(&self) -> bool {
        self.level == "error"
    }
}

/// Writes `files` to a folder called `name` under `target/`, and runs `cargo check` there.
pub fn check(name: &str, files: &Files, flags: &[&str]) -> Vec<Diagnostic> {
    #[derive(Deserialize)]
    struct Line {
        message: Option<Diagnostic>,
    }
    let copies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("copies");
    write(&copies.join(name), files).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["check", "--lib", "--message-format=json"])
        .args(flags)
        .env("CARGO_TARGET_DIR", copies.join("target"))
        // The caller's flags might silence the warnings that are wanted, or make errors of them.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .current_dir(copies.join(name))
        .output()
        .unwrap();
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Line>();
    let diagnostics = Vec::from_iter(lines.filter_map(|line| line.unwrap().message));
    assert!(
        output.status.success() || diagnostics.iter().any(Diagnostic::is_error),
        "cargo cannot check the copy in {}:\n{}",
        copies.join(name).display(),
        String::from_utf8_lossy(&output.stderr)
    );
    diagnostics
}

#[track_caller]
pub fn assert_no_errors(diagnostics: &[Diagnostic], meaning: &str) {
    let errors = diagnostics.iter().filter(|it| it.is_error());
    let errors = String::from_iter(errors.filter_map(|it| it.rendered.as_deref()));
    assert!(errors.is_empty(), "{meaning}\n\n{errors}");
}

fn write(folder: &Path, files: &Files) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    for (path, text) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, text)?;
    }
    Ok(())
}
