//! Gives every loop a single entry, without copying any code.
//!
//! An edge that enters a loop from the side sets the label and goes to that loop's *dispatcher*,
//! a binary search on the label that becomes the new header. Labels are numbered so that each
//! loop's are consecutive. A dispatcher therefore needs one arm for a whole inner loop, and the
//! nodes added stay linear in number however many loops one edge enters.

use alloc::{vec, vec::Vec};

use super::Test;
use super::flow::{Exit, Flow, Work};
use crate::graph::Nest;

/// Makes the graph reducible, and returns whether that changed it.
pub(super) fn route_side_entries(flow: &mut Flow, nest: &Nest) -> bool {
    if nest.is_reducible(&flow.graph) {
        return false;
    }
    let arms = nest.side_entries(&flow.graph);
    let labels = nest.numbers();
    let mut dispatchers = vec![None; flow.graph.node_count()];
    for &header in &nest.postorder {
        if !arms[header].is_empty() {
            let arms = arms[header].iter().chain([&header]);
            let mut arms: Vec<_> =
                arms.map(|&arm| (labels[arm].start, dispatchers[arm].unwrap_or(arm))).collect();
            arms.sort_unstable();
            dispatchers[header] = Some(add_search(flow, &arms));
        }
    }
    for &node in &nest.postorder {
        for edge in flow.graph.edges(node) {
            let (target, entry) = (flow.graph.targets[edge], nest.entry(edge));
            if let Some(dispatcher) = dispatchers[entry.unwrap_or(target)] {
                let set_label = Work::SetLabel(labels[target].start);
                flow.graph.targets[edge] = flow.add(set_label, Exit::Jump, &[dispatcher]);
            }
        }
    }
    true
}

/// Adds tests that go to the last of `arms` whose number is not above the label. Each call halves
/// the arms, so the recursion is shallow.
fn add_search(flow: &mut Flow, arms: &[(u32, usize)]) -> usize {
    if let [(_, node)] = arms {
        return *node;
    }
    let (low, high) = arms.split_at(arms.len() / 2);
    let halves = [add_search(flow, low), add_search(flow, high)];
    let test = Test::LabelBelow(high[0].0);
    flow.add(Work::Nothing, Exit::Test(test), &halves)
}
