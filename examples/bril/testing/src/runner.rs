//! One way to run Bril programs.

use std::path::Path;

use crate::{Binary, Output};

/// A binary, and the words that make it run a program, such as `run --optimize`.
#[derive(Clone, Copy)]
pub struct Runner {
    pub binary: Binary,
    pub command: &'static [&'static str],
}

impl Runner {
    pub fn on_text(self, program: &str, args: &[&str]) -> Output {
        self.binary.invoke_on_text(self.command, program, args)
    }

    pub fn check_output(self, program: &Path) {
        self.binary.check_output(self.command, program);
    }

    #[track_caller]
    pub fn prints(self, program: &str, args: &[&str], expected: &str) {
        let output = self.on_text(program, args);
        assert_eq!((output.status, &*output.stderr), (Some(0), ""));
        assert_eq!(output.stdout, expected);
    }

    #[track_caller]
    pub fn fails(self, program: &str, args: &[&str], expected: &str) {
        let output = self.on_text(program, args);
        assert_eq!(output.stderr, format!("error: FILE{expected}\n"));
        assert_eq!(output.status, Some(2));
    }
}
