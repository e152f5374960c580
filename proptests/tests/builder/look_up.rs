//! What reads return before `finish`, which shows that the look-up's fast paths are taken.
//!
//! A test that needs a short cut sets the usual budgets, since tiny ones would leave a phi for `finish`.

use sealant::basic::{Basic, Op, Type};
use sealant::internals::Budgets;
use sealant::{Builder, ErrorKind, Unwritten, Value, Var};

#[test]
fn a_read_skips_any_number_of_closed_regions_within_a_few_steps() {
    Budgets::Usual.set();
    let mut b = Builder::new(Basic, "f");
    let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    let x = b.var("x", Type::Int);
    b.write(x, n);
    for _ in 0..200 {
        let repeat = b.begin_loop();
        b.break_unless(flag, &repeat);
        let (outer, inner) = (b.begin_if(flag), b.begin_if(flag));
        b.end_if(inner);
        b.end_if(outer);
        b.end_loop(repeat);
    }
    // A write in the other arm spoils the cache.
    let branch = b.begin_if(flag);
    let one = b.op(Op::Int(1), []);
    b.write(x, one);
    b.begin_else(&branch);
    assert_eq!(b.read(x), n);
}

#[test]
fn a_removed_phi_resolves_to_a_phi_that_no_read_has_returned() {
    Budgets::Usual.set();
    let mut b = Builder::new(Basic, "f");
    let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    let x = b.var("x", Type::Int);
    b.write(x, n);
    let branch = b.begin_if(flag);
    let one = b.op(Op::Int(1), []);
    b.write(x, one);
    b.end_if(branch);
    let (join, next) = (b.current_block().unwrap(), b.block("next"));
    b.jump(next);
    b.switch_to(next);
    let early = b.read(x);
    b.seal(next);
    let merged = b.resolve(early);
    assert_ne!(merged, early);
    assert_eq!(b.read(x), merged);
    b.ret([early]);
    assert_eq!(b.finish().unwrap().params(join), [merged]);
}

#[test]
fn a_policy_comes_too_late_once_a_read_has_found_no_write() {
    let mut b = Builder::new(Basic, "f");
    let x = b.var("x", Type::Int);
    b.read(x);
    b.set_unwritten(x, Unwritten::Default(Op::Int(0)));
    assert_eq!(b.error().unwrap().kind(), ErrorKind::Misuse);
}

#[test]
fn arms_that_write_one_value_need_no_phi_even_before_finish() {
    let mut b = Builder::new(Basic, "f");
    let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    let x = b.var("x", Type::Int);
    let branch = b.begin_if(flag);
    b.write(x, n);
    b.begin_else(&branch);
    b.write(x, n);
    b.end_if(branch);
    assert_eq!(b.read(x), n);
}

/// Ends the function with so many writing blocks that a write in an earlier one is kept apart.
/// They stay unsealed, or else no look-up would skip a loop that closes after them.
fn return_after_many_writes(b: &mut Builder<Basic>, x: Var, value: Value) {
    for _ in 0..1000 {
        let next = b.block("");
        b.jump(next);
        b.switch_to(next);
        b.write(x, value);
    }
    b.ret([]);
}

#[test]
fn a_loop_body_that_is_filled_long_after_it_was_begun_is_not_skipped() {
    let mut b = Builder::new(Basic, "f");
    let flag = b.param("flag", Type::Bool);
    let x = b.var("x", Type::Bool);
    let [header, body, exit, rest] = [""; 4].map(|name| b.block(name));
    b.write(x, flag);
    b.jump(header);
    b.switch_to(header);
    b.branch(flag, body, exit);
    for block in [exit, body] {
        b.seal(block);
        b.switch_to(block);
    }
    b.switch_to(rest);
    return_after_many_writes(&mut b, x, flag);

    b.switch_to(body);
    let no = b.op(Op::Bool(false), []);
    b.write(x, no);
    b.jump(header);
    b.seal(header);
    b.switch_to(exit);
    let merged = b.read(x);
    b.emit(Op::Print, [merged]);
    b.jump(rest);
    assert_eq!(b.finish().unwrap().params(header), [merged]);
}

#[test]
fn an_undefined_reads_path_avoids_a_write_that_came_long_after_its_block_was_begun() {
    let mut b = Builder::new(Basic, "f");
    let (entry, flag) = (b.current_block().unwrap(), b.param("flag", Type::Bool));
    let x = b.var("x", Type::Bool);
    let [writer, far, farther, join] = [""; 4].map(|name| b.block(name));
    b.branch(flag, writer, far);
    b.switch_to(writer);
    for (block, next) in [(far, farther), (farther, join)] {
        b.switch_to(block);
        b.jump(next);
    }
    b.switch_to(join);
    let unsure = b.read(x);
    return_after_many_writes(&mut b, x, unsure);

    b.switch_to(writer);
    b.write(x, flag);
    b.jump(join);
    for block in [writer, far, farther, join] {
        b.seal(block);
    }
    let error = b.finish().unwrap_err();
    assert_eq!(error.undefined_reads()[0].path(), [entry, far, farther, join]);
}

#[test]
fn a_new_variable_is_unwritten_however_many_came_before() {
    let mut b = Builder::new(Basic, "f");
    let (n, undefined) = (b.param("n", Type::Int), b.undefined(Type::Int));
    for _ in 0..300 {
        let x = b.var("", Type::Int);
        assert_eq!(b.read(x), undefined);
        b.write(x, n);
    }
}

#[test]
fn each_of_many_variables_keeps_its_value_through_loops_that_write_others() {
    Budgets::Usual.set();
    let mut b = Builder::new(Basic, "f");
    let flag = b.param("flag", Type::Bool);
    let vars: Vec<Var> = (0..600).map(|_| b.var("", Type::Int)).collect();
    let values: Vec<Value> = (0..600).map(|it| b.op(Op::Int(it), [])).collect();
    (vars.iter().zip(&values)).for_each(|(&var, &value)| b.write(var, value));

    let (in_then, in_else) = ([40, 300, 599], [41, 310]);
    let (outer, inner) = (b.begin_loop(), b.begin_loop());
    let branch = b.begin_if(flag);
    in_then.iter().for_each(|&it| b.write(vars[it], values[0]));
    b.begin_else(&branch);
    in_else.iter().for_each(|&it| b.write(vars[it], values[0]));
    b.end_if(branch);
    for the_loop in [inner, outer] {
        b.break_unless(flag, &the_loop);
        b.end_loop(the_loop);
    }
    for (index, (&var, &value)) in vars.iter().zip(&values).enumerate() {
        let read = b.read(var);
        let is_written = in_then.contains(&index) || in_else.contains(&index);
        assert_eq!(values.contains(&read), !is_written, "variable {index}");
        assert_eq!(read == value, !is_written, "variable {index}");
    }
}

#[test]
fn a_label_is_dead_once_it_is_sealed_without_an_edge() {
    let mut b = Builder::new(Basic, "f");
    let label = b.block("label");
    assert!(!b.is_dead(label));
    b.seal(label);
    assert!(b.is_dead(label));
}

#[test]
fn the_last_expected_edge_folds_a_trivial_phi_at_once() {
    let mut b = Builder::new(Basic, "f");
    let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
    let header = b.block("header");
    b.seal_after(header, 2);
    b.write(x, n);
    b.jump(header);
    b.switch_to(header);
    let phi = b.read(x);
    b.jump(header);
    assert_eq!(b.resolve(phi), n);
}

#[test]
fn a_whole_group_of_variables_may_differ_at_a_join() {
    let mut b = Builder::new(Basic, "f");
    let [first, second] = [(); 2].map(|()| b.param("", Type::Bool));
    let vars = [(); 32].map(|()| b.var("", Type::Bool));
    for values in [[first, second], [second, first]] {
        let branch = b.begin_if(first);
        vars.iter().for_each(|&var| b.write(var, values[0]));
        b.begin_else(&branch);
        vars.iter().for_each(|&var| b.write(var, values[1]));
        b.end_if(branch);
        assert!(vars.iter().all(|&var| !values.contains(&b.read(var))));
    }
}
