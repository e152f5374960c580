//! Functions of extreme shapes, and the stack code that comes out of small ones.

use std::thread;

use crate::{rewrite, run_exports};

/// Rewrites a function on a small stack, and compares its result with the original's.
fn check_behaviour(body: &str) {
    let text =
        format!(r#"(module (func (export "f") (result i32) (local $x i32) {body} local.get $x))"#);
    let before = wat::parse_str(text).unwrap();
    let expected = run_exports(&before);
    let small_stack = thread::Builder::new().stack_size(1 << 20);
    let after = small_stack.spawn(move || rewrite(&before)).unwrap().join().unwrap();
    assert_eq!(run_exports(&after), expected);
}

const BUMP: &str = "(local.set $x (i32.add (local.get $x) (i32.const 1)))";

#[test]
fn deep_nests() {
    let level = "local.get $x if loop local.get $x i32.eqz br_if 0 ";
    check_behaviour(&format!(
        "{BUMP} {} {BUMP} {}",
        level.repeat(50_000),
        "end end ".repeat(50_000)
    ));
}

#[test]
fn a_deep_expression_needs_no_locals() {
    let (push, combine) = ("i32.const 3 ".repeat(60_000), "i32.mul ".repeat(59_999));
    let text = format!("(module (func (result i32) {push} {combine}))");
    let module = wat::parse_str(text).unwrap();
    assert!(rewrite(&module) == module);
}

#[test]
fn a_wide_table() {
    let labels: String = (0..10_000).map(|depth| format!("{depth} ")).collect();
    let (open, close) = ("block ".repeat(10_000), format!("end {BUMP} ").repeat(10_000));
    check_behaviour(&format!("{open} i32.const 1234 br_table {labels} {close}"));
}

#[test]
fn more_values_than_a_function_may_have_locals() {
    check_behaviour(&format!("{BUMP} {}", "(local.set $x (i32.add (local.get $x) (local.get $x))) i32.const 1 local.get $x i32.add local.set $x ".repeat(51_000)));
}

#[track_caller]
fn check_code(before: &str, after: &str) {
    let module = |body| {
        let text = format!(
            "(module (memory 1) (func (result i32 i32) unreachable) (func (param i32) (result i32) {body}))"
        );
        wat::parse_str(text).unwrap()
    };
    assert_eq!(rewrite(&module(before)), module(after));
}

#[test]
fn temporaries_go_back_on_the_stack() {
    check_code(
        "(local i32 i32) (local.set 1 (i32.load (local.get 0))) (local.set 2 (i32.const 5))
         (i32.add (local.get 1) (local.get 2))",
        "(i32.add (i32.load (local.get 0)) (i32.const 5))",
    );
}

#[test]
fn the_last_of_many_locals_is_the_zero_of_its_own_function() {
    let locals = " i64".repeat(49_998);
    let function = |ty| format!("(func (result {ty}) (local{locals} {ty}) local.get 49998)");
    let before = wat::parse_str(function("f32") + &function("i32")).unwrap();
    let after = "(func (result f32) f32.const 0) (func (result i32) i32.const 0)";
    assert_eq!(rewrite(&before), wat::parse_str(after).unwrap());
}

#[test]
fn a_loaded_value_waits_on_the_stack_beneath_a_store() {
    check_code(
        "(local i32) (local.set 1 (i32.load (local.get 0))) (i32.store (local.get 0) (i32.const 1)) local.get 1",
        "(i32.load (local.get 0)) (i32.store (local.get 0) (i32.const 1))",
    );
}

#[test]
fn several_results_stay_on_the_stack() {
    check_code(
        "(local i32) call 0 local.set 0 local.set 1 (i32.sub (local.get 1) (local.get 0))",
        "(local i32) call 0 i32.sub",
    );
}

#[test]
fn a_phi_that_only_dead_code_reads() {
    check_behaviour(&format!(
        "(if (local.get $x) (then {BUMP})) (block (return (i32.const 7))) {BUMP}"
    ));
}

#[test]
fn only_a_fresh_local_goes_without_its_zero() {
    let fresh = "(local i32) (if (local.get 0) (then (local.set 1 (i32.const 5))))
        (i32.add (local.get 1) (local.get 0))";
    check_code(fresh, fresh);
    let parameter = "(local.set 0 (i32.const 0)) (if (memory.size) (then (local.set 0 (i32.const 5)))) local.get 0";
    check_code(parameter, parameter);
}
