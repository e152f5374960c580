//! What a copy brings besides its code: debug records, stack slots, and types that must not narrow.

use sealant::basic::{self, Basic, Machine, Op, Type};
use sealant::control::Clause;
use sealant::interpret::{Interpreter, Outcome};
use sealant::transform::{inline, promote_slots, simplify};
use sealant::types::{Fold, Lattice};
use sealant::{Builder, Dialect, ErrorKind, Function, Kind, Module, Signature};

use crate::module;

/// Functions `0` to `levels`, each of which tracks a variable and calls the one before twice. The
/// first adds if `has_code`.
fn doubling(levels: usize, has_code: bool) -> Module<Basic> {
    let (mut b, mut module) = (Builder::new(Basic, ""), Module::new(Basic));
    for level in 0..=levels {
        b.restart(&level.to_string());
        b.set_span(0..1);
        let (mut value, var) = (b.param("p", Type::Int), b.var("x", Type::Int));
        b.track(var);
        b.write(var, value);
        for _ in 0..if level == 0 { 0 } else { 2 } {
            value = b
                .call(&module.signature(&(level - 1).to_string()).unwrap(), [value])
                .next()
                .unwrap();
        }
        if level == 0 && has_code {
            value = b.op(Op::Add, [value, value]);
        }
        b.ret([value]);
        module.add(b.finish().unwrap()).unwrap();
    }
    module
}

#[test]
fn the_records_of_a_call_go_if_it_leaves_no_code() {
    let mut module = doubling(40, false);
    assert_eq!(inline(&mut Builder::new(Basic, ""), &mut module, 1000, |_| true).unwrap(), 80);
    for f in module.functions() {
        assert_eq!((f.inlined_calls().len(), f.source_vars().len()), (0, 1));
        let var = f.source_vars().next().unwrap();
        let held = f.locations().value(var, f.terminator(f.entry()).unwrap());
        assert_eq!(held, Some(f.params(f.entry())[0]));
    }
}

#[test]
fn the_records_of_a_call_stay_with_its_code() {
    let mut module = doubling(2, true);
    inline(&mut Builder::new(Basic, ""), &mut module, 1000, |_| true).unwrap();
    let f = module.function("2").unwrap();
    assert_eq!((f.inlined_calls().len(), f.source_vars().len()), (6, 7));
}

#[test]
fn pruning_renumbers_what_stays() {
    let source = |first: &str, [call, var]: [usize; 2], mark: &str| {
        format!(
            "function @f(%0: int) {{\n{first}#inlined kept.{call} #3..4\n{}#variable y.{var}: int #in kept.{call}
            entry.0:\n{mark}#set y.{var} = %0\nprint #5..6 #in kept.{call}\nreturn\n}}",
            if var == 0 { "" } else { "#variable x.0: int #in gone.0\n" },
        )
    };
    let mut f = crate::function(&source("#inlined gone.0 #1..2\n", [1, 1], "#set x.0 = %0\n"));
    f.prune_inlined_calls();
    assert_eq!(f.to_string(), crate::function(&source("", [0, 0], "")).to_string());
}

#[test]
fn the_budget_counts_the_records_that_a_callee_brings() {
    let count = |variables| {
        let (mut b, mut module) = (Builder::new(Basic, "g"), Module::new(Basic));
        for _ in 0..variables {
            let var = b.var("x", Type::Int);
            b.track(var);
        }
        b.emit(Op::Print, []);
        b.ret([]);
        module.add(b.finish().unwrap()).unwrap();
        b.restart("f");
        (0..10).for_each(|_| _ = b.call(&Signature::new("g", [], []), []));
        b.ret([]);
        module.add(b.finish().unwrap()).unwrap();
        inline(&mut b, &mut module, 20, |_| true).unwrap()
    };
    assert_eq!([0, 32, 160, 1000].map(count), [10, 10, 2, 0]);
}

/// Inlines `g` into a loop of three turns, which adds up what `use_result` makes of `%5` as `%6`.
/// Returns how many cells are then made in the loop.
fn cells_in_loop(g: &str, use_result: &str) -> usize {
    let ty = if g.contains("-> ptr") { "ptr" } else { "int" };
    let mut module = module(&format!(
        "import @bump(ptr)
        function @set(%0: ptr, %1: int) {{\nentry.0:\nstore %0, %1\nreturn\n}}
        function @stash(%0: ptr, %1: ptr) {{\nentry.0:\nstore %0, %1\nreturn\n}}
        function @g(%0: int, %1: ptr) {g}
        function @f() -> int {{
        entry.0:
            %0: int = const 3
            %1: ptr = cell %0
            %2: ptr = cell %1
            jump loop.1(%0, %0)
        loop.1(%3: int, %4: int):
            %9: ptr = load ptr %2
            %5: {ty} = call @g(%3, %2)
            {use_result}
            %7: int = add %4, %6
            %10: int = const 1
            %8: int = sub %3, %10
            %11: bool = lt %8, %10
            branch %11, end.2, loop.1(%8, %7)
        end.2:
            return %7
        }}"
    ));
    let run = |module: &Module<Basic>| -> Outcome<basic::Datum> {
        let mut interpreter = Interpreter::new(Machine::default());
        interpreter.define("bump", |_, _| Ok(Vec::new()));
        interpreter.call(module, "f", &[]).unwrap()
    };
    let (expected, mut b) = (run(&module), Builder::new(Basic, ""));
    assert_eq!(inline(&mut b, &mut module, 100, |call| call.callee.name() == "g").unwrap(), 1);
    assert_eq!(run(&module), expected);
    let f = module.function_mut("f").unwrap();
    let insts = f.blocks().skip(1).flat_map(|it| f.insts(it));
    let count = insts.filter(|&it| matches!(f.kind(it), Kind::Op(Op::Cell))).count();
    promote_slots(&mut b, f).unwrap();
    assert_eq!(run(&module), expected);
    count
}

#[test]
fn a_callees_slot_is_made_in_the_entry_and_is_fresh_at_each_call() {
    for lend in ["", "call @bump(%2)", "call @set(%2, %4)"] {
        let g = format!(
            "-> int {{\nentry.0:\n%2: ptr = cell %0\n%3: int = load int %2\n%4: int = add %3, %3\nstore %2, %4\n{lend}\nreturn %3\n}}"
        );
        assert_eq!(cells_in_loop(&g, "%6: int = add %5, %5"), 0);
    }
}

#[test]
fn a_cell_that_outlives_its_frame_is_still_made_at_each_call() {
    let reads_the_last_turns = "%6: int = load int %9";
    for keep in ["store %1, %2", "call @stash(%1, %2)"] {
        let g = format!("-> int {{\nentry.0:\n%2: ptr = cell %0\n{keep}\nreturn %0\n}}");
        assert_eq!(cells_in_loop(&g, reads_the_last_turns), 1);
    }
    let returns_it = "-> ptr {\nentry.0:\n%2: ptr = cell %0\nreturn %2\n}";
    assert_eq!(cells_in_loop(returns_it, &format!("store %2, %5\n{reads_the_last_turns}")), 1);
}

/// An `Int` is boxed implicitly where an `Any` is expected, but `Unbox` takes only a real `Any`.
#[derive(Clone)]
struct Boxes;
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Ty {
    Int,
    Any,
}
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum BoxOp {
    Unbox,
    Key(i64),
}
use BoxOp::{Key, Unbox};

impl Dialect for Boxes {
    type Op = BoxOp;
    type Type = Ty;

    fn check(&self, op: &BoxOp, operands: &[Ty], results: &mut Vec<Ty>) -> Result<(), String> {
        results.push(Ty::Int);
        if *op != Unbox || operands == [Ty::Any] { Ok(()) } else { Err("not boxed".into()) }
    }

    fn assignable(&self, _: Ty, to: Ty) -> bool {
        to == Ty::Any
    }

    fn exception_type(&self) -> Option<Ty> {
        Some(Ty::Any)
    }

    fn selector(&self, key: i64) -> Option<BoxOp> {
        Some(Key(key))
    }
}

impl Fold for Boxes {}

impl Lattice for Boxes {
    fn top(&self) -> Ty {
        Ty::Any
    }

    fn join(&self, a: Ty, b: Ty) -> Ty {
        if a == b { a } else { Ty::Any }
    }

    fn meet(&self, a: Ty, b: Ty) -> Option<Ty> {
        Some(if a == b { a } else { Ty::Int })
    }

    fn result_count(&self, _: &BoxOp) -> usize {
        1
    }
}

#[test]
fn narrower_results_leave_nested_loops_with_and_without_inference() {
    let mut b = Builder::new(Boxes, "g");
    b.returns([Ty::Any]);
    let n = b.param("n", Ty::Int);
    for the_loop in [b.begin_loop(), b.begin_loop()].into_iter().rev() {
        let test = b.begin_if(n);
        b.ret([n]);
        b.end_if(test);
        b.break_unless(n, &the_loop);
        b.end_loop(the_loop);
    }
    b.ret([n]);
    let g = b.finish().unwrap();
    for infers in [false, true] {
        b.restart("f");
        if infers {
            b.enable_inference();
        }
        let n = b.param("n", Ty::Int);
        let results = b.copy(&g, [n], |_, _| {}).results;
        if !infers {
            b.op(Unbox, &results);
        }
        b.ret(results);
        let f = b.finish().unwrap();
        f.verify().and(f.verify_structured()).unwrap();
    }
}

/// Builds `g(n)` and `f(n)`, inlines the one into the other, and copies the result twice more.
fn assert_inlines(
    g: fn(&mut Builder<Boxes>, sealant::Value),
    f: fn(&mut Builder<Boxes>, sealant::Value),
) {
    let (mut b, mut module) = (Builder::new(Boxes, ""), Module::new(Boxes));
    for (name, build) in [("g", g), ("f", f)] {
        b.restart(name);
        b.returns([Ty::Int]);
        let n = b.param("n", Ty::Int);
        build(&mut b, n);
        module.add(b.finish().unwrap()).unwrap();
    }
    module.verify().unwrap();
    assert_eq!(inline(&mut b, &mut module, 100, |_| true).unwrap(), 1);
    for _ in 0..2 {
        module.verify().unwrap();
        simplify(&mut b, module.function_mut("f").unwrap()).unwrap();
    }
}

#[test]
fn a_result_keeps_the_type_that_its_call_gave_it() {
    assert_inlines(
        |b, n| b.ret([n]),
        |b, n| {
            let boxed = b.call(&Signature::new("g", [Ty::Int], [Ty::Any]), [n]).next().unwrap();
            let int = b.op(Unbox, [boxed]);
            b.ret([int]);
        },
    );
}

#[test]
fn a_caught_exception_keeps_its_type() {
    assert_inlines(
        |b, n| b.throw(n),
        |b, n| {
            let region = b.begin_try([Clause::CatchAll]);
            b.call(&Signature::new("g", [Ty::Int], [Ty::Int]), [n]);
            let exception = b.begin_catch(&region);
            let int = b.op(Unbox, [exception]);
            b.ret([int]);
            b.end_try(region);
            b.ret([n]);
        },
    );
}

#[test]
fn a_function_under_another_name_is_reported_and_breaks_no_pass() {
    for name in ["h", "g"] {
        let mut module =
            module("function @g() {\nentry.0:\nreturn\n}\nfunction @f() {\nentry.0:\nreturn\n}");
        let other: Function<Basic> =
            crate::function(&format!("function @{name}() {{\nentry.0:\ncall @g()\nreturn\n}}"));
        *module.function_mut("f").unwrap() = other;
        assert_eq!(module.verify().unwrap_err().errors()[0].kind(), ErrorKind::Misuse);
        assert_eq!(inline(&mut Builder::new(Basic, ""), &mut module, 10, |_| true).unwrap(), 1);
    }
}
