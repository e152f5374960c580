//! Runs functions of any dialect, given the meaning of its ops.
//!
//! The interpreter does control flow, calls and exceptions, and a [`Semantics`] does the rest. It
//! keeps its own call stack, so a program's recursion cannot overflow the thread's.
//!
//! An undefined value may be passed along edges, through assertions and side exits, and into and
//! out of calls. It is an error for anything else to use one, unless [`Semantics::undefined`] gives
//! a datum for it.

mod execution;
mod frame;
mod semantics;
mod site;

use alloc::{boxed::Box, format, string::String, vec::Vec};

use hashbrown::HashMap;

use crate::{Error, ErrorKind, Function, Module};
use execution::Execution;

pub use semantics::{Interrupt, Semantics};
pub use site::Site;

/// How a run ended, if not in an error.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Outcome<Datum> {
    /// The function returned these.
    Returned(Vec<Datum>),
    /// No handler caught this exception.
    Threw(Datum),
    /// A side exit was taken. That ends the run even inside a call.
    Exited {
        /// The function that holds the exit.
        function: String,
        /// The front-end's number for the exit.
        exit: u32,
        /// What the side exit carries, with `None` for an undefined value.
        values: Vec<Option<Datum>>,
    },
}

type Import<'a, S, Datum = <S as Semantics>::Datum> =
    Box<dyn FnMut(&mut S, &[Datum]) -> Result<Vec<Datum>, Interrupt<Datum>> + 'a>;

/// Runs functions and modules. State in its [`Semantics`] lasts from one run to the next.
///
/// A [parsed](crate::text::parse) function is verified when a run first enters it.
///
/// An error has the kind [`Trap`](ErrorKind::Trap), [`UndefinedValue`](ErrorKind::UndefinedValue)
/// or [`Limit`](ErrorKind::Limit), or else names a fault in the function. It gives the
/// instruction, its span, the line that built it, and the calls that led there.
///
/// ```
/// use sealant::basic::{Basic, Datum::Int, Machine, Op, Type};
/// use sealant::interpret::{Interpreter, Outcome};
/// use sealant::{Builder, Module, Signature};
///
/// let now = Signature::new("now", [], [Type::Int]);
/// let mut b = Builder::new(Basic, "main");
/// let time: Vec<_> = b.call(&now, []).collect();
/// b.emit(Op::Print, time);
/// b.ret([]);
/// let mut module = Module::new(Basic);
/// module.import(now)?;
/// module.add(b.finish()?)?;
///
/// let mut interpreter = Interpreter::new(Machine::default());
/// interpreter.define("now", |_, _| Ok(vec![Int(1200)]));
/// assert_eq!(interpreter.call(&module, "main", &[])?, Outcome::Returned(vec![]));
/// assert_eq!(interpreter.semantics.output, "1200\n");
/// # Ok::<(), sealant::Error>(())
/// ```
pub struct Interpreter<'a, S: Semantics> {
    /// The ops' meaning and state.
    pub semantics: S,
    /// The most instructions that one run may execute. The default is 1,000,000,000.
    pub step_limit: u64,
    /// The most calls that may be active at once, the first included. The default is 100,000.
    ///
    /// Whatever this is, the functions of the active calls may have 2²⁵ values together.
    pub depth_limit: usize,
    imports: HashMap<String, Import<'a, S>>,
    steps: u64,
}

impl<'a, S: Semantics> Interpreter<'a, S> {
    /// An interpreter with the default limits and no imports.
    pub fn new(semantics: S) -> Self {
        Self {
            semantics,
            step_limit: 1_000_000_000,
            depth_limit: 100_000,
            imports: HashMap::new(),
            steps: 0,
        }
    }

    /// Supplies the import `name`, which calls reach if the program has no such function.
    pub fn define(
        &mut self,
        name: &str,
        body: impl FnMut(&mut S, &[S::Datum]) -> Result<Vec<S::Datum>, Interrupt<S::Datum>> + 'a,
    ) {
        self.imports.insert(name.into(), Box::new(body));
    }

    /// Runs a function on its own. It can call itself and the imports.
    pub fn run(
        &mut self,
        function: &Function<S::Dialect>,
        args: &[S::Datum],
    ) -> Result<Outcome<S::Datum>, Error> {
        let find = |name: &str| (name == function.name()).then_some(function);
        Execution::run(self, &find, function, args)
    }

    /// Runs the function `name` of a module.
    pub fn call(
        &mut self,
        module: &Module<S::Dialect>,
        name: &str,
        args: &[S::Datum],
    ) -> Result<Outcome<S::Datum>, Error> {
        let function = module.function(name).ok_or_else(|| {
            let message = format!("the module has no function named `{name}`");
            Error::new(ErrorKind::UnknownCallee, message)
        })?;
        Execution::run(self, &|name| module.function(name), function, args)
    }

    /// The number of instructions that the last run executed, terminators included.
    pub fn steps(&self) -> u64 {
        self.steps
    }
}
