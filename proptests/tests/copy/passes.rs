//! What inlining, promoting and simplifying achieve, and where they stop.

use sealant::basic::{self, Basic, Datum::Int, Op, Type};
use sealant::transform::{inline, promote_slots, simplify};
use sealant::{Builder, ErrorKind, Function, Module, Signature};
use sealant_proptests::on_small_stack;

use crate::{count, function, module};

fn size(function: &Function<Basic>) -> usize {
    function.blocks().flat_map(|it| function.insts(it)).count()
}

/// Functions `0` to `length`, each of which prints and then calls the next `calls` times.
fn chain(length: usize, calls: usize) -> Module<Basic> {
    let (mut module, mut b) = (Module::new(Basic), Builder::new(Basic, ""));
    for index in 0..=length {
        b.restart(&index.to_string());
        b.emit(Op::Print, []);
        let next = Signature::new(&(index + 1).to_string(), [], []);
        (0..calls).filter(|_| index < length).for_each(|_| _ = b.call(&next, []));
        b.ret([]);
        module.add(b.finish().unwrap()).unwrap();
    }
    module
}

#[test]
fn inlining_goes_from_the_leaves_up() {
    let mut module = chain(3, 2);
    assert_eq!(inline(&mut Builder::new(Basic, ""), &mut module, 100, |_| true).unwrap(), 6);
    let root = &module.functions()[0];
    assert_eq!((count(root, "print"), count(root, "call")), (15, 0));
}

#[test]
fn inlining_bounds_growth_and_needs_no_stack() {
    on_small_stack(|| {
        let mut module = chain(5000, 2);
        inline(&mut Builder::new(Basic, ""), &mut module, 20, |_| true).unwrap();
        let largest = module.functions().iter().map(size).max().unwrap();
        assert!((10..=24).contains(&largest), "{largest}");
    });
}

#[test]
fn recursion_is_unrolled_once() {
    let mut module = module("function @f() {\nentry.0:\nprint\ncall @f()\nreturn\n}");
    inline(&mut Builder::new(Basic, ""), &mut module, usize::MAX, |_| true).unwrap();
    assert_eq!((count(&module, "print"), count(&module, "call")), (2, 1));
}

#[test]
fn a_pass_that_fails_leaves_the_function() {
    let (mut module, mut b) = (chain(14, 2), Builder::new(Basic, ""));
    b.set_size_limit(5000);
    let error = inline(&mut b, &mut module, usize::MAX, |_| true).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    module.verify().unwrap();
    assert_eq!(size(&module.functions()[0]), 4);
}

#[test]
fn only_slots_that_keep_to_themselves_are_promoted() {
    let mut b = Builder::new(Basic, "f");
    let (n, flag) = (b.param("n", Type::Int), b.op(Op::Bool(true), []));
    let [plain, printed, mixed, pointed_to] = [(); 4].map(|()| b.op(Op::Cell, [n]));
    b.emit(Op::Print, [printed]);
    b.emit(Op::Store, [mixed, flag]);
    let pointer = b.op(Op::Cell, [pointed_to]);
    let address = b.op(Op::Load(Type::Ptr), [pointer]);
    let operands = [plain, address].map(|it| b.op(Op::Load(Type::Int), [it]));
    let sum = b.op(Op::Add, operands);
    b.ret([sum]);
    let mut f = b.finish().unwrap();

    assert_eq!([(); 3].map(|()| promote_slots(&mut b, &mut f).unwrap()), [2, 1, 0]);
    assert_eq!((count(&f, "cell"), count(&f, "load")), (2, 0));
    assert_eq!(basic::run(&f, &[Int(4)]).unwrap(), [Int(8)]);
}

#[test]
fn simplifying_follows_constants_through_phis_and_shares_ops() {
    let mut f = function(
        "function @f(%0: int) -> int {
        entry.0:
            %1: int = mul %0, %0
            %2: int = const 1
            %3: bool = eq %2, %2
            branch %3, a.1, join.2(%0)
        a.1:
            jump join.2(%2)
        join.2(%4: int):
            %5: int = mul %0, %4
            %6: int = mul %5, %0
            %7: int = add %1, %6
            return %7
        }",
    );
    let mut b = Builder::new(Basic, "");
    simplify(&mut b, &mut f).unwrap();
    assert_eq!((f.blocks().count(), size(&f)), (1, 3), "{f}");
    assert_eq!(basic::run(&f, &[Int(3)]).unwrap(), [Int(18)]);
    assert!(!b.is_folding());
}

#[test]
fn an_error_in_inlined_code_names_the_callee_and_the_line_that_built_it() {
    let mut b = Builder::new(Basic, "callee");
    b.set_span(1..2);
    let line = line!() + 1;
    b.unreachable();
    let callee = b.finish().unwrap();

    b.restart("caller");
    b.copy(&callee, [], |_, _| {});
    b.ret([]);
    let error = basic::run(&b.finish().unwrap(), &[]).unwrap_err();
    assert_eq!(error.location().unwrap().line(), line);
    let message = error.to_string();
    assert!(message.contains("in `callee`\n  inlined in "), "{message}");
}
