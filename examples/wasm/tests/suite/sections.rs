//! Which sections survive.

use crate::rewrite;

#[track_caller]
fn check(before: &str, after: &str) {
    assert_eq!(rewrite(&wat::parse_str(before).unwrap()), wat::parse_str(after).unwrap());
}

#[test]
fn sections_that_still_hold_keep_their_bytes_and_order() {
    let text = r#"(module
        (@custom "dylink.0" (before first) "\01\04\00\00\00\00")
        (@custom "licence" (after func) "MIT")
        (@custom "producers" "\00")
        (import "host" "log" (func $log))
        (table 1 funcref) (memory 1) (global $g i32 (i32.const 7))
        (export "main" (func $main)) (start $main) (elem (i32.const 0) $log) (data $d "text")
        (func $main data.drop $d))"#;
    check(text, text);
}

#[test]
fn sections_about_the_old_code_are_dropped() {
    let stale = [
        ".debug_info",
        ".debug_line",
        "external_debug_info",
        "sourceMappingURL",
        "build_id",
        "metadata.code.branch_hint",
        "reloc.CODE",
        "linking",
    ];
    for name in stale {
        check(&format!(r#"(module (@custom "{name}" "\00") (func))"#), "(module (func))");
    }
}

#[test]
fn a_name_that_only_begins_like_a_known_one_is_unknown() {
    let unknown = [
        "linking_notes",
        "build_identity",
        "sourceMappingURLs",
        "external_debug_info.txt",
        "names",
        "relocations",
        "metadata.codec",
        ".debugger",
    ];
    for name in unknown {
        let text = format!(r#"(module (func) (@custom "{name}" "data"))"#);
        check(&text, &text);
    }
}

#[test]
fn locals_and_labels_lose_their_names() {
    check(
        "(module $m (func $f (param $x i32) (block $label)))",
        "(module $m (func $f (param i32)))",
    );
}

#[test]
fn a_malformed_name_section_is_dropped() {
    check(r#"(module (func) (@custom "name" "\01\7f"))"#, "(module (func))");
}
