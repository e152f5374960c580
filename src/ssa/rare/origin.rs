//! Where a phi's value really comes from, given the seals so far.
//!
//! ```text
//! top:    x = 1; branch left, right
//! left:   v = read x      gives a phi in `left`, if a budget has run out on the way to `top`
//! right:  use v           `left` does not dominate this use, but the write in `top` does
//! ```
//!
//! The engine's short cuts may give up and leave a phi that is redundant, below the true definition.
//! A builder must not reject a use for that, or what it accepts would depend on a budget. So before
//! it rejects one, it asks here. The answer is exact, and asking changes nothing that shows.

use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::graph::ValueFlow;
use crate::ssa::engine::Engine;
use crate::ssa::ids::{Block, Value, Variable};
use crate::ssa::snapshots::Holding;

/// A definition, whether or not a value has been made for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// A value that is no phi.
    Value(Value),
    /// The variable's phi in this block or, in the entry, what it holds unwritten.
    TopOf(Block, Variable),
}

/// What has been found out so far. Few functions need this, so it is made on first use.
#[derive(Clone, Default)]
pub(in crate::ssa) struct Verdicts {
    by_phi: HashMap<Origin, Verdict>,
    flow: ValueFlow,
}

#[derive(Clone, Copy)]
enum Verdict {
    Redundant(Origin),
    /// It was not redundant after this many late seals. Only another can change that.
    Needed(usize),
}

impl Verdicts {
    /// The furthest origin that is known to stand for `origin`.
    fn follow(&self, mut origin: Origin) -> Origin {
        while let Some(&Verdict::Redundant(replacement)) = self.by_phi.get(&origin) {
            origin = replacement;
        }
        origin
    }
}

impl Engine {
    /// The definition that `value` equals, if every unsealed block may still need its phis.
    pub(crate) fn origin(&mut self, value: Value) -> Origin {
        let start = self.origin_of_value(value);
        if matches!(start, Origin::Value(_)) {
            return start;
        }
        self.store_current();
        let mut cache = self.verdicts.take().unwrap_or_default();
        self.judge_phis_behind(cache.follow(start), &mut cache);
        let origin = cache.follow(start);
        self.verdicts = Some(cache);
        origin
    }

    /// What [`origin`](Self::origin) has found out about a phi before, without looking further.
    pub(in crate::ssa) fn known_origin(&self, block: Block, variable: Variable) -> Origin {
        let phi = Origin::TopOf(block, variable);
        self.verdicts.as_ref().map_or(phi, |it| it.follow(phi))
    }

    /// Gives a verdict on `start`, and on each phi that flows into it and has none.
    fn judge_phis_behind(&self, start: Origin, cache: &mut Verdicts) {
        let mut origins = alloc::vec![start];
        let mut flows = Vec::new();
        let mut sources = Vec::new();
        let mut nodes: HashMap<_, _> = HashMap::from([(start, 0)]);
        for node in 0_u32.. {
            let Some(&origin) = origins.get(node as usize) else {
                break;
            };
            let Some((block, variable)) = self.open_question(origin, cache) else {
                sources.push(node);
                continue;
            };
            for holding in self.operand_holdings(block, variable) {
                let operand = cache.follow(self.origin_of_holding(holding, variable));
                let operand = *nodes.entry(operand).or_insert_with(|| {
                    origins.push(operand);
                    origins.len() as u32 - 1
                });
                flows.push((operand, node));
            }
        }

        let Verdicts { by_phi, flow } = cache;
        flow.reset(origins.len());
        sources.into_iter().for_each(|node| flow.add_source(node));
        flows.into_iter().for_each(|it| flow.add_flow(it.0, it.1));
        for (node, replacement) in flow.solve() {
            let origin = origins[node as usize];
            let verdict = match replacement {
                Some(replacement) => {
                    origins[node as usize] = origins[replacement as usize];
                    Verdict::Redundant(origins[node as usize])
                }
                None => Verdict::Needed(self.late_seals.len()),
            };
            by_phi.insert(origin, verdict);
        }
    }

    /// The block and variable of a complete phi that has no verdict, or only an old one.
    fn open_question(&self, origin: Origin, cache: &Verdicts) -> Option<(Block, Variable)> {
        let Origin::TopOf(block, variable) = origin else {
            return None;
        };
        let verdict = cache.by_phi.get(&origin);
        let is_judged =
            matches!(verdict, Some(&Verdict::Needed(at)) if at == self.late_seals.len());
        let is_complete = self.cfg[block].is_sealed() && block != self.cfg.entry();
        (is_complete && !is_judged).then_some((block, variable))
    }

    fn origin_of_value(&self, value: Value) -> Origin {
        let value = self.phis.peek_resolved(value);
        let phi = self.phis.pending(value);
        phi.map_or(Origin::Value(value), |it| Origin::TopOf(it.block, it.variable))
    }

    fn origin_of_holding(&self, holding: Holding, variable: Variable) -> Origin {
        match holding {
            Holding::Written(value) => self.origin_of_value(value),
            Holding::TopOf(block) => match self.recall(block, variable) {
                Some(value) => self.origin_of_value(value),
                None => Origin::TopOf(block, variable),
            },
        }
    }

    /// The value that has been made for `origin`, if any.
    pub(crate) fn value_of_origin(&self, origin: Origin) -> Option<Value> {
        match origin {
            Origin::Value(value) => Some(value),
            Origin::TopOf(block, variable) => self.recall(block, variable),
        }
    }
}
