//! Guards on conditions, unconditional exits, and guards that equal ones dominate.

use sealant::basic::{Basic, Datum, Machine, Op, Type};
use sealant::edit::{At, Editor};
use sealant::interpret::{Interpreter, Outcome};
use sealant::{Builder, ErrorKind, ExitState, Function, passes, text};

use crate::dynamic::{Dynamic, INT, Level, STR, TOP, guards};

const CHECKED: &str = "\
function @f(%c.0: bool, %n.1: int) {
entry.0:
    guard %c.0, exit 3(%n.1, %c.0, %n.1)
    return exit 4
}";

fn parse(source: &str) -> Function<Basic> {
    text::parse(Basic, source).unwrap().remove("f").unwrap()
}

fn exit_of(function: &Function<Basic>, condition: bool) -> (u32, usize) {
    let args = [Datum::Bool(condition), Datum::Int(1)];
    match Interpreter::new(Machine::default()).run(function, &args) {
        Ok(Outcome::Exited { exit, values, .. }) => (exit, values.len()),
        other => panic!("{other:?}"),
    }
}

#[test]
fn exits_need_no_lattice_and_survive_text_and_passes() {
    let mut b = Builder::new(Basic, "f");
    let (c, n) = (b.param("c", Type::Bool), b.param("n", Type::Int));
    let x = b.var("x", Type::Int);
    b.write(x, n);
    b.exit_unless(c, 3, ExitState::new().values([n, c]).vars([x]));
    b.exit_unless(c, 5, [x]);
    b.exit(4, []);
    b.op(Op::Int(0), []);
    assert_eq!(b.finish().unwrap().to_string(), CHECKED);

    let mut parsed = parse(CHECKED);
    let mut editor = Editor::new(&mut parsed).unwrap();
    assert_eq!(passes::remove_dead_instructions(&mut editor).unwrap(), 0);
    assert_eq!(editor.to_string(), CHECKED);
    assert_eq!([false, true].map(|it| exit_of(&editor, it)), [(3, 3), (4, 0)]);
}

#[test]
fn the_editor_makes_and_checks_exits() {
    let mut function = parse(CHECKED);
    let mut editor = Editor::new(&mut function).unwrap();
    let entry = editor.entry();
    let (at, c, n) = (At::Start(entry), editor.params(entry)[0], editor.params(entry)[1]);
    let error = editor.insert_exit_unless(at, n, 1, []).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TypeMismatch);
    editor.insert_exit_unless(at, c, 1, [n]).unwrap();
    editor.set_exit(entry, 2, [n, n]).unwrap();
    assert_eq!([false, true].map(|it| exit_of(&editor, it)), [(1, 1), (2, 2)]);
}

#[test]
fn the_verifier_checks_exits() {
    for (old, new, kind) in [
        ("guard %c.0", "guard %n.1", ErrorKind::TypeMismatch),
        ("guard", "%2: int = guard", ErrorKind::Malformed),
        ("exit 4", "exit 4\nreturn", ErrorKind::AfterTerminator),
    ] {
        let function = parse(&CHECKED.replace(old, new));
        assert_eq!(function.verify().unwrap_err().errors()[0].kind(), kind);
    }
}

#[test]
fn a_value_in_a_state_must_dominate_the_exit() {
    let mut b = Builder::new(Basic, "f");
    let c = b.param("c", Type::Bool);
    let branch = b.begin_if(c);
    let inner = b.op(Op::Int(1), []);
    b.end_if(branch);
    b.exit_unless(c, 0, ExitState::new().values([inner]));
    assert_eq!(b.take_error().unwrap().kind(), ErrorKind::Dominance);
    b.exit(0, ExitState::new().values([inner]));
    assert_eq!(b.take_error().unwrap().kind(), ErrorKind::Dominance);
}

#[test]
fn only_a_dominating_equal_guard_is_shared() {
    let mut b = Builder::new(Dynamic, "f");
    let (c, x) = (b.param("c", INT), b.param("x", TOP));
    let branch = b.begin_if(c);
    b.guard(x, INT, 0, []);
    b.end_if(branch);
    let int = b.guard(x, INT, 1, []);
    let branch = b.begin_if(c);
    assert_eq!(b.guard(x, INT, 2, []), int);
    let again = b.guard(int, INT, 3, []);
    assert_eq!(again, int);
    b.constrain(again, Level::Specific);
    b.guard(x, STR, 4, []);
    b.end_if(branch);
    b.ret([]);
    let guarded = b.finish_guarded().unwrap();
    assert_eq!(guards(guarded.function()), [(0, INT), (1, INT), (4, STR)]);
    assert_eq!(guards(&guarded.relax().unwrap()), [(1, INT)]);
}

#[test]
fn a_guard_in_a_loop_goes_at_the_end_with_the_phis_that_only_it_needed() {
    let mut b = Builder::new(Dynamic, "f");
    let (more, argument) = (b.param("more", INT), b.param("argument", TOP));
    let (x, state) = (b.untyped_var("x"), b.untyped_var("state"));
    b.write(x, argument);
    b.write(state, argument);
    let first = b.guard(argument, INT, 0, []);
    let the_loop = b.begin_loop();
    let value = b.read(x);
    let second = b.guard(value, INT, 1, [state]);
    b.write(state, second);
    b.end_do_while(the_loop, more);
    b.ret([second]);
    let function = b.finish().unwrap();
    assert_eq!(guards(&function), [(0, INT)]);
    assert_eq!((function.resolve(second), function.phi_count()), (first, 0));
}
