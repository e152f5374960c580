//! Many variables, blocks and loops, which a table of each variable in each block would not survive.

use sealant::basic::{Basic, Op, Type};
use sealant::edit::Editor;
use sealant::{Builder, Function, SourceVar, Value, Var, passes};
use sealant_proptests::on_small_stack;

/// Variables that all start as the parameter `n`, which is returned with the parameter `flag`.
fn start(count: usize) -> (Builder<Basic>, Vec<(Var, SourceVar)>, [Value; 2]) {
    let mut b = Builder::new(Basic, "large");
    let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
    let vars = (0..count).map(|_| {
        let var = b.var("x", Type::Int);
        let tracked = b.track(var);
        b.write(var, n);
        (var, tracked)
    });
    let vars = vars.collect();
    (b, vars, [n, flag])
}

fn held_at_end(function: &Function<Basic>) -> Vec<(SourceVar, Value)> {
    let end = function.terminator(function.blocks().last().unwrap());
    function.locations().at(end.unwrap()).collect()
}

#[test]
fn a_loop_of_many_branches_changes_every_other_variable() {
    on_small_stack(|| {
        let (mut b, vars, [n, flag]) = start(4000);
        let the_loop = b.begin_loop();
        b.break_unless(flag, &the_loop);
        for &(var, _) in vars.iter().step_by(2) {
            let (branch, zero) = (b.begin_if(flag), b.op(Op::Int(0), []));
            b.write(var, zero);
            b.end_if(branch);
        }
        b.end_loop(the_loop);
        b.ret([]);
        let unchanged = vars.iter().skip(1).step_by(2).map(|it| (it.1, n));
        assert_eq!(held_at_end(&b.finish().unwrap()), Vec::from_iter(unchanged));
    });
}

/// Each of `depth` loops changes a variable of its own. Returns what is known of them and one more.
fn after_nest(depth: usize) -> (Vec<(SourceVar, Value)>, (SourceVar, Value)) {
    let (mut b, vars, [n, flag]) = start(depth + 1);
    let mut loops = Vec::new();
    for _ in 0..depth {
        loops.push(b.begin_loop());
        b.break_unless(flag, loops.last().unwrap());
    }
    for (the_loop, &(var, _)) in loops.into_iter().zip(&vars).rev() {
        let zero = b.op(Op::Int(0), []);
        b.write(var, zero);
        b.end_loop(the_loop);
    }
    b.ret([]);
    (held_at_end(&b.finish().unwrap()), (vars[depth].1, n))
}

#[test]
fn a_deep_nest_is_exact_and_a_deeper_one_still_true() {
    let (held, unchanged) = after_nest(100);
    assert_eq!(held, [unchanged]);
    let (held, unchanged) = after_nest(1000);
    assert!(held.iter().all(|&it| it == unchanged));
}

#[test]
fn many_deleted_instructions_pass_their_marks_on() {
    let (mut b, vars, [n, _]) = start(2);
    for _ in 0..20_000 {
        let zero = b.op(Op::Int(0), []);
        b.write(vars[0].0, zero);
    }
    b.ret([]);
    let mut function = b.finish().unwrap();
    passes::remove_dead_instructions(&mut Editor::new(&mut function).unwrap()).unwrap();
    assert_eq!(held_at_end(&function), [(vars[1].1, n)]);
}
