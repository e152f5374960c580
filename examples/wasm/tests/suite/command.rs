//! The command, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::run_exports;

const COUNT_TO_TEN: &str = r#"(module (func (export "count") (result i32) (local $i i32) (local $same i32)
    (local.set $same (i32.const 10))
    (loop $again
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br_if $again (i32.lt_u (local.get $i) (local.get $same))))
    local.get $i))"#;
const REWRITE: &str = "rewrite in.wasm -o out.wasm";

fn run(folder: &Path, arguments: &str, input: &[u8]) -> Output {
    fs::write(folder.join("in.wasm"), input).unwrap();
    Command::new(env!("CARGO_BIN_EXE_sealant-wasm"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap()
}

fn binary(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

#[test]
fn stats_counts_only_the_phi_that_is_needed() {
    let folder = tempfile::tempdir().unwrap();
    let output = run(folder.path(), "stats in.wasm", &binary(COUNT_TO_TEN));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "functions: 1\nblocks: 3\nphis: 1\n");
}

#[test]
fn rewrite_may_replace_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let input = binary(COUNT_TO_TEN);
    assert!(run(folder.path(), "rewrite in.wasm -o in.wasm", &input).status.success());
    let output = fs::read(folder.path().join("in.wasm")).unwrap();
    assert_ne!(output, input);
    assert_eq!(run_exports(&output), "count=10\n");
}

#[test]
fn inlining_gives_a_callee_fresh_locals_at_each_call() {
    let input = binary(
        r#"(func $next (result i32) (local i32) (local.tee 0 (i32.add (local.get 0) (i32.const 1))))
        (func (export "sum") (result i32) (local i32)
            (loop (br_if 0 (i32.ne (i32.const 5) (local.tee 0 (i32.add (local.get 0) (call $next))))))
            (i32.add (local.get 0) (call $next)))"#,
    );
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), &format!("{REWRITE} --inline"), &input);
    let output = fs::read(folder.path().join("out.wasm")).unwrap();
    assert_eq!(run_exports(&output), "sum=6\n");
    let module = sealant_wasm::Module::parse(&output).unwrap();
    assert!(module.functions().all(|it| !it.unwrap().to_string().contains("call")));
}

#[test]
#[cfg(unix)]
fn a_failed_write_keeps_the_old_output() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.wasm"), binary(COUNT_TO_TEN)).unwrap();
    fs::write(folder.path().join("out.wasm"), "precious").unwrap();
    // A size limit of zero fails every write, as a full disk does.
    let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {REWRITE}");
    let output = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_sealant-wasm")])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.stderr.starts_with(b"error: cannot write out.wasm"));
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(fs::read(folder.path().join("out.wasm")).unwrap(), b"precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn rewrite_follows_links_keeps_permissions_and_writes_to_pipes() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (real, input) = (folder.path().join("real.wasm"), binary(COUNT_TO_TEN));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o750)).unwrap();
    symlink(&real, folder.path().join("out.wasm")).unwrap();
    run(folder.path(), REWRITE, &input);
    let piped = run(folder.path(), "rewrite in.wasm -o /dev/stdout", &input);
    assert_eq!(run_exports(&piped.stdout), "count=10\n");
    assert_eq!(fs::read(&real).unwrap(), piped.stdout);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[track_caller]
fn check_refused(input: &[u8], cause: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.wasm");
    let output = run(folder.path(), REWRITE, input);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.starts_with("error: in.wasm: ") && message.contains(cause), "{message}");
    assert_eq!(output.status.code(), Some(2));
    assert!(!path.exists());

    fs::write(&path, "precious").unwrap();
    run(folder.path(), REWRITE, input);
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
}

#[test]
fn invalid_modules_are_refused() {
    check_refused(b"", "not a WebAssembly module");
    check_refused(COUNT_TO_TEN.as_bytes(), "binary format");
    check_refused(&binary(COUNT_TO_TEN)[..40], "unexpected end");
    check_refused(
        &binary("(module (func (result i32) i64.const 1))"),
        "invalid module: type mismatch",
    );
}

#[test]
fn newer_proposals_are_named() {
    for (text, proposal) in [
        ("(module (func return_call 0))", "(tail-call)"),
        ("(module (memory 1) (memory 1))", "(multi-memory)"),
        ("(module (memory i64 1))", "(memory64)"),
        ("(module (memory 1 1 shared))", "(threads)"),
        ("(module (tag) (func throw 0))", "(exceptions)"),
        ("(module (type (struct)))", "(gc)"),
        ("(component)", "(component-model)"),
    ] {
        check_refused(&binary(text), &format!("newer than WebAssembly 2.0 {proposal}"));
    }
}

#[test]
fn a_function_that_would_need_too_many_locals_is_refused() {
    // Each value lives across a branch, and so needs a local of its own.
    let (push, add) = ("global.get 0 ".repeat(50_001), "i32.add ".repeat(50_000));
    let text = format!(
        "(module (global (mut i32) (i32.const 1)) (func (result i32) {push} (if (global.get 0) (then unreachable)) {add}))"
    );
    check_refused(&binary(&text), "function 0: too many locals");
}
