//! Gives every loop a single entry, without copying any code.
//!
//! An edge that enters a loop from the side sets the label and goes to that loop's *dispatcher*,
//! a binary search on the label that becomes the new header. Labels are numbered so that each
//! loop's are consecutive. A dispatcher therefore needs one arm for a whole inner loop, and the
//! nodes added stay linear in number however many loops one edge enters.

use alloc::{vec, vec::Vec};

use super::Test;
use super::flow::{Exit, Flow, Work};
use crate::emit::graph::{Graph, Groups, NONE, Nest};

/// Makes the graph reducible, and returns whether that changed it.
pub(super) fn route_side_entries<Type: Copy>(flow: &mut Flow<Type>, nest: &Nest) -> bool {
    let arms = arms(&flow.graph, nest);
    if arms.items().is_empty() {
        return false;
    }
    let labels = labels(nest);
    let mut dispatchers = vec![None; flow.graph.node_count()];
    for &header in &nest.postorder {
        if !arms[header].is_empty() {
            let arms = arms[header].iter().chain([&header]);
            let mut arms: Vec<_> = arms
                .map(|&arm| (labels[arm], dispatchers[arm].unwrap_or(arm)))
                .collect();
            arms.sort_unstable();
            dispatchers[header] = Some(add_search(flow, &arms));
        }
    }
    for &node in &nest.postorder {
        for edge in flow.graph.edges(node) {
            let (target, entry) = (flow.graph.targets[edge], nest.entries[edge]);
            if let Some(dispatcher) = dispatchers[if entry == NONE { target } else { entry }] {
                let set_label = Work::SetLabel(labels[target]);
                flow.graph.targets[edge] = flow.add(set_label, Exit::Jump, &[dispatcher]);
            }
        }
    }
    true
}

/// For each header, the nodes and inner loops of its loop that an edge enters from outside it.
fn arms(graph: &Graph, nest: &Nest) -> Groups<usize> {
    // The depth of the outermost loop that is entered on the way to each node, or into its loop.
    let mut entered = vec![NONE; graph.node_count()];
    for (&target, &entry) in graph.targets.iter().zip(&nest.entries) {
        if entry != NONE && entry != target {
            entered[target] = entered[target].min(nest.depths[entry]);
        }
    }
    let mut arms = Vec::new();
    for &node in &nest.postorder {
        let header = nest.parents[node];
        if header != NONE && entered[node] <= nest.depths[header] {
            entered[header] = entered[header].min(entered[node]);
            arms.push((header as u32, node));
        }
    }
    Groups::new(graph.node_count(), &arms)
}

/// Numbers the nodes so that each header is followed at once by the rest of its loop.
fn labels(nest: &Nest) -> Vec<u32> {
    let mut sizes = vec![1; nest.parents.len()];
    for &node in &nest.postorder {
        if nest.parents[node] != NONE {
            sizes[nest.parents[node]] += sizes[node];
        }
    }
    // No dispatcher sees the labels of two outermost loops, so each of those starts from 0.
    let (mut labels, mut next) = (vec![0; sizes.len()], vec![0; sizes.len()]);
    for &node in nest.postorder.iter().rev() {
        if let Some(next) = next.get_mut(nest.parents[node]) {
            labels[node] = *next;
            *next += sizes[node];
        }
        next[node] = labels[node] + 1;
    }
    labels
}

/// Adds tests that go to the last of `arms` whose number is not above the label. Each call halves
/// the arms, so the recursion is shallow.
fn add_search<Type: Copy>(flow: &mut Flow<Type>, arms: &[(u32, usize)]) -> usize {
    if let [(_, node)] = arms {
        return *node;
    }
    let (low, high) = arms.split_at(arms.len() / 2);
    let halves = [add_search(flow, low), add_search(flow, high)];
    let test = Test::LabelBelow(high[0].0);
    flow.add(Work::Nothing, Exit::Test(test), &halves)
}
