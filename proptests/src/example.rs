//! Runs the single-file examples as programs, so that tests see what their readers would.

use std::path::{Path, PathBuf};
use std::process::Command;

use sealant::internals::Budgets;
use serde_json::{Deserializer, Value};

/// A built program from `examples/`.
pub struct Example(PathBuf);

impl Example {
    pub fn build(name: &str) -> Self {
        let mut cargo = Command::new(env!("CARGO"));
        // Naming no package selects the features of `cargo test`, which has built the example already.
        cargo.args(["build", "--message-format=json-render-diagnostics", "--example", name]);
        let messages = stdout(cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")));
        let mut messages = Deserializer::from_str(&messages).into_iter::<Value>();
        let path = messages.find_map(|it| it.unwrap()["executable"].as_str().map(PathBuf::from));
        Self(path.expect("cargo names the program that it built"))
    }

    /// What the program prints. It runs with this thread's budgets, and must succeed.
    pub fn output(&self, args: &[&str]) -> String {
        let budgets = match Budgets::current() {
            Budgets::Usual => "usual".into(),
            Budgets::Tiny => "tiny".into(),
            Budgets::Coarse => "coarse".into(),
            Budgets::Mixed(seed) => seed.to_string(),
        };
        let printed = stdout(Command::new(&self.0).args(args).env("SEALANT_BUDGETS", budgets));
        // Errors name the example's file, which Windows spells with a backslash.
        printed.replace("examples\\", "examples/")
    }
}

fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
