//! Rewritten scripts behave as their originals do, under node.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};

use sealant_js::Script;

fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

fn scripts_in(folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(here(folder)).unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> = paths.filter(|path| path.extension() == Some("js".as_ref())).collect();
    assert!(!scripts.is_empty());
    scripts
}

fn rewrite(source: &str) -> String {
    let script = Script::lower(source).unwrap_or_else(|error| panic!("{error}\nin {source}"));
    script.module.verify().unwrap();
    script.to_javascript()
}

fn node(arguments: &[&dyn AsRef<OsStr>]) -> String {
    let output = Command::new("node").args(arguments).output().expect("node is on the path");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn assert_rewrites_behave_alike(sources: &[impl AsRef<str>]) {
    let pairs: Vec<_> = sources.iter().map(|it| (it.as_ref(), rewrite(it.as_ref()))).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, serde_json::to_string(&pairs).unwrap()).unwrap();
    node(&[&here("node/compare.js"), &file.path()]);
}

#[test]
#[ignore = "needs node"]
fn programs_print_their_output() {
    let folder = tempfile::tempdir().unwrap();
    let rewritten = folder.path().join("rewritten.js");
    for program in scripts_in("programs") {
        fs::write(&rewritten, rewrite(&fs::read_to_string(&program).unwrap())).unwrap();
        let expected = fs::read_to_string(program.with_extension("out")).unwrap();
        assert_eq!(node(&[&rewritten]), expected, "{}", program.display());
    }
}

#[test]
#[ignore = "needs node"]
fn corners_of_the_language() {
    let files = scripts_in("scripts").into_iter().map(|path| fs::read_to_string(path).unwrap());
    let files: Vec<_> = files.collect();
    let scripts: Vec<_> = files.iter().flat_map(|text| text.split("// ---")).collect();
    assert_rewrites_behave_alike(&scripts);
}

#[test]
#[ignore = "needs node"]
fn random_scripts() {
    let count = env::var("JS_CASES").unwrap_or("300".into());
    let scripts: Vec<String> =
        serde_json::from_str(&node(&[&here("node/random.js"), &count])).unwrap();
    assert_rewrites_behave_alike(&scripts);
}

#[test]
#[ignore = "needs node"]
fn long_and_deep_scripts() {
    let repeat = |count, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let cases = repeat(4000, &|n| format!("case {n}: s += {n}; if (s % 7 == 0) break;\n"));
    let control = fs::read_to_string(here("scripts/control.js")).unwrap();
    let bodies = [
        format!("try {{ switch (x) {{ {cases} default: throw s.a.b; }} }} catch (e) {{ s--; }}"),
        repeat(4000, &|n| format!("if (x == {n}) return {n};\n")),
        repeat(1500, &|n| format!("if (x == {n}) s = {n}; else ")) + ";",
        format!("s = x{};", " + 1".repeat(4000)),
        format!("s = {}0;", repeat(1000, &|n| format!("x == {n} ? -{n} : "))),
        "try { if (x == 3) return s; ".repeat(300) + &"} finally { log(s++); }".repeat(300),
        format!("s = ({}x){};", "() => ".repeat(300), "()".repeat(300)),
    ];
    let wrap = |body| {
        format!("function f(x) {{ var s = 1; {body} return s; }} log(f(0), f(3), f(3999), f(-1));")
    };
    let mut scripts = Vec::from(bodies.map(wrap));
    // A long switch makes the rest of its function flat too.
    let long_switch =
        format!("var s = 1; switch (inner) {{ {} }}", &cases[..cases.find("case 300").unwrap()]);
    scripts.push(
        control.split("// ---").nth(1).unwrap().replace("var trail", &(long_switch + "var trail")),
    );
    assert!(rewrite(scripts.last().unwrap()).contains("$block"));
    assert_rewrites_behave_alike(&scripts);
}

#[test]
#[ignore = "needs node"]
fn long_literals() {
    let prelude = "var n = 0; function next() { log(n); return n++; }
        var trap = { set: function () { log('setter'); }, configurable: true };
        Object.defineProperty(Array.prototype, 30, trap);
        Object.defineProperty(Object.prototype, 'k30', trap);";
    let elements = "next(), -0, , n, () => n, n % 2 ? [n] : -1e999, ".repeat(20);
    let entries: String = (0..40).map(|key| format!("k{key}: next(), ")).collect();
    let literals = [
        format!("[{elements},]"),
        format!("[{elements} missing, next()]"),
        format!("{{ {entries} k3: -1, 2: n, 1: () => n, k4: next() }}"),
        format!("{{ {entries} '__proto__': null, last: n }}"),
        format!("{{ {entries} __proto__: [next()], last: n }}"),
        format!("{{ {entries} get k5() {{ return 1; }}, set z(v) {{}}, z: next() }}"),
        "[(-1).toFixed(1), - -1, 1 - -1, typeof -1, 1 / -0]".into(),
    ];
    let mut scripts = literals.map(|it| format!("{prelude} log({it});")).to_vec();
    for element in ["-1", "-n"] {
        let table = |length| format!("{element},").repeat(length);
        scripts.push(format!(
            "function f(n) {{ var t = [{}]; return n ? f(n - 1) + t[n] : 0; }} log(f(900));",
            table(1000)
        ));
    }
    assert_rewrites_behave_alike(&scripts);
}

#[test]
#[ignore = "needs node, and PROGRAMS_DIR from examples/fetch-programs.sh"]
fn acorn_and_lodash() {
    let originals = PathBuf::from(env::var_os("PROGRAMS_DIR").expect("PROGRAMS_DIR is set"));
    let rewritten = tempfile::tempdir().unwrap();
    for name in ["acorn.js", "lodash.js"] {
        let source = fs::read_to_string(originals.join(name)).unwrap();
        fs::write(rewritten.path().join(name), rewrite(&source)).unwrap();
    }
    print!("{}", node(&[&here("node/libraries.js"), &originals, &rewritten.path()]));
}
