//! Blocks with very many edges or phis, and deep nests without loops.

use super::sketch::{PARAM, RESULT, Sketch};
use crate::trace::Call;

/// Each case of a switch writes one variable, whose phi has n inputs.
pub(super) fn phi(s: &mut Sketch) {
    let (var, cases, [join]) = (s.written_var(), s.rows::<1>(), s.blocks());
    s.trace.switch(PARAM, join, cases.as_flattened());
    for [case] in cases {
        s.enter(case);
        s.assign(var);
        s.jump(join);
    }
    s.enter(join);
    s.ret([var]);
}

/// A loop updates n variables, so its header has n phis.
pub(super) fn many_phis(s: &mut Sketch) {
    let vars = s.written_vars(s.n);
    let open = s.begin_while();
    vars.clone().for_each(|var| s.update(var));
    s.end_while(open);
    s.ret(vars);
}

/// The n cases of a switch share two targets, and one of those leads to the other.
pub(super) fn huge_switch(s: &mut Sketch) {
    let (var, targets @ [arm, join]) = (s.written_var(), s.blocks());
    let cases: Vec<_> = targets.into_iter().cycle().take(s.n as usize).collect();
    s.trace.switch(PARAM, join, &cases);
    s.enter(arm);
    s.update(var);
    s.jump(join);
    s.enter(join);
    s.ret([var]);
}

/// Each case of a switch reads an invariant, updates a variable and falls into the next.
pub(super) fn fall_through(s: &mut Sketch) {
    let (var, cases, [exit]) = (s.written_var(), s.rows::<1>(), s.blocks());
    s.trace.switch(PARAM, exit, cases.as_flattened());
    let chain = [cases.as_flattened(), &[exit]].concat();
    for (position, &[case, next]) in (0..).zip(chain.array_windows()) {
        s.enter(case);
        s.consume([s.invariant(position)]);
        s.update(var);
        s.jump(next);
    }
    s.enter(exit);
    s.ret([var]);
}

/// Each block of a chain updates a variable and may leave for the one exit.
pub(super) fn early_exits(s: &mut Sketch) {
    let (var, [exit]) = (s.written_var(), s.blocks());
    for _ in 0..s.n {
        s.update(var);
        s.maybe_jump(exit);
    }
    s.jump(exit);
    s.enter(exit);
    s.ret([var]);
}

/// The innermost of n if statements reads the invariants and updates a variable.
pub(super) fn if_nest(s: &mut Sketch) {
    let (var, joins) = (s.written_var(), s.rows());
    joins.iter().for_each(|&[join]| s.maybe_jump(join));
    s.consume(s.invariants.clone());
    s.update(var);
    for [join] in joins.into_iter().rev() {
        s.jump(join);
        s.enter(join);
    }
    s.ret([var]);
}

/// Every tenth case of a switch writes one of the n/10 variables and returns. The rest rejoin.
pub(super) fn dead_end_writes(s: &mut Sketch) {
    let (cases, [join]) = (s.rows::<1>(), s.blocks());
    s.trace.switch(PARAM, join, cases.as_flattened());
    for (position, [case]) in (0..).zip(cases) {
        s.enter(case);
        if position % 10 == 0 {
            s.update(s.invariant(position / 10));
            s.trace.push(Call::Return(RESULT));
        } else {
            s.jump(join);
        }
    }
    s.enter(join);
    s.ret([]);
}

/// Cases fall into each other and are never sealed. Only the last updates the n/10 variables.
pub(super) fn last_case_writes(s: &mut Sketch) {
    s.withheld_seals = Some(Vec::new());
    let (cases, [exit]) = (s.rows::<1>().concat(), s.blocks());
    s.trace.switch(PARAM, exit, &cases);
    s.enter(cases[0]);
    for &case in &cases[1..] {
        s.jump(case);
        s.enter(case);
    }
    s.invariants.clone().for_each(|var| s.update(var));
    s.jump(exit);
    s.enter(exit);
    s.ret([]);
}

/// The innermost of n nested ifs writes the odd ones of the n/10 variables. The end reads the even.
pub(super) fn interleaved(s: &mut Sketch) {
    let joins = s.rows::<1>().concat();
    joins.iter().for_each(|&join| s.maybe_jump(join));
    for odd in s.invariants.clone().skip(1).step_by(2) {
        s.assign(odd);
    }
    for join in joins.into_iter().rev() {
        s.jump(join);
        s.enter(join);
    }
    s.consume(s.invariants.clone().step_by(2));
    s.trace.push(Call::Return(RESULT));
}
