//! Running the binary under test.

use std::ffi::OsStr;
use std::{fs, path::Path, process::Command};

use crate::{beside, directive};

/// The path of a binary that takes a command, a Bril file and the program's arguments.
#[derive(Clone, Copy)]
pub struct Binary(pub &'static str);

impl Binary {
    pub fn invoke(self, command: &[&str], program: &Path, args: &[impl AsRef<OsStr>]) -> Output {
        let mut binary = Command::new(self.0);
        output_of(binary.args(command).arg(program).args(args), program)
    }

    pub fn invoke_on_text(self, command: &[&str], text: &str, args: &[&str]) -> Output {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        self.invoke(command, file.path(), args)
    }

    /// Runs `program` on its `ARGS:`, checks that it prints its `.out`, and gives its stderr.
    pub fn check_output(self, command: &[&str], program: &Path) -> String {
        let output = self.invoke(command, program, &directive(program, "ARGS:"));
        assert_eq!(output.status, Some(0), "{program:?}: {}", output.stderr);
        assert_eq!(output.stdout, beside(program, "out"), "{program:?}");
        output.stderr
    }
}

#[derive(PartialEq, Debug)]
pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    /// With `FILE` in place of the program's path.
    pub stderr: String,
}

pub fn output_of(command: &mut Command, program: &Path) -> Output {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    Output {
        status: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: stderr.replace(program.to_str().unwrap(), "FILE"),
    }
}
