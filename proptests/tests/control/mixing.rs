//! The helpers beside a front-end's own blocks and terminators.

use sealant::basic::{self, Basic, Datum::Bool, Datum::Int, Op, Type};
use sealant::{Builder, Merge};

#[test]
fn an_arm_may_end_in_a_goto() {
    // x = 1; if c { goto done } x = 2; done: return x
    let mut b = Builder::new(Basic, "f");
    let (c, x, done) = (
        b.param("c", Type::Bool),
        b.var("x", Type::Int),
        b.block("done"),
    );
    let [one, two] = [1, 2].map(|int| b.op(Op::Int(int), []));
    b.write(x, one);
    let branch = b.begin_if(c);
    b.jump(done);
    b.end_if(branch);
    b.write(x, two);
    b.jump(done);
    b.switch_to(done);
    let result = b.read(x);
    b.ret([result]);
    let function = b.finish().unwrap();
    assert_eq!(basic::run(&function, &[Bool(true)]).unwrap(), [Int(1)]);
    assert_eq!(basic::run(&function, &[Bool(false)]).unwrap(), [Int(2)]);
}

#[test]
fn a_construct_declared_by_hand_may_begin_a_loop() {
    let mut b = Builder::new(Basic, "f");
    let (c, then, join) = (b.param("c", Type::Bool), b.block("then"), b.block("join"));
    let the_loop = b.begin_loop();
    b.declare_merge(Merge {
        block: join,
        continue_target: None,
    });
    b.branch(c, then, join);
    b.switch_to(then);
    b.break_from(&the_loop);
    b.switch_to(join);
    b.end_loop(the_loop);
    b.ret([]);
    b.finish().unwrap().verify_structured().unwrap();
}
