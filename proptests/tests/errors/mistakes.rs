//! The wording of the builder's errors, and the lines that they blame.

use sealant::basic::{Basic, Op, Type};
use sealant::{Builder, ErrorKind::*, dot::Dot};
use sealant_proptests::Example;

/// Puts the code on each line that `message` names in place of the file and line.
fn quote_lines(message: &str) -> String {
    let source: Vec<&str> = include_str!("../../../examples/mistakes.rs").lines().collect();
    let quote = |word: &str| match word.split_once("mistakes.rs:") {
        Some((_, line)) => format!("«{}»", source[line.parse::<usize>().unwrap() - 1].trim()),
        None => word.into(),
    };
    let quote_in = |line: &str| line.split(' ').map(quote).collect::<Vec<_>>().join(" ") + "\n";
    message.lines().map(quote_in).collect()
}

#[test]
fn each_mistake_is_worded_as_in_the_snapshot() {
    let found = quote_lines(Example::build("mistakes").output(&[]).trim_end());
    assert!(found.lines().eq(include_str!("mistakes.txt").lines()), "\n{found}");
}

#[test]
fn a_target_that_is_never_filled_is_blamed_on_its_edge() {
    let mut b = Builder::new(Basic, "f");
    let exit = b.block("exit");
    b.jump(exit);
    let error = b.finish().unwrap_err();
    assert_eq!(error.location().unwrap().line(), line!() - 2);
    assert_eq!(
        (error.kind(), error.message()),
        (Unterminated, "this edge enters exit.1, which is never filled")
    );
}

#[test]
fn outer_handles_are_refused_even_if_the_closure_has_their_indices() {
    let handles =
        |b: &mut Builder<Basic>| (b.param("n", Type::Int), b.var("x", Type::Int), b.block("next"));
    let (value, var, block) = handles(&mut Builder::new(Basic, "outer"));
    let mut b = Builder::new(Basic, "closure");
    let (own_value, own_var, _) = handles(&mut b);
    let mut assert_refused = |line: u32, noun: &str, call: &dyn Fn(&mut Builder<Basic>)| {
        call(&mut b);
        let error = b.take_error().unwrap();
        assert_eq!((error.kind(), error.location().unwrap().line()), (ForeignHandle, line));
        assert_eq!(
            error.message(),
            format!("{noun} belongs to another function, not to `closure`")
        );
    };
    assert_refused(line!(), "value %0", &|b| b.write(own_var, value));
    assert_refused(line!(), "variable var.0", &|b| b.write(var, own_value));
    assert_refused(line!(), "variable var.0", &|b| _ = b.read(var));
    assert_refused(line!(), "block block.1", &|b| b.jump(block));
}

#[test]
fn a_rejected_edge_is_drawn_dashed() {
    let mut b = Builder::new(Basic, "f");
    let flag = b.param("flag", Type::Bool);
    let [fast, slow, done] = ["fast", "slow", "done"].map(|name| b.block(name));
    b.branch(flag, fast, slow);
    b.switch_to(fast);
    let one = b.op(Op::Int(1), []);
    b.jump(done);
    b.switch_to(done);
    b.ret([one]);
    b.switch_to(slow);
    b.jump(done);
    b.finish().unwrap_err();
    let picture = Dot::builder(&b).to_string();
    let dashed: Vec<&str> = picture.lines().filter(|it| it.contains("dashed")).collect();
    assert!(matches!(dashed[..], [arrow] if arrow.contains("f0b2 -> f0b3")), "{picture}");
}
