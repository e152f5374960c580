//! What `inline` and `simplify` make of particular constructs.

use sealant::basic::{self, Basic, Datum::Bool, Datum::Int, Op, Type};
use sealant::transform::{inline, promote_slots, simplify};
use sealant::{Builder, Dialect, Function, Kind, Module, text};
use sealant_proptests::all_features::{INT, Sets};
use sealant_proptests::lang;

use crate::graph::Graph;
use crate::shader::{Shader, convert, simplify_as_shader};

/// A function with this graph. Each block in `printing` prints its number, and each in `calling`
/// calls `g`. The branches of the blocks in `constant` are on `false`.
#[derive(Default)]
struct Sketch<'a> {
    graph: &'a str,
    printing: &'a [usize],
    calling: &'a [usize],
    constant: &'a [usize],
}

impl Sketch<'_> {
    fn function(&self, name: &str) -> Function<Basic> {
        let mut text =
            Graph::from_shorthand(self.graph).to_string().replace("@f", &format!("@{name}"));
        let mut insert = |block: usize, code: &str| {
            let label = text.find(&format!("\nb.{block}:")).unwrap();
            let start = label + 2 + text[label + 1..].find('\n').unwrap();
            text.insert_str(start, code);
            start
        };
        self.printing.iter().for_each(|&it| _ = insert(it, "print %1\n"));
        self.calling.iter().for_each(|&it| _ = insert(it, "call @g(%0, %1)\n"));
        insert(0, "%2: bool = const false\n%3: ptr = cell %1\n");
        for block in self.constant {
            let label = text.find(&format!("\nb.{block}:")).unwrap();
            text = text[..label].to_owned() + &text[label..].replacen("branch %0", "branch %2", 1);
        }
        let function = text::parse(Basic, &text).unwrap().remove(name).unwrap();
        function.verify_structured().unwrap();
        function
    }
}

fn module_of<D: Dialect>(functions: [Function<D>; 2]) -> Module<D> {
    let mut module = Module::new(functions[0].dialect().clone());
    functions.into_iter().for_each(|it| module.add(it).unwrap());
    module
}

/// Inlines a function with the graph `callee` into the block `place` of one with the graph `caller`.
/// Returns the number of blocks that result, unless the call stays.
fn inlined(caller: &str, place: usize, callee: &str) -> Option<usize> {
    let f = Sketch { graph: caller, calling: &[place], ..Sketch::default() }.function("f");
    let mut module = module_of([f, Sketch { graph: callee, ..Sketch::default() }.function("g")]);
    let count = inline(&mut Builder::new(Basic, ""), &mut module, 100, |_| true).unwrap();
    let f = module.function("f").unwrap();
    f.verify_structured().unwrap_or_else(|report| panic!("{report}"));
    (count == 1).then(|| f.blocks().count())
}

const WHILE: &str = "→1; →2,4 m4 c3; →3; →1; ret";
const LONE_LOOP: &str = "→1; →1,2 m2 c1; ret";
const DISCARDS: &str = "→1,2 m2; unreachable; ret";
const RETURNS_FROM_IF: &str = "→1,2 m2; ret; ret";
const RETURNS_FROM_SWITCH: &str = "sw 2,1 m2; ret; ret";
const RETURNS_FROM_LOOP: &str = "→1; →2,6 m6 c5; →3,4 m4; ret; →5; →1; ret";
const NEVER_RETURNS: &str = "→1; →1 m2 c1; ret";

#[test]
fn a_return_from_any_construct_is_inlined_into_any_part_of_a_loop() {
    let both_arms_return = "→1,2 m3; ret; ret; unreachable";
    for callee in
        [RETURNS_FROM_IF, RETURNS_FROM_SWITCH, RETURNS_FROM_LOOP, NEVER_RETURNS, both_arms_return]
    {
        assert!((0..5).all(|place| inlined(WHILE, place, callee).is_some()), "{callee}");
        assert!(inlined(LONE_LOOP, 1, callee).is_some(), "{callee}");
    }
}

#[test]
fn a_search_loop_costs_two_more_blocks() {
    assert_eq!(inlined("ret", 0, RETURNS_FROM_LOOP), Some(7 + 2));
}

#[test]
fn a_callee_that_ends_the_run_stays_a_call_only_in_a_continue_construct() {
    let stays = Vec::from_iter((0..5).filter(|&place| inlined(WHILE, place, DISCARDS).is_none()));
    assert_eq!(stays, [3]);
    assert!(inlined(LONE_LOOP, 1, DISCARDS).is_some());
    let nested = "→1; →2,6 m6 c2; →3; →4,5 m5 c4; →3; →1; ret";
    assert_eq!(inlined(nested, 3, DISCARDS), None);
}

#[test]
fn without_a_selector_only_a_return_from_a_loop_stays_a_call() {
    let count = |callee, wants_merges| {
        let f = Sketch { graph: "ret", calling: &[0], ..Sketch::default() }.function("f");
        let g = Sketch { graph: callee, ..Sketch::default() }.function("g");
        let mut module = module_of([f, g].map(|it| convert(&it, Shader)));
        let mut b = Builder::new(Shader, "");
        b.set_merges(wants_merges);
        let count = inline(&mut b, &mut module, 100, |_| true).unwrap();
        assert!(!wants_merges || module.functions()[0].verify_structured().is_ok());
        count
    };
    let callees = [RETURNS_FROM_IF, RETURNS_FROM_SWITCH, RETURNS_FROM_LOOP];
    assert_eq!(callees.map(|it| count(it, true)), [1, 1, 0]);
    assert_eq!(callees.map(|it| count(it, false)), [1, 1, 1]);
}

#[test]
fn selectors_of_different_types_make_a_flag_only_with_inference() {
    let dialect = Sets { is_precise: true };
    let count = |wants_merges, infers| {
        // g = || { while fuel { return 7 }; return 8 }; f = || g()
        let (mut b, mut module) = (Builder::new(dialect, "g"), Module::new(dialect));
        b.returns([INT]);
        let [seven, eight] = [7, 8].map(|it| b.op(lang::Op::Int(it), []));
        let the_loop = b.begin_loop();
        let fuel = b.op(lang::Op::Fuel, []);
        b.break_unless(fuel, &the_loop);
        b.ret([seven]);
        b.end_loop(the_loop);
        b.ret([eight]);
        module.add(b.finish().unwrap()).unwrap();
        b.restart("f");
        let results: Vec<_> = b.call(&module.signature("g").unwrap(), []).collect();
        b.ret(results);
        module.add(b.finish().unwrap()).unwrap();

        b.set_merges(wants_merges);
        if infers {
            b.enable_inference();
        }
        b.restart("copy");
        let results = b.copy(module.function("g").unwrap(), [], |_, _| {}).results;
        b.ret(results);
        assert_eq!(b.finish().unwrap().verify_structured().is_ok(), wants_merges && infers);

        let count = inline(&mut b, &mut module, 100, |_| true).unwrap();
        module.verify().unwrap();
        assert!(!wants_merges || module.function("f").unwrap().verify_structured().is_ok());
        count
    };
    assert_eq!([count(true, false), count(true, true), count(false, false)], [0, 1, 1]);
}

#[test]
fn an_unstructured_callee_stays_a_call_only_in_a_caller_that_declares_a_merge() {
    let count = |caller| {
        let text = Graph::from_shorthand("→1,2; ret; ret").to_string().replace("@f", "@g");
        let g = text::parse(Basic, &text).unwrap().remove("g").unwrap();
        let f = Sketch { graph: caller, calling: &[0], ..Sketch::default() }.function("f");
        inline(&mut Builder::new(Basic, ""), &mut module_of([f, g]), 100, |_| true).unwrap()
    };
    assert_eq!([WHILE, "ret"].map(count), [0, 1]);
}

/// `x = n; for (;;) { if (stop) return 0; x = x + x; if (n < x) break; } print(x); return x;`
#[test]
fn a_value_and_its_variable_are_found_behind_a_loop_that_returns() {
    let mut b = Builder::new(Basic, "g");
    let (stop, n, x) =
        (b.param("stop", Type::Bool), b.param("n", Type::Int), b.var("x", Type::Int));
    let tracked = b.track(x);
    b.write(x, n);
    let the_loop = b.begin_loop();
    let test = b.begin_if(stop);
    let zero = b.op(Op::Int(0), []);
    b.ret([zero]);
    b.end_if(test);
    let old = b.read(x);
    let double = b.op(Op::Add, [old, old]);
    b.write(x, double);
    let is_small = b.op(Op::Le, [double, n]);
    b.break_unless(is_small, &the_loop);
    b.end_loop(the_loop);
    b.emit(Op::Print, [double]);
    b.ret([double]);
    let g = b.finish().unwrap();

    b.restart("f");
    let args = [b.param("stop", Type::Bool), b.param("n", Type::Int)];
    let copied = b.copy(&g, args, |_, _| {});
    b.ret(&copied.results);
    let f = b.finish().unwrap();
    f.verify_structured().unwrap();
    let results = [false, true].map(|stop| basic::run(&f, &[Bool(stop), Int(3)]).unwrap());
    assert_eq!(results, [[Int(6)], [Int(0)]]);
    let mut insts = f.blocks().flat_map(|it| f.insts(it));
    let print = insts.find(|&it| matches!(f.kind(it), Kind::Op(Op::Print))).unwrap();
    assert_eq!(f.locations().value(copied.source_var(tracked), print), Some(f.operands(print)[0]));
}

fn simplified(sketch: Sketch<'_>) -> usize {
    let mut function = sketch.function("f");
    simplify(&mut Builder::new(Basic, ""), &mut function).unwrap();
    function.verify_structured().unwrap_or_else(|report| panic!("{report}"));
    function.blocks().count()
}

fn printing<'a>(graph: &'a str, printing: &'a [usize]) -> Sketch<'a> {
    Sketch { graph, printing, ..Sketch::default() }
}

#[test]
fn a_construct_that_does_nothing_goes() {
    assert_eq!(simplified(printing("sw 1 m2; →2; ret", &[1])), 1, "only a default");
    assert_eq!(simplified(printing("→1,4 m4; sw 3,2 m3; →3; →4; ret", &[])), 1, "no effect");
    assert_eq!(simplified(printing("sw 1 m4; →2,3 m3; →4; →4; ret", &[])), 1, "a break to no end");
    assert_eq!(simplified(printing("→1; →3 m3 c2; →1; ret", &[1])), 1, "no way to the back edge");
    let once = Sketch { constant: &[2], ..printing("→1; →2 m3 c2; →1,3; ret", &[1]) };
    assert_eq!(simplified(once), 1, "do … while (false)");
}

#[test]
fn a_construct_that_does_something_stays() {
    assert_eq!(simplified(printing("→1,2 m2; →2; ret", &[1])), 3);
    assert_eq!(simplified(printing(DISCARDS, &[])), 3);
    assert_eq!(simplified(printing(LONE_LOOP, &[])), 3, "it may never end");
    let breaks_twice = "sw 1 m6; →2,3 m3; →6; →4,5 m5; →6; →6; ret";
    assert_eq!(simplified(printing(breaks_twice, &[2, 4, 5])), 7);
}

#[test]
fn blocks_that_only_a_construct_kept_apart_are_merged() {
    assert_eq!(simplified(printing("→1; →2 m5 c4; →3,5; →4; →1; ret", &[3, 4])), 4, "a for loop");
    assert_eq!(
        simplified(printing("sw 1 m4; →2,3 m3; →4; →4; ret", &[2, 3])),
        4,
        "an early return"
    );
    assert_eq!(simplified(printing("→1,2 m3; →3; →3; ret", &[1])), 3, "an empty arm");
}

#[test]
fn a_shader_loses_a_loop_that_has_a_way_out_and_no_effect() {
    let blocks = |sketch: Sketch<'_>| simplify_as_shader(&sketch.function("f")).blocks().count();
    assert_eq!(blocks(printing(LONE_LOOP, &[])), 1);
    assert_eq!(blocks(printing(LONE_LOOP, &[1])), 3);
    assert_eq!(blocks(printing(NEVER_RETURNS, &[])), 3);
}

/// `x = a; if (flag) x = b; return;`
#[test]
fn a_variable_that_a_removed_selection_assigned_has_no_location() {
    let mut b = Builder::new(Basic, "f");
    let [first, second] = ["a", "b"].map(|it| b.param(it, Type::Int));
    let (flag, x) = (b.param("flag", Type::Bool), b.var("x", Type::Int));
    let tracked = b.track(x);
    b.write(x, first);
    let test = b.begin_if(flag);
    let sum = b.op(Op::Add, [first, second]);
    b.write(x, sum);
    b.end_if(test);
    b.ret([]);
    let mut f = b.finish().unwrap();
    simplify(&mut b, &mut f).unwrap();
    assert_eq!(f.blocks().count(), 1);
    assert_eq!(f.locations().value(tracked, f.terminator(f.entry()).unwrap()), None);
}

/// `x = a; while (a < b) x = b; return;`
#[test]
fn a_variable_that_a_removed_loop_assigned_has_no_location() {
    let mut b = Builder::new(Shader, "f");
    let [first, second] = ["a", "b"].map(|it| b.param(it, Type::Int));
    let x = b.var("x", Type::Int);
    let tracked = b.track(x);
    b.write(x, first);
    let the_loop = b.begin_loop();
    let is_less = b.op(Op::Lt, [first, second]);
    b.break_unless(is_less, &the_loop);
    b.write(x, second);
    b.end_loop(the_loop);
    b.ret([]);
    let mut f = b.finish().unwrap();
    simplify(&mut b, &mut f).unwrap();
    assert_eq!(f.blocks().count(), 1);
    assert_eq!(f.locations().value(tracked, f.terminator(f.entry()).unwrap()), None);
}

#[test]
fn a_loop_keeps_its_back_edge_behind_an_endless_loop() {
    let mut b = Builder::new(Basic, "");
    let endless = printing("→1; →2,5 m5 c2; →3; →3 m4 c3; →1; ret", &[]);
    let folds_to_endless = Sketch {
        constant: &[3],
        ..printing("→1; →2,5 m5 c2; →3; →4,3 m4 c3; →1; ret", &[])
    };
    for sketch in [endless, folds_to_endless] {
        let mut function = sketch.function("f");
        assert_eq!(promote_slots(&mut b, &mut function).unwrap(), 1);
        function.verify_structured().unwrap();
        simplified(sketch);
    }
}
