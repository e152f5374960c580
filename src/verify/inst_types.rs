//! The rules for the types of one instruction and its edges. They need a sound structure.

use alloc::{boxed::Box, format, vec::Vec};
use core::fmt::Display;

use super::types::{self, Receiver};
use super::{rules, shape};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{
    AnyFunction, Dialect, Edge, Function, Inst, OpChecker, OpId, Signature, StoredKind, Ty, Value,
    View, show_type,
};

/// Collects faults. The caller adds their places.
pub(super) struct TypeChecker<'a> {
    function: AnyFunction<'a>,
    /// The checker of ops, which is made when the first op is met.
    op_checker: Option<Box<dyn OpChecker + 'a>>,
    pub(super) errors: Vec<Error>,
}

impl<'a> TypeChecker<'a> {
    pub(super) fn new(function: AnyFunction<'a>) -> Self {
        Self { function, op_checker: None, errors: Vec::new() }
    }

    #[inline]
    pub(super) fn check_types(&mut self, view: &View<'_>) {
        let (function, operands) = (self.function, view.operands);
        match view.kind {
            StoredKind::Op(op) => self.check_op(view, op),
            StoredKind::Branch | StoredKind::ExitUnless { .. } => {
                self.keep(types::check_condition(function, operands[0]))
            }
            StoredKind::Switch => self.keep(types::check_selector(function, operands[0])),
            StoredKind::Return => {
                let expected = function.return_types().iter().copied();
                self.check_list(Receiver::Return, operands, expected);
            }
            StoredKind::Throw => {
                if let Some(ty) = self.exception_type() {
                    self.keep(types::check_assignment(function, operands[0], ty, &"a throw"));
                }
            }
            StoredKind::Assert(ty) | StoredKind::Guard { ty, .. } => {
                let result = view.results.clone().first();
                self.keep(types::check_narrowing(function, operands[0], ty, result));
            }
            // A function does not keep its callees' signatures, so only `Module::verify` checks a
            // call.
            StoredKind::Call(_) => {}
            StoredKind::Jump | StoredKind::Exit { .. } | StoredKind::Unreachable => {}
        }
        if view.is_terminator {
            if let Some(exception) = view.results.clone().next_back() {
                self.check_exception(exception);
            }
            view.edges.iter().for_each(|&it| self.check_edge_types(it));
        }
    }

    #[inline(never)]
    fn check_exception(&mut self, exception: Value) {
        let function = self.function;
        if let Some(ty) = self.exception_type()
            && !function.terms.fits(ty, function.ty(exception))
        {
            let (source, ty) = (&"an exception has type", function.terms.show_type(ty));
            self.errors.push(misfit(function, exception, source, &ty));
        }
    }

    #[inline]
    fn check_op(&mut self, view: &View<'_>, op: OpId) {
        let (function, mut results) = (self.function, view.normal_results());
        let checker = self.op_checker.get_or_insert_with(|| function.terms.op_checker());
        let shown = function.terms.show_op(op);
        match checker.check(&function, op, view.operands) {
            Err(reason) => {
                self.errors.push(types::invalid_op(function, &shown, view.operands, &reason));
            }
            Ok(count) if count != results.len() => {
                self.errors.push(miscount(&shown, count, results.len()));
            }
            Ok(_) => {
                while let Some((result, ty)) = checker.next_misfit(&function, &mut results) {
                    let source = format_args!("`{shown}` yields");
                    self.errors.push(misfit(function, result, &source, &ty));
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn check_edge_types(&mut self, edge: Edge) {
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
        // On an edge to a typed handler, the exception has the type that the edge catches. If that
        // type fits the parameter, the argument is compared with its own type, and so it passes.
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
        expected: impl ExactSizeIterator<Item = Ty>,
    ) {
        let function = self.function;
        match types::check_count(&function, receiver, values.len(), expected.len()) {
            Ok(()) => self.errors.extend(types::mismatches(function, receiver, values, expected)),
            Err(error) => self.errors.push(error),
        }
    }

    fn exception_type(&mut self) -> Option<Ty> {
        let ty = rules::exception_type(self.function.terms);
        ty.map_err(|error| self.errors.push(error)).ok()
    }

    #[inline]
    fn keep(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.errors.push(error);
        }
    }
}

/// Compares `call` with its callee's signature. That may have types which the function has no
/// number for, so this check needs the dialect.
pub(super) fn check_call<D: Dialect>(
    function: &Function<D>,
    call: Inst,
    callee: &Signature<D::Type>,
    errors: &mut Vec<Error>,
) {
    let (dialect, erased) = (function.dialect(), function.erased());
    let (args, receiver) = (function.operands(call), Receiver::Callee(&callee.name));
    if let Err(error) = types::check_count(function, receiver, args.len(), callee.params.len()) {
        errors.push(error);
    } else {
        for (position, (&arg, &ty)) in args.iter().zip(&callee.params).enumerate() {
            if !types::fits(dialect, function.ty(arg), ty) {
                let destination = types::show_position(function, receiver, position);
                errors.push(types::mismatch(erased, arg, &destination, &show_type(dialect, ty)));
            }
        }
    }

    let results = function.normal_results(call);
    if results.len() != callee.returns.len() {
        return errors.push(miscount(&callee.name, callee.returns.len(), results.len()));
    }
    for (result, &ty) in results.zip(&callee.returns) {
        if !types::fits(dialect, ty, function.ty(result)) {
            let source = format_args!("`{}` yields", callee.name);
            errors.push(misfit(erased, result, &source, &show_type(dialect, ty)));
        }
    }
}

#[cold]
fn miscount(producer: &dyn Display, yielded: usize, count: usize) -> Error {
    let yielded = shape::counted(yielded, "result");
    let message = format!("`{producer}` yields {yielded}, but this one has {count}");
    Error::new(ErrorKind::CountMismatch, message)
}

/// The error for a result whose type does not hold the type that `source` gives it.
#[cold]
fn misfit(
    function: AnyFunction<'_>,
    result: Value,
    source: &dyn Display,
    yielded: &dyn Display,
) -> Error {
    let declared = function.terms.show_type(function.ty(result));
    let result = function.show_value(result);
    let message = format!("{result} has type {declared}, but {source} {yielded}");
    Error::new(ErrorKind::TypeMismatch, message)
}
