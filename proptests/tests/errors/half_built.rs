//! Printing a function before it is finished.

use proptest::prelude::*;
use proptest::sample::Index;
use sealant::basic::{Basic, Op, Type};
use sealant::{Builder, ErrorKind, Unwritten, text};
use sealant_proptests::{Order, assert_behaves, build, programs};

#[test]
fn phis_are_incomplete_until_the_seal() {
    let mut b = Builder::new(Basic, "count");
    let n = b.param("n", Type::Int);
    let [i, limit] = ["i", "limit"].map(|name| b.var(name, Type::Int));
    let [header, exit] = ["loop", "exit"].map(|name| b.block(name));
    b.write(i, n);
    b.write(limit, n);
    b.jump(header);
    b.switch_to(header);
    let (now, end) = (b.read(i), b.read(limit));
    let next = b.op(Op::Add, [now, now]);
    b.write(i, next);
    let more = b.op(Op::Lt, [next, end]);
    b.branch(more, header, exit);
    let unsealed = "\
function @count(%n.0: int) {
entry.0:
    jump loop.1

loop.1(%i.1: int, %limit.2: int): ; current, unsealed, %i.1 is incomplete, %limit.2 is incomplete
    %i.3: int = add %i.1, %i.1
    %4: bool = lt %i.3, %limit.2
    branch %4, loop.1, exit.2

exit.2: ; not begun, unsealed
}
; variables in loop.1:
;   i = %i.3
;   limit = %limit.2";
    assert_eq!(b.to_string(), unsealed);

    b.seal(header);
    b.seal(exit);
    b.switch_to(exit);
    b.var("spare", Type::Bool);
    let sealed = "\
function @count(%n.0: int) {
entry.0:
    jump loop.1(%n.0)

loop.1(%i.1: int):
    %i.3: int = add %i.1, %i.1
    %4: bool = lt %i.3, %n.0
    branch %4, loop.1(%i.3), exit.2

exit.2: ; current
}
; variables in exit.2:
;   i = %i.3
;   limit = %n.0
;   spare is undefined";
    assert_eq!(b.to_string(), sealed);

    b.ret([]);
    b.finish().unwrap();
    assert_eq!(b.to_string(), "; the function is finished");
}

proptest! {
    #![proptest_config(sealant_proptests::config(150))]

    /// Only terminators may be missing: every value that is shown is defined before its uses.
    #[test]
    fn any_stage_prints_as_text_that_parses(program in programs(12), seed: u64, stage: Index) {
        let (mut b, mut order) = (Builder::new(Basic, "f"), Order::random(&program, seed));
        order.steps.truncate(stage.index(order.steps.len() + 1));
        build(&mut b, &program, &order, |_| Unwritten::Error);
        for _before_and_after_finish in 0..2 {
            if let Err(report) = text::parse(Basic, &b.to_string())?.verify() {
                let is_due = |kind| matches!(kind, ErrorKind::Unterminated | ErrorKind::CountMismatch);
                prop_assert!(report.errors().iter().all(|it| is_due(it.kind())), "{}", report);
            }
            _ = b.finish();
        }
    }

    #[test]
    fn a_sealed_function_prints_as_text_that_runs(program in programs(12), seed: u64) {
        let (mut b, order) = (Builder::new(Basic, "f"), Order::random(&program, seed));
        for block in build(&mut b, &program, &order, |index| Unwritten::Default(Op::Int(index))) {
            b.seal(block);
            b.take_error(); // The order may have sealed it already.
        }
        assert_behaves(&program, &text::parse(Basic, &b.to_string())?.functions()[0]);
    }
}
