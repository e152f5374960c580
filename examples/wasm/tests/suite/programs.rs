//! Real programs: each lowers, verifies, stays small, and still does its work under node.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wasmparser::{Parser, Payload};

use crate::{rewrite, rewrite_inlined};

#[test]
#[ignore = "needs node and PROGRAMS_DIR"]
fn sqlite_runs_queries() {
    check("sqlite", "[2000,2001000]");
}

#[test]
#[ignore = "needs node and PROGRAMS_DIR"]
fn lua_runs_a_script() {
    check("lua", "1229 primes");
}

#[test]
#[ignore = "needs node and PROGRAMS_DIR"]
fn resvg_renders_a_picture() {
    check("resvg", "200x150");
}

#[test]
#[ignore = "needs node and PROGRAMS_DIR"]
fn esbuild_minifies_a_file() {
    check("esbuild", "(function(");
}

/// `sign` is a part of the right output, which shows that the program did its work.
fn check(name: &str, sign: &str) {
    let programs = PathBuf::from(env::var_os("PROGRAMS_DIR").expect("PROGRAMS_DIR is not set"));
    let original = programs.join(name).with_extension("wasm");
    let before = fs::read(&original)
        .expect("run examples/fetch-programs.sh, and give an absolute PROGRAMS_DIR");
    let expected = run(&programs, name, &original);
    assert!(expected.contains(sign), "{expected}");

    let scratch = tempfile::tempdir().unwrap();
    let rewritten = scratch.path().join("rewritten.wasm");
    for (how, after, most) in
        [("rewritten", rewrite(&before), 1.2), ("inlined", rewrite_inlined(&before), 1.5)]
    {
        let growth = code_size(&after) / code_size(&before);
        println!("{name}, {how}: the code section is {growth:.3} times the original");
        assert!(growth <= most);
        fs::write(&rewritten, after).unwrap();
        assert_eq!(run(&programs, name, &rewritten), expected);
    }
}

fn code_size(module: &[u8]) -> f64 {
    let size = Parser::new(0).parse_all(module).find_map(|payload| match payload.unwrap() {
        Payload::CodeSectionStart { size, .. } => Some(size),
        _ => None,
    });
    size.unwrap().into()
}

fn run(programs: &Path, name: &str, wasm: &Path) -> String {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run-program.cjs");
    let output = Command::new("node")
        .arg(script)
        .arg(programs)
        .arg(name)
        .arg(wasm)
        .output()
        .expect("node runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
