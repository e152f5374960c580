//! Shapes in which edges enter code that is already there.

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

pub(super) fn join_late(s: &mut Sketch, [arm, join]: [BlockId; 2]) {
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

/// A chain leads to a long tail. Then the chain's blocks jump to the tail too, from the last to
/// the first, so the whole tail loses one dominator at a time. Both pass values along.
pub(super) fn exits(s: &mut Sketch) {
    let (arms, tail) = (chain_with_empty_arms(s), s.begin_header());
    relay(s);
    s.ret([]);
    jump_from_each(s, arms.into_iter().rev(), tail);
}

/// A switch at the end of a chain shares its n cases with a second switch. Then the chain's blocks
/// jump to that one, from the last to the first, and each jump gives every case a new dominator.
pub(super) fn hub(s: &mut Sketch) {
    let (arms, cases) = (chain_with_empty_arms(s), s.rows::<1>().concat());
    let [hub, exit] = s.blocks();
    s.trace.switch(PARAM, exit, &cases);
    s.switch_to(hub);
    s.trace.switch(PARAM, exit, &cases);
    for case in cases {
        s.enter(case);
        s.jump(exit);
    }
    s.enter(exit);
    s.ret([]);
    jump_from_each(s, arms.into_iter().rev(), hub);
}

/// A switch at the end of a chain has n cases. Then a second chain from the entry branches to each,
/// and takes n dominators from it.
pub(super) fn shortcuts(s: &mut Sketch) {
    let ([side, exit], cases) = (s.blocks(), s.rows::<1>().concat());
    s.maybe_jump(side);
    relay(s);
    s.trace.switch(PARAM, exit, &cases);
    for &case in &cases {
        s.switch_to(case);
        s.jump(exit);
    }
    s.enter(exit);
    s.ret([]);
    branch_to_each(s, side, cases.into_iter());
}

/// A chain in which each block uses a value of the block before.
fn relay(s: &mut Sketch) {
    s.trace.push(Call::Const(FIRST_FREE, 0));
    for [block] in s.rows() {
        s.jump(block);
        s.enter(block);
        s.trace.push(Call::Negate(FIRST_FREE));
    }
}

/// The same, and each block may branch to an arm that is still empty. Returns the arms.
fn chain_with_empty_arms(s: &mut Sketch) -> Vec<BlockId> {
    let arms = s.rows::<1>().concat();
    s.trace.push(Call::Const(FIRST_FREE, 0));
    for &arm in &arms {
        s.maybe_jump(arm);
        s.trace.push(Call::Negate(FIRST_FREE));
    }
    arms
}

fn jump_from_each(s: &mut Sketch, arms: impl Iterator<Item = BlockId>, target: BlockId) {
    for arm in arms {
        s.enter(arm);
        s.jump(target);
    }
    s.seal(target);
}
