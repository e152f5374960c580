//! Stress shapes: graphs and orders of building on which some construction is quadratic.
//!
//! A shape of size n repeats its pattern n times. It also has n/10 variables that the entry
//! writes, and most shapes read them all in the last block.

mod late;
mod loops;
mod order;
mod rows;
mod sketch;
mod wide;

use crate::trace::Trace;
use sketch::Sketch;

/// A family of functions that differ only in size.
#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    draw: fn(&mut Sketch),
}

impl Shape {
    /// The calls that build the function of size `n`, which must not be 0.
    pub fn trace(&self, n: u32) -> Trace {
        let mut sketch = Sketch::new(n);
        (self.draw)(&mut sketch);
        sketch.finish()
    }
}

/// The shape with this name.
pub fn named(name: &str) -> Option<Shape> {
    SHAPES.iter().find(|shape| shape.name == name).copied()
}

const fn shape(name: &'static str, draw: fn(&mut Sketch)) -> Shape {
    Shape { name, draw }
}

/// Every shape.
pub const SHAPES: &[Shape] = &[
    shape("diamonds", rows::diamonds),
    shape("fresh-variables", rows::fresh_variables),
    shape("loop-nest", loops::nest),
    shape("interpreter", loops::interpreter),
    shape("sealed-last", rows::sealed_last),
    shape("chain", rows::chain),
    shape("dead-cycle", loops::dead_cycle),
    shape("nested-invariants", loops::nested_invariants),
    shape("irreducible-chain", loops::irreducible_chain),
    shape("sealed-backwards", rows::sealed_backwards),
    shape("late-gotos", late::gotos),
    shape("late-gotos-backwards", late::gotos_backwards),
    shape("late-gotos-past-uses", late::gotos_past_uses),
    shape("late-entries", late::entries),
    shape("late-entries-backwards", late::entries_backwards),
    shape("late-back-edges", late::back_edges),
    shape("late-exits", late::exits),
    shape("late-hub", late::hub),
    shape("late-shortcuts", late::shortcuts),
    shape("late-revival", late::revival),
    shape("stepwise-revival", late::stepwise_revival),
    shape("filled-backwards", order::filled_backwards),
    shape("begun-early", order::begun_early),
    shape("arms-first", order::arms_first),
    shape("never-sealed", loops::never_sealed),
    shape("deep-write", loops::deep_write),
    shape("nested-returns", loops::nested_returns),
    shape("repeat-nest", loops::repeat_nest),
    shape("rotating-copies", loops::rotating_copies),
    shape("continues", loops::continues),
    shape("two-way-chain", loops::two_way_chain),
    shape("single-writes", rows::single_writes),
    shape("scattered-reads", rows::scattered_reads),
    shape("overwritten", rows::overwritten),
    shape("undefined-reads", rows::undefined_reads),
    shape("never-written", rows::never_written),
    shape("reported-reads", rows::reported_reads),
    shape("wide-phi", wide::phi),
    shape("many-phis", wide::many_phis),
    shape("huge-switch", wide::huge_switch),
    shape("fall-through", wide::fall_through),
    shape("last-case-writes", wide::last_case_writes),
    shape("dead-end-writes", wide::dead_end_writes),
    shape("early-exits", wide::early_exits),
    shape("if-nest", wide::if_nest),
    shape("interleaved", wide::interleaved),
];
