//! Lists the steps of ordered nodes within their spans.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use super::flow::{Exit, Flow, Work};
use super::spans::{Shape, Span};
use super::{Scope, Step, Test};
use crate::emit::order::Order;
use crate::ir::{Inst, Label, Skeleton, Ty};

/// The steps, and the most scopes that they keep open at once.
pub(super) fn steps(
    function: &Skeleton,
    flow: &Flow,
    order: &Order,
    mut spans: Vec<Span>,
) -> (Vec<Step<Ty>>, usize) {
    let count = order.nodes.len();
    // The spans are sorted backwards, so that the one that opens next can be popped.
    spans.sort_by_key(|span| Reverse(span.start));
    let mut writer = Writer {
        function,
        order,
        steps: Vec::with_capacity(2 * (count + spans.len())),
        position: 0,
        open: Vec::with_capacity(spans.len().min(16)),
        deepest: 0,
        break_depths: vec![0; count],
        loop_depths: vec![0; count],
    };
    for &node in &order.nodes {
        let mut arm = None;
        while let Some(span) = spans.pop_if(|span| span.start == writer.position) {
            match span.shape {
                Shape::Block => writer.open(span, Step::Block),
                Shape::Loop => writer.open(span, Step::Loop),
                Shape::Arm | Shape::Arms(_) => arm = Some(span),
            }
        }
        let (work, exit) = flow.nodes[node];
        writer.work(work);
        writer.exit(exit, flow.graph.successors(node), arm);
        writer.advance();
    }
    (writer.steps, writer.deepest)
}

struct Writer<'a> {
    function: &'a Skeleton,
    order: &'a Order,
    steps: Vec<Step<Ty>>,
    position: usize,
    open: Vec<(Span, Scope)>,
    deepest: usize,
    /// The depth of the scope that ends at each position, and of the loop that starts there.
    break_depths: Vec<u32>,
    loop_depths: Vec<u32>,
}

impl Writer<'_> {
    fn open(&mut self, span: Span, step: impl FnOnce(Scope) -> Step<Ty>) {
        let scope = self.new_scope(span.shape == Shape::Loop);
        if scope.is_loop {
            self.loop_depths[span.start] = scope.depth;
        } else {
            self.break_depths[span.end] = scope.depth;
        }
        self.open.push((span, scope));
        self.steps.push(step(scope));
    }

    fn new_scope(&mut self, is_loop: bool) -> Scope {
        self.deepest = self.deepest.max(self.open.len() + 1);
        let depth = self.open.len() as u32;
        Scope { depth, is_loop }
    }

    /// Moves to the next position, and ends the scopes and the arm that end there.
    fn advance(&mut self) {
        self.position += 1;
        while let Some((_, scope)) = self.open.pop_if(|(span, _)| span.end == self.position) {
            self.steps.push(Step::End(scope));
        }
        if let Some(&(span, scope)) = self.open.last()
            && span.shape == Shape::Arms(self.position)
        {
            self.steps.pop_if(|last| *last == Step::Jump(scope));
            self.steps.push(Step::Else);
        }
    }

    fn work(&mut self, work: Work) {
        self.steps.push(match work {
            Work::Nothing => return,
            Work::Code(block) => Step::Code(block),
            Work::Copies(edge) => Step::Copies(edge),
            Work::SetLabel(label) => Step::SetLabel(label),
        });
    }

    fn exit(&mut self, exit: Exit, successors: &[usize], arm: Option<Span>) {
        match exit {
            Exit::Jump => self.go_to(successors[0]),
            Exit::Test(test) => self.test(test, successors[0], successors[1], arm),
            Exit::Try(inst) => self.attempt(inst, successors[0], successors[1], arm),
            Exit::Switch(inst) => self.switch(inst, successors),
            Exit::Leave(inst) => self.steps.push(Step::Exit(inst)),
            Exit::Throw(value) => self.steps.push(Step::Throw(value)),
        }
    }

    fn test(&mut self, test: Test<Ty>, then: usize, otherwise: usize, arm: Option<Span>) {
        let falls_on = self.is_next(then);
        if let Some(span) = arm {
            return self.open(span, |scope| Step::If { scope, test, expected: falls_on });
        }
        let (taken, other) = if falls_on { (otherwise, then) } else { (then, otherwise) };
        self.steps.push(Step::JumpIf { scope: self.scope_to(taken), test, expected: !falls_on });
        self.go_to(other);
    }

    fn attempt(&mut self, inst: Inst, normal: usize, thrown: usize, arm: Option<Span>) {
        let exception = self.function.results(inst).next_back();
        let catch = Step::Catch(exception.expect("an instruction with handlers has an exception"));
        if let Some(span) = arm {
            self.open(span, |scope| Step::Try(scope, inst));
            return self.steps.push(catch);
        }
        let scope = self.new_scope(false);
        self.steps.push(Step::Try(scope, inst));
        self.go_to(normal);
        self.steps.push(catch);
        self.go_to(thrown);
        self.steps.push(Step::End(scope));
    }

    fn switch(&mut self, inst: Inst, successors: &[usize]) {
        let edges = self.function.edges_of(inst).iter().zip(successors);
        let cases = edges.filter_map(|(&edge, &node)| match self.function.label(edge) {
            Label::Case(key) => Some((key, self.scope_to(node))),
            _ => None,
        });
        self.steps.push(Step::Switch {
            selector: self.function.operands(inst)[0],
            cases: cases.collect(),
            default: self.scope_to(successors[0]),
        });
    }

    fn go_to(&mut self, node: usize) {
        if !self.is_next(node) {
            self.steps.push(Step::Jump(self.scope_to(node)));
        }
    }

    fn is_next(&self, node: usize) -> bool {
        self.order.positions[node] == self.position + 1
    }

    fn scope_to(&self, node: usize) -> Scope {
        let target = self.order.positions[node];
        let is_loop = target <= self.position;
        let depths = if is_loop { &self.loop_depths } else { &self.break_depths };
        Scope { depth: depths[target], is_loop }
    }
}
