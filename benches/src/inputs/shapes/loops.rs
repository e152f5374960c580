//! Shapes with cycles.

use super::sketch::{PARAM, RESULT, Sketch};
use crate::trace::Call;

/// Nested loops with a counter each.
pub(super) fn nest(s: &mut Sketch) {
    let loops: Vec<_> = (0..s.n).map(|_| (s.written_var(), s.begin_while())).collect();
    for (counter, open) in loops.into_iter().rev() {
        s.update(counter);
        s.end_while(open);
    }
    s.ret([]);
}

/// The innermost of n loops reads the invariants.
pub(super) fn nested_invariants(s: &mut Sketch) {
    in_nested_loops(s, |s| s.consume(s.invariants.clone()));
    s.ret([]);
}

/// The innermost of n loops updates a variable, whose phis form n nested cycles.
pub(super) fn deep_write(s: &mut Sketch) {
    let var = s.written_var();
    in_nested_loops(s, |s| s.update(var));
    s.ret([var]);
}

fn in_nested_loops(s: &mut Sketch, body: impl FnOnce(&mut Sketch)) {
    let loops: Vec<_> = (0..s.n).map(|_| s.begin_while()).collect();
    body(s);
    loops.into_iter().rev().for_each(|open| s.end_while(open));
}

/// Nested loops that test at the bottom, whose dominance frontiers are quadratic in size.
pub(super) fn repeat_nest(s: &mut Sketch) {
    let var = s.written_var();
    let headers: Vec<_> = (0..s.n).map(|_| s.begin_header()).collect();
    s.update(var);
    for header in headers.into_iter().rev() {
        s.maybe_jump(header);
        s.seal(header);
    }
    s.ret([var]);
}

/// A switch in a loop. Each case reads two invariants and writes one of 8 registers.
pub(super) fn interpreter(s: &mut Sketch) {
    let registers = s.written_vars(8);
    let (header, [exit], cases) = (s.begin_header(), s.blocks(), s.rows::<1>());
    s.trace.switch(PARAM, exit, cases.as_flattened());
    for (position, [case]) in (0..).zip(cases) {
        s.enter(case);
        s.consume([s.invariant(position), s.invariant(7 * position + 1)]);
        s.trace.push(Call::Write(registers.start + position % 8, RESULT));
        s.jump(header);
    }
    s.seal(header);
    s.enter(exit);
    s.ret(registers);
}

/// The last block also has an edge from an unreachable loop of n blocks.
pub(super) fn dead_cycle(s: &mut Sketch) {
    let [header, exit] = s.blocks();
    s.jump(exit);
    s.switch_to(header);
    for [block] in s.rows() {
        s.jump(block);
        s.enter(block);
    }
    s.branch(header, exit);
    s.seal(header);
    s.enter(exit);
    s.ret([]);
}

/// Loops with two entries, in a row.
pub(super) fn irreducible_chain(s: &mut Sketch) {
    for [left, right, next] in s.rows() {
        s.branch(left, right);
        s.switch_to(left);
        s.jump(right);
        s.enter(right);
        s.branch(left, next);
        s.seal(left);
        s.enter(next);
    }
    s.ret([]);
}

/// Loops in a row that each read an invariant and update a counter, with no seal at all.
pub(super) fn never_sealed(s: &mut Sketch) {
    s.withheld_seals = Some(Vec::new());
    let counter = s.written_var();
    for position in 0..s.n {
        let open = s.begin_while();
        s.consume([s.invariant(position)]);
        s.update(counter);
        s.end_while(open);
    }
    s.ret([counter]);
}

/// A loop rotates n variables that all hold one value, so their phis are one redundant cycle.
pub(super) fn rotating_copies(s: &mut Sketch) {
    let vars = s.vars(s.n + 1);
    vars.clone().for_each(|var| s.trace.push(Call::Write(var, PARAM)));
    let open = s.begin_while();
    for (var, source) in vars.clone().zip(vars.clone().cycle().skip(1)) {
        s.trace.push(Call::Read(RESULT, source));
        s.trace.push(Call::Write(var, RESULT));
    }
    s.end_while(open);
    s.ret(vars);
}

/// A loop with n back edges, each after a read of an invariant and an update of a counter.
pub(super) fn continues(s: &mut Sketch) {
    let counter = s.written_var();
    let open = s.begin_while();
    for position in 0..s.n {
        s.consume([s.invariant(position)]);
        s.update(counter);
        s.maybe_jump(open[0]);
    }
    s.end_while(open);
    s.ret([counter]);
}

/// A chain with edges in both directions and an entry at each end: one large irreducible loop.
pub(super) fn two_way_chain(s: &mut Sketch) {
    let ([first], links, [last, exit]) = (s.blocks(), s.rows::<1>(), s.blocks());
    let chain = [&[first], links.as_flattened(), &[last]].concat();
    s.branch(first, last);
    s.switch_to(first);
    s.jump(chain[1]);
    for &[previous, block, next] in chain.array_windows() {
        s.switch_to(block);
        s.branch(previous, next);
        s.seal(previous);
    }
    let previous = chain[chain.len() - 2];
    s.enter(last);
    s.branch(previous, exit);
    s.seal(previous);
    s.enter(exit);
    s.ret([]);
}

/// Each of n nested loops may write one of the n/10 variables and return. The innermost reads all.
pub(super) fn nested_returns(s: &mut Sketch) {
    let open_loop = |s: &mut Sketch, position| {
        let (open, [next]) = (s.begin_while(), s.blocks());
        s.maybe_jump(next);
        s.assign(s.invariant(position));
        s.trace.push(Call::Return(RESULT));
        s.enter(next);
        open
    };
    let loops: Vec<_> = (0..s.n).map(|position| open_loop(s, position)).collect();
    s.consume(s.invariants.clone());
    loops.into_iter().rev().for_each(|open| s.end_while(open));
    s.ret([]);
}
