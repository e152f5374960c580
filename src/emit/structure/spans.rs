//! The scopes that ordered nodes need, as ranges of positions.
//!
//! A node that is jumped to ends one scope. That begins at the first such jump, or earlier if it
//! would otherwise cut another scope in two.

use alloc::{vec, vec::Vec};

use super::flow::{Exit, Flow};
use crate::emit::order::{Order, UNPLACED};

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Block,
    Loop,
    /// An if or a try, which the exit of the node at `start` opens.
    Arm,
    /// An if whose second arm begins at this position.
    Arms(usize),
}

/// How control arrives at a position from earlier ones.
#[derive(Clone, Copy)]
struct Arrivals {
    count: usize,
    /// The first position that cannot get here by falling through.
    first_jump: usize,
}

/// The spans. Of two that start together, the inner comes first.
pub(super) fn find(flow: &Flow, order: &Order) -> Vec<Span> {
    let arrivals = arrivals(flow, order);
    let exit_at = |position: usize| flow.nodes[order.nodes[position]].1;
    let mut loops = order.loops.iter().peekable();
    let mut spans = Spans {
        all: Vec::with_capacity(order.nodes.len() - 1),
        outermost: Vec::with_capacity(order.nodes.len() - 1),
    };
    for (end, arrival) in arrivals.iter().enumerate() {
        while let Some(range) = loops.next_if(|range| range.end == end) {
            spans.enclose(range.start);
            spans.add(range.start, end, Shape::Loop);
        }
        let first = arrival.first_jump;
        if first == UNPLACED {
            continue;
        }
        let Some(cut) = spans.enclose(first) else {
            let is_arm = can_open_arm(flow, order, first);
            spans.add(first, end, if is_arm { Shape::Arm } else { Shape::Block });
            continue;
        };
        // This jump leaves an inner scope. If that is the arm of an if, the code up to the jump's
        // target can become its else, provided that only one edge enters that code.
        let inner = &mut spans.all[cut];
        let is_if = inner.shape == Shape::Arm && matches!(exit_at(inner.start), Exit::Test(_));
        if is_if && arrivals[inner.end].count == 1 {
            inner.shape = Shape::Arms(inner.end);
            inner.end = end;
            spans.outermost.push(cut);
        } else {
            let start = inner.start;
            spans.add(start, end, Shape::Block);
        }
    }
    spans.all
}

struct Spans {
    all: Vec<Span>,
    /// The spans that no other span contains so far, in order.
    outermost: Vec<usize>,
}

impl Spans {
    fn add(&mut self, start: usize, end: usize, shape: Shape) {
        self.outermost.push(self.all.len());
        self.all.push(Span { start, end, shape });
    }

    /// Makes way for a span from `position` on, and returns the one that holds that position.
    fn enclose(&mut self, position: usize) -> Option<usize> {
        let mut first = None;
        while let Some(span) = self.outermost.pop_if(|span| self.all[*span].end > position) {
            first = Some(span);
        }
        first.filter(|&span| self.all[span].start <= position)
    }
}

/// The arrivals at each position, and at the one after the last.
fn arrivals(flow: &Flow, order: &Order) -> Vec<Arrivals> {
    let none = Arrivals { count: 0, first_jump: UNPLACED };
    let mut arrivals = vec![none; order.nodes.len() + 1];
    for (position, &node) in order.nodes.iter().enumerate() {
        // Control can fall into the next node without a jump, but never from a switch. If two edges
        // lead to the next node, only one can fall, and the other counts as a jump.
        let mut may_fall = !matches!(flow.nodes[node].1, Exit::Switch(_));
        for &next in flow.graph.successors(node) {
            let target = order.positions[next];
            if target <= position {
                continue;
            }
            let arrival = &mut arrivals[target];
            arrival.count += 1;
            if may_fall && target == position + 1 {
                may_fall = false;
            } else {
                arrival.first_jump = arrival.first_jump.min(position);
            }
        }
    }
    arrivals
}

/// Whether the node after `position` can begin an arm of its exit.
fn can_open_arm(flow: &Flow, order: &Order, position: usize) -> bool {
    let (node, next) = (order.nodes[position], order.nodes[position + 1]);
    let successors = flow.graph.successors(node);
    match flow.nodes[node].1 {
        Exit::Test(_) => successors.contains(&next),
        // Only the handler's side of a try can take the next node. In the first arm, the try would
        // catch that code's exceptions too.
        Exit::Try(_) => successors[1] == next,
        _ => false,
    }
}
