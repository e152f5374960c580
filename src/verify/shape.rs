//! How many operands, results and edges each kind of instruction has, and the edges' labels.

use alloc::{format, string::String, vec::Vec};

use smallvec::SmallVec;

use super::rules;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Inst, Label, Skeleton, StoredKind as Kind, Ty, View};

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
    /// An op or a call has a shape only if it has handlers.
    #[inline]
    fn of(kind: Kind) -> Self {
        use Count::{AtLeast, Exactly};
        use Selector::{Case, Catch, Position};
        let (none, one, any, some) = (Exactly(0), Exactly(1), AtLeast(0), AtLeast(1));
        let (noun, operands, results, edges) = match kind {
            Kind::Op(_) => ("an op with handlers", any, some, some),
            Kind::Call(_) => ("a call with handlers", any, some, some),
            Kind::Assert(_) => ("an assertion", one, one, none),
            Kind::Guard { .. } => ("a guard", some, one, none),
            Kind::ExitUnless { .. } => ("a guard on a condition", some, none, none),
            Kind::Exit { .. } => ("a side exit", any, none, none),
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
        Self { noun, operands, results, edges, selectors }
    }

    #[inline]
    fn check_count(&self, expected: Count, found: usize, part: &str, errors: &mut Vec<Error>) {
        match expected {
            Count::Exactly(count) if found == count => {}
            Count::AtLeast(count) if found >= count => {}
            _ => errors.push(miscount(self.noun, expected, found, part)),
        }
    }

    fn check_label(&self, position: usize, label: Label<Ty>) -> Option<Error> {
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

#[cold]
fn miscount(noun: &str, expected: Count, found: usize, part: &str) -> Error {
    let expected = match expected {
        Count::Exactly(count) => counted(count, part),
        Count::AtLeast(count) => format!("at least {}", counted(count, part)),
    };
    let message = format!("{noun} has {expected}, but this one has {found}");
    Error::new(ErrorKind::Malformed, message)
}

#[inline(always)]
pub(super) fn check(function: &Skeleton, view: &View<'_>, errors: &mut Vec<Error>) {
    let counts = [view.operands.len(), view.results.len()];
    let is_plain = |edge| matches!(function.label(edge), Label::Plain);
    match (view.kind, counts, view.edges) {
        // An op or a call may have any number of operands and results, which only the dialect or
        // the callee limits.
        (Kind::Op(_) | Kind::Call(_), ..) if !view.is_terminator => {}
        // The commonest terminators need no look at the table.
        (Kind::Jump, [0, 0], &[edge]) if is_plain(edge) => {}
        (Kind::Branch, [1, 0], &[then, otherwise]) if is_plain(then) && is_plain(otherwise) => {}
        _ => check_by_table(function, view.inst, errors),
    }
}

#[inline(never)]
fn check_by_table(function: &Skeleton, inst: Inst, errors: &mut Vec<Error>) {
    let View { kind, operands, results, edges, .. } = function.view(inst);
    let shape = Shape::of(kind);
    shape.check_count(shape.operands, operands.len(), "operand", errors);
    shape.check_count(shape.results, results.len(), "result", errors);
    shape.check_count(shape.edges, edges.len(), "edge", errors);

    let mut keys = SmallVec::<[i64; 16]>::new();
    for (position, &edge) in edges.iter().enumerate() {
        let label = function.label(edge);
        if let Some(error) = shape.check_label(position, label) {
            errors.push(error);
        }
        if let Label::Case(key) = label {
            keys.push(key);
        }
    }
    if !keys.is_empty() {
        errors.extend(rules::duplicate_cases(&mut keys));
    }
}

/// `1 edge` or `2 edges`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
