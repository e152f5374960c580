//! A promoted stack slot becomes a tracked variable, if its dialect asks for that.

use sealant::basic::{Basic, Op, Type};
use sealant::transform::{SlotOp, StackSlots, promote_slots};
use sealant::{Builder, Dialect};

use crate::insts;

#[derive(Clone)]
struct Debugged;

impl Dialect for Debugged {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        Basic.check(op, operands, results)
    }
}

impl StackSlots for Debugged {
    fn slot_op(&self, op: &Op) -> Option<SlotOp> {
        Basic.slot_op(op)
    }

    fn is_tracked(&self, _: &Op) -> bool {
        true
    }
}

#[test]
fn a_slot_keeps_its_name_and_span_and_follows_its_stores() {
    let mut b = Builder::new(Debugged, "f");
    let (n, address) = (b.param("n", Type::Int), b.var("x", Type::Ptr));
    b.set_span(4..5);
    let slot = b.op(Op::Cell, [n]);
    b.write(address, slot);
    b.set_span(6..7);
    let square = b.op(Op::Mul, [n, n]);
    b.emit(Op::Store, [slot, square]);
    b.ret([]);
    let mut function = b.finish().unwrap();
    promote_slots(&mut b, &mut function).unwrap();

    let x = function.source_vars().next().unwrap();
    let declared = function.declaration(x);
    assert_eq!((declared.name, declared.ty, declared.span), ("x", Type::Int, Some((4..5).into())));
    let (locations, insts) = (function.locations(), insts(&function));
    let expected =
        [function.params(function.entry()).first().copied(), function.results(insts[0]).next()];
    assert!(insts.iter().map(|&it| locations.value(x, it)).eq(expected));
}
