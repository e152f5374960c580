//! The command line: real programs, phi counts, and files that are odd or wrong.

mod dynamic;
mod fold;

use std::{env, fs, path::Path};

use sealant_bril_testing::{self as testing, Binary, Runner, behaviour_tests};

const BINARY: Binary = Binary(env!("CARGO_BIN_EXE_sealant-bril"));
const RUN: Runner = Runner { binary: BINARY, command: &["run"] };

behaviour_tests!(RUN);

fn phi_count(program: &Path) -> String {
    let stats = BINARY.invoke(&["stats"], program, &[""; 0]).stdout;
    let count = stats.lines().find_map(|line| line.strip_prefix("phis: "));
    count.unwrap().into()
}

#[test]
fn cases_have_the_fewest_phis() {
    let mut checked = 0;
    for case in testing::cases() {
        if let [expected] = &testing::directive(&case, "PHIS:")[..] {
            assert_eq!(&phi_count(&case), expected, "{case:?}");
            checked += 1;
        }
    }
    assert_eq!(checked, 9);
}

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn benchmarks_print_their_output_and_profile() {
    for program in testing::benchmarks() {
        let profile = BINARY.check_output(&["run", "--profile"], &program);
        assert_eq!(profile, testing::beside(&program, "prof"), "{program:?}");
    }
}

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR, and their phi counts in BRIL_PHIS"]
fn benchmarks_have_the_fewest_phis() {
    let counts = fs::read_to_string(env::var_os("BRIL_PHIS").expect("BRIL_PHIS is set")).unwrap();
    for program in testing::benchmarks() {
        let mut rows = counts.lines().filter_map(|line| line.split_once(' '));
        let (expected, _) = rows.find(|(_, name)| program.ends_with(name)).unwrap();
        assert_eq!(phi_count(&program), expected, "{program:?}");
    }
}

#[test]
fn printed_programs_read_back() {
    for case in testing::cases() {
        let printed = sealant_bril::parse(&testing::beside(&case, "bril")).unwrap().to_string();
        let args = testing::directive(&case, "ARGS:");
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        assert_eq!(
            BINARY.invoke_on_text(&["run"], &printed, &args).stdout,
            testing::beside(&case, "out")
        );
    }
}

const TEXT: &str = "# Counts down.
@main(größe: int) {
  one: int = const 1;
.again:
  größe: int = sub größe one; # in place
  more: bool = gt größe one;
  br more .again .end;
.end:
  half: float = const .5;
  p: ptr<ptr<char>> = alloc one;
  free p;
  c: char = const 'λ';
  print größe half c;
}
";

const JSON: &str = r#"{"functions": [
  {"name": "main", "args": [{"name": "größe", "type": "int"}], "instrs": [
    {"op": "const", "dest": "one", "type": "int", "value": 1, "pos": {"row": 3}},
    {"label": "again"},
    {"op": "sub", "dest": "größe", "type": "int", "args": ["größe", "one"]},
    {"op": "gt", "dest": "more", "type": "bool", "args": ["größe", "one"]},
    {"op": "br", "args": ["more"], "labels": ["again", "end"]},
    {"label": "end"},
    {"op": "const", "dest": "half", "type": "float", "value": 0.5},
    {"op": "alloc", "dest": "p", "type": {"ptr": {"ptr": "char"}}, "args": ["one"]},
    {"op": "free", "args": ["p"]},
    {"op": "const", "dest": "c", "type": "char", "value": "\u03bb"},
    {"op": "print", "args": ["größe", "half", "c"]}
  ]}
]}
"#;

#[test]
fn every_way_to_save_a_program_gives_the_same_ssa() {
    assert_eq!(BINARY.invoke_on_text(&["run"], TEXT, &["5"]).stdout, "1 0.50000000000000000 λ\n");
    let expected = BINARY.invoke_on_text(&["ir"], TEXT, &[]);
    assert!(expected.stdout.contains("again.1(%größe."), "{expected:?}");
    for clean in [TEXT, JSON] {
        for variant in [
            clean.into(),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\n\n"),
            clean.replace(' ', "\t"),
            format!("\u{feff}{clean}"),
            clean.trim_end().into(),
        ] {
            assert_eq!(BINARY.invoke_on_text(&["ir"], &variant, &[]), expected, "{variant:?}");
        }
    }
}

#[test]
fn an_accent_may_be_apart_from_its_letter_in_a_name_but_not_in_a_char() {
    let output = BINARY.invoke_on_text(&["run"], &TEXT.replace('ö', "o\u{308}"), &["5"]);
    assert_eq!(output.stdout, "1 0.50000000000000000 λ\n");
    let output = BINARY.invoke_on_text(&["run"], &JSON.replace("\\u03bb", "o\u{308}"), &["5"]);
    assert!(output.stderr.ends_with("is not one character, but 2 code points\n"));
}

#[test]
fn dot_draws_each_block() {
    let dot = BINARY.invoke_on_text(&["dot"], TEXT, &[]).stdout;
    assert!(
        dot.starts_with("digraph") && dot.contains("again.1") && dot.contains("end.2"),
        "{dot}"
    );
}

#[test]
fn bad_input_gets_its_place_and_cause() {
    let json =
        |item: &str| format!("{{\"functions\": [{{\"name\": \"f\", \"instrs\": [\n {item}]}}]}}");
    for (program, expected) in [
        ("main {}", "1:1: expected a function, which begins with `@`, but found `main`"),
        (
            "\u{feff}@é {",
            "1:5: expected an instruction, a label or `}`, but found the end of the file",
        ),
        ("@f {\r\n  print x\r\n}", "3:1: expected an operand or `;`, but found '}'"),
        ("@f { x: long = const 1; }", "1:9: there is no type `long`"),
        ("@f { x: int = phi a; }", "1:15: there is no operation `phi`"),
        (
            "@f { x: int = const 9223372036854775808; }",
            "1:21: `9223372036854775808` is not a value of type int",
        ),
        ("@f { x: char = const 'ab'; }", "1:22: quotes must hold one character or escape"),
        ("@f {} @f {}", "1:7: `@f` is defined twice"),
        ("@f(a: int, a: int) {}", "1:1: two parameters are named `a`"),
        ("@f { .a: .a: }", "1:10: `.a` is defined twice"),
        ("@f { jmp .a; }", "1:6: there is no label `.a`"),
        ("@f { call @g; }", "1:6: there is no function `@g`"),
        ("@f { x: int = call @f; }", "1:6: `@f` returns no value"),
        ("@f { .a: br .a .a; }", "1:10: `br` takes 1 variable, not 0"),
        ("@f { x: int = print; }", "1:6: `print` has no result"),
        ("@f(a: int) { add a a; }", "1:14: `add` needs a destination"),
        (
            "@f(a: int) { b: bool = not a; }",
            "1:14: `not` cannot take (%a.0: int): it takes one bool",
        ),
        ("@f(a: int) { call @f; }", "1:14: `f` takes 1 argument, but the call passes 0"),
        ("@f: int { ret; }", "1:11: `f` returns 1 value, but this return has 0"),
        ("{\"functions\":\n [}", "2:3: expected value"),
        (&json("{}"), "2:2: an item needs either `op` or `label`"),
        (&json(r#"{"op": 1}"#), "2:9: invalid type: integer `1`, expected a string"),
        (&json(r#"{"op": "const", "dest": "x"}"#), "2:2: `const` needs a value"),
        (&json(r#"{"op": "jmp", "labels": ["a"]}"#), "2:2: there is no label `.a`"),
    ] {
        let output = BINARY.invoke_on_text(&["ir"], program, &[]);
        assert_eq!(output.stderr, format!("error: FILE:{expected}\n"));
        assert_eq!((output.status, &*output.stdout), (Some(2), ""));
    }
}

#[test]
fn another_encoding_is_refused_where_it_shows() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, b"@main {\n  c: char = const '\xe9';\n}").unwrap();
    let output = BINARY.invoke(&["run"], file.path(), &[""; 0]);
    assert_eq!(output.stderr, "error: FILE:2:20: this is not UTF-8\n");
    assert_eq!(output.status, Some(2));
}

#[test]
fn every_line_ending_gives_the_same_place() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = ["@main {", "", "  jmp .x;", "}"].join(ending);
        let stderr = BINARY.invoke_on_text(&["run"], &text, &[]).stderr;
        assert_eq!(stderr, "error: FILE:3:3: there is no label `.x`\n");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_not_blamed_on_the_input() {
    let mut command = std::process::Command::new(BINARY.0);
    command.arg("ir").arg(&testing::cases()[0]);
    let output = command.stdout(fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(output.stderr.starts_with(b"error: cannot write the output: "));
}
