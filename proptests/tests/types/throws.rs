//! Resolving throws.

use sealant::control::Clause::{self, Catch, CatchAll};
use sealant::edit::Editor;
use sealant::passes::{Catches, Throws, resolve_throws};
use sealant::{Builder, Definition, Function, Inst, Kind, Signature, Value};

use crate::dynamic::*;

const A: Ty = obj(Class::A);
const B: Ty = obj(Class::B);

/// A constant object stands for a fresh allocation. Throwing a `C` has a visible effect.
impl Throws for Dynamic {
    fn catches(&self, function: &Function<Self>, exception: Value, handler: Ty) -> Catches {
        match constant(function, exception) {
            _ if function.ty(exception).is(handler) => Catches::Yes,
            Some(_) => Catches::No,
            None => Catches::Unknown,
        }
    }

    fn has_visible_effect(&self, function: &Function<Self>, throw: Inst) -> bool {
        function.ty(function.operands(throw)[0]) == obj(Class::C)
    }
}

fn constant(function: &Function<Dynamic>, value: Value) -> Option<Datum> {
    match function.definition(value)? {
        Definition::Result(inst, _) => match function.kind(inst) {
            Kind::Op(&Op::Const(datum)) => Some(datum),
            _ => None,
        },
        _ => None,
    }
}

fn resolve(b: &mut Builder<Dynamic>) -> (Function<Dynamic>, usize) {
    let mut function = b.finish().unwrap();
    let count = resolve_throws(&mut Editor::new(&mut function).unwrap()).unwrap();
    function.verify().unwrap();
    (function, count)
}

/// Throws a new object, or else one of unknown class, inside `regions`, the innermost first.
/// Gives the number of the handler that it comes to jump to, counting from the innermost.
fn handler_of(class: Option<Ty>, regions: &[&[Clause<Ty>]]) -> Option<i64> {
    let mut b = Builder::new(Dynamic, "f");
    b.returns([INT, OBJ]);
    let object = match class {
        Some(class) => b.op(Op::Const(Datum(class, 0)), []),
        None => b.param("object", OBJ),
    };
    let mut open: Vec<_> = regions.iter().rev().map(|it| b.begin_try(it.iter().copied())).collect();
    b.throw(object);
    let mut numbers = 0..;
    for clauses in regions {
        let region = open.pop().unwrap();
        for number in numbers.by_ref().take(clauses.len()) {
            let caught = b.begin_catch(&region);
            let number = b.op(int(number), []);
            b.ret([number, caught]);
        }
        b.end_try(region);
    }
    let before = b.to_string();
    let (function, count) = resolve(&mut b);

    let mut ends = function.blocks().map(|block| function.terminator(block).unwrap());
    if count == 0 {
        assert!(ends.any(|end| matches!(function.kind(end), Kind::Throw)), "{before}");
        return None;
    }
    let ends: Vec<Inst> = ends.filter(|&end| !matches!(function.kind(end), Kind::Jump)).collect();
    assert_eq!((ends.len(), function.phi_count()), (1, 0), "{function}");
    assert_eq!(function.operands(ends[0])[1], object);
    Some(constant(&function, function.operands(ends[0])[0]).unwrap().1)
}

#[test]
fn the_first_handler_that_is_sure_to_catch_wins() {
    assert_eq!(handler_of(Some(B), &[&[Catch(A), Catch(B)]]), Some(0));
}

#[test]
fn a_handler_that_is_sure_to_miss_is_passed() {
    assert_eq!(handler_of(Some(A), &[&[Catch(B), CatchAll]]), Some(1));
}

#[test]
fn an_outer_region_catches_what_the_inner_one_misses() {
    assert_eq!(handler_of(Some(A), &[&[Catch(B)], &[Catch(A)]]), Some(1));
}

#[test]
fn an_earlier_handler_that_might_catch_leaves_the_throw() {
    assert_eq!(handler_of(None, &[&[Catch(B), CatchAll]]), None);
    assert_eq!(handler_of(None, &[&[CatchAll]]), Some(0));
}

#[test]
fn no_match_leaves_the_throw() {
    assert_eq!(handler_of(Some(A), &[&[Catch(B)]]), None);
}

#[test]
fn the_dialect_may_veto() {
    assert_eq!(handler_of(Some(obj(Class::C)), &[&[CatchAll]]), None);
}

#[test]
fn a_rethrow_of_a_known_object_is_resolved_too() {
    let mut b = Builder::new(Dynamic, "f");
    let outer = b.begin_try([Catch(B), Catch(A)]);
    let inner = b.begin_try([CatchAll]);
    let object = b.op(Op::Const(Datum(A, 0)), []);
    b.throw(object);
    let caught = b.begin_catch(&inner);
    b.throw(caught);
    b.end_try(inner);
    b.begin_catch(&outer);
    b.begin_catch(&outer);
    b.end_try(outer);
    b.ret([]);
    assert_eq!(resolve(&mut b).1, 2);
}

#[test]
fn a_call_keeps_its_handler_and_its_own_values() {
    let mut b = Builder::new(Dynamic, "f");
    let x = b.var("x", INT);
    let region = b.begin_try([Catch(A)]);
    let one = b.op(int(1), []);
    b.write(x, one);
    b.call(&Signature::new("g", [], []), []);
    let two = b.op(int(2), []);
    b.write(x, two);
    let object = b.op(Op::Const(Datum(A, 0)), []);
    b.throw(object);
    b.begin_catch(&region);
    let (handler, seen) = (b.current_block().unwrap(), b.read(x));
    b.ret([seen]);
    b.end_try(region);

    let (function, count) = resolve(&mut b);
    let deliveries = function.incoming(handler).map(|edge| {
        let end = function.terminator(function.source(edge)).unwrap();
        (format!("{:?}", function.kind(end)), function.args(edge).to_vec())
    });
    let expected = [("Call(\"g\")".into(), vec![one]), ("Jump".into(), vec![two])];
    assert_eq!((count, &deliveries.collect::<Vec<_>>()[..]), (1, &expected[..]));
    // Nothing looks at the object, so it was made only to be thrown.
    assert!(!function.contains(object));
}

#[test]
fn a_dialect_that_allows_no_assertions_gets_none() {
    for is_known in [true, false] {
        let mut b = Builder::new(Dynamic, "f");
        let object = b.op(Op::Const(Datum(B, 0)), []);
        let (outer, inner) = (b.begin_try([Catch(B)]), b.begin_try([Catch(A)]));
        // The handler for `A` hides the class, unless it is passed by.
        b.throw(object);
        let widened = b.begin_catch(&inner);
        b.throw(if is_known { object } else { widened });
        b.end_try(inner);
        let caught = b.begin_catch(&outer);
        b.ret([caught]);
        b.end_try(outer);
        let (function, count) = resolve(&mut b);
        let mut insts = function.blocks().flat_map(|block| function.insts(block));
        assert!(!insts.any(|it| matches!(function.kind(it), Kind::Assert(_))), "{function}");
        assert_eq!(count, 2, "{function}");
    }
}
