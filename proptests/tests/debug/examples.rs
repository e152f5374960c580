//! One case for each rule.

use sealant::basic::{Basic, Op, Type};
use sealant::control::Clause;
use sealant::edit::{At, Editor};
use sealant::emit::Slots;
use sealant::internals::Budgets;
use sealant::{Builder, ErrorKind, Function, Kind, Module, Unwritten, text, transform};

use crate::{held_at, insts, parse};

/// The located variables at each instruction.
fn held(function: &Function<Basic>) -> Vec<String> {
    insts(function).into_iter().map(|inst| held_at(function, inst)).collect()
}

const STRAIGHT: &str = r#"function @f(%n.0: int) -> int {
    #inlined "two words".0 #40..47
    #inlined g.1 #in "two words".0
    #variable x.0: int #4..5
    #variable "".1: int #in g.1
entry.0:
    #set x.0 = %n.0
    #set "".1 = none
    %1: int = add %n.0, %n.0 #1..2 #in g.1
    #set x.0 = %1
    %2: int = mul %n.0, %n.0 #in "two words".0
    return %2 #8..9
}"#;

#[test]
fn text_keeps_everything_and_can_leave_it_out() {
    let function = parse(&STRAIGHT.replace('\n', "\r\n"));
    assert_eq!(function.to_string(), STRAIGHT);
    assert_eq!(held(&function), ["x=%n.0", "x=%1", "x=%1"]);
    assert!(!format!("{function:#}").contains('#'));
}

#[test]
fn faults_in_text_have_a_place_and_a_cause() {
    for (old, new, expected) in [
        ("#set x.0 = %1", "#set y.0 = %1", "10:10: no `#variable` line above"),
        ("#set x.0 = %1", "#set x.2 = %1", "10:10: no `#variable` line above"),
        ("#set x.0 = %1", "#set x.0 = %9", "10:16: no line defines value 9"),
        ("#set x.0 = %1", "#get x.0", "10:6: expected `inlined`, `variable` or `set`"),
        ("g.1 #in \"two words\".0", "g.1 #in g.1", "3:22: no `#inlined` line above"),
        ("#variable x.0", "#variable x.7", "4:15: these lines are numbered in order"),
        ("\n}", "\n#set x.0 = none\n}", "13:1: `#set` must stand in a block"),
        ("entry.0:", "#set x.0 = none\nentry.0:", "6:1: `#set` must stand in a block"),
    ] {
        let error = text::parse(Basic, &STRAIGHT.replace(old, new)).unwrap_err();
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}

#[test]
fn a_location_follows_replacement_and_keeps_nothing_alive() {
    let mut function = parse(STRAIGHT);
    let (add, n) = (insts(&function)[0], function.params(function.entry())[0]);
    let mut editor = Editor::new(&mut function).unwrap();
    let checkpoint = editor.checkpoint();
    editor.delete(add).unwrap();
    assert_eq!(held(&editor), ["", ""]);

    editor.rollback(checkpoint).unwrap();
    let sum = editor.results(add).next().unwrap();
    assert_eq!(editor.uses_of(sum).len(), 0);
    editor.replace_all_uses(sum, n).unwrap();
    editor.delete(add).unwrap();
    assert_eq!(held(&editor), ["x=%n.0", "x=%n.0"]);
}

#[test]
fn a_value_that_sinks_below_its_write_holds_nothing() {
    let mut function = parse(STRAIGHT);
    let (add, entry) = (insts(&function)[0], function.entry());
    let mut editor = Editor::new(&mut function).unwrap();
    editor.move_to(add, At::End(entry)).unwrap();
    assert_eq!(held(&editor), ["", "", ""]);
}

#[test]
fn an_insertion_stands_on_the_side_of_a_write_that_it_names() {
    let mut function = parse(STRAIGHT);
    let [add, multiply, _] = insts(&function)[..] else { unreachable!() };
    let mut editor = Editor::new(&mut function).unwrap();
    editor.insert(At::After(add), Op::Print, []).unwrap();
    editor.split_block(At::Before(multiply)).unwrap();
    assert_eq!(held(&editor), ["x=%n.0", "x=%n.0", "x=%1", "x=%1", "x=%1"]);
}

#[test]
fn repair_minds_no_unreachable_way_into_its_phi() {
    Budgets::Usual.set();
    let mut function = parse(
        "function @f(%n.0: int, %flag.1: bool) -> int {
            #variable x.0: int
        entry.0:
            branch %flag.1, write.1, write.1
        write.1:
            %2: int = add %n.0, %n.0
            #set x.0 = %2
            jump join.3
        dead.2:
            #set x.0 = none
            jump join.3
        join.3:
            return %2
        }",
    );
    let edge = function.outgoing(function.entry())[0];
    let (write, mut editor) = (function.target(edge), Editor::new(&mut function).unwrap());
    let duplicate = |editor: &mut Editor<Basic>| {
        let copies = editor.clone_blocks([write])?;
        editor.redirect_edge(edge, copies.block(write))?;
        editor.repair_copies(&copies)
    };
    editor.transaction(duplicate).unwrap();
    let phi = editor.operands(*insts(&editor).last().unwrap())[0];
    assert_eq!(editor.phi_count(), 1);
    assert_eq!(held(&editor).pop(), Some(format!("x={}", editor.show_value(phi))));
}

#[test]
fn new_instructions_take_the_chain_of_calls_and_spans_can_change() {
    let mut function = parse(STRAIGHT);
    let add = insts(&function)[0];
    let mut editor = Editor::new(&mut function).unwrap();
    let checkpoint = editor.checkpoint();
    let print = editor.insert(At::Before(add), Op::Print, []).unwrap();
    editor.set_span(print, Some((5..6).into())).unwrap();
    editor.set_span(add, None).unwrap();
    assert!(editor.call_chain(print).map(|it| it.callee).eq(["g", "two words"]));
    let spans = [print, add].map(|it| editor.inst_span(it));
    assert_eq!(spans, [Some((5..6).into()), None]);

    editor.rollback(checkpoint).unwrap();
    assert_eq!(editor.to_string(), STRAIGHT);
    assert!(editor.set_span(print, None).is_err());
}

#[test]
fn a_copy_of_a_phi_that_nothing_uses_is_in_no_value() {
    let mut b = Builder::new(Basic, "f");
    let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
    let (x, y) = (b.var("x", Type::Int), b.var("y", Type::Int));
    b.track(y);
    b.write(x, n);
    b.write(y, n);
    let (branch, one) = (b.begin_if(flag), b.op(Op::Int(1), []));
    b.write(x, one);
    b.end_if(branch);
    let phi = b.read(x);
    b.write(y, phi);
    b.ret([]);
    let function = b.finish().unwrap();
    assert_eq!(function.phi_count(), 0);
    assert_eq!(held(&function), [&["y=%n.0"; 4][..], &[""]].concat());
}

#[test]
fn inlined_code_keeps_its_spans_its_chain_of_calls_and_its_variables() {
    let source = "
        function @square(%n.0: int) -> int {
            #variable n.0: int #1..2
        entry.0:
            #set n.0 = %n.0
            %1: int = mul %n.0, %n.0 #3..4
            %2: int = add %1, %1
            return %2 #5..6
        }
        function @twice(%n.0: int) -> int {
        entry.0:
            %1: int = call @square(%n.0) #10..11
            %2: int = call @square(%1) #12..13
            return %2 #14..15
        }
        function @main(%a.0: int) -> int {
        entry.0:
            %1: int = call @twice(%a.0) #20..21
            return %1 #22..23
        }";
    let mut module: Module<Basic> = text::parse(Basic, source).unwrap();
    transform::inline(&mut Builder::new(Basic, ""), &mut module, 100, |_| true).unwrap();
    let expected = "function @main(%a.0: int) -> int {
    #inlined twice.0 #20..21
    #inlined square.1 #10..11 #in twice.0
    #inlined square.2 #12..13 #in twice.0
    #variable n.0: int #1..2 #in square.1
    #variable n.1: int #1..2 #in square.2
entry.0:
    #set n.0 = %a.0
    %1: int = mul %a.0, %a.0 #3..4 #in square.1
    %n.2: int = add %1, %1 #10..11 #in twice.0
    #set n.1 = %n.2
    %3: int = mul %n.2, %n.2 #3..4 #in square.2
    %4: int = add %3, %3 #12..13 #in twice.0
    return %4 #22..23
}";
    assert_eq!(module.function("main").unwrap().to_string(), expected);
}

#[test]
fn a_latch_that_only_copies_is_left_out_all_the_same() {
    Budgets::Usual.set();
    let build = |tracks: bool| {
        let mut b = Builder::new(Basic, "f");
        let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
        let (x, y) = (b.var("x", Type::Int), b.var("y", Type::Int));
        for var in [x, y] {
            tracks.then(|| b.track(var));
            b.write(var, n);
        }
        let (the_loop, one) = (b.begin_loop(), b.op(Op::Int(1), []));
        b.write(x, one);
        b.continue_loop(&the_loop);
        b.begin_update(&the_loop);
        b.break_unless(flag, &the_loop);
        b.write(x, n);
        b.write(y, one);
        b.end_loop(the_loop);
        b.ret([]);
        b.finish().unwrap()
    };
    let function = build(true);
    assert_eq!(format!("{function:#}"), build(false).to_string());
    assert_eq!(held(&function)[..2], ["x=%n.0 y=%n.0", "x=%n.0"]);
}

#[test]
fn tracking_must_come_before_the_first_write() {
    let mut b = Builder::new(Basic, "f");
    let n = b.param("n", Type::Int);
    let (early, late) = (b.var("early", Type::Int), b.var("late", Type::Int));
    let tracked = b.track(early);
    b.write(early, n);
    assert_eq!(b.track(early), tracked);
    b.write(late, n);
    b.track(late);
    let error = b.error().unwrap();
    assert_eq!(error.kind(), ErrorKind::Misuse);
    assert_eq!(error.message(), "`late` has a value already");
}

#[test]
fn a_variable_that_may_be_unwritten_is_nowhere() {
    // if flag { x = n; print(x) }; if flag { x = n + n }; print(x)
    let mut b = Builder::new(Basic, "f");
    let (n, flag, x) =
        (b.param("n", Type::Int), b.param("flag", Type::Bool), b.var("x", Type::Int));
    b.set_unwritten(x, Unwritten::Undefined);
    b.track(x);
    let first = b.begin_if(flag);
    b.write(x, n);
    b.emit(Op::Print, [n]);
    b.end_if(first);
    let (second, sum) = (b.begin_if(flag), b.op(Op::Add, [n, n]));
    b.write(x, sum);
    b.end_if(second);
    let phi = b.read(x);
    b.emit(Op::Print, [phi]);
    b.ret([]);
    let function = b.finish().unwrap();

    assert_eq!(function.phi_count(), 2);
    let [written, doubtful] = prints(&function)[..] else { unreachable!() };
    assert_eq!([written, doubtful].map(|it| held_at(&function, it)), ["x=%n.0", ""]);
    assert_eq!(Slots::new(&function).unwrap().variables().at(doubtful).count(), 0);
}

#[test]
fn folding_does_not_vouch_for_a_variable_that_may_be_unwritten() {
    // if flag { x = n }; if false { x = n + n }; print(x)
    let mut b = Builder::new(Basic, "f");
    let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
    let (x, never) = (b.var("x", Type::Int), b.op(Op::Bool(false), []));
    b.set_unwritten(x, Unwritten::Undefined);
    b.track(x);
    for (condition, value) in [(flag, n), (never, b.op(Op::Add, [n, n]))] {
        let test = b.begin_if(condition);
        b.write(x, value);
        b.end_if(test);
    }
    let phi = b.read(x);
    b.emit(Op::Print, [phi]);
    b.ret([]);
    let mut function = b.finish().unwrap();
    transform::simplify(&mut b, &mut function).unwrap();
    assert_eq!((function.phi_count(), &*held_at(&function, prints(&function)[0])), (1, ""));
}

#[test]
fn a_variable_is_found_once_a_test_has_shown_it_to_be_written() {
    // if flag { x = n }; print(n); if unwritten(x) { return }; print(x)
    let mut b = Builder::new(Basic, "f");
    let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
    let x = b.var("x", Type::Int);
    let tracked = b.track(x);
    let branch = b.begin_if(flag);
    b.write(x, n);
    b.end_if(branch);
    b.emit(Op::Print, [n]);
    let test = b.begin_if_unwritten(x);
    b.ret([]);
    b.end_if(test);
    let phi = b.read(x);
    b.emit(Op::Print, [phi]);
    b.ret([]);
    assert_only_the_second_print_finds(&b.finish().unwrap(), tracked);
}

#[track_caller]
fn assert_only_the_second_print_finds(function: &Function<Basic>, var: sealant::SourceVar) {
    let [first, second] = prints(function)[..] else { unreachable!() };
    let held = [first, second].map(|it| function.locations().value(var, it));
    assert_eq!(held, [None, Some(function.operands(second)[0])]);
}

#[test]
fn a_variable_that_a_try_has_written_is_found_after_its_finally() {
    // try { x = n / n } finally { print(n) }; print(x)
    let mut b = Builder::new(Basic, "f");
    let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
    let tracked = b.track(x);
    let attempt = b.begin_try([Clause::Finally]);
    let quotient = b.op(Op::Div, [n, n]);
    b.write(x, quotient);
    b.begin_finally(&attempt);
    b.emit(Op::Print, [n]);
    b.end_try(attempt);
    let phi = b.read(x);
    b.emit(Op::Print, [phi]);
    b.ret([]);
    assert_only_the_second_print_finds(&b.finish().unwrap(), tracked);
}

fn prints(function: &Function<Basic>) -> Vec<sealant::Inst> {
    let insts = insts(function).into_iter();
    insts.filter(|&it| matches!(function.kind(it), Kind::Op(Op::Print))).collect()
}

#[test]
fn a_back_edge_that_is_never_taken_hides_nothing() {
    // x = n; do { do { print(x); x = x + x } while (false); print(x) } while (false)
    let mut b = Builder::new(Basic, "f");
    b.set_folding(true);
    let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
    let tracked = b.track(x);
    b.write(x, n);
    for the_loop in [b.begin_loop(), b.begin_loop()].into_iter().rev() {
        let old = b.read(x);
        b.emit(Op::Print, [old]);
        let (sum, never) = (b.op(Op::Add, [old, old]), b.op(Op::Bool(false), []));
        b.write(x, sum);
        b.end_do_while(the_loop, never);
    }
    b.ret([]);
    let built = b.finish().unwrap();
    let mut simplified = built.clone();
    transform::simplify(&mut b, &mut simplified).unwrap();

    b.rebuild(&built, |_, _| {});
    let rebuilt = b.finish().unwrap();
    assert_eq!([&built, &rebuilt].map(|it| it.loops().headers().count()), [2, 2]);

    for function in [parse(&built.to_string()), simplified, rebuilt, built] {
        assert_eq!(prints(&function).len(), 2);
        for print in prints(&function) {
            assert_eq!(
                function.locations().value(tracked, print),
                Some(function.operands(print)[0])
            );
        }
    }
}
