//! What `run` does. The interpreter and both Cranelift routes pass these tests, each with the
//! command that its root names `RUN`.

use std::process::{Command, Stdio};

use crate::common::{self, invoke_on_text};

#[track_caller]
pub(crate) fn prints(program: &str, args: &[&str], expected: &str) {
    let output = invoke_on_text(crate::RUN, program, args);
    assert_eq!((output.status, &*output.stderr), (Some(0), ""));
    assert_eq!(output.stdout, expected);
}

#[track_caller]
pub(crate) fn fails(program: &str, args: &[&str], expected: &str) {
    let output = invoke_on_text(crate::RUN, program, args);
    assert_eq!(output.stderr, format!("error: FILE{expected}\n"));
    assert_eq!(output.status, Some(2));
}

#[test]
fn cases_print_their_output() {
    for case in common::cases() {
        common::check_output(crate::RUN, &case);
    }
}

#[test]
fn integers_wrap() {
    let program = "@main(a: int, b: int) { q: int = div a b; p: int = mul a b; s: int = add a b; print q p s; }";
    let min = i64::MIN.to_string();
    prints(program, &[&min, "-1"], &format!("{min} {min} {}\n", i64::MAX));
    prints(program, &["7", "-1"], "-7 -7 6\n");
    prints(program, &["-7", "2"], "-3 -14 -5\n");
    fails(program, &["1", "0"], ":1:25: division by zero");
}

#[test]
fn floats_print_as_the_reference_does() {
    for (word, expected) in [
        ("23", "23.00000000000000000"),
        ("-0.0", "-0.00000000000000000"),
        ("0.1", "0.10000000000000001"),
        ("0.000003814697265625", "0.00000381469726563"),
        ("-0.000011444091796875", "-0.00001144409179688"),
        ("1e10", "1.00000000000000000e+10"),
        ("10000000000.00390625", "1.00000000000039063e+10"),
        ("1e-11", "9.99999999999999939e-12"),
        ("-1e999", "-Infinity"),
    ] {
        prints("@main(x: float) { print x; }", &[word], &format!("{expected}\n"));
    }
    let nan = "@main { z: float = const 0; n: float = fdiv z z; e: bool = feq n n; g: bool = fge n z; print n e g; }";
    prints(nan, &[], "NaN false false\n");
}

#[test]
fn characters_convert_and_compare() {
    let program = r"@main(c: char, n: int) {
        q: char = const '''; h: char = const '#'; t: char = const '\t'; s: char = const '\';
        code: int = char2int c; d: char = int2char n; less: bool = clt c d;
        print q h t s code d less; print;
    }";
    prints(program, &["é", "955"], "' # \t \\ 233 λ true\n\n");
    fails(program, &["a", "55296"], ":3:33: 55296 is not a Unicode scalar value");
}

#[test]
fn reading_an_unset_variable_fails_only_if_it_runs() {
    for reader in ["print x;", "y: int = id x;", "call @f x;", "set y x;", "y: int = add x x;"] {
        let program = format!(
            "@f(n: int) {{}} @main(c: bool) {{ br c .a .b; .a: x: int = const 1; .b:\n{reader} }}"
        );
        assert_eq!(invoke_on_text(crate::RUN, &program, &["true"]).status, Some(0));
        fails(&program, &["false"], ":2:1: `x` is read before it is set");
    }
    fails("@main { x: int = get; }", &[], ":1:9: `x` is read before it is set");
    prints("@main { ret; print nothing; }", &[], "");
}

#[test]
fn undef_may_only_be_copied() {
    let copies = "u: int = undef; v: int = id u; set w v; w: int = get;";
    prints(&format!("@main {{ {copies} }}"), &[], "");
    for user in ["print w;", "call @f w;", "w: int = add w w;"] {
        let program = format!("@f(n: int) {{}} @main {{ {copies}\n{user} }}");
        fails(&program, &[], ":2:1: `w` is used, but is `undef`");
    }
}

#[test]
fn memory_catches_each_misuse() {
    let with = |code: &str| {
        format!(
            "@main {{ one: int = const 1; p: ptr<int> = alloc one; q: ptr<int> = ptradd p one;\n{code} }}"
        )
    };
    for (code, expected) in [
        ("store q one;", ":2:1: offset 1 is outside an allocation of size 1"),
        ("x: int = load p;", ":2:1: the cell is loaded before it is stored"),
        ("free q;", ":2:1: `free` needs offset 0, not 1"),
        ("free p; free p;", ":2:9: the allocation has been freed"),
        ("free p; r: ptr<int> = alloc one; store p one;", ":2:34: the allocation has been freed"),
        ("n: int = const 0; p: ptr<int> = alloc n;", ":2:19: cannot allocate 0 cells"),
        (
            "n: int = const 99999999999; p: ptr<int> = alloc n;",
            ":2:29: 99999999999 more cells exceed the limit of 67108864",
        ),
        ("", ": 1 allocation is never freed"),
    ] {
        fails(&with(code), &[], expected);
    }
    let far_and_back =
        "n: int = const 4294967296; q: ptr<int> = ptradd p n; n: int = const -4294967296;
        q: ptr<int> = ptradd q n; store q n; x: int = load p; print x; free q;";
    prints(&with(far_and_back), &[], "-4294967296\n");
}

#[test]
fn output_before_an_error_is_kept() {
    let program = "@f: int {} @main { x: int = const 1; print x; x: int = call @f; }";
    fails(program, &[], ":1:1: the function ends without returning a value");
    assert_eq!(invoke_on_text(crate::RUN, program, &[]).stdout, "1\n");
}

#[test]
fn recursion_may_be_deep_but_not_endless() {
    let program = "@main(n: int) { one: int = const 1; done: bool = eq n one; br done .end .on;
.on: n: int = sub n one; call @main n; .end: }";
    prints(program, &["50000"], "");
    let output = invoke_on_text(crate::RUN, program, &["0"]);
    assert_eq!(output.status, Some(2));
    assert!(output.stderr.starts_with("error: FILE:2:26: calls nest deeper than"), "{output:?}");
}

#[test]
fn arguments_must_suit_main() {
    fails("@main(n: int) {}", &[], ": `@main` takes 1 argument, but gets 0");
    fails("@main(n: int) {}", &["1.5"], ": argument `1.5` is not a value of type int");
    fails("@other {}", &[], ": there is no function `@main`");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "@main { .again: print; jmp .again; }").unwrap();
    let mut command = Command::new(crate::BINARY);
    command.args(crate::RUN).arg(file.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
