//! Checking a whole function or module from scratch: structure and dominance, then types.

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::{HashMap, HashSet};

use super::dominance::{BrokenUse, Role};
use super::inst::InstChecker;
use super::report::{ERRORS_WITH_PATHS, Report, locate};
use crate::graph::dominators::DominatorTree;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Definition, Dialect, Function, Inst, Kind, Module, Signature, Value};

impl<D: Dialect> Function<D> {
    /// Finds every fault of structure or dominance or, if there is none, every fault of types.
    ///
    /// The builder and the editor make these checks as they go. This one is for functions that were
    /// parsed or built without checks. Calls are checked by [`Module::verify`].
    ///
    /// ```
    /// use sealant::{ErrorKind, basic::Basic, text};
    ///
    /// let source = "
    /// function @f(%flag.0: bool) -> int {
    /// entry.0:
    ///     return %flag.0
    /// }";
    /// let module = text::parse(Basic, source)?;
    /// let report = module.functions()[0].verify().unwrap_err();
    /// assert_eq!(report.errors()[0].kind(), ErrorKind::TypeMismatch);
    /// # Ok::<(), text::ParseError>(())
    /// ```
    pub fn verify(&self) -> Result<(), Report> {
        Report::of([(self, all_errors(self, |_, _, _| {}))])
    }

    /// The first fault that [`verify`](Self::verify) finds, or that a call of a known callee has.
    pub(crate) fn first_error(
        &self,
        callee: impl Fn(&str) -> Option<Signature<D::Type>>,
    ) -> Option<Error> {
        let errors = all_errors(self, |checker, inst, name| {
            if let Some(callee) = callee(name) {
                checker.check_call(inst, &callee);
            }
        });
        errors.into_iter().next()
    }
}

impl<D: Dialect> Module<D> {
    /// [Verifies](Function::verify) every function, and each call against its callee's signature.
    ///
    /// ```
    /// use sealant::basic::Basic;
    /// use sealant::{Builder, ErrorKind, Module, Signature};
    ///
    /// let mut b = Builder::new(Basic, "main");
    /// b.call(&Signature::new("missing", [], []), []);
    /// b.ret([]);
    /// let mut module = Module::new(Basic);
    /// module.add(b.finish()?)?;
    /// assert_eq!(module.verify().unwrap_err().errors()[0].kind(), ErrorKind::UnknownCallee);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn verify(&self) -> Result<(), Report> {
        let functions = self.functions().iter();
        let defined: Vec<_> = functions.clone().map(Function::signature).collect();
        let signatures = defined.iter().chain(self.imports());
        let callees: HashMap<_, _> = signatures.map(|it| (it.name.as_str(), it)).collect();
        let check_call =
            |checker: &mut InstChecker<'_, D>, inst, name: &str| match callees.get(name) {
                Some(callee) => checker.check_call(inst, callee),
                None => {
                    let message = format!("the module neither defines nor imports `{name}`");
                    checker.report(ErrorKind::UnknownCallee, message);
                }
            };
        Report::of(functions.map(|function| (function, all_errors(function, check_call))))
    }
}

/// `check_call` gets each call with its callee's name.
fn all_errors<D: Dialect>(
    function: &Function<D>,
    check_call: impl Fn(&mut InstChecker<'_, D>, Inst, &str),
) -> Vec<Error> {
    let errors = structure_errors(function);
    if errors.is_empty() {
        type_errors(function, check_call)
    } else {
        errors
    }
}

/// The faults of structure and dominance, in the order of the function's text.
pub(super) fn structure_errors<D: Dialect>(function: &Function<D>) -> Vec<Error> {
    let mut walk = StructureWalk {
        function,
        tree: DominatorTree::new(function),
        checker: InstChecker::new(function),
        passed: EntitySet::new(),
        block_numbers: HashSet::new(),
        value_numbers: HashSet::new(),
        paths_left: ERRORS_WITH_PATHS,
    };
    walk.note_undefined_values();
    let mut errors = Vec::new();
    for block in function.blocks() {
        walk.check_block(block);
        let found = walk.checker.errors.drain(..);
        errors.extend(found.map(|error| error.in_block(block)));
        for inst in function.insts(block) {
            walk.check_inst(block, inst);
            let found = walk.checker.errors.drain(..);
            errors.extend(found.map(|error| locate(function, inst, error)));
        }
    }
    errors
}

fn type_errors<D: Dialect>(
    function: &Function<D>,
    check_call: impl Fn(&mut InstChecker<'_, D>, Inst, &str),
) -> Vec<Error> {
    let (mut checker, mut errors) = (InstChecker::new(function), Vec::new());
    for inst in function.blocks().flat_map(|block| function.insts(block)) {
        if let Kind::Call(name) = function.kind(inst) {
            check_call(&mut checker, inst, name);
        }
        checker.check_types(inst);
        errors.extend(
            checker
                .errors
                .drain(..)
                .map(|error| locate(function, inst, error)),
        );
    }
    errors
}

struct StructureWalk<'a, D: Dialect> {
    function: &'a Function<D>,
    tree: DominatorTree<Block>,
    checker: InstChecker<'a, D>,
    /// The values whose definitions the walk has passed.
    passed: EntitySet<Value>,
    /// Parsed text can give one number to two blocks or values.
    block_numbers: HashSet<u64>,
    value_numbers: HashSet<u64>,
    paths_left: usize,
}

impl<D: Dialect> StructureWalk<'_, D> {
    fn note_undefined_values(&mut self) {
        let function = self.function;
        (0..function.value_bound())
            .map(|index| function.handle(index))
            .filter(|&value| function.contains(value))
            .filter(|&value| function.definition(value) == Some(Definition::Undefined))
            .for_each(|value| self.define(value));
    }

    fn check_block(&mut self, block: Block) {
        let (function, shown) = (self.function, self.function.show_block(block));
        if !self.block_numbers.insert(function.block_number(block)) {
            let message = format!("{shown} is defined twice");
            self.checker.report(ErrorKind::DuplicateDefinition, message);
        }
        function
            .params(block)
            .iter()
            .for_each(|&param| self.define(param));
        if let Some(merge) = function.merge(block) {
            for declared in [merge.block].into_iter().chain(merge.continue_target) {
                self.checker.check_is_placed(declared);
            }
        }
        if function.terminator(block).is_none() {
            let message = format!("{shown} does not end in a terminator");
            self.checker.report(ErrorKind::Unterminated, message);
        }
    }

    fn check_inst(&mut self, block: Block, inst: Inst) {
        let function = self.function;
        if function.is_terminator(inst) && function.next_inst(inst).is_some() {
            let message = format!(
                "{} goes on after this terminator",
                function.show_block(block)
            );
            self.checker.report(ErrorKind::AfterTerminator, message);
        }
        self.checker.check_structure(inst);
        for (place, value) in function.uses_by(inst) {
            self.check_use(value, block, Role::of(function, place));
        }
        function
            .results(inst)
            .for_each(|result| self.define(result));
    }

    fn define(&mut self, value: Value) {
        self.passed.insert(value);
        if !self.value_numbers.insert(self.function.value_number(value)) {
            let message = format!("{} is defined twice", self.function.show_value(value));
            self.checker.report(ErrorKind::DuplicateDefinition, message);
        }
    }

    fn check_use(&mut self, value: Value, block: Block, role: Role<'_>) {
        let function = self.function;
        // The instruction's own checks cover missing values and terminators' results.
        let Some(home) = function.home(value).filter(|_| function.contains(value)) else {
            return;
        };
        let is_available = match home == block {
            true => self.passed.contains(value) || !self.tree.is_reachable(block),
            false => self.tree.dominates(home, block),
        };
        if is_available {
            return;
        }
        let broken = BrokenUse {
            value,
            block,
            role,
            made_at: None,
        };
        self.checker.errors.push(match self.paths_left {
            0 => broken.error_without_path(function),
            _ => broken.error(function, function),
        });
        self.paths_left = self.paths_left.saturating_sub(1);
    }
}
