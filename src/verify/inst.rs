//! The rules for the structure of one instruction and its edges.

use alloc::{format, string::String, vec::Vec};
use core::fmt::{self, Display};

use super::inst_types::TypeChecker;
use super::report::locate;
use super::{rules, shape};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{AnyFunction, Block, Definition, Edge, Inst, Skeleton, Value, View};

/// The first fault in the structure or types of a placed instruction. Callees are not known here.
pub(crate) fn check(function: AnyFunction<'_>, inst: Inst) -> Result<(), Error> {
    let (mut structure, mut types) = (InstChecker::new(&function), TypeChecker::new(function));
    structure.check_structure(inst);
    if structure.errors.is_empty() {
        types.check_types(&function.view(inst));
    }
    first_error(&function, inst, [structure.errors, types.errors])
}

/// The first fault in the types of an instruction whose structure is sound, with its place.
pub(crate) fn check_types(function: AnyFunction<'_>, inst: Inst) -> Result<(), Error> {
    let mut checker = TypeChecker::new(function);
    checker.check_types(&function.view(inst));
    let first = checker.errors.into_iter().next();
    first.map_or(Ok(()), |error| Err(locate(&function, inst, error)))
}

/// Like [`check`], for one edge's target and arguments, however many others its terminator has.
pub(crate) fn check_edge(function: AnyFunction<'_>, edge: Edge) -> Result<(), Error> {
    let (mut structure, mut types) = (InstChecker::new(&function), TypeChecker::new(function));
    structure.check_edge_structure(edge);
    if structure.errors.is_empty() {
        types.check_edge_types(edge);
    }
    first_error(&function, function.edge_inst(edge), [structure.errors, types.errors])
}

fn first_error(function: &Skeleton, inst: Inst, errors: [Vec<Error>; 2]) -> Result<(), Error> {
    let first = errors.into_iter().flatten().next();
    first.map_or(Ok(()), |error| Err(error.in_block(function.inst_block(inst)).on_inst(inst)))
}

/// Collects faults. The caller adds their places.
pub(super) struct InstChecker<'a> {
    function: &'a Skeleton,
    pub(super) errors: Vec<Error>,
}

impl<'a> InstChecker<'a> {
    pub(super) fn new(function: &'a Skeleton) -> Self {
        Self { function, errors: Vec::new() }
    }

    #[cold]
    pub(super) fn report(&mut self, kind: ErrorKind, message: String) {
        self.errors.push(Error::new(kind, message));
    }

    /// Adds the faults found so far to `all`, as those of `inst`.
    #[inline]
    pub(super) fn move_errors(&mut self, inst: Inst, all: &mut Vec<Error>) {
        if !self.errors.is_empty() {
            core::hint::cold_path();
            let found = self.errors.drain(..);
            all.extend(found.map(|error| locate(self.function, inst, error)));
        }
    }
}

impl InstChecker<'_> {
    pub(super) fn check_structure(&mut self, inst: Inst) {
        let view = self.function.view(inst);
        shape::check(self.function, &view, &mut self.errors);
        for &operand in view.operands {
            self.check_exists(operand, None);
        }
        for &edge in view.edges {
            self.check_edge_structure(edge);
        }
    }

    /// All of [`check_structure`](Self::check_structure) but that the values exist.
    #[inline(always)]
    pub(super) fn check_shape_and_targets(&mut self, view: &View<'_>) {
        shape::check(self.function, view, &mut self.errors);
        for &edge in view.edges {
            self.check_target(edge);
        }
    }

    #[inline(always)]
    pub(super) fn check_is_placed(&mut self, block: Block) {
        if !self.function.contains(block) {
            self.report_unplaced(block);
        }
    }

    #[cold]
    fn report_unplaced(&mut self, block: Block) {
        let block = self.function.show_block(block);
        let message = format!("{block} is not a block of `{}`", self.function.name());
        self.report(ErrorKind::ForeignHandle, message);
    }

    #[inline(always)]
    fn check_target(&mut self, edge: Edge) {
        let target = self.function.target(edge);
        self.check_is_placed(target);
        if let Err(error) = rules::check_not_entry(self.function, target) {
            self.errors.push(error);
        }
    }

    fn check_edge_structure(&mut self, edge: Edge) {
        self.check_target(edge);
        for &arg in self.function.args(edge) {
            self.check_exists(arg, Some(edge));
        }
    }

    /// Checks that `value` is defined. If it is a terminator's result, it must be used on an edge
    /// on which it exists, or else have a block of its own that can dominate the use.
    fn check_exists(&mut self, value: Value, carrier: Option<Edge>) {
        let function = self.function;
        let shown = fmt::from_fn(|f| function.show_value(value).fmt(f));
        match function.definition(value).filter(|_| function.contains(value)) {
            None => {
                let message = format!("{shown} is not defined in `{}`", function.name());
                self.report(ErrorKind::ForeignHandle, message);
            }
            Some(Definition::Result(inst, position)) if function.is_terminator(inst) => {
                let is_exception = position + 1 == function.results(inst).len();
                let own_edge = carrier.filter(|&edge| function.edge_inst(edge) == inst);
                let exists = match own_edge {
                    Some(edge) => is_exception != (function.edges_of(inst)[0] == edge),
                    None => function.home(value).is_some(),
                };
                if !exists {
                    let is_past_edge = own_edge.is_none();
                    self.errors.push(misplaced_result(function, inst, value, is_past_edge));
                }
            }
            Some(_) => {}
        }
    }
}

#[cold]
fn misplaced_result(function: &Skeleton, inst: Inst, value: Value, is_past_edge: bool) -> Error {
    let normal = function.normal_edge(value);
    let edges = normal.map_or("handler edges", |_| "normal edge");
    let (shown, block) = (function.show_value(value), function.inst_block(inst));
    let block = function.show_block(block);
    let message = format!("{shown} exists only as an argument of the {edges} out of {block}");
    let error = Error::new(ErrorKind::Dominance, message);
    match normal.filter(|_| is_past_edge) {
        Some(edge) => {
            let target = function.show_block(function.target(edge));
            error.note(format!("it could be used in {target} if no other edge entered that"))
        }
        None => error,
    }
}
