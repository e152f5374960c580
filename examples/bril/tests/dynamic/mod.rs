//! The type `any`, and the spellings of constants that the reference accepts.

use crate::{BINARY, RUN};

#[test]
fn a_variable_may_change_its_type() {
    let program = "@main(c: bool) {
        x: int = const 2; x: ptr<float> = alloc x; f: float = const 1.5; store x f;
        p: ptr<float> = id x; x: float = load x; free p;
        br c .keep .change; .change: x: bool = not c; .keep: print x;
        x: float = fadd x x; y = id x; print y;
    }";
    RUN.prints(program, &["true"], "1.50000000000000000\n3.00000000000000000\n");
    RUN.fails(program, &["false"], ":5:9: `x` holds true, which is not of type float");
}

#[test]
fn a_constant_of_type_any_is_what_it_looks_like() {
    let program = "@main {
        a: any = const 4; b: any = const 4.0; c: any = const true; d: any = const 1e1;
        e: any = const 'e'; print a b c d e; }";
    RUN.prints(program, &[], "4 4.00000000000000000 true 10.00000000000000000 e\n");
    RUN.fails(
        "@main { a: any = const nullptr; }",
        &[],
        ":1:24: `nullptr` is not a value of type any",
    );
}

#[test]
fn any_result_is_checked_only_where_its_use_runs() {
    for source in ["const 1", "id one", "add one one", "call @one", "load p", "get"] {
        let program = format!(
            "@one: int {{ one: int = const 1; ret one; }}
            @main(c: bool) {{ one: int = const 1; p: ptr<int> = alloc one; store p one; set x one;
            x: any = {source}; free p; n: int = div x x; print n; br c .wrong .end;
.wrong: b: bool = not x; .end: }}"
        );
        RUN.prints(&program, &["false"], "1\n");
        let folded = BINARY.invoke_on_text(&["run", "--fold"], &program, &["false"]);
        assert_eq!((folded.status, &*folded.stdout), (Some(0), "1\n"));
        let held = if source == "add one one" { 2 } else { 1 };
        let cause = format!(":4:9: `x` holds {held}, which is not of type bool");
        RUN.fails(&program, &["true"], &cause);
    }
}

#[test]
fn functions_take_and_return_any() {
    let with = |code: &str| {
        format!("@same(x: any): any {{ ret x; }} @main {{ t: bool = const true;\n{code} }}")
    };
    RUN.prints(
        &with("b: bool = call @same t; a: any = call @same b; print a b;"),
        &[],
        "true true\n",
    );
    RUN.fails(
        &with("n: int = call @same t;"),
        &[],
        ":2:1: `n` holds true, which is not of type int",
    );
    RUN.fails(
        "@f(x: any): int {\nret x; } @main { t: bool = const true; n: int = call @f t; }",
        &[],
        ":2:1: `x` holds true, which is not of type int",
    );
    RUN.fails("@main(x: any) {}", &["1"], ":1:1: `@main` cannot take `x` of type any");
}

#[test]
fn cells_hold_what_their_allocation_allows() {
    let with = |ty: &str, code: &str| {
        format!(
            "@main {{ one: int = const 1; two: int = const 2; t: bool = const true;
            a: ptr<{ty}> = alloc two; p: ptr<any> = id a; q: ptr<any> = ptradd p one;\n{code} free a; }}"
        )
    };
    let mixed = "store p t; store q two; b: bool = load p; n: int = load q; print b n;";
    RUN.prints(&with("any", mixed), &[], "true 2\n");
    RUN.fails(&with("int", mixed), &[], ":3:1: cannot store true in a cell of type int");
    RUN.prints(&with("int", "jmp .end; store p t; .end:"), &[], "");
    RUN.fails(
        &with("any", "store p t; n: int = load p;"),
        &[],
        ":3:12: the cell holds true, which is not of type int",
    );
    let nested = "store p a; r: ptr<ptr<any>> = load p; s: ptr<any> = load r; store q s;";
    RUN.prints(&with("ptr<any>", nested), &[], "");
}

#[test]
fn a_null_pointer_may_be_copied_but_not_followed() {
    let with = |code: &str| {
        format!("@main {{ one: int = const 1; p: ptr<int> = const nullptr;\n{code} }}")
    };
    let copies = "c: ptr<ptr<int>> = alloc one; store c p; q: ptr<int> = load c; free c; print q;";
    RUN.prints(&with(copies), &[], "nullptr\n");
    for code in ["x: int = load p;", "store p one;", "free p;"] {
        RUN.fails(&with(code), &[], ":2:1: the pointer is null");
    }
    RUN.fails(&with("n: int = const nullptr;"), &[], ":2:16: `nullptr` is not a value of type int");
}

#[test]
fn only_a_float_zero_has_a_sign() {
    let program = "@main { a: float = const -0; b: float = const -0.0; print a b; }";
    RUN.prints(program, &[], "0.00000000000000000 -0.00000000000000000\n");
}

fn json(ty: &str, value: &str) -> String {
    format!(
        r#"{{"functions": [{{"name": "f", "instrs": null}}, {{"name": "main", "args": null, "instrs": [
{{"value": {value}, "op": "const", "dest": "x", "type": {ty}, "args": null}},
{{"op": "print", "args": ["x"], "funcs": null, "labels": null}}]}}]}}"#
    )
}

#[test]
fn json_may_write_an_int_as_any_whole_number() {
    for (value, expected) in [
        ("5.0", 5),
        ("-0.0", 0),
        ("0.5e1", 5),
        ("-1E+3", -1000),
        ("500e-2", 5),
        ("9007199254740993.0", 9_007_199_254_740_993),
        ("-9223372036854775808.00", i64::MIN),
    ] {
        RUN.prints(&json(r#""int""#, value), &[], &format!("{expected}\n"));
    }
    for value in ["5.5", "5e-1", "1e19", "1e99999999999999999999", "true"] {
        let cause = format!(":2:11: `{value}` is not a value of type int");
        RUN.fails(&json(r#""int""#, value), &[], &cause);
    }
    RUN.prints(&json(r#""any""#, "5.0"), &[], "5.00000000000000000\n");
    RUN.prints(&json(r#"{"ptr": "any"}"#, "0"), &[], "nullptr\n");
}
