//! The rules for one instruction and its edges, apart from dominance.

use alloc::{format, string::String, vec::Vec};
use core::fmt::{self, Display};

use super::report::locate;
use super::types::{self, Receiver};
use super::{rules, shape};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{
    Block, Definition, Dialect, Edge, Function, Inst, Kind, Signature, StoredKind, Value, View,
};

/// The first fault in the structure or types of a placed instruction. Callees are not known here.
pub(crate) fn check<D: Dialect>(function: &Function<D>, inst: Inst) -> Result<(), Error> {
    let mut checker = InstChecker::new(function);
    checker.check_structure(inst);
    if checker.errors.is_empty() {
        checker.check_types(&function.view(inst));
    }
    checker.first_error(inst)
}

/// The first fault in the types of an instruction whose structure is sound, with its place.
pub(crate) fn check_types<D: Dialect>(function: &Function<D>, inst: Inst) -> Result<(), Error> {
    let mut checker = InstChecker::new(function);
    checker.check_types(&function.view(inst));
    let first = checker.errors.into_iter().next();
    first.map_or(Ok(()), |error| Err(locate(function, inst, error)))
}

/// Like [`check`], for one edge's target and arguments, however many others its terminator has.
pub(crate) fn check_edge<D: Dialect>(function: &Function<D>, edge: Edge) -> Result<(), Error> {
    let mut checker = InstChecker::new(function);
    checker.check_edge_structure(edge);
    if checker.errors.is_empty() {
        checker.check_edge_types(edge);
    }
    checker.first_error(function.edge_inst(edge))
}

/// Collects faults. The caller adds their places.
pub(super) struct InstChecker<'a, D: Dialect> {
    function: &'a Function<D>,
    pub(super) errors: Vec<Error>,
    operand_types: Vec<D::Type>,
    result_types: Vec<D::Type>,
}

impl<'a, D: Dialect> InstChecker<'a, D> {
    pub(super) fn new(function: &'a Function<D>) -> Self {
        Self { function, errors: Vec::new(), operand_types: Vec::new(), result_types: Vec::new() }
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

    fn first_error(self, inst: Inst) -> Result<(), Error> {
        let block = self.function.inst_block(inst);
        let first = self.errors.into_iter().next();
        first.map_or(Ok(()), |error| Err(error.in_block(block).on_inst(inst)))
    }
}

/// Structure.
impl<D: Dialect> InstChecker<'_, D> {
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
    pub(super) fn check_shape_and_targets(&mut self, view: &View<'_, D>) {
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
        self.keep(rules::check_not_entry(self.function, target));
    }

    fn check_edge_structure(&mut self, edge: Edge) {
        self.check_target(edge);
        for &arg in self.function.args(edge) {
            self.check_exists(arg, Some(edge));
        }
    }

    /// Checks that `value` is defined, and that a terminator's result is on an edge that has it, or has a
    /// block to dominate its other uses.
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

/// Types. These checks need a sound structure.
impl<D: Dialect> InstChecker<'_, D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check_types(&mut self, view: &View<'_, D>) {
        match view.kind {
            StoredKind::Op(op) => self.check_op(view, op),
            StoredKind::Branch | StoredKind::ExitUnless { .. } => {
                self.keep(types::check_condition(self.function, view.operands[0]))
            }
            // Only the module knows a callee.
            StoredKind::Call(_) | StoredKind::Jump => {}
            _ => self.check_rarer_kind(view.inst),
        }
        if view.is_terminator {
            if let Some(exception) = view.results.clone().next_back() {
                self.check_exception(exception);
            }
            view.edges.iter().for_each(|&it| self.check_edge_types(it));
        }
    }

    #[inline(never)]
    fn check_rarer_kind(&mut self, inst: Inst) {
        let (function, operands) = (self.function, self.function.operands(inst));
        match function.kind(inst) {
            Kind::Switch => self.keep(types::check_selector(function, operands[0])),
            Kind::Return => {
                let expected = function.return_types().iter().copied();
                self.check_list(Receiver::Return, operands, expected);
            }
            Kind::Throw => {
                if let Some(ty) = self.exception_type() {
                    self.keep(types::check_assignment(function, operands[0], ty, "a throw"));
                }
            }
            Kind::Assert(ty) | Kind::Guard { ty, .. } => {
                let result = function.results(inst).first();
                self.keep(types::check_narrowing(function, operands[0], ty, result));
            }
            // `check_types` has taken these.
            Kind::Op(_) | Kind::Call(_) | Kind::Branch | Kind::ExitUnless { .. } | Kind::Jump => {}
            Kind::Exit { .. } | Kind::Unreachable => {}
        }
    }

    #[inline(never)]
    fn check_exception(&mut self, exception: Value) {
        if let Some(ty) = self.exception_type() {
            self.check_result(exception, ty, &"an exception has type");
        }
    }

    pub(super) fn check_call(&mut self, inst: Inst, callee: &Signature<D::Type>) {
        let (args, params) = (self.function.operands(inst), callee.params.iter().copied());
        self.check_list(Receiver::Callee(&callee.name), args, params);
        self.check_results(inst, &callee.returns, &callee.name);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_op(&mut self, view: &View<'_, D>, op: &D::Op) {
        let function = self.function;
        let ty = |value| function.type_of(value);
        let types: &[D::Type] = match *view.operands {
            [] => &[],
            [a] => &[ty(a)],
            [a, b] => &[ty(a), ty(b)],
            _ => {
                self.operand_types.clear();
                (self.operand_types).extend(view.operands.iter().copied().map(ty));
                &self.operand_types
            }
        };
        self.result_types.clear();
        if let Err(reason) = function.dialect().check(op, types, &mut self.result_types) {
            let error = types::invalid_op(function, op, view.operands, &reason);
            return self.errors.push(error);
        }
        match (&self.result_types[..], view.results.len()) {
            (&[yielded], 1)
                if !view.is_terminator && yielded == ty(view.results.clone().first()) => {}
            ([], 0) => {}
            _ => self.check_op_results(view.inst, op),
        }
    }

    #[inline(never)]
    fn check_op_results(&mut self, inst: Inst, op: &D::Op) {
        let yielded = core::mem::take(&mut self.result_types);
        self.check_results(inst, &yielded, &self.function.show_op(op));
        self.result_types = yielded;
    }

    #[inline(always)]
    fn check_edge_types(&mut self, edge: Edge) {
        let function = self.function;
        let (args, params) = (function.args(edge), function.params(function.target(edge)));
        let is_alike = |(&arg, &param)| function.type_of(arg) == function.type_of(param);
        if args.len() != params.len() || !args.iter().zip(params).all(is_alike) {
            self.check_unlike_args(edge);
        }
    }

    #[inline(never)]
    fn check_unlike_args(&mut self, edge: Edge) {
        let (function, target) = (self.function, self.function.target(edge));
        let (args, params) = (function.args(edge), function.params(target));
        let type_of = |&value: &Value| function.ty(value);
        // An exception that fits for being caught is asked for no more than its own type.
        let expected = params.iter().enumerate().map(|(position, param)| {
            let is_caught = |&&arg: &&_| types::is_caught_as(function, edge, arg, type_of(param));
            type_of(args.get(position).filter(is_caught).unwrap_or(param))
        });
        self.check_list(Receiver::Block(target), args, expected);
    }

    fn check_list(
        &mut self,
        receiver: Receiver<'_>,
        values: &[Value],
        expected: impl ExactSizeIterator<Item = D::Type>,
    ) {
        let function = self.function;
        match types::check_count(function, receiver, values.len(), expected.len()) {
            Ok(()) => self.errors.extend(types::mismatches(function, receiver, values, expected)),
            Err(error) => self.errors.push(error),
        }
    }

    /// Compares the results of `inst`, apart from an exception, with what `producer` yields.
    fn check_results(&mut self, inst: Inst, yielded: &[D::Type], producer: &dyn Display) {
        let results = self.function.normal_results(inst);
        let count = results.len();
        if count != yielded.len() {
            let yielded = shape::counted(yielded.len(), "result");
            let message = format!("`{producer}` yields {yielded}, but this one has {count}");
            return self.report(ErrorKind::CountMismatch, message);
        }
        for (result, &ty) in results.zip(yielded) {
            self.check_result(result, ty, &format_args!("`{producer}` yields"));
        }
    }

    fn check_result(&mut self, result: Value, yielded: D::Type, source: &dyn Display) {
        let (function, declared) = (self.function, self.function.ty(result));
        if !types::fits(function.dialect(), yielded, declared) {
            let message = format!(
                "{} has type {}, but {source} {}",
                function.show_value(result),
                function.show_type(declared),
                function.show_type(yielded)
            );
            self.report(ErrorKind::TypeMismatch, message);
        }
    }

    fn exception_type(&mut self) -> Option<D::Type> {
        let ty = rules::exception_type(self.function.dialect());
        ty.map_err(|error| self.errors.push(error)).ok()
    }

    #[inline]
    fn keep(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.errors.push(error);
        }
    }
}

#[cold]
fn misplaced_result<D: Dialect>(
    function: &Function<D>,
    inst: Inst,
    value: Value,
    is_past_edge: bool,
) -> Error {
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
