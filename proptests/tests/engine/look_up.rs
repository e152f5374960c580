//! What reads return before `finish`, which shows that the look-up's fast paths are taken.

use sealant::basic::{Basic, Op, Type};
use sealant::{Builder, ErrorKind, Unwritten};

#[test]
fn a_read_skips_any_number_of_closed_regions_within_a_few_steps() {
    let mut b = Builder::new(Basic, "f");
    b.set_lookup_budget(8);
    let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    let x = b.var("x", Type::Int);
    b.write(x, n);
    for _ in 0..200 {
        let repeat = b.begin_loop();
        b.break_unless(flag, &repeat);
        let (outer, inner) = (b.begin_if(flag), b.begin_if(flag));
        b.end_if(inner);
        b.end_if(outer);
        b.end_loop(repeat);
    }
    // A write in the other arm spoils the cache.
    let branch = b.begin_if(flag);
    let one = b.op(Op::Int(1), []);
    b.write(x, one);
    b.begin_else(&branch);
    assert_eq!(b.read(x), n);
}

#[test]
fn a_folded_phi_resolves_to_a_phi_that_no_read_has_returned() {
    let mut b = Builder::new(Basic, "f");
    let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    let x = b.var("x", Type::Int);
    b.write(x, n);
    let branch = b.begin_if(flag);
    let one = b.op(Op::Int(1), []);
    b.write(x, one);
    b.end_if(branch);
    let (join, next) = (b.current_block().unwrap(), b.block("next"));
    b.jump(next);
    b.switch_to(next);
    let early = b.read(x);
    b.seal(next);
    let merged = b.resolve(early);
    assert_ne!(merged, early);
    assert_eq!(b.read(x), merged);
    b.ret([early]);
    assert_eq!(b.finish().unwrap().params(join), [merged]);
}

#[test]
fn a_policy_comes_too_late_once_a_read_has_found_no_write() {
    let mut b = Builder::new(Basic, "f");
    let x = b.var("x", Type::Int);
    b.read(x);
    b.set_unwritten(x, Unwritten::Default(Op::Int(0)));
    assert_eq!(b.error().unwrap().kind(), ErrorKind::Misuse);
}

#[test]
fn arms_that_write_one_value_need_no_phi_even_before_finish() {
    let mut b = Builder::new(Basic, "f");
    let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    let x = b.var("x", Type::Int);
    let branch = b.begin_if(flag);
    b.write(x, n);
    b.begin_else(&branch);
    b.write(x, n);
    b.end_if(branch);
    assert_eq!(b.read(x), n);
}
