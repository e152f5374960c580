//! Blocks or if/else statements in a row, filled in order.

use super::Sketch;
use crate::trace::UnwrittenReads;

pub(super) fn diamonds(s: &mut Sketch) {
    (0..s.n).for_each(|_| s.diamond(|_| {}));
    s.ret([]);
}

/// Each diamond writes a variable of its own, which is read after it.
pub(super) fn fresh_variables(s: &mut Sketch) {
    for var in s.vars(s.n) {
        s.diamond(|s| s.assign(var));
        s.consume([var]);
    }
    s.ret([]);
}

pub(super) fn sealed_last(s: &mut Sketch) {
    unsealed_diamonds(s).into_iter().for_each(|it| s.seal(it));
}

pub(super) fn sealed_backwards(s: &mut Sketch) {
    unsealed_diamonds(s).into_iter().rev().for_each(|it| s.seal(it));
}

fn unsealed_diamonds(s: &mut Sketch) -> Vec<u32> {
    s.withheld_seals = Some(Vec::new());
    diamonds(s);
    s.withheld_seals.take().unwrap_or_default()
}

/// Blocks with one predecessor.
pub(super) fn chain(s: &mut Sketch) {
    for [block] in s.rows() {
        s.jump(block);
        s.enter(block);
    }
    s.ret([]);
}

/// A variable is written once before each diamond, and all are read at the end.
pub(super) fn single_writes(s: &mut Sketch) {
    let vars = s.vars(s.n);
    for var in vars.clone() {
        s.assign(var);
        s.diamond(|_| {});
    }
    s.ret(vars);
}

/// Each diamond's arms read one of the invariants.
pub(super) fn scattered_reads(s: &mut Sketch) {
    for position in 0..s.n {
        s.diamond(|s| s.consume([s.invariant(position)]));
    }
    s.ret([]);
}

/// Each diamond's arms update one of the n/10 variables.
pub(super) fn overwritten(s: &mut Sketch) {
    for position in 0..s.n {
        s.diamond(|s| s.update(s.invariant(position)));
    }
    s.ret([]);
}

/// After each diamond, a variable of its own is read that only one arm has written.
pub(super) fn undefined_reads(s: &mut Sketch) {
    s.trace.unwritten = UnwrittenReads::Allowed;
    for var in s.vars(s.n) {
        let mut unassigned = Some(var);
        s.diamond(|s| unassigned.take().into_iter().for_each(|var| s.assign(var)));
        s.consume([var]);
    }
    s.ret([]);
}

/// The same reads are errors, and all are reported.
pub(super) fn reported_reads(s: &mut Sketch) {
    undefined_reads(s);
    s.trace.unwritten = UnwrittenReads::Reported;
}

/// After each diamond, a variable of its own is read that nothing writes.
pub(super) fn never_written(s: &mut Sketch) {
    s.trace.unwritten = UnwrittenReads::Allowed;
    for var in s.vars(s.n) {
        s.diamond(|_| {});
        s.consume([var]);
    }
    s.ret([]);
}
