//! What typed building promises at its edges: sound narrowing, and early types that hold.

use proptest::collection::vec;
use proptest::prelude::*;
use sealant::basic::{Basic, Type};
use sealant::edit::{At, Editor};
use sealant::types::Lattice;
use sealant::{Builder, Dialect, ErrorKind, ExitState, Signature, Unwritten, Value, text};

use crate::dynamic::*;

#[test]
fn a_test_cannot_give_its_result_an_unrelated_type() {
    for test in ["assert %0 is int", "guard %0 is int, exit 0"] {
        let source = format!("function @f(%0: int) {{\nb.0:\n%1: float = {test}\nreturn\n}}");
        let report = text::parse(Basic, &source).unwrap().verify().unwrap_err();
        assert_eq!(report.errors()[0].kind(), ErrorKind::TypeMismatch);
    }
    let mut b = Builder::new(Basic, "f");
    let int = b.param("", Type::Int);
    b.ret([]);
    let mut function = b.finish().unwrap();
    let mut editor = Editor::new(&mut function).unwrap();
    let at = At::End(editor.entry());
    let tested = editor.insert_guard(at, int, Type::Int, 0, []).unwrap();
    assert!(editor.set_type(tested, Type::Float).is_err());
}

#[test]
fn an_edit_cannot_make_a_guard_promise_more_than_it_tests() {
    let mut b = Builder::new(Dynamic, "f");
    let (any, either) = (b.param("", TOP), b.param("", INT | STR));
    let (int, met) = (b.guard(any, INT, 0, []), b.guard(either, INT | DBL, 1, []));
    b.ret([]);
    let mut function = b.finish().unwrap();
    let mut editor = Editor::new(&mut function).unwrap();
    let guard = editor.insts(editor.entry()).next().unwrap();
    assert!(editor.set_stated_type(guard, INT | DBL).is_err());
    assert!(editor.replace_all_uses(either, any).is_err());
    assert!(editor.set_type(met, NULL).is_err());
    editor.set_type(int, INT | DBL).unwrap();
    editor.set_stated_type(guard, INT | DBL).unwrap();
}

#[test]
fn a_rejected_exit_has_read_nothing() {
    let mut other = Builder::new(Dynamic, "other");
    let (foreign_var, foreign_value) = (other.var("", TOP), other.param("", TOP));
    for call in 0..6 {
        let mut b = Builder::new(Dynamic, "f");
        let (p, unwritten) = (b.param("p", INT | DBL), b.var("unwritten", TOP));
        let (before, state) = (b.to_string(), ExitState::new().vars([unwritten]));
        let state = match call % 2 {
            0 => state.vars([foreign_var]),
            _ => state.values([foreign_value]),
        };
        match call / 2 {
            0 => _ = b.guard(p, INT, 0, state),
            1 => b.exit_unless(p, 0, state),
            _ => b.exit(0, state),
        }
        assert_eq!(b.take_error().unwrap().kind(), ErrorKind::ForeignHandle);
        assert_eq!(b.to_string(), before);
        b.ret([]);
        b.finish().unwrap();
    }
}

const TYPES: [Ty; 4] = [INT, DBL, STR, NULL];

/// Its steps, how far ahead its two targets lie, and whether it is sealed early.
type Plan = (Vec<(u8, usize, usize)>, [usize; 2], bool);

/// Builds any graph over variables that start unwritten, and relies on the type of each read. Some
/// blocks are never reached, and some guards never pass.
fn build(blocks: &[Plan]) -> Result<(), TestCaseError> {
    let mut b = Builder::new(Dynamic, "f");
    let flag = b.param("", INT);
    let vars = [(); 2].map(|()| b.untyped_var(""));
    vars.iter().for_each(|&it| b.set_unwritten(it, Unwritten::Undefined));
    let made: Vec<_> = blocks.iter().map(|_| b.block("")).collect();
    let targets = |from: usize| blocks[from].1.map(|it| (from + it) % (blocks.len() + 1));
    for to in (0..blocks.len()).filter(|&it| blocks[it].2) {
        let edges = (0..blocks.len()).filter(|&it| !targets(it).contains(&blocks.len()));
        let count = edges.flat_map(targets).filter(|&it| it == to).count();
        b.seal_after(made[to], count + usize::from(to == 0));
    }
    b.jump(made[0]);
    let mut promises: Vec<(Value, Ty)> = Vec::new();
    for (index, (steps, ..)) in blocks.iter().enumerate() {
        b.switch_to(made[index]);
        for &(step, var, ty) in steps {
            let value = match step {
                0 => b.op(Op::Const(Datum(TYPES[ty], 0)), []),
                _ => b.read(vars[var]),
            };
            let value = match step {
                1 => b.guard(value, TYPES[ty], 0, []),
                2 => b.op(Op::Copy, [value]),
                _ => value,
            };
            let promised = b.ty(value).unwrap();
            promises.push((value, promised));
            b.call(&Signature::new("g", [promised], []), [value]);
            if step < 4 {
                b.write(vars[var ^ usize::from(step == 3)], value);
            }
        }
        match targets(index).map(|it| made.get(it)) {
            [Some(&then), Some(&otherwise)] => b.branch(flag, then, otherwise),
            _ => b.ret([]),
        }
    }
    let function = b.finish().map_err(|error| TestCaseError::fail(format!("{error}\n{b}")))?;
    function.verify().unwrap();
    for (value, promised) in promises {
        prop_assert!(function.ty(function.resolve(value)).is(promised), "{function}");
    }
    Ok(())
}

proptest! {
    #![proptest_config(sealant_proptests::config(2000))]

    #[test]
    fn a_type_seen_while_building_includes_the_final_one(blocks in vec((
        vec((0..5_u8, 0..2_usize, 0..TYPES.len()), 0..4),
        prop::array::uniform2(prop_oneof![5 => 1..4_usize, 1 => 0..8_usize]),
        prop::bool::weighted(0.8),
    ), 1..8)) {
        build(&blocks)?;
    }
}

/// The type `n` holds the numbers up to `n`. The op adds one.
#[derive(Clone)]
struct UpTo;

impl Dialect for UpTo {
    type Op = ();
    type Type = u32;

    fn check(&self, (): &(), operands: &[u32], results: &mut Vec<u32>) -> Result<(), String> {
        results.push(operands.first().map_or(0, |it| it.saturating_add(1)));
        Ok(())
    }

    fn assignable(&self, from: u32, to: u32) -> bool {
        from <= to
    }
}

impl Lattice for UpTo {
    fn top(&self) -> u32 {
        u32::MAX
    }

    fn join(&self, a: u32, b: u32) -> u32 {
        a.max(b)
    }

    fn meet(&self, a: u32, b: u32) -> Option<u32> {
        Some(a.min(b))
    }

    fn result_count(&self, (): &()) -> usize {
        1
    }
}

#[test]
fn widening_stops_at_the_type_seen_while_building() {
    let mut b = Builder::new(UpTo, "f");
    let (x, y, zero) = (b.untyped_var("x"), b.untyped_var("y"), b.op((), []));
    b.write(x, zero);
    b.write(y, zero);
    let (header, body, exit) = (b.block("header"), b.block("body"), b.block("exit"));
    b.jump(header);
    b.switch_to(header);
    b.branch(zero, body, exit);
    b.switch_to(body);
    let old = b.read(x);
    let next = b.op((), [old]);
    let bounded = b.guard(next, 1000, 0, []);
    b.write(x, next);
    b.write(y, bounded);
    b.jump(header);
    [header, body, exit].into_iter().for_each(|it| b.seal(it));
    b.switch_to(exit);
    let phi = b.read(y);
    assert_eq!(b.ty(phi), Some(1000));
    b.ret([phi]);
    assert_eq!(b.finish().unwrap().ty(phi), 1000);
}
