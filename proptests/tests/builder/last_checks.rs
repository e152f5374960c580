//! What a failed `finish` or `end_closure` leaves.

use sealant::basic::{Basic, Op, Type};
use sealant::{Builder, ErrorKind, Module, Signature};
use sealant_proptests::Steps;

/// Passes a phi of type 1, which folds to a value of type 0. Returns the line of the call.
fn pass_a_phi_that_folds(b: &mut Builder<Steps>, to: u8) -> u32 {
    let (param, x) = (b.param("p", 0), b.var("x", 1));
    b.write(x, param);
    let the_loop = b.begin_loop();
    let (phi, line) = (b.read(x), line!() + 1);
    b.call(&Signature::new("g", [to], []), [phi]);
    b.end_loop(the_loop);
    assert!(b.error().is_none());
    line
}

#[test]
fn calls_are_checked_again_after_a_phi_folds() {
    let mut b = Builder::new(Steps::default(), "f");
    let line = pass_a_phi_that_folds(&mut b, 2);
    let error = b.finish().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TypeMismatch);
    assert_eq!(error.location().unwrap().line(), line);

    b.restart("g");
    pass_a_phi_that_folds(&mut b, 1);
    assert_eq!(b.finish().unwrap().phi_count(), 0);
}

#[test]
fn a_fault_of_the_final_types_stops_the_builder_until_it_restarts() {
    let (mut b, mut module) =
        (Builder::new(Steps::default(), "outer"), Module::new(Steps::default()));
    let nested = b.begin_closure("inner");
    pass_a_phi_that_folds(&mut b, 2);
    b.end_closure(nested, &mut module);
    assert_eq!(b.take_error().unwrap().kind(), ErrorKind::TypeMismatch);
    assert!(b.to_string().starts_with("function @inner"));
    assert!(module.functions().is_empty());
    b.ret([]);
    assert!(b.finish().unwrap_err().message().contains("last checks"));

    b.restart("next");
    b.ret([]);
    b.finish().unwrap();
}

#[test]
fn any_other_fault_can_be_mended() {
    let mut b = Builder::new(Basic, "f");
    let (flag, x) = (b.param("flag", Type::Bool), b.var("x", Type::Int));
    let (arm, join) = (b.block("arm"), b.block("join"));
    b.branch(flag, arm, join);
    b.switch_to(join);
    let zero = b.op(Op::Int(0), []);
    b.write(x, zero);
    b.ret([zero]);
    let before = b.to_string();
    assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::Unterminated);
    b.take_error();
    assert_eq!(b.to_string(), before);
    b.switch_to(arm);
    b.jump(join);
    b.finish().unwrap().verify().unwrap();
}
