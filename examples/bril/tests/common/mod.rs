//! Finding Bril programs, and running the binary under test, which the test's root names `BINARY`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};

/// The programs under `tests/cases`. Each has its output in a `.out` file.
pub(crate) fn cases() -> Vec<PathBuf> {
    let cases = programs_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../bril/tests/cases"));
    assert!(!cases.is_empty());
    cases
}

/// The benchmarks of the Bril repository, each with a `.out` and a `.prof` file.
pub(crate) fn benchmarks() -> Vec<PathBuf> {
    let programs = programs_in(env::var_os("BRIL_DIR").expect("BRIL_DIR is set").as_ref());
    assert_eq!(programs.len(), 123);
    programs
}

fn programs_in(folder: &Path) -> Vec<PathBuf> {
    let mut programs = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            programs.extend(programs_in(&path));
        } else if path.extension().is_some_and(|it| it == "bril") {
            programs.push(path);
        }
    }
    programs.sort();
    programs
}

/// The words after `key`, such as `ARGS:`, in one of the program's comments.
pub(crate) fn directive(program: &Path, key: &str) -> Vec<String> {
    let text = fs::read_to_string(program).unwrap();
    let words = text.lines().find_map(|line| line.split_once('#')?.1.trim().strip_prefix(key));
    words.unwrap_or("").split_whitespace().map(String::from).collect()
}

pub(crate) fn beside(program: &Path, extension: &str) -> String {
    fs::read_to_string(program.with_extension(extension)).unwrap()
}

#[derive(PartialEq, Debug)]
pub(crate) struct Output {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    /// With `FILE` in place of the program's path.
    pub(crate) stderr: String,
}

pub(crate) fn invoke(command: &[&str], program: &Path, args: &[impl AsRef<OsStr>]) -> Output {
    let mut binary = Command::new(crate::BINARY);
    output_of(binary.args(command).arg(program).args(args), program)
}

pub(crate) fn output_of(command: &mut Command, program: &Path) -> Output {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    Output {
        status: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: stderr.replace(program.to_str().unwrap(), "FILE"),
    }
}

pub(crate) fn invoke_on_text(command: &[&str], text: &str, args: &[&str]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    invoke(command, file.path(), args)
}

/// Runs `program` on its `ARGS:`, checks that it prints its `.out`, and gives its stderr.
pub(crate) fn check_output(command: &[&str], program: &Path) -> String {
    let output = invoke(command, program, &directive(program, "ARGS:"));
    assert_eq!(output.status, Some(0), "{program:?}: {}", output.stderr);
    assert_eq!(output.stdout, beside(program, "out"), "{program:?}");
    output.stderr
}
