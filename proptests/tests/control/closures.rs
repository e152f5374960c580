//! Captures, shared variables and external names.

use sealant::{Builder, Definition, ErrorKind, Kind, Module, Unwritten, Value, Var};
use sealant_proptests::lang::{LANG, Lang, Op, Type, run};

fn begin() -> (Builder<Lang>, Module<Lang>) {
    (Builder::new(LANG, "main"), Module::new(LANG))
}

fn assign(b: &mut Builder<Lang>, var: Var, int: i64) -> Value {
    let value = b.op(Op::Int(int), []);
    b.write(var, value);
    value
}

fn return_var(b: &mut Builder<Lang>, var: Var) {
    let value = b.read(var);
    b.ret([value]);
}

fn external(b: &mut Builder<Lang>) -> Var {
    let g = b.var("g", Type::Int);
    b.set_unwritten(g, Unwritten::External(Op::Input));
    g
}

#[test]
fn a_closure_in_a_loop_captures_the_headers_phi() {
    let (mut b, mut module) = begin();
    let (c, x) = (b.param("c", Type::Int), b.var("x", Type::Int));
    let one = assign(&mut b, x, 1);
    let the_loop = b.begin_loop();
    let header = b.current_block().unwrap();
    b.break_unless(c, &the_loop);
    let nested = b.begin_closure("f");
    return_var(&mut b, x);
    let f = b.end_closure(nested, &mut module);
    let now = b.read(x);
    let next = b.op(Op::Mix, [now, one]);
    b.write(x, next);
    b.end_loop(the_loop);
    b.ret([]);
    let main = b.finish().unwrap();
    assert_eq!(f.captures.len(), 1);
    assert_eq!(main.definition(f.captures[0]), Some(Definition::Param(header, 0)));
}

#[test]
fn a_write_in_one_arm_is_an_error_under_the_error_policy() {
    let (mut b, _) = begin();
    let (c, x) = (b.param("c", Type::Int), b.var("x", Type::Int));
    let branch = b.begin_if(c);
    assign(&mut b, x, 1);
    b.end_if(branch);
    return_var(&mut b, x);
    assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::UndefinedRead);
}

#[test]
fn each_read_of_an_external_name_is_its_op() {
    let (mut b, mut module) = begin();
    let g = external(&mut b);
    let reads = [b.read(g), b.read(g)];
    let nested = b.begin_closure("f");
    return_var(&mut b, g);
    assert!(b.end_closure(nested, &mut module).captures.is_empty());
    b.ret(reads);
    let inputs = |f: &sealant::Function<Lang>| {
        f.insts(f.entry()).filter(|&it| matches!(f.kind(it), Kind::Op(Op::Input))).count()
    };
    assert_eq!((inputs(&b.finish().unwrap()), inputs(&module.functions()[0])), (2, 1));
}

#[test]
fn defining_a_name_that_was_taken_as_external_is_an_error() {
    for depth in 0..3 {
        let (mut b, mut module) = begin();
        let g = external(&mut b);
        let nested: Vec<_> = (0..depth).map(|it| b.begin_closure(&format!("f{it}"))).collect();
        b.read(g);
        let read_line = line!() - 1;
        for nested in nested.into_iter().rev() {
            b.ret([]);
            b.end_closure(nested, &mut module);
        }
        assign(&mut b, g, 1);
        let error = b.finish().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UseBeforeDefinition);
        assert_eq!(error.message(), "`g` is used before it is defined");
        assert!(error.to_string().ends_with(&format!("closures.rs:{read_line}")));
    }
}

#[test]
fn a_name_that_is_defined_first_is_not_external() {
    let (mut b, mut module) = begin();
    let g = external(&mut b);
    let seven = assign(&mut b, g, 7);
    assert_eq!(b.read(g), seven);
    let nested = b.begin_closure("f");
    return_var(&mut b, g);
    assert_eq!(b.end_closure(nested, &mut module).captures, [seven]);
}

/// `x = 1; f = () => x; between; x = 2; f()`
fn result_after_later_write(is_shared: bool, between: fn(&mut Builder<Lang>, Var)) -> i64 {
    let (mut b, mut module) = begin();
    let zero = b.op(Op::Int(0), []);
    let x = if is_shared { b.shared_var("x", Type::Int, zero) } else { b.var("x", Type::Int) };
    assign(&mut b, x, 1);
    let nested = b.begin_closure("f");
    return_var(&mut b, x);
    let f = b.end_closure(nested, &mut module);
    between(&mut b, x);
    assign(&mut b, x, 2);
    let results: Vec<_> = b.call(&f.signature, f.captures).collect();
    b.ret(results);
    module.add(b.finish().unwrap()).unwrap();
    run(&module, 0).0.unwrap()
}

#[test]
fn only_a_shared_variable_shows_later_writes() {
    assert_eq!(result_after_later_write(false, |_, _| {}), 1);
    assert_eq!(result_after_later_write(true, |_, _| {}), 2);
    assert_eq!(result_after_later_write(true, |b, x| b.fresh_cell(x)), 1);
}

#[test]
fn captures_pass_through_functions_between_and_follow_the_parameters() {
    let (mut b, mut module) = begin();
    let x = b.var("x", Type::Int);
    let one = assign(&mut b, x, 1);
    let (middle, inner) = (b.begin_closure("middle"), b.begin_closure("inner"));
    return_var(&mut b, x);
    let inner = b.end_closure(inner, &mut module);
    b.param("late", Type::Cell);
    b.ret(&inner.captures);
    let middle = b.end_closure(middle, &mut module);
    assert_eq!(middle.captures, [one]);
    assert_eq!(middle.signature.params, [Type::Cell, Type::Int]);
    module.verify().unwrap();
}

#[test]
fn a_write_stays_inside_and_needs_no_capture() {
    let (mut b, mut module) = begin();
    let (x, never_written) = (b.var("x", Type::Int), b.var("y", Type::Int));
    let one = assign(&mut b, x, 1);
    let nested = b.begin_closure("f");
    assign(&mut b, x, 2);
    assign(&mut b, never_written, 3);
    return_var(&mut b, never_written);
    assert!(b.end_closure(nested, &mut module).captures.is_empty());
    assert_eq!(b.read(x), one);
    b.ret([]);
    b.finish().unwrap();
}

#[test]
fn undefined_reads_of_all_functions_are_reported_together() {
    let (mut b, mut module) = begin();
    let outer = b.var("outer", Type::Int);
    for (name, span) in [("f", 10..11), ("g", 20..21)] {
        let nested = b.begin_closure(name);
        let var = if name == "f" { b.var("inner", Type::Int) } else { outer };
        b.set_span(span);
        return_var(&mut b, var);
        b.end_closure(nested, &mut module);
    }
    b.ret([]);
    let error = b.finish().unwrap_err();
    let reads: Vec<_> = error.undefined_reads().iter().map(|it| (it.name(), it.span())).collect();
    assert_eq!(reads, [("inner", Some((10..11).into())), ("outer", Some((20..21).into()))]);
}

#[test]
fn only_variables_cross_into_a_closure_and_none_crosses_out() {
    type Misuse = fn(&mut Builder<Lang>, &mut Module<Lang>);
    let misuses: [Misuse; 4] = [
        |b, _| {
            let value = b.op(Op::Input, []);
            let _nested = b.begin_closure("f");
            b.ret([value]);
        },
        |b, _| {
            let (the_loop, _nested) = (b.begin_loop(), b.begin_closure("f"));
            b.break_from(&the_loop);
        },
        |b, module| {
            let (nested, inner) = (b.begin_closure("f"), b.var("inner", Type::Int));
            b.ret([]);
            b.end_closure(nested, module);
            b.read(inner);
        },
        |b, _| _ = b.read(Builder::new(LANG, "other").var("x", Type::Int)),
    ];
    for misuse in misuses {
        let (mut b, mut module) = begin();
        misuse(&mut b, &mut module);
        assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::ForeignHandle);
    }
}

/// The name and the start of the span of each undefined read.
fn undefined_reads(mut b: Builder<Lang>) -> Vec<(String, u32)> {
    b.ret([]);
    let error = b.finish().unwrap_err();
    let reads = error.undefined_reads().iter();
    reads.map(|it| (it.name().into(), it.span().unwrap().start)).collect()
}

#[test]
fn a_closures_own_undefined_read_hides_no_other() {
    let (mut b, mut module) = begin();
    let outer = b.var("outer", Type::Int);
    let (middle, inner) = (b.begin_closure("middle"), b.begin_closure("inner"));
    let own = b.var("own", Type::Int);
    let reads = [(outer, 1), (own, 2)].map(|(var, start)| {
        b.set_span(start..start + 1);
        b.read(var)
    });
    b.ret(reads);
    let inner = b.end_closure(inner, &mut module);
    b.ret(inner.captures);
    b.end_closure(middle, &mut module);
    assert!(module.functions().is_empty());
    assert_eq!(undefined_reads(b), [("outer".into(), 1), ("own".into(), 2)]);
}

#[test]
fn an_undefined_capture_is_reported_at_a_read_that_may_see_it() {
    // f = |c| { if c { x = 1; x } return x }
    let (mut b, mut module) = begin();
    let x = b.var("x", Type::Int);
    let (middle, inner) = (b.begin_closure("middle"), b.begin_closure("f"));
    let c = b.param("c", Type::Int);
    let branch = b.begin_if(c);
    b.set_span(1..2);
    assign(&mut b, x, 1);
    b.read(x);
    b.end_if(branch);
    b.set_span(2..3);
    return_var(&mut b, x);
    let inner = b.end_closure(inner, &mut module);
    b.ret(inner.captures);
    b.end_closure(middle, &mut module);
    assert_eq!(undefined_reads(b), [("x".into(), 2)]);
}

#[test]
fn filling_out_of_order_never_makes_a_defined_name_external() {
    let (mut b, _) = begin();
    let (g, first, second) = (external(&mut b), b.block("first"), b.block("second"));
    b.jump(first);
    b.switch_to(second);
    return_var(&mut b, g);
    b.switch_to(first);
    assign(&mut b, g, 1);
    let error = b.finish().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UseBeforeDefinition);
    assert!(error.to_string().contains("lower in source order"));
}
