//! Programs that clang compiles from `llvm`'s output do what the interpreter does, also under gdb.

use std::path::{Path, PathBuf};
use std::{fs, process::Command};

use sealant_bril_testing::{self as testing, Binary, Output};
use tempfile::TempDir;

const BINARY: Binary = Binary(env!("CARGO_BIN_EXE_sealant-bril"));
const NO_ARGS: &[&str] = &[];

struct Compiled {
    folder: TempDir,
    source: PathBuf,
}

impl Compiled {
    fn new(source: &Path) -> Self {
        Self::in_folder(TempDir::new().unwrap(), source.into())
    }

    fn from_text(name: &str, text: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let source = folder.path().join(name);
        fs::write(&source, text).unwrap();
        Self::in_folder(folder, source)
    }

    fn in_folder(folder: TempDir, source: PathBuf) -> Self {
        let module = BINARY.invoke(&["llvm"], &source, NO_ARGS);
        assert_eq!((module.status, &*module.stderr), (Some(0), ""));
        fs::write(folder.path().join("module.ll"), module.stdout).unwrap();
        // LLVM only warns of invalid debug information, so any message counts as a failure.
        let flags = ["-fverify-intermediate-code", "-Wno-override-module"];
        let mut clang = Command::new("clang-19");
        clang.current_dir(&folder).args(flags);
        let output = clang.args(["module.ll", "-lm"]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{source:?}");
        assert!(output.status.success());
        Self { folder, source }
    }

    fn program(&self) -> PathBuf {
        self.folder.path().join("a.out")
    }

    fn run(&self, args: &[impl AsRef<std::ffi::OsStr>]) -> Output {
        testing::output_of(Command::new(self.program()).args(args), &self.source)
    }

    #[track_caller]
    fn agrees(&self, args: &[&str], status: i32) {
        let output = self.run(args);
        assert_eq!(output, BINARY.invoke(&["run"], &self.source, args));
        assert_eq!(output.status, Some(status));
    }

    fn under_gdb(&self, commands: &[&str]) -> String {
        let mut gdb = Command::new("gdb");
        gdb.args(["-batch", "-nx", "-iex", "set debuginfod enabled off"]);
        gdb.args(commands.iter().flat_map(|command| ["-ex", command]));
        let output = testing::output_of(gdb.arg(self.program()), &self.source);
        output.stdout.replace(self.source.to_str().unwrap(), "FILE") + &output.stderr
    }
}

fn check_outputs(programs: Vec<PathBuf>) {
    for program in programs {
        let output = Compiled::new(&program).run(&testing::directive(&program, "ARGS:"));
        assert_eq!(output.status, Some(0), "{program:?}: {}", output.stderr);
        assert_eq!(output.stdout, testing::beside(&program, "out"), "{program:?}");
    }
}

#[test]
#[ignore = "needs clang-19"]
fn cases_print_their_output() {
    check_outputs(testing::cases());
}

#[test]
#[ignore = "needs clang-19, and the Bril benchmarks in BRIL_DIR"]
fn benchmarks_print_their_output() {
    check_outputs(testing::benchmarks());
}

#[test]
#[ignore = "needs clang-19"]
fn numbers_and_characters_print_alike() {
    let text = "@main(x: float, a: int, b: int, c: char) { print x c; print;
        q: int = div a b; print q; d: char = int2char a; n: int = char2int c; print d n; }";
    let program = Compiled::from_text("a.bril", text);
    let floats = "23 -0.0 0.1 0.000003814697265625 -0.000011444091796875 1e10 9999999999.5
        10000000000.00390625 1e-11 1e-10 5e-324 1.7e308 -1e999 1e999 NaN";
    for float in floats.split_whitespace() {
        program.agrees(&[float, "955", "-7", "é"], 0);
    }
    program.agrees(&["0", "0", "1", "😀"], 0);
    for [a, b] in [["1", "0"], ["-9223372036854775808", "-1"], ["55296", "1"]] {
        program.agrees(&["1", a, b, "a"], 2);
    }
    for (position, word) in [(0, "x"), (1, ""), (1, "9223372036854775808"), (3, "ab")] {
        let mut args = ["1"; 4];
        args[position] = word;
        let output = program.run(&args);
        let cause = format!("argument {} is not a value of type", position + 1);
        assert!(output.stderr.contains(&cause), "{output:?}");
        assert_eq!(output.status, Some(2));
    }
    let output = program.run(NO_ARGS);
    assert_eq!(output.stderr, "error: FILE: `@main` takes 4 arguments\n");
}

#[test]
#[ignore = "needs clang-19"]
fn faults_are_reported_alike() {
    let text = "\u{feff}@f: int {}\r\n@main(set: bool, use: bool, n: int) {\r
        br set .set .next; .set: x: int = const 1; .next: u: int = undef;
        c: char = const 'é'; print c x; br use .use .on; .use: print u;
        .on: p: ptr<int> = alloc n; free p; x: int = call @f; print never; }";
    let program = Compiled::from_text("a \"%s\" \\ é.bril", text);
    program.agrees(&["false", "false", "1"], 2);
    program.agrees(&["true", "true", "1"], 2);
    program.agrees(&["true", "false", "0"], 2);
    program.agrees(&["true", "false", "1"], 2);
}

#[test]
#[ignore = "needs clang-19"]
fn names_stay_names() {
    let text = r#"{"functions": [{"name": "llvm.\"a\\\u0000\n", "instrs": [{"op": "print"}]},
        {"name": "printf"}, {"name": "main", "instrs": [{"op": "call", "funcs": ["printf"]},
        {"op": "call", "funcs": ["llvm.\"a\\\u0000\n"]}]}]}"#;
    Compiled::from_text("a.json", text).agrees(&[], 0);
}

const SUM: &str = "@add(a: int, b: int): int {
  sum: int = add a b;
  ret sum;
}
@main(n: int) {
  total: int = const 0;
  one: int = const 1;
.loop:
  total: int = call @add total n;
  n: int = sub n one;
  more: bool = ge n one;
  br more .loop .end;
.end:
  print total;
}
";

#[test]
#[ignore = "needs clang-19 and gdb"]
fn gdb_stops_at_a_line() {
    let commands = ["break sum.bril:2", "run 2", "backtrace", "delete"];
    let commands = [&commands[..], &["break sum.bril:10", "continue", "next"]].concat();
    let session = Compiled::from_text("sum.bril", SUM).under_gdb(&commands);
    let expected = [
        "Breakpoint 1, add (",
        "2\t  sum: int = add a b;",
        " in main (",
        "FILE:9\n",
        "Breakpoint 2, main (",
        "10\t  n: int = sub n one;",
        "11\t  more: bool = ge n one;",
    ];
    assert_in_order(&session, &expected);
}

#[track_caller]
fn assert_in_order(session: &str, parts: &[&str]) {
    let mut rest = session;
    for expected in parts {
        let found = rest.split_once(expected);
        rest = found.unwrap_or_else(|| panic!("no {expected:?} in\n{session}")).1;
    }
}

#[test]
#[ignore = "needs clang-19 and gdb"]
fn gdb_prints_variables() {
    let show = "printf \"n=%ld total=%ld one=%ld\\n\", n, total, one";
    let first = ["break sum.bril:2", "break sum.bril:10", "run 3", "continue", show];
    let second = ["continue", "next", "print sum", "continue", show, "next", "print n"];
    let last = ["next", "print more", "delete", "break sum.bril:14", "continue", "print total"];
    let commands = [&first[..], &second, &last].concat();
    let session = Compiled::from_text("sum.bril", SUM).under_gdb(&commands);
    let expected = [
        "add (a=0, b=3)",
        "n=3 total=3 one=1\n",
        "add (a=3, b=2)",
        "$1 = 5\n",
        "n=2 total=5 one=1\n",
        "$2 = 1\n",
        "$3 = true\n",
        "$4 = 6\n",
    ];
    assert_in_order(&session, &expected);
}

#[test]
#[ignore = "needs clang-19 and gdb"]
fn gdb_sees_copies_and_every_type() {
    let text = "@main(a: int, b: int, x: float, c: char) {
        again: bool = const true;
      .loop:
        t: int = id a; a: int = id b; b: int = id t;
        x: float = fadd x x;
        print a b x c again;
        was: bool = id again; again: bool = const false;
        br was .loop .end;
      .end:
      }";
    let show = "printf \"%ld %ld %ld %g %u %d\\n\", a, b, t, x, c, again";
    let commands = ["break a.bril:6", "run 1 2 0.25 A", show, "continue", show];
    let session = Compiled::from_text("a.bril", text).under_gdb(&commands);
    assert_in_order(&session, &["2 1 1 0.5 65 1\n", "1 2 2 1 65 0\n"]);
}

#[test]
#[ignore = "needs clang-19 and gdb"]
fn gdb_shows_no_value_for_what_may_be_unset() {
    let text = "@main(known: bool) {
        other: int = undef;
        br known .count .report;
      .count:
        total: int = const 31; other: int = const 5;
        print total;
      .report:
        print known;
        br known .show .end;
      .show:
        print total other;
      .end:
      }";
    let both = ["print total", "print other"];
    let start = ["break a.bril:6", "break a.bril:8", "run false"];
    let commands = [&start[..], &both, &["run true"], &both].concat();
    let session = Compiled::from_text("a.bril", text).under_gdb(&commands);
    let unset = ["$1 = <optimized out>\n", "$2 = <optimized out>\n"];
    assert_in_order(&session, &[unset, ["$3 = 31\n", "$4 = 5\n"]].concat());
}

#[test]
fn variables_become_phis() {
    let module = BINARY.invoke_on_text(&["llvm"], SUM, &[]).stdout;
    let program = &module[..module.find("define i32 @main").unwrap()];
    assert_eq!(program.matches(" = phi i64 ").count(), 2);
    // Only the debugger reads the stack.
    assert!(!program.contains("load"));
}

#[test]
fn what_native_code_cannot_do_is_refused() {
    let cause = "the type any, which native code does not support";
    for (text, expected) in [
        ("@main { x: any = const 1; }", format!(":1:9: `x` has several types or {cause}")),
        ("@f(p: ptr<any>) {} @main {}", format!(": `@f` takes or returns {cause}")),
        ("@f {}", ": there is no function `@main`".into()),
    ] {
        let output = BINARY.invoke_on_text(&["llvm"], text, &[]);
        assert_eq!(output.stderr, format!("error: FILE{expected}\n"));
        assert_eq!((output.status, &*output.stdout), (Some(2), ""));
    }
}
