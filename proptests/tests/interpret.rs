//! The interpreter and the ready-made dialect, on small programs in the text form.

use proptest::prelude::*;
use sealant::basic::{self, Basic, DIVISION_BY_ZERO, Datum, Datum::*, Machine, Op, Type};
use sealant::interpret::{Interpreter, Interrupt, Outcome, Outcome::*, Semantics, Site};
use sealant::{Builder, Error, ErrorKind, Module, Signature, Unwritten, text};
use sealant_proptests::{config, on_small_stack};

/// Runs `@main`. The import `throw` throws its argument, and `forward` calls `@target` with its.
fn run(source: &str, args: &[Datum]) -> Result<Outcome<Datum>, Error> {
    let mut interpreter = Interpreter::new(Machine::default());
    (interpreter.step_limit, interpreter.depth_limit) = (1000, 20);
    interpreter.define("throw", |_, args| Err(Interrupt::Throw(args[0])));
    interpreter.define("forward", |_, args| Err(call("target", args)));
    interpreter.define("endless", |_, args| Err(call("endless", args)));
    interpreter.call(&text::parse(Basic, source).unwrap(), "main", args)
}

fn call(function: &str, args: &[Datum]) -> Interrupt<Datum> {
    Interrupt::Call { function: function.into(), args: args.to_vec() }
}

#[track_caller]
fn fails(source: &str, args: &[Datum], kind: ErrorKind, message: &str) {
    let error = run(source, args).unwrap_err();
    assert_eq!((error.kind(), error.message()), (kind, message));
}

/// A function `@main(%0: int) -> int` that begins with these lines.
fn main_with(lines: &str) -> String {
    format!("function @main(%0: int) -> int {{\nentry.0:\n{}\n}}", lines.replace("; ", "\n"))
}

const SWAPS: &str = "
function @main(%0: int) -> int, int {
entry.0:
    %1: int = const 1
    %2: int = const 2
    jump again.1(%0, %1, %2)
again.1(%3: int, %4: int, %5: int):
    %6: int = sub %3, %1
    switch %3, again.1(%6, %5, %4), case 0: done.2, case -1: never.3
done.2:
    return %4, %5
never.3:
    unreachable
}";

#[test]
fn an_edge_passes_its_arguments_all_at_once() {
    assert_eq!(run(SWAPS, &[Int(3)]).unwrap(), Returned(vec![Int(2), Int(1)]));
    assert_eq!(run(SWAPS, &[Int(4)]).unwrap(), Returned(vec![Int(1), Int(2)]));
    fails(SWAPS, &[Int(-1)], ErrorKind::Trap, "`unreachable` was reached");
    fails(SWAPS, &[], ErrorKind::CountMismatch, "`main` takes 1 argument, but the call passes 0");
}

const CATCHES: &str = "
function @main(%0: int) -> int {
entry.0:
    %1: int, %2: int = call @middle(%0) -> ok.1(%1), catch bool: flag.2, catch int: ok.1(%2)
ok.1(%3: int):
    return %3
flag.2:
    %4: int = const 100
    throw %4, catch float: ok.1(%0), catch: ok.1(%4)
}
function @middle(%0: int) -> int {
entry.0:
    %1: int = call @forward(%0)
    return %1
}
function @target(%0: int) -> int {
entry.0:
    %1: int = const 12
    switch %0, divide.1, case 1: flag.2, case 2: float.3
divide.1:
    %2: int = div %1, %0
    return %2
flag.2:
    %3: bool = const true
    call @throw(%3)
    unreachable
float.3:
    %4: float = const 0.5
    call @throw(%4)
    unreachable
}";

#[test]
fn an_exception_crosses_calls_to_the_first_handler_of_its_type() {
    for (arg, expected) in [
        (4, Returned(vec![Int(3)])),
        (0, Returned(vec![Int(DIVISION_BY_ZERO)])),
        (1, Returned(vec![Int(100)])),
        (2, Threw(Float(0.5))),
    ] {
        assert_eq!(run(CATCHES, &[Int(arg)]).unwrap(), expected);
    }
}

const GUARDS: &str = "
function @main(%0: int) -> int {
    %9: int = undefined
entry.0:
    %1: int = guard %0 is int, exit 7(%9, %0)
    %2: int = assert %1 is int
    return %2
}";

#[test]
fn a_guard_exits_and_an_assertion_traps() {
    assert_eq!(run(GUARDS, &[Int(5)]).unwrap(), Returned(vec![Int(5)]));
    let (function, values) = ("main".into(), vec![None, Some(Bool(true))]);
    assert_eq!(run(GUARDS, &[Bool(true)]).unwrap(), Exited { function, exit: 7, values });
    let asserts = main_with("%1: int = assert %0 is int; return %1");
    fails(&asserts, &[Bool(true)], ErrorKind::Trap, "%0 lacks its asserted type int");
}

#[test]
fn an_undefined_value_may_be_passed_but_not_used() {
    let with = |ty: &str, end: &str| {
        format!(
            "function @main() -> {ty} {{\n%0: {ty} = undefined\nentry.0:\n%1: {ty} = call @same(%0)
            jump next.1(%1)\nnext.1(%2: {ty}):\n{end}\n}}
            function @same(%0: {ty}) -> {ty} {{\nentry.0:\n%1: {ty} = assert %0 is {ty}\nreturn %1\n}}"
        )
    };
    let passes = with("int", "%3: int = const 1\nreturn %3");
    assert_eq!(run(&passes, &[]).unwrap(), Returned(vec![Int(1)]));
    for (ty, user) in [
        ("int", "print %2\nunreachable"),
        ("int", "return %2"),
        ("int", "throw %2"),
        ("int", "switch %2, next.1(%2)"),
        ("bool", "branch %2, next.1(%2), next.1(%2)"),
    ] {
        fails(&with(ty, user), &[], ErrorKind::UndefinedValue, "%2 is used, but is undefined");
    }
}

#[test]
fn limits_give_errors() {
    for (lines, message) in [
        ("jump again.1; again.1:; jump again.1", "the run exceeds the limit of 1000 steps"),
        ("call @endless(); return %0", "the run exceeds the limit of 1000 steps"),
        ("%1: int = call @main(%0); return %1", "calls nest deeper than the limit of 20"),
    ] {
        fails(&main_with(lines), &[Int(0)], ErrorKind::Limit, message);
    }
}

#[test]
fn recursion_to_the_default_limit_needs_no_stack() {
    let module = text::parse(Basic, &main_with("%1: int = call @main(%0); return %1")).unwrap();
    let recurse = move || {
        let mut interpreter = Interpreter::new(Machine::default());
        let error = interpreter.run(&module.functions()[0], &[Int(0)]).unwrap_err();
        (interpreter.steps(), error.to_string())
    };
    let (steps, message) = on_small_stack(recurse);
    assert_eq!(steps, 100_000);
    assert!(message.ends_with("called from entry.0 of `main`\n  and 99992 more"), "{message}");
}

#[test]
fn an_error_gives_the_line_that_built_the_instruction() {
    let mut b = Builder::new(Basic, "f");
    let count = b.param("count", Type::Int);
    b.set_span(3..8);
    let (_, line) = (b.op(Op::Alloc, [count]), line!());
    b.ret([]);
    let error = basic::run(&b.finish().unwrap(), &[Int(-2)]).unwrap_err();
    let place = format!("at {}:{line}\n  for source 3..8\n  in entry.0 of `f`", file!());
    assert_eq!(
        error.to_string(),
        format!("cannot allocate -2 cells, only 1 to 67108864\n  {place}")
    );
}

#[test]
fn memory_is_checked() {
    let with =
        |lines: &str| main_with(&format!("%1: ptr = alloc %0; store %1, %0; {lines}; return %2"));
    assert_eq!(run(&with("%2: int = load int %1"), &[Int(2)]).unwrap(), Returned(vec![Int(2)]));
    for (lines, message) in [
        ("%3: bool = load bool %1; %2: int = const 0", "the cell has type int, not bool"),
        ("%3: ptr = offset %1, %0; %2: int = load int %3", "cell 2 is outside an allocation of 2"),
        ("%3: ptr = alloc %0; %2: int = load int %3", "the cell has not been written"),
    ] {
        fails(&with(lines), &[Int(2)], ErrorKind::Trap, message);
    }
}

#[test]
fn each_op_has_its_spelling_type_and_meaning() {
    use text::Parse;
    let (min, nan) = (Int(i64::MIN), Float(f64::NAN));
    let rows: &[(&str, &[Datum], Datum)] = &[
        ("const -3", &[], Int(-3)),
        ("const 1e100", &[], Float(1e100)),
        ("const false", &[], Bool(false)),
        ("add", &[Int(i64::MAX), Int(1)], min),
        ("sub", &[Float(1.0), Float(0.25)], Float(0.75)),
        ("mul", &[Int(-3), Int(4)], Int(-12)),
        ("div", &[min, Int(-1)], min),
        ("div", &[Float(1.0), Float(0.0)], Float(f64::INFINITY)),
        ("rem", &[Int(-7), Int(4)], Int(-3)),
        ("eq", &[nan, nan], Bool(false)),
        ("ne", &[Bool(true), Bool(false)], Bool(true)),
        ("lt", &[Int(1), Int(1)], Bool(false)),
        ("le", &[Int(1), Int(1)], Bool(true)),
        ("gt", &[Float(2.0), Float(1.0)], Bool(true)),
        ("ge", &[nan, Float(1.0)], Bool(false)),
        ("not", &[Bool(true)], Bool(false)),
        ("and", &[Bool(true), Bool(false)], Bool(false)),
        ("or", &[Bool(true), Bool(false)], Bool(true)),
        ("to_float", &[Int(3)], Float(3.0)),
        ("to_int", &[Float(-2.9)], Int(-2)),
    ];
    for &(spelling, args, expected) in rows {
        let op = Basic.parse_op(spelling).unwrap();
        assert_eq!(op.to_string(), spelling);
        let mut b = Builder::new(Basic, spelling);
        let params: Vec<_> = args.iter().map(|arg| b.param("", arg.ty())).collect();
        let result = b.op(op, params);
        assert_eq!(b.ty(result), Some(expected.ty()), "{spelling}");
        b.ret([result]);
        assert_eq!(basic::run(&b.finish().unwrap(), args).unwrap(), [expected], "{spelling}");
    }
}

#[test]
fn a_function_built_without_checks_fails_where_it_breaks_dominance() {
    let mut b = Builder::new(Basic, "f");
    b.set_checks(false);
    let flag = b.param("flag", Type::Bool);
    let branch = b.begin_if(flag);
    let one = b.op(Op::Int(1), []);
    b.end_if(branch);
    b.ret([one]);
    let error = basic::run(&b.finish().unwrap(), &[Bool(false)]).unwrap_err();
    assert_eq!(error.message(), "%1 is used before its definition has run");
}

#[test]
fn a_call_sees_nothing_that_an_earlier_one_left() {
    let (mut b, mut module) = (Builder::new(Basic, "f"), sealant::Module::new(Basic));
    b.set_checks(false);
    let flag = b.param("flag", Type::Bool);
    let branch = b.begin_if(flag);
    let one = b.op(Op::Int(1), []);
    b.end_if(branch);
    b.emit(Op::Print, [one]);
    b.ret([]);
    module.add(b.finish().unwrap()).unwrap();
    b.restart("main");
    for flag in [true, true, false] {
        let flag = b.op(Op::Bool(flag), []);
        b.call(&module.signature("f").unwrap(), [flag]);
    }
    b.ret([]);
    module.add(b.finish().unwrap()).unwrap();

    let mut interpreter = Interpreter::new(Machine::default());
    let error = interpreter.call(&module, "main", &[]).unwrap_err();
    assert_eq!(error.message(), "%1 is used before its definition has run");
    assert_eq!(interpreter.semantics.output, "1\n1\n");
}

#[test]
fn a_parsed_callee_is_verified_before_its_first_op_runs() {
    let callee = "function @f() {\nentry.0:\n%0: int = add\nreturn\n}";
    let source = format!("{}\n{callee}", main_with("call @f(); return %0"));
    let error = run(&source, &[Int(1)]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidOp);
    let notes = "`f` does not pass `verify`\n  in entry.0 of `main`";
    assert!(error.to_string().ends_with(notes), "{error}");
}

#[test]
fn a_malformed_function_gives_an_error() {
    for (lines, kind) in [
        ("", ErrorKind::Unterminated),
        ("print", ErrorKind::Unterminated),
        ("jump", ErrorKind::Malformed),
        ("throw", ErrorKind::Malformed),
        ("jump nowhere.1", ErrorKind::ForeignHandle),
        ("jump next.1(%0); next.1:; return %0", ErrorKind::CountMismatch),
        ("%1: int, %2: int = const 1; return %1", ErrorKind::CountMismatch),
        ("%1: int = add %1, %0; return %1", ErrorKind::Dominance),
        ("%1: int = not %0; return %1", ErrorKind::InvalidOp),
        ("%1: int = add %0; return %1", ErrorKind::InvalidOp),
        ("%1: bool = const true; %2: int = call @main(%1); return %2", ErrorKind::TypeMismatch),
        ("branch %0, entry.0(%0), entry.0(%0)", ErrorKind::SealedTarget),
        ("call @missing(); return %0", ErrorKind::Trap),
    ] {
        assert_eq!(run(&main_with(lines), &[Int(1)]).unwrap_err().kind(), kind, "{lines}");
    }
}

proptest! {
    #![proptest_config(config(3000))]

    /// Whatever a corrupted function does, it does not panic, and a fault that the interpreter
    /// finds in it is one that the verifier finds too.
    #[test]
    fn corrupted_functions_fail_cleanly(
        source in prop::sample::select(&[SWAPS, GUARDS][..]),
        copies in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..4),
        by_line: bool,
        arg in 0..3_i64,
    ) {
        let separator = if by_line { "\n" } else { " " };
        let mut parts: Vec<&str> = source.split(separator).filter(|it| !it.is_empty()).collect();
        for [from, to] in copies {
            let part = *from.get(&parts);
*to.get_mut(&mut parts) = part;
        }
        let source = parts.join(separator);
        if let Ok(module) = text::parse(Basic, &source) && let Err(error) = run(&source, &[Int(arg)]) {
            use ErrorKind::*;
            let is_fault = matches!(error.kind(), Dominance | Malformed | Unterminated | ForeignHandle);
            prop_assert!(!is_fault || module.verify().is_err(), "{error}\n{source}");
        }
    }
}

/// The ready-made machine, except that `alloc` throws, `not` calls `@target`, and `print` makes a
/// traceback.
#[derive(Default)]
struct Custom {
    machine: Machine,
    traceback: Vec<(String, u32)>,
}

impl Semantics for Custom {
    type Dialect = Basic;
    type Datum = Datum;

    fn eval(
        &mut self,
        op: &Op,
        args: &[Datum],
        results: &mut Vec<Datum>,
    ) -> Result<(), Interrupt<Datum>> {
        match op {
            Op::Alloc => Err(Interrupt::Throw(args[0])),
            Op::Not => Err(call("target", &[])),
            _ => self.machine.eval(op, args, results),
        }
    }

    fn eval_at(
        &mut self,
        at: &Site<Basic>,
        op: &Op,
        args: &[Datum],
        results: &mut Vec<Datum>,
    ) -> Result<(), Interrupt<Datum>> {
        if *op == Op::Print {
            assert_eq!(at.source().operands(at.inst()).len(), args.len());
            let calls = at.traceback().map(|(name, span)| (name.into(), span.unwrap().start));
            self.traceback = calls.collect();
        }
        self.eval(op, args, results)
    }

    fn undefined(&self, ty: Type) -> Option<Datum> {
        (ty == Type::Int).then_some(Int(7))
    }

    fn is_true(&self, datum: &Datum) -> Option<bool> {
        self.machine.is_true(datum)
    }
}

#[test]
fn an_exception_from_an_op_that_cannot_throw_is_an_error() {
    let target = "function @target() -> bool {\nentry.0:\n%0: int = const 1\nthrow %0\n}";
    for (lines, op) in [
        ("%1: ptr = alloc %0; return %0", "Alloc"),
        ("%1: bool = const true; %2: bool = not %1; return %0", "Not"),
    ] {
        let module = text::parse(Basic, &format!("{}\n{target}", main_with(lines))).unwrap();
        let error =
            Interpreter::new(Custom::default()).call(&module, "main", &[Int(1)]).unwrap_err();
        let message = format!("{op} throws, but `Dialect::may_throw` says that it cannot");
        assert_eq!((error.kind(), error.message()), (ErrorKind::InvalidOp, &*message));
    }
}

#[test]
fn the_semantics_may_give_a_datum_for_an_undefined_value() {
    let run = |ty: Type| {
        let mut b = Builder::new(Basic, "main");
        let var = b.var("unwritten", ty);
        b.set_unwritten(var, Unwritten::Undefined);
        let undefined = b.read(var);
        let is_equal = b.op(Op::Eq, [undefined, undefined]);
        let echoed = b.call(&Signature::new("echo", [ty], [ty]), [undefined]).next().unwrap();
        b.ret([is_equal, echoed, undefined]);
        let mut interpreter = Interpreter::new(Custom::default());
        interpreter.define("echo", |_, args| Ok(args.to_vec()));
        interpreter.run(&b.finish().unwrap(), &[]).map_err(|error| error.kind())
    };
    assert_eq!(run(Type::Int), Ok(Returned(vec![Bool(true), Int(7), Int(7)])));
    assert_eq!(run(Type::Bool), Err(ErrorKind::UndefinedValue));
}

#[test]
fn a_traceback_is_the_same_whichever_calls_are_inlined() {
    let names = ["d", "c", "b", "a"];
    for inlined in 0..8 {
        let (mut module, mut b) = (Module::new(Basic), Builder::new(Basic, ""));
        for (depth, name) in (0..).zip(names) {
            b.restart(name);
            b.set_span(depth..depth + 1);
            match depth.checked_sub(1) {
                None => _ = b.emit(Op::Print, []),
                Some(below) if inlined >> below & 1 == 1 => {
                    b.copy(module.function(names[below as usize]).unwrap(), [], |_, _| {});
                }
                Some(below) => _ = b.call(&Signature::new(names[below as usize], [], []), []),
            }
            b.ret([]);
            module.add(b.finish().unwrap()).unwrap();
        }
        let mut interpreter = Interpreter::new(Custom::default());
        interpreter.call(&module, "a", &[]).unwrap();
        let expected = Vec::from_iter(names.map(String::from).into_iter().zip(0..));
        assert_eq!(interpreter.semantics.traceback, expected, "{inlined:b}");
    }
}
