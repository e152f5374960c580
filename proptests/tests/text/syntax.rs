//! Errors of syntax give the line, the column and the cause.

use sealant::{basic::Basic, text};

#[track_caller]
fn refuses(source: &str, expected: &str) {
    assert_eq!(text::parse(Basic, source).unwrap_err().to_string(), expected);
}

/// `line` is line 3, in the entry of a function with the parameter `%x.0`.
#[track_caller]
fn refuses_line(line: &str, expected: &str) {
    refuses(&format!("function @f(%x.0: int) {{\nentry.0:\n{line}\n}}"), expected);
}

#[test]
fn modules() {
    refuses("sealant 3", "1:9: this release reads versions 1 to 2 of the text form, not 3");
    refuses("sealant 0", "1:9: this release reads versions 1 to 2 of the text form, not 0");
    refuses("\n  define @f", "2:3: expected `function` or `import`, but found `define`");
    refuses("import @f()\nimport @f()", "2:1: the module already has a function named `f`");
    refuses(
        "import @f(int bool",
        "1:11: cannot read a type here: `int bool` is not `int`, `bool`, `float` or `ptr`",
    );
    refuses("import @f(int", "1:14: expected `,` or `)`, but the line ends");
}

#[test]
fn functions() {
    refuses("function @f()", "1:14: expected `{`, but the line ends");
    refuses("function @f() {\ne.0:\nreturn", "1:10: this function has no closing `}`");
    refuses(
        "function @f() {\ne.0:\nfunction @g() {\ne.0:\n}",
        "1:10: this function has no closing `}`",
    );
    refuses(
        "function @f() {\n}",
        "2:1: expected the entry block, such as `entry.0:`, but found `}`",
    );
    refuses(
        "function @f() {\nentry:\n}",
        "2:1: expected the entry block, such as `entry.0:`, but found `entry:`",
    );
    refuses(
        "function @f() {\ne.0(%0: int):\n}",
        "2:4: the entry's parameters go after `function @…`",
    );
    refuses("function @f() {\ne.0:\nreturn %1\n}", "3:8: value 1 is used, but no line defines it");
}

#[test]
fn instructions() {
    refuses_line("%1 = const 1", "3:4: expected `:` and the value's type, but found `=`");
    refuses_line("%1: int = frob %x.0", "3:11: cannot read an op here: there is no op `frob`");
    refuses_line("%1: int =", "3:10: expected an op, but the line ends");
    refuses_line("print %x.0 %x.0", "3:12: expected the end of the line, but found `%x.0`");
    refuses_line("switch %x.0, b.1, case one: b.1", "3:24: expected a number, but found `one:`");
    refuses_line("return #1", "3:10: expected `..`, but the line ends");
    refuses_line(
        "%y.1: int = undefined",
        "3:1: `undefined` defines one value, with no name or span",
    );
}

#[test]
fn names_and_numbers() {
    refuses_line(
        "return %x",
        "3:8: expected a numbered value, such as `%1` or `%x.1`, but found `%x`",
    );
    refuses_line("jump exit", "3:6: expected a numbered block, such as `exit.1`, but found `exit`");
    refuses_line("return %y.0", "3:8: number 0 has the name \"x\" on line 1");
    refuses_line("return %4294967296", "3:9: the number must fit in u32");
    refuses_line("call @\"f()", "3:7: the line ends before this string does");
    refuses_line(
        r#"call @"é\q"()"#,
        r#"3:9: expected one of the escapes \" \\ \n \t \u{…}, but found `\q"()`"#,
    );
}

#[test]
fn hidden_characters_are_spelled_out() {
    refuses_line(
        "\u{a0}not\u{1b}",
        r"3:1: cannot read an op here: there is no op `\u{a0}not\u{1b}`",
    );
}

#[test]
fn the_largest_numbers_cost_no_memory() {
    let source = "function @f(%4294967295: int) {\nentry.4294967295:\n    return\n}";
    assert_eq!(text::parse(Basic, source).unwrap().functions()[0].to_string(), source);
}

#[test]
fn names_with_combining_marks_and_joiners_need_no_quotes() {
    for name in ["संख्या", "cafe\u{301}", "ชื่อ", "எண்", "نام\u{200c}ها"]
    {
        let source = format!("function @{name}(%{name}.0: int) {{\n{name}.0:\n    return\n}}");
        let module = text::parse(Basic, &source).unwrap();
        let function = &module.functions()[0];
        assert_eq!((function.name(), function.to_string()), (name, source));
    }
    refuses("import @\u{301}a()", r"1:9: expected a name, but found `\u{301}a()`");
    refuses("import @a\u{202e}()", r"1:10: expected `(`, but found `\u{202e}()`");
    refuses("import @a→()", "1:10: expected `(`, but found `→()`");
}

#[test]
fn a_nan_keeps_its_bits() {
    use sealant::basic::{self, Datum};

    for (spelling, bits) in [
        ("NaN", 0x7ff8_0000_0000_0000),
        ("NaN(0xfff8000000000000)", 0xfff8_0000_0000_0000),
        ("NaN(0x7ff800000000002a)", 0x7ff8_0000_0000_002a),
        ("NaN(0x7ff0000000000001)", 0x7ff0_0000_0000_0001_u64),
    ] {
        let body = format!("    %0: float = const {spelling}\n    return %0");
        let source = format!("function @f() -> float {{\nentry.0:\n{body}\n}}");
        let module = text::parse(Basic, &source).unwrap();
        let function = &module.functions()[0];
        let results = basic::run(function, &[]).unwrap();
        assert!(matches!(results[..], [Datum::Float(it)] if it.to_bits() == bits), "{spelling}");
        assert_eq!(function.to_string(), source);
    }
    let expected = "3:13: cannot read an op here: 0x1 is not the bits of a NaN";
    refuses_line("%1: float = const NaN(0x1)", expected);
}
