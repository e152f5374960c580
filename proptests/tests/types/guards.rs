//! Assertions, guards and constraints, one small function each.

use sealant::control::Clause;
use sealant::interpret::{Interpreter, Outcome};
use sealant::types::Constraint;
use sealant::{Builder, ErrorKind, Function, Signature, Value};

use crate::dynamic::Level::*;
use crate::dynamic::*;

const OBJ_A: Ty = obj(Class::A);
const OBJ_B: Ty = obj(Class::B);

/// Builds a function of one argument of any type, and relaxes it.
fn relax(build: impl FnOnce(&mut Builder<Dynamic>, Value)) -> Function<Dynamic> {
    let mut b = Builder::new(Dynamic, "f");
    let argument = b.param("argument", TOP);
    build(&mut b, argument);
    b.ret([]);
    let relaxed = b.finish_guarded().unwrap().relax().unwrap();
    relaxed.verify().unwrap();
    relaxed
}

/// The guards that are left of one for `ty`, whose result goes to `uses`.
fn relax_guard(ty: Ty, uses: impl FnOnce(&mut Builder<Dynamic>, Value)) -> Vec<Ty> {
    guard_types(&relax(|b, argument| {
        let guarded = b.guard(argument, ty, 0, []);
        uses(b, guarded);
    }))
}

fn guard_types(function: &Function<Dynamic>) -> Vec<Ty> {
    guards(function).into_iter().map(|(_, ty)| ty).collect()
}

#[test]
fn weakening_asks_only_for_what_is_not_known() {
    let weaken = |level, known, ty| Constraint::Level(level).weaken(&Dynamic, known, ty);
    assert_eq!(weaken(Specialized(Class::C), obj(Class::C) | NULL, OBJ), Countness.into());
    assert_eq!(weaken(Specific, INT | STR, INT), Countness.into());
    assert_eq!(weaken(Specific, TOP, INT), Specific.into());
    assert_eq!(weaken(Specialized(Class::A), TOP, OBJ_B), Specialized(Class::A).into());
    assert_eq!(weaken(Specific, TOP, INT | DBL), Constraint::Exact);
}

#[test]
fn an_unconstrained_guard_is_removed() {
    assert_eq!(relax_guard(INT, |_, _| {}), []);
}

#[test]
fn a_weak_constraint_only_reports() {
    let left = relax_guard(INT, |b, int| {
        assert!(b.would_tighten(int, Specific));
        assert!(b.would_tighten(int, Specific));
        assert!(!b.would_tighten(int, Generic));
    });
    assert_eq!(left, []);
}

#[test]
fn a_weak_constraint_sees_what_is_needed_already() {
    relax_guard(INT, |b, int| {
        b.constrain(int, Countness);
        assert!(!b.would_tighten(int, Countness));
        assert!(b.would_tighten(int, Specific));
        b.op(Op::AddInt, [int, int]);
        assert!(!b.would_tighten(int, Specific));
    });
}

#[test]
fn a_weak_constraint_passes_complete_phis_and_fears_incomplete_ones() {
    relax_guard(INT, |b, int| {
        let (x, flag) = (b.untyped_var("x"), b.param("flag", INT));
        b.write(x, int);
        let branch = b.begin_if(flag);
        b.write(x, flag);
        b.end_if(branch);
        let complete = b.read(x);
        assert!(b.would_tighten(complete, Countness));
        b.constrain(int, Countness);
        assert!(!b.would_tighten(complete, Countness));

        let the_loop = b.begin_loop();
        let incomplete = b.read(x);
        assert!(b.would_tighten(incomplete, Countness));
        b.end_do_while(the_loop, flag);
        assert!(!b.would_tighten(incomplete, Countness));
    });
}

#[test]
fn a_guard_relaxes_to_the_level_of_its_use() {
    assert_eq!(relax_guard(INT, |b, it| b.constrain(it, Countness)), [UNCOUNTED]);
    assert_eq!(relax_guard(INT, |b, it| b.constrain(it, CountnessInit)), [UNCOUNTED_INIT]);
    assert_eq!(relax_guard(obj(Class::C), |b, it| b.constrain(it, Specific)), [OBJ]);
    assert_eq!(relax_guard(OBJ_B, |b, it| b.constrain(it, Specialized(Class::A))), [OBJ_B]);
}

#[test]
fn constraints_combine_to_the_higher_level() {
    for levels in [[Countness, Specific], [Specific, Countness]] {
        let left =
            relax_guard(INT, |b, it| levels.iter().for_each(|&level| b.constrain(it, level)));
        assert_eq!(left, [INT]);
    }
}

#[test]
fn constraints_combine_to_the_more_derived_class() {
    for (classes, expected) in [
        (&[Class::A][..], &[][..]),
        (&[Class::B, Class::A], &[OBJ_B]),
        (&[Class::A, Class::B], &[OBJ_B]),
    ] {
        let relaxed = relax(|b, _| {
            let base = b.param("base", OBJ_A);
            let derived = b.guard(base, OBJ_B, 0, []);
            classes.iter().for_each(|&class| b.constrain(derived, Specialized(class)));
        });
        assert_eq!(guard_types(&relaxed), expected);
    }
}

#[test]
fn an_assertion_stands_in_for_a_guard() {
    let relaxed = relax(|b, argument| {
        let guarded = b.guard(argument, INT, 0, []);
        let asserted = b.assert(guarded, INT);
        b.constrain(asserted, Specific);
    });
    assert_eq!((guard_types(&relaxed), assertions(&relaxed)), (vec![], vec![INT]));
}

#[test]
fn a_constraint_that_does_not_fit_pins_the_guard() {
    let left = relax_guard(INT | STR, |b, guarded| {
        let asserted = b.assert(guarded, INT | DBL);
        b.constrain(asserted, Specific);
    });
    assert_eq!(left, [INT | STR]);
}

#[test]
fn the_stricter_of_two_guards_serves_alone_unless_they_are_pinned() {
    let two_guards = |constraint: Constraint<Level>| {
        relax_guard(INT | STR, |b, first| {
            let second = b.guard(first, INT | DBL, 1, []);
            b.constrain(second, constraint);
        })
    };
    assert_eq!(two_guards(Countness.into()), [UNCOUNTED]);
    assert_eq!(two_guards(Constraint::Exact), [INT | STR, INT | DBL]);
}

#[test]
fn guards_that_meet_in_a_loop_phi_both_relax() {
    let mut phi = None;
    let relaxed = relax(|b, argument| {
        let (x, other, more) = (b.untyped_var("x"), b.param("other", TOP), b.param("more", INT));
        let int = b.guard(argument, INT, 0, []);
        b.write(x, int);
        let the_loop = b.begin_loop();
        let incomplete = *phi.insert(b.read(x));
        b.constrain(incomplete, Countness);
        let dbl = b.guard(other, DBL, 1, []);
        b.write(x, dbl);
        b.end_do_while(the_loop, more);
    });
    assert_eq!(guard_types(&relaxed), [UNCOUNTED, UNCOUNTED]);
    assert_eq!(relaxed.ty(phi.unwrap()), UNCOUNTED);
}

#[test]
fn constraints_pass_copies_and_stop_at_new_values() {
    let through = |op| {
        relax_guard(INT, |b, int| {
            let result = b.op(op, [int]);
            b.constrain(result, Countness);
        })
    };
    assert_eq!(through(Op::Copy), [UNCOUNTED]);
    assert_eq!(through(Op::HasType(STR)), []);
}

#[test]
fn a_result_whose_type_rests_on_its_operands_constrains_them() {
    let sum = |level| {
        relax_guard(INT, |b, int| {
            let sum = b.op(Op::Add, [int, int]);
            b.constrain(sum, level);
        })
    };
    assert_eq!(sum(Generic), []);
    assert_eq!(sum(Countness), [INT]);
}

#[test]
fn constraints_pass_the_result_of_an_op_with_handlers() {
    let left = relax_guard(INT, |b, int| {
        let region = b.begin_try([Clause::CatchAll]);
        let result = b.op(Op::Risk, [int]);
        b.constrain(result, Countness);
        b.begin_catch(&region);
        b.end_try(region);
    });
    assert_eq!(left, [UNCOUNTED]);
}

#[test]
fn every_use_stays_valid_without_a_stated_constraint() {
    assert_eq!(relax_guard(INT, |b, it| _ = b.op(Op::AddInt, [it, it])), [INT]);
    assert_eq!(relax_guard(OBJ_B, |b, it| b.throw(it)), [OBJ]);
    for (param, expected) in [(UNCOUNTED, &[UNCOUNTED][..]), (TOP, &[])] {
        let callee = Signature::new("callee", [param], []);
        assert_eq!(relax_guard(INT, |b, it| _ = b.call(&callee, [it])), expected);
    }
    let branch = |b: &mut Builder<Dynamic>, it| {
        let branch = b.begin_if(it);
        b.end_if(branch);
    };
    assert_eq!(relax_guard(INT, branch), [UNCOUNTED]);

    let mut b = Builder::new(Dynamic, "f");
    b.returns([UNCOUNTED_INIT]);
    let argument = b.param("argument", TOP);
    let int = b.guard(argument, INT, 0, []);
    b.ret([int]);
    assert_eq!(guard_types(&b.finish_guarded().unwrap().relax().unwrap()), [UNCOUNTED_INIT]);
}

#[test]
fn declared_types_hold() {
    let variable = relax_guard(INT, |b, int| {
        let x = b.var("x", UNCOUNTED);
        b.write(x, int);
    });
    let parameter = relax_guard(INT, |b, int| {
        let next = b.block("next");
        b.block_param(next, "x", UNCOUNTED);
        b.jump(next.with(&[int]));
        b.switch_to(next);
    });
    assert_eq!([variable, parameter], [[UNCOUNTED]; 2]);
}

#[test]
fn a_guard_that_always_fails_stays() {
    let left = relax_guard(INT, |b, int| {
        let never = b.guard(int, STR, 1, []);
        assert_eq!(b.ty(never), Some(STR));
    });
    assert_eq!(left, [STR]);
}

#[test]
fn a_fold_keeps_the_type_that_it_relied_on() {
    let fold = |op, zeros: usize| {
        relax_guard(INT, |b, int| {
            b.set_folding(true);
            let operands = [int, b.op(crate::dynamic::int(0), [])];
            let result = b.op(op, &operands[..1 + zeros]);
            assert!(result == int || result == b.op(crate::dynamic::int(1), []));
        })
    };
    assert_eq!(fold(Op::HasType(UNCOUNTED), 0), [UNCOUNTED]);
    assert_eq!(fold(Op::AddInt, 1), [INT]);
}

#[test]
fn a_side_exit_carries_the_live_variables_in_order() {
    let mut b = Builder::new(Dynamic, "f");
    let [x, y] = ["x", "y"].map(|name| {
        let (var, param) = (b.untyped_var(name), b.param(name, TOP));
        b.write(var, param);
        var
    });
    let value = b.read(x);
    b.guard(value, INT, 17, [y, x]);
    b.ret([]);
    let args = [Datum(STR, 1), Datum(NULL, 2)];
    let outcome = Interpreter::new(Log::default()).run(&b.finish().unwrap(), &args);
    let (function, values) = ("f".into(), vec![Some(args[1]), Some(args[0])]);
    assert_eq!(outcome.unwrap(), Outcome::Exited { function, exit: 17, values });
}

#[test]
fn an_assertion_that_can_say_nothing_new_is_dropped() {
    let mut b = Builder::new(Dynamic, "f");
    let (constant, argument) = (b.op(int(1), []), b.param("argument", TOP));
    let guarded = b.guard(argument, INT, 0, []);
    assert_eq!(b.assert(constant, INT), constant);
    assert_eq!(b.assert(guarded, TOP), guarded);
    let kept = b.assert(guarded, INT);
    assert_eq!(b.assert(kept, INT | STR), kept);
    b.constrain(guarded, Specific);
    b.ret([]);
    let guarded = b.finish_guarded().unwrap();
    assert_eq!(assertions(guarded.function()), [INT]);
    assert_eq!(assertions(&guarded.relax().unwrap()), []);
}

#[test]
fn an_assertion_yields_the_meet() {
    let mut b = Builder::new(Dynamic, "f");
    let number = b.param("number", INT | DBL);
    let asserted = b.assert(number, INT | STR);
    b.ret([asserted]);
    let function = b.finish().unwrap();
    assert_eq!((assertions(&function), function.ty(asserted)), (vec![INT | STR], INT));
}

#[test]
fn a_contradiction_names_both_types_and_the_place() {
    let mut b = Builder::new(Dynamic, "f");
    let one = b.op(int(1), []);
    b.set_span(3..9);
    b.assert(one, STR);
    let error = b.finish().unwrap_err();
    assert_eq!(error.location().unwrap().line(), line!() - 2);
    assert_eq!((error.kind(), error.span()), (ErrorKind::Contradiction, Some((3..9).into())));
    assert!([INT, STR].iter().all(|ty| error.message().contains(&format!("{ty:?}"))), "{error}");
}

#[test]
fn foreign_values_are_errors() {
    let foreign = Builder::new(Dynamic, "other").param("x", TOP);
    let calls: [fn(&mut Builder<Dynamic>, Value); 4] = [
        |b, value| _ = b.assert(value, INT),
        |b, value| _ = b.guard(value, INT, 0, []),
        |b, value| b.constrain(value, Specific),
        |b, value| _ = b.would_tighten(value, Specific),
    ];
    for call in calls {
        let mut b = Builder::new(Dynamic, "f");
        call(&mut b, foreign);
        assert_eq!(b.finish_guarded().err().unwrap().kind(), ErrorKind::ForeignHandle);
    }
}

#[test]
fn a_restart_forgets_constraints_and_the_builder_can_change_threads() {
    let mut b = Builder::new(Dynamic, "f");
    for (level, expected) in [(Specific, vec![INT]), (Countness, vec![UNCOUNTED])] {
        b.restart("f");
        let argument = b.param("argument", TOP);
        let int = b.guard(argument, INT, 0, []);
        b.constrain(int, level);
        b = std::thread::spawn(move || b).join().unwrap();
        b.ret([]);
        assert_eq!(guard_types(&b.finish_guarded().unwrap().relax().unwrap()), expected);
    }
}

#[test]
fn a_constraint_on_an_unused_phi_holds_beside_a_handler() {
    let relaxed = relax(|b, argument| {
        let (x, other) = (b.untyped_var("x"), b.param("other", TOP));
        let int = b.guard(argument, INT, 0, []);
        b.write(x, int);
        let region = b.begin_try([Clause::CatchAll]);
        b.op(Op::Risk, [other]);
        b.begin_catch(&region);
        let double = b.guard(other, DBL, 1, []);
        b.write(x, double);
        b.end_try(region);
        let phi = b.read(x);
        b.constrain(phi, Countness);
    });
    assert_eq!(guard_types(&relaxed), [UNCOUNTED; 2]);
}

#[test]
fn a_phi_goes_with_the_repeated_guard_that_it_merged() {
    let mut b = Builder::new(Dynamic, "f");
    let (argument, flag, x) = (b.param("", TOP), b.param("", INT), b.var("x", INT));
    let [arm, join] = ["arm", "join"].map(|name| b.block(name));
    let (top, first) = (b.block("top"), b.block("first"));
    // The blocks are unsealed, so only the end shows that one guard dominates the other.
    b.jump(top);
    b.switch_to(top);
    let int = b.guard(argument, INT, 0, []);
    b.write(x, int);
    b.jump(first);
    b.switch_to(first);
    b.branch(flag, arm, join);
    b.switch_to(arm);
    let again = b.guard(argument, INT, 1, []);
    b.write(x, again);
    b.jump(join);
    b.switch_to(join);
    let phi = b.read(x);
    b.ret([phi]);
    let function = b.finish().unwrap();
    assert_eq!((guard_types(&function), function.phi_count()), (vec![INT], 0));
}
