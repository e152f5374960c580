//! Shapes whose blocks are filled in an unusual order.

use super::late::join_late;
use super::sketch::{PARAM, Sketch};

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
