//! The command line: what it prints, and what it refuses.

use std::fs;
use std::process::{Command, Output};

use sealant_js::NESTING_LIMIT;

/// Runs `sealant-js ARGUMENTS… in.js`, and returns what it wrote to `out.js` too.
fn run(arguments: &[&str], source: impl AsRef<[u8]>) -> (Output, Option<String>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.js"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sealant-js"));
    let output = command.args(arguments).arg("in.js").current_dir(&folder).output().unwrap();
    (output, fs::read_to_string(folder.path().join("out.js")).ok())
}

fn printed(command: &str, source: &str) -> String {
    let (output, _) = run(&[command], source);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(source: &str, expected: &str) {
    let (output, written) = run(&["rewrite", "-o", "out.js"], source);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.starts_with("error: in.js:") && message.contains(expected), "{message}");
    assert!(output.stdout.is_empty() && written.is_none());
}

#[test]
fn only_variables_that_a_closure_must_see_change_are_cells() {
    let cells = |source| printed("ir", source).matches("NewCell").count();
    assert_eq!(cells("function f(n) { var s = 0; for (let i = 0; i < n; i++) s += i; }"), 0);
    assert_eq!(cells("function f(n) { try { n++; x; } finally { n--; } let x; }"), 0);
    assert_eq!(cells("function f(n) { const k = 2; return () => n * k; }"), 0);
    assert_eq!(cells("function f(n, m) { m++; return () => n++; }"), 1);
    assert!(!printed("ir", "function f(n) { n += arguments.length; }").contains("Cell"));
}

#[test]
fn dot_draws_every_function() {
    let graph = printed("dot", "function first() { return function second() {}; }");
    assert!(graph.starts_with("digraph") && graph.contains("first_") && graph.contains("second_"));
}

#[test]
fn the_way_that_a_file_is_saved_changes_nothing() {
    let source = "#!/usr/bin/env node\nvar é = 'a\\\nb' // c\nf(é)";
    let saved = format!("\u{feff}{}\r\n\r\n", source.replace('\n', "\r\n"));
    assert_eq!(printed("rewrite", &saved), printed("rewrite", source));
    assert!(printed("rewrite", source).starts_with("#!/usr/bin/env node\n"));
}

#[test]
fn unsupported_code_is_refused_at_its_place() {
    assert_refused("a;\r\n é; with (o) {}", "2:5: `with` is not supported");
    assert_refused("function f() { return; (eval)('x'); }", "1:24: direct `eval`");
    assert_refused("x = `a`", "1:5: a template literal");
    let newer = [
        "class A {}",
        "function* g() {}",
        "async function f() {}",
        "async () => 1",
        "f(...a)",
        "(a = 1) => a",
        "(...a) => a",
        "var { a } = b",
        "[a] = b",
        "({ a })",
        "({ f() {} })",
        "({ [a]: 1 })",
        "({ ...a })",
        "for (a of b);",
        "a?.b",
        "a ?? b",
        "a ** b",
        "a **= b",
        "a ||= b",
        "1n",
        "0b1",
        "1_000",
        "/a/u",
        "try {} catch {}",
        "import('a')",
        "function f() { new.target }",
        "try {} catch ([e]) {}",
        "{ using a = b; }",
    ];
    newer.iter().for_each(|source| assert_refused(source, "is not supported"));
}

#[test]
fn syntax_errors_are_refused_at_their_place() {
    assert_refused("var a;\nvar = 1", ":2:5: ");
    assert_refused("let a;\nlet a;", ":2:5: ");
    let invalid = [
        "break;",
        "a: { continue a; }",
        "return",
        "/(/",
        "'use strict'; 010",
        "import a from 'a'",
        "'",
        "/*",
        "}",
        "const a;",
        "{ function f() {} { var f; } }",
        "{ { var f; } function f() {} }",
        "function f() {} let f;",
        "{ function f() {} } let f, f;",
        "'use strict'; { function f() {} function f() {} }",
        "(a, a) => 1",
        "try {} catch (e) { let e; }",
        "a.#b",
        "if (a) let\nb; else",
        "while (a) function f() {}",
    ];
    invalid.iter().for_each(|source| assert_refused(source, ":"));
}

const NESTS: [(&str, &str, &str); 14] = [
    ("[", "", "]"),
    ("f(", "", ")"),
    ("{", "", "}"),
    ("!", "a", ""),
    ("a = ", "a", ""),
    ("new ", "a", ""),
    ("a => ", "a", ""),
    ("a ? b : ", "c", ""),
    ("if (a) b, c; else ", ";", ""),
    ("do ", ";", " while (a);"),
    ("function f() {", "", "}"),
    ("['])', /[/)]/, ", "", "]"),
    ("", "a", " + a"),
    ("", "a", ".b"),
];

#[test]
fn nesting_past_the_limit_is_refused() {
    for (open, inside, close) in NESTS {
        for depth in [NESTING_LIMIT + 1, 4 * NESTING_LIMIT, 30 * NESTING_LIMIT] {
            assert_refused(&(open.repeat(depth) + inside + &close.repeat(depth)), "the limit");
        }
    }
    assert_refused(&"(".repeat(1_000_000), "the limit");
    assert_refused(&format!("/{}/", "(".repeat(1_000_000)), "the limit");
}

#[test]
fn no_text_before_a_nest_hides_it() {
    let nest = "!".repeat(2_000_000) + "1";
    for before in ["x = 1./", "x = {} /", "x = function () {} /", "x = a.if(b) /", "x = `${"] {
        assert_refused(&format!("a;\n\n{before}{nest}"), "in.js:3:");
        assert_refused(&format!("{before}{nest}"), "the limit");
    }
    assert_refused(&format!("var {}", "[".repeat(1_000_000)), "the limit");
}

#[test]
#[cfg(target_os = "linux")]
fn a_nest_that_the_parser_reads_over_and_over_is_refused() {
    let source = format!("{}1{}", "(a=".repeat(2400), ")".repeat(2400));
    assert_refused(&source, "the limit on the parser's memory");
}

#[test]
fn what_only_looks_like_syntax_is_text() {
    let brackets = "(".repeat(10 * NESTING_LIMIT);
    for division in ["1./3", "{} / 3", "function () {} / 3", "a++ / 3"] {
        let source = format!("x = {division}; // `{brackets}\ny = '/{brackets}`';");
        assert!(printed("rewrite", &source).contains(" / 3"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_script_needs_little_address_space() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "f(1)").unwrap();
    let output = Command::new("sh")
        .args(["-c", r#"ulimit -v 600000 && exec "$0" rewrite "$1""#])
        .arg(env!("CARGO_BIN_EXE_sealant-js"))
        .arg(file.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_long_literal_needs_few_locals() {
    for element in ["-1", "-x", "g(x)", "[x, 1]", "{ k: x }", "() => x", "x ? g : /a/"] {
        let array = format!("[{}]", format!("{element},").repeat(200));
        let entries: String = (0..200).map(|key| format!("k{key}: {element},")).collect();
        for literal in [array, format!("{{ __proto__: null, {entries} }}")] {
            let source = format!("function f(x) {{ try {{ return {literal}; }} catch (e) {{}} }}");
            let output = printed("rewrite", &source);
            assert!(output.contains("var $0") && !output.contains("$8"), "{element}");
        }
    }
}

#[test]
fn too_many_captures_are_refused() {
    let names = Vec::from_iter((0..1100).map(|it| format!("v{it}"))).join(",");
    let (open, close) = ("function f() {".repeat(1100), "}".repeat(1100));
    let source = format!("function g({names}) {{\n{open} return [{names}]; {close} }}");
    let limit = 1_000_000 + source.len();
    assert_refused(&source, &format!("the limit of {limit} captures"));
}

#[test]
fn nesting_within_the_limit_is_lowered() {
    let depth = NESTING_LIMIT - 10;
    for (open, inside, close) in NESTS {
        assert!(
            !printed("rewrite", &(open.repeat(depth) + inside + &close.repeat(depth))).is_empty()
        );
    }
}

#[test]
fn length_is_not_nesting() {
    for statement in ["a = -b\n", "if (a) {}\n", "if (a) b = 1; else b = 2;", "f(a)\n"] {
        assert_refused(&(statement.repeat(6 * NESTING_LIMIT) + "with (a);"), "`with`");
    }
}

#[test]
fn bytes_that_are_not_utf8_are_replaced_as_node_does() {
    let (output, _) = run(&["rewrite"], b"// \xa9 2009\nconsole.log('caf\xe9');");
    let expected = printed("rewrite", "console.log('caf\u{fffd}');");
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
}
