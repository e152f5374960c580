//! Checking a whole function or module from scratch: structure and dominance, then types.

use alloc::{format, vec::Vec};

use hashbrown::HashMap;

use super::inst_types::{TypeChecker, check_call};
use super::report::{Report, locate};
use super::walk::walk;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{AnyFunction, Dialect, Function, Inst, Module, Signature, Skeleton, StoredKind};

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
        verify(self.erased())
    }

    /// Verifies a function that was parsed or built without checks, and gives its first fault.
    #[track_caller]
    pub(crate) fn require_valid(&self) -> Result<(), Error> {
        let error = (!self.is_verified()).then(|| first_fault(self.erased()));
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
        let errors = all_errors(self.erased(), &|inst, name, errors| {
            if let Some(callee) = callee(name) {
                check_call(self, inst, &callee, errors);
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
        Report::of(&mut functions.enumerate().map(|(position, function)| {
            let mut errors =
                all_errors(function.erased(), &|inst, name, errors| match callees.get(name) {
                    Some(callee) => check_call(function, inst, callee, errors),
                    None => errors.push(unknown_callee(name)),
                });
            errors.extend(self.is_renamed(position).then(|| renamed(function.name())));
            (function.erased(), errors)
        }))
    }
}

fn unknown_callee(name: &str) -> Error {
    let message = format!("the module neither defines nor imports `{name}`");
    Error::new(ErrorKind::UnknownCallee, message)
}

fn verify(function: AnyFunction<'_>) -> Result<(), Report> {
    Report::of_one(function, all_errors(function, &|_, _, _| {}))
}

/// The first fault that [`Function::verify`] finds.
pub(crate) fn first_fault(function: AnyFunction<'_>) -> Option<Error> {
    all_errors(function, &|_, _, _| {}).into_iter().next()
}

/// Adds the faults of a call, given its callee's name.
type CallCheck<'a> = &'a dyn Fn(Inst, &str, &mut Vec<Error>);

fn all_errors(function: AnyFunction<'_>, check_call: CallCheck<'_>) -> Vec<Error> {
    let (mut checker, mut type_errors) = (TypeChecker::new(function), Vec::new());
    let errors = walk(&function, |view| {
        if let StoredKind::Call(callee) = view.kind {
            check_call(view.inst, function.symbol_name(callee).unwrap_or(""), &mut checker.errors);
        }
        checker.check_types(view);
        if !checker.errors.is_empty() {
            let found = checker.errors.drain(..);
            type_errors.extend(found.map(|error| locate(&function, view.inst, error)));
        }
    });
    if errors.is_empty() { type_errors } else { errors }
}

/// The faults of structure and dominance, in the order of the function's text.
pub(super) fn structure_errors(function: &Skeleton) -> Vec<Error> {
    walk(function, |_| {})
}

#[cold]
fn renamed(name: &str) -> Error {
    let message = format!("`{name}` has taken the place of a function with another name");
    Error::new(ErrorKind::Misuse, message)
        .note("to change a function's name, `remove` it and `add` the new one")
}
