//! Finding Bril programs, and what is expected of them.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The programs under `tests/cases`. Each has its output in a `.out` file.
pub fn cases() -> Vec<PathBuf> {
    let cases = programs_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases"));
    assert!(!cases.is_empty());
    cases
}

/// The benchmarks of the Bril repository, each with a `.out` and a `.prof` file.
pub fn benchmarks() -> Vec<PathBuf> {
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
pub fn directive(program: &Path, key: &str) -> Vec<String> {
    let text = fs::read_to_string(program).unwrap();
    let words = text.lines().find_map(|line| line.split_once('#')?.1.trim().strip_prefix(key));
    words.unwrap_or("").split_whitespace().map(String::from).collect()
}

pub fn beside(program: &Path, extension: &str) -> String {
    fs::read_to_string(program.with_extension(extension)).unwrap()
}
