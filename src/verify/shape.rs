//! How many operands, results and edges each kind of instruction has, and the edges' labels.

use alloc::{format, string::String, vec::Vec};

use super::rules;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Dialect, Function, Inst, Kind, Label};

#[derive(Clone, Copy)]
enum Count {
    Exactly(usize),
    AtLeast(usize),
}

/// What selects an edge.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Selector {
    Position,
    Case,
    Catch,
}

struct Shape {
    noun: &'static str,
    operands: Count,
    results: Count,
    edges: Count,
    /// The selector of the first edge, and that of the others.
    selectors: [Selector; 2],
}

impl Shape {
    fn of<D: Dialect>(kind: Kind<'_, D>, is_terminator: bool) -> Self {
        use Count::{AtLeast, Exactly};
        use Selector::{Case, Catch, Position};
        let (none, one, any, some) = (Exactly(0), Exactly(1), AtLeast(0), AtLeast(1));
        let (noun, operands, results, edges) = match kind {
            Kind::Op(_) if is_terminator => ("an op with handlers", any, some, some),
            Kind::Call(_) if is_terminator => ("a call with handlers", any, some, some),
            Kind::Op(_) => ("an op", any, any, none),
            Kind::Call(_) => ("a call", any, any, none),
            Kind::Assert(_) => ("an assertion", one, one, none),
            Kind::Guard { .. } => ("a guard", some, one, none),
            Kind::Jump => ("a jump", none, none, one),
            Kind::Branch => ("a branch", one, none, Exactly(2)),
            Kind::Switch => ("a switch", one, none, some),
            Kind::Return => ("a return", any, none, none),
            Kind::Throw => ("a throw", one, none, any),
            Kind::Unreachable => ("`unreachable`", none, none, none),
        };
        let selectors = match kind {
            Kind::Op(_) | Kind::Call(_) => [Position, Catch],
            Kind::Switch => [Position, Case],
            Kind::Throw => [Catch, Catch],
            _ => [Position, Position],
        };
        Self {
            noun,
            operands,
            results,
            edges,
            selectors,
        }
    }

    fn check_count(&self, expected: Count, found: usize, part: &str) -> Option<Error> {
        let (qualifier, count) = match expected {
            Count::Exactly(count) if found != count => ("", count),
            Count::AtLeast(count) if found < count => ("at least ", count),
            _ => return None,
        };
        let (noun, expected) = (self.noun, counted(count, part));
        let message = format!("{noun} has {qualifier}{expected}, but this one has {found}");
        Some(Error::new(ErrorKind::Malformed, message))
    }

    fn check_label<Type>(&self, position: usize, label: Label<Type>) -> Option<Error> {
        let found = match label {
            Label::Plain => Selector::Position,
            Label::Case(_) => Selector::Case,
            Label::Catch(_) | Label::CatchAll => Selector::Catch,
        };
        let demand = match self.selectors[position.min(1)] {
            expected if expected == found => return None,
            Selector::Position => "takes no label",
            Selector::Case => "needs a `case` label",
            Selector::Catch => "needs a `catch` label",
        };
        let message = format!("edge {} of {} {demand}", position + 1, self.noun);
        Some(Error::new(ErrorKind::Malformed, message))
    }
}

pub(super) fn check<D: Dialect>(function: &Function<D>, inst: Inst, errors: &mut Vec<Error>) {
    let shape = Shape::of(function.kind(inst), function.is_terminator(inst));
    let edges = function.edges_of(inst);
    errors.extend(shape.check_count(shape.operands, function.operands(inst).len(), "operand"));
    errors.extend(shape.check_count(shape.results, function.results(inst).len(), "result"));
    errors.extend(shape.check_count(shape.edges, edges.len(), "edge"));

    let mut keys = Vec::new();
    for (position, &edge) in edges.iter().enumerate() {
        let label = function.label(edge);
        errors.extend(shape.check_label(position, label));
        if let Label::Case(key) = label {
            keys.push(key);
        }
    }
    errors.extend(rules::duplicate_cases(&mut keys));
}

/// `1 edge` or `2 edges`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
