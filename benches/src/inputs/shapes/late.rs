//! Shapes that are filled out of order, so that edges enter code that is already there.

use super::sketch::{FIRST_FREE, PARAM, Sketch};
use crate::trace::{BlockId, Call};

/// All the first arms and joins of a row of diamonds are filled. Then the second arms jump in.
pub(super) fn gotos(s: &mut Sketch) {
    let late = half_diamonds(s, |_| {});
    late.into_iter().for_each(|arm| join_late(s, arm));
}

pub(super) fn gotos_backwards(s: &mut Sketch) {
    let late = half_diamonds(s, |_| {});
    late.into_iter().rev().for_each(|arm| join_late(s, arm));
}

/// Each join also uses a value of the join before it, which every late edge could break.
pub(super) fn gotos_past_uses(s: &mut Sketch) {
    s.trace.push(Call::Const(FIRST_FREE, 0));
    let late = half_diamonds(s, |s| s.trace.push(Call::Subtract(FIRST_FREE, PARAM)));
    late.into_iter().for_each(|arm| join_late(s, arm));
}

/// Returns each empty second arm with its join.
fn half_diamonds(s: &mut Sketch, fill_join: impl Fn(&mut Sketch)) -> Vec<[BlockId; 2]> {
    let late = s.rows();
    for &[second, join] in &late {
        s.maybe_jump(second);
        s.jump(join);
        s.switch_to(join);
        fill_join(s);
    }
    s.ret([]);
    late
}

fn join_late(s: &mut Sketch, [arm, join]: [BlockId; 2]) {
    s.enter(arm);
    s.jump(join);
    s.seal(join);
}

/// A chain is filled. Then a second chain from the entry branches to each of its blocks.
pub(super) fn entries(s: &mut Sketch) {
    let (chain, side) = chain_with_side_road(s);
    branch_to_each(s, side, chain.into_iter());
}

pub(super) fn entries_backwards(s: &mut Sketch) {
    let (chain, side) = chain_with_side_road(s);
    branch_to_each(s, side, chain.into_iter().rev());
}

/// The second chain leaves from the end of the first, so its branches go backwards.
pub(super) fn back_edges(s: &mut Sketch) {
    let chain = unsealed_chain(s);
    let [side] = s.blocks();
    s.maybe_jump(side);
    s.ret([]);
    branch_to_each(s, side, chain.into_iter());
}

/// An unreachable chain is filled, and then comes to life one block at a time, from its end.
pub(super) fn stepwise_revival(s: &mut Sketch) {
    let [dead, side] = s.blocks();
    s.jump(side);
    s.enter(dead);
    let chain = unsealed_chain(s);
    s.ret([]);
    branch_to_each(s, side, chain.into_iter().rev());
}

fn chain_with_side_road(s: &mut Sketch) -> (Vec<BlockId>, BlockId) {
    let [side] = s.blocks();
    s.maybe_jump(side);
    let chain = unsealed_chain(s);
    s.ret([]);
    (chain, side)
}

/// Each block reads an invariant.
fn unsealed_chain(s: &mut Sketch) -> Vec<BlockId> {
    let positions = 0..s.n;
    let link = |position| {
        let block = s.begin_header();
        s.consume([s.invariant(position)]);
        block
    };
    positions.map(link).collect()
}

fn branch_to_each(s: &mut Sketch, side: BlockId, targets: impl Iterator<Item = BlockId>) {
    s.enter(side);
    for target in targets {
        s.maybe_jump(target);
        s.seal(target);
    }
    s.ret([]);
}

/// A row of diamonds that update a variable is filled before the one edge that reaches it.
pub(super) fn revival(s: &mut Sketch) {
    let (var, [link, first]) = (s.written_var(), s.blocks());
    s.jump(link);
    s.switch_to(first);
    (0..s.n).for_each(|_| s.diamond(|s| s.update(var)));
    s.ret([var]);
    join_late(s, [link, first]);
}

/// A row of diamonds that update a variable is filled from the last to the first.
pub(super) fn filled_backwards(s: &mut Sketch) {
    let (var, [link, mut next]) = (s.written_var(), s.blocks());
    s.jump(link);
    s.switch_to(next);
    s.ret([var]);
    for [head] in s.rows() {
        s.switch_to(head);
        s.diamond(|s| s.update(var));
        s.jump(next);
        s.seal(std::mem::replace(&mut next, head));
    }
    join_late(s, [link, next]);
}

/// The cases of a switch are all begun in order, and then filled in reverse. Each writes the
/// same variable.
pub(super) fn begun_early(s: &mut Sketch) {
    let (var, cases, [join]) = (s.written_var(), s.rows::<1>(), s.blocks());
    s.trace.switch(PARAM, join, cases.as_flattened());
    cases.iter().for_each(|&[case]| s.enter(case));
    for [case] in cases.into_iter().rev() {
        s.switch_to(case);
        s.update(var);
        s.jump(join);
    }
    s.enter(join);
    s.ret([var]);
}

/// The arms of all diamonds are filled before any of their branches, and each reads an invariant.
pub(super) fn arms_first(s: &mut Sketch) {
    let ([mut head], diamonds) = (s.blocks(), s.rows());
    s.jump(head);
    for (position, &[then, otherwise, join]) in (0..).zip(&diamonds) {
        for arm in [then, otherwise] {
            s.switch_to(arm);
            s.consume([s.invariant(position)]);
            s.jump(join);
        }
    }
    for [then, otherwise, join] in diamonds {
        s.enter(std::mem::replace(&mut head, join));
        s.branch(then, otherwise);
        s.seal(then);
        s.seal(otherwise);
    }
    s.enter(head);
    s.ret([]);
}
