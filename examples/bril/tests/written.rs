//! What `ssa` and `unssa` print is Bril that does what their input does.

use std::{collections::HashSet, fs, path::Path};

use sealant_bril::{Opcode, ast::Item};
use sealant_bril_testing::{self as testing, Binary, Output, beside};

const BINARY: Binary = Binary(env!("CARGO_BIN_EXE_sealant-bril"));
const OPTIMIZED: &[&str] = &["unssa", "--optimize"];

/// Checks the form's own rule, and gives the text.
fn checked(form: &str, output: Output) -> String {
    assert_eq!(output.status, Some(0), "{}", output.stderr);
    for function in sealant_bril::parse(&output.stdout).unwrap().functions {
        let mut assigned: HashSet<_> = function.params.into_iter().map(|it| it.0).collect();
        for item in function.items {
            let Item::Instr(instr) = item else { continue };
            let is_of_ssa = matches!(instr.opcode, Opcode::Set | Opcode::Get | Opcode::Undef);
            let is_new = instr.dest.is_none_or(|(name, _)| assigned.insert(name));
            let obeys = if form == "ssa" { is_new } else { !is_of_ssa };
            assert!(obeys, "{}", output.stdout);
        }
    }
    output.stdout
}

/// Checks that the written program prints the `.out`, and gives its count of executed instructions.
fn read_back(command: &[&str], program: &Path) -> u64 {
    let folder = tempfile::tempdir().unwrap();
    let written = folder.path().join(program.file_name().unwrap());
    let text = checked(command[0], BINARY.invoke(command, program, &[""; 0]));
    let args = testing::directive(program, "ARGS:").join(" ");
    fs::write(&written, format!("# ARGS: {args}\n{text}")).unwrap();
    fs::write(written.with_extension("out"), beside(program, "out")).unwrap();
    count(&BINARY.check_output(&["run", "--profile"], &written))
}

fn count(profile: &str) -> u64 {
    let count = profile.trim().strip_prefix("total_dyn_inst: ");
    count.unwrap().parse().unwrap()
}

/// Checks that all forms print `stdout` and exit with `status`, as `text` itself does.
fn assert_same(text: &str, args: &[&str], stdout: &str, status: i32) {
    let written = [&["ssa"][..], &["unssa"], OPTIMIZED]
        .map(|it| checked(it[0], BINARY.invoke_on_text(it, text, &[])));
    for text in [text, &written[0], &written[1], &written[2]] {
        let output = BINARY.invoke_on_text(&["run"], text, args);
        let actual = (&*output.stdout, output.status);
        assert_eq!(actual, (stdout, Some(status)), "{text}{}", output.stderr);
    }
}

#[test]
fn cases_print_their_output() {
    for case in testing::cases() {
        read_back(&["ssa"], &case);
        read_back(&["unssa"], &case);
        read_back(OPTIMIZED, &case);
    }
}

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn benchmarks_print_their_output_in_ssa_form() {
    for program in testing::benchmarks() {
        read_back(&["ssa"], &program);
    }
}

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn benchmarks_execute_no_more_out_of_ssa() {
    let programs = testing::benchmarks();
    let before: u64 = programs.iter().map(|it| count(&beside(it, "prof"))).sum();
    let after: u64 = programs.iter().map(|it| read_back(&["unssa"], it)).sum();
    println!("{after} instructions executed, against {before}");
    assert!(after <= before);
}

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn optimized_benchmarks_execute_less() {
    let programs = testing::benchmarks();
    let mean = |executed: &dyn Fn(&Path) -> u64| {
        let logarithms = programs.iter().map(|it| (executed(it) as f64).ln());
        (logarithms.sum::<f64>() / programs.len() as f64).exp()
    };
    let source = mean(&|it| count(&beside(it, "prof")));
    let plain = mean(&|it| read_back(&["unssa"], it));
    let optimized = mean(&|it| read_back(OPTIMIZED, it));
    println!("geometric means: {source:.0} as written, {plain:.0} plain, {optimized:.0} optimized");
    assert!(optimized < plain);
}

#[test]
fn an_inlined_function_that_runs_off_its_end_still_fails() {
    let text = "@f(c: bool): bool { br c .yes .no; .yes: ret c; .no: }
        @main(c: bool) { r: bool = call @f c; print r; }";
    assert_same(text, &["true"], "true\n", 0);
    assert_same(text, &["false"], "", 2);
}

#[test]
fn a_counting_loop_comes_back_as_it_was() {
    let text = "@main(n: int) {
  one: int = const 1;
.again:
  n: int = sub n one;
  more: bool = gt n one;
  br more .again .done;
.done:
  print n;
}
";
    assert_eq!(BINARY.invoke_on_text(&["unssa"], text, &[]).stdout, text);
}

#[test]
fn a_maybe_unset_variable_may_be_copied_by_a_phi() {
    let text = "@main(has: bool) {
        n: int = const 2; one: int = const 1;
        br has .make .loop;
      .make: p: ptr<int> = alloc n; q: ptr<int> = ptradd p one; store p n; store q one;
      .loop: br has .swap .next;
      .swap: x: int = load p; print x; t: ptr<int> = id p; p: ptr<int> = id q; q: ptr<int> = id t;
      .next: n: int = sub n one; more: bool = ge n one; br more .loop .last;
      .last: br has .free .end;
      .free: free p;
      .end: }";
    assert_same(text, &["true"], "2\n1\n", 0);
    assert_same(text, &["false"], "", 0);
}

#[test]
fn reading_an_unset_variable_still_fails() {
    let text = "@main(has: bool) {
        other: int = const 5; print other;
        br has .set .use;
      .set: x: int = const 1;
      .use: print x; }";
    assert_same(text, &["true"], "5\n1\n", 0);
    assert_same(text, &["false"], "5\n", 2);
    assert_same("@main { print; print never; }", &[], "\n", 2);
}

#[test]
fn undef_may_be_copied_but_not_used() {
    let text = "@main(has: bool, use: bool) {
        x: int = undef;
        br has .set .join;
      .set: x: int = const 1;
      .join: y: int = id x; br use .use .end;
      .use: print y;
      .end: }";
    assert_same(text, &["true", "true"], "1\n", 0);
    assert_same(text, &["false", "false"], "", 0);
    assert_same(text, &["false", "true"], "", 2);
}

#[test]
fn running_off_the_end_still_fails() {
    let text = "@f(c: bool): bool { br c .end .no; .no: ret c; .end: }
        @main(c: bool) { r: bool = call @f c; print r; }";
    assert_same(text, &["false"], "false\n", 0);
    assert_same(text, &["true"], "", 2);
}

#[test]
fn a_variable_may_change_its_type() {
    let text = "@main(c: bool) {
        x: int = const 1; br c .set .use; .set: x: bool = not c; .use: print x; }";
    assert_same(text, &["true"], "false\n", 0);
    assert_same(text, &["false"], "1\n", 0);
}

#[test]
fn any_and_nullptr_are_written_back() {
    let text = "@same(x: any): any { ret x; }
      @main(c: bool, use: bool) {
        one: int = const 1; null: ptr<int> = const nullptr; p: ptr<any> = alloc one; store p null;
        u: int = undef; v: any = id u; x: any = const 2.0;
        br c .set .join;
      .set: x: any = const 2; v: any = id one;
      .join: store p x; y: any = load p; free p; y: any = call @same y; print y;
        br use .use .end;
      .use: n: int = add y v; print n;
      .end: }";
    assert_same(text, &["true", "true"], "2\n3\n", 0);
    assert_same(text, &["false", "false"], "2.00000000000000000\n", 0);
    assert_same(text, &["false", "true"], "2.00000000000000000\n", 2);
}

#[test]
fn names_from_json_stay_text_and_apart() {
    let text = r#"{"functions": [
        {"name": "a b", "instrs": [{"op": "print"}]},
        {"name": "a_b", "args": [{"name": "", "type": "int"}], "instrs": [{"op": "print", "args": [""]}]},
        {"name": "main", "instrs": [
            {"op": "const", "dest": "é", "type": "int", "value": 1},
            {"op": "const", "dest": "_", "type": "int", "value": 2},
            {"op": "const", "dest": "_.1", "type": "char", "value": "\\"},
            {"op": "const", "dest": "1; print _; #", "type": "char", "value": "'"},
            {"op": "jmp", "labels": ["x:"]}, {"label": "x;"}, {"op": "ret"}, {"label": "x:"},
            {"op": "call", "funcs": ["a b"]}, {"op": "call", "funcs": ["a_b"], "args": ["_"]},
            {"op": "print", "args": ["é", "_", "_.1", "1; print _; #"]},
            {"op": "jmp", "labels": ["x;"]}]}]}"#;
    assert_same(text, &[], "\n2\n1 2 \\ '\n", 0);
}
