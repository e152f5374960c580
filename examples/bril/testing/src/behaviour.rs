//! What `run` does. The interpreter and both Cranelift routes pass these tests.

use std::process::{Command, Stdio};

use crate::{Runner, cases};

/// The functions below are private, so the compiler warns of one that this list lacks.
macro_rules! list {
    ($($name:ident,)*) => {
        /// What the tests that `behaviour_tests!` declares call.
        pub mod listed {
            $(
                pub fn $name(run: crate::Runner) {
                    super::$name(run);
                }
            )*
        }

        /// Declares all these tests, for the `Runner` that this constant names.
        #[macro_export]
        macro_rules! behaviour_tests {
            ($run:ident) => {
                mod behaviour {
                    $(
                        #[test]
                        fn $name() {
                            $crate::behaviour::listed::$name(super::$run);
                        }
                    )*
                }
            };
        }
    };
}

list! {
    cases_print_their_output,
    integers_wrap,
    floats_print_as_the_reference_does,
    characters_convert_and_compare,
    reading_an_unset_variable_fails_only_if_it_runs,
    undef_may_only_be_copied,
    memory_catches_each_misuse,
    output_before_an_error_is_kept,
    recursion_may_be_deep_but_not_endless,
    arguments_must_suit_main,
    a_closed_pipe_ends_the_run_quietly,
}

fn cases_print_their_output(run: Runner) {
    for case in cases() {
        run.check_output(&case);
    }
}

fn integers_wrap(run: Runner) {
    let program = "@main(a: int, b: int) { q: int = div a b; p: int = mul a b; s: int = add a b; print q p s; }";
    let min = i64::MIN.to_string();
    run.prints(program, &[&min, "-1"], &format!("{min} {min} {}\n", i64::MAX));
    run.prints(program, &["7", "-1"], "-7 -7 6\n");
    run.prints(program, &["-7", "2"], "-3 -14 -5\n");
    run.fails(program, &["1", "0"], ":1:25: division by zero");
}

fn floats_print_as_the_reference_does(run: Runner) {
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
        run.prints("@main(x: float) { print x; }", &[word], &format!("{expected}\n"));
    }
    let nan = "@main { z: float = const 0; n: float = fdiv z z; e: bool = feq n n; g: bool = fge n z; print n e g; }";
    run.prints(nan, &[], "NaN false false\n");
}

fn characters_convert_and_compare(run: Runner) {
    let program = r"@main(c: char, n: int) {
        q: char = const '''; h: char = const '#'; t: char = const '\t'; s: char = const '\';
        code: int = char2int c; d: char = int2char n; less: bool = clt c d;
        print q h t s code d less; print;
    }";
    run.prints(program, &["é", "955"], "' # \t \\ 233 λ true\n\n");
    run.fails(program, &["a", "55296"], ":3:33: 55296 is not a Unicode scalar value");
}

fn reading_an_unset_variable_fails_only_if_it_runs(run: Runner) {
    for reader in ["print x;", "y: int = id x;", "call @f x;", "set y x;", "y: int = add x x;"] {
        let program = format!(
            "@f(n: int) {{}} @main(c: bool) {{ br c .a .b; .a: x: int = const 1; .b:\n{reader} }}"
        );
        assert_eq!(run.on_text(&program, &["true"]).status, Some(0));
        run.fails(&program, &["false"], ":2:1: `x` is read before it is set");
    }
    run.fails("@main { x: int = get; }", &[], ":1:9: `x` is read before it is set");
    run.prints("@main { ret; print nothing; }", &[], "");
}

fn undef_may_only_be_copied(run: Runner) {
    let copies = "u: int = undef; v: int = id u; set w v; w: int = get;";
    run.prints(&format!("@main {{ {copies} }}"), &[], "");
    for user in ["print w;", "call @f w;", "w: int = add w w;"] {
        let program = format!("@f(n: int) {{}} @main {{ {copies}\n{user} }}");
        run.fails(&program, &[], ":2:1: `w` is used, but is `undef`");
    }
}

fn memory_catches_each_misuse(run: Runner) {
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
        run.fails(&with(code), &[], expected);
    }
    let far_and_back =
        "n: int = const 4294967296; q: ptr<int> = ptradd p n; n: int = const -4294967296;
        q: ptr<int> = ptradd q n; store q n; x: int = load p; print x; free q;";
    run.prints(&with(far_and_back), &[], "-4294967296\n");
}

fn output_before_an_error_is_kept(run: Runner) {
    let program = "@f: int {} @main { x: int = const 1; print x; x: int = call @f; }";
    run.fails(program, &[], ":1:1: the function ends without returning a value");
    assert_eq!(run.on_text(program, &[]).stdout, "1\n");
}

fn recursion_may_be_deep_but_not_endless(run: Runner) {
    let program = "@main(n: int) { one: int = const 1; done: bool = eq n one; br done .end .on;
.on: n: int = sub n one; call @main n; .end: }";
    run.prints(program, &["50000"], "");
    let output = run.on_text(program, &["0"]);
    assert_eq!(output.status, Some(2));
    assert!(output.stderr.starts_with("error: FILE:2:26: calls nest deeper than"), "{output:?}");
}

fn arguments_must_suit_main(run: Runner) {
    run.fails("@main(n: int) {}", &[], ": `@main` takes 1 argument, but gets 0");
    run.fails("@main(n: int) {}", &["1.5"], ": argument `1.5` is not a value of type int");
    run.fails("@other {}", &[], ": there is no function `@main`");
}

fn a_closed_pipe_ends_the_run_quietly(run: Runner) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "@main { .again: print; jmp .again; }").unwrap();
    let mut command = Command::new(run.binary.0);
    command.args(run.command).arg(file.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
