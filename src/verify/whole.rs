//! Checking a whole function or module from scratch: structure and dominance, then types.

use alloc::{format, vec::Vec};

use hashbrown::HashMap;

use super::inst::InstChecker;
use super::report::Report;
use super::walk::walk;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Dialect, Function, Inst, Module, Signature, StoredKind};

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

    /// Verifies a function that was parsed or built without checks, and gives its first fault.
    #[track_caller]
    pub(crate) fn require_valid(&self) -> Result<(), Error> {
        let error = (!self.is_verified()).then(|| self.first_error(|_| None));
        match error.flatten() {
            Some(error) => Err(error.at_caller()),
            None => Ok(()),
        }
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
    let (mut checker, mut type_errors) = (InstChecker::new(function), Vec::new());
    let errors = walk(function, |view| {
        if let StoredKind::Call(callee) = *view.kind {
            let name = function.symbol_name(callee).unwrap_or("");
            check_call(&mut checker, view.inst, name);
        }
        checker.check_types(view);
        checker.move_errors(view.inst, &mut type_errors);
    });
    if errors.is_empty() { type_errors } else { errors }
}

/// The faults of structure and dominance, in the order of the function's text.
pub(super) fn structure_errors<D: Dialect>(function: &Function<D>) -> Vec<Error> {
    walk(function, |_| {})
}
