//! Nested functions, and variables whose reads and writes are not plain.
//!
//! While a nested function is built, those around it wait on a stack.

mod bodies;
mod captures;
mod cells;
mod indirect;
mod limit;

use alloc::{format, vec::Vec};
use core::mem::replace;

use hashbrown::HashMap;

use super::control::tokens::{Nested, Token};
use super::{Body, Builder, Control, Var, finish};
use crate::draft::{Caller, Draft};
use crate::ir::error::{Error, ErrorKind, UndefinedRead};
use crate::ir::{Dialect, Module, Owner, Signature, Value};
pub(super) use bodies::Bodies;

use captures::Capture;
use indirect::Indirect;

/// A nested function, as [`end_closure`](Builder::end_closure) leaves it in the function around it.
#[derive(Clone, Debug)]
pub struct Closure<Type> {
    /// Its signature. The parameters that it declared come first, then one for each capture.
    pub signature: Signature<Type>,
    /// The value of each variable that it captures or, for a shared one, the cell.
    pub captures: Vec<Value>,
}

pub(super) struct Closures {
    /// The functions around this one, the outermost first.
    enclosing: Vec<Enclosing>,
    /// The position of each among them.
    depths: HashMap<Owner, usize>,
    /// What they and all captures so far count for in the [size limit](limit).
    size: usize,
    scope: Scope,
    /// The undefined reads of nested functions, which are reported with the outermost one's.
    undefined_reads: Vec<UndefinedRead>,
}

/// A function that waits for a closure to end. The builder holds its body.
struct Enclosing {
    control: Control,
    scope: Scope,
    /// The line that began the function inside it.
    left_at: Caller,
}

/// What one function knows of variables that are not plain.
struct Scope {
    /// The local twin of each outer variable that has been used.
    twins: HashMap<(Owner, u32), Var>,
    captures: Vec<Capture>,
    indirect: HashMap<Var, Indirect>,
    /// The positions of the reads that capture a variable for a closure that may write it first.
    overwritten_reads: Vec<usize>,
    /// The positions of those that capture one for a closure in which no run can read that value.
    idle_reads: Vec<usize>,
    /// Whether it, or a closure inside it, is known to have an undefined read that is an error.
    is_faulty: bool,
}

impl Scope {
    fn new() -> Self {
        Self {
            twins: HashMap::new(),
            captures: Vec::new(),
            indirect: HashMap::new(),
            overwritten_reads: Vec::new(),
            idle_reads: Vec::new(),
            is_faulty: false,
        }
    }
}

impl Closures {
    pub(super) fn new() -> Self {
        Self {
            enclosing: Vec::new(),
            depths: HashMap::new(),
            size: 0,
            scope: Scope::new(),
            undefined_reads: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self) {
        self.enclosing.clear();
        self.depths.clear();
        self.size = 0;
        self.scope.twins.clear();
        self.scope.captures.clear();
        self.scope.indirect.clear();
        self.scope.overwritten_reads.clear();
        self.scope.idle_reads.clear();
        self.scope.is_faulty = false;
        self.undefined_reads.clear();
    }

    /// Adds advice to the error for an outer value that is used in a closure.
    pub(super) fn advise(&self, error: Error) -> Error {
        let is_foreign_value =
            error.kind() == ErrorKind::ForeignHandle && error.message().starts_with("value");
        if is_foreign_value && !self.enclosing.is_empty() {
            error.note("a closure captures only variables, so write the value to one")
        } else {
            error
        }
    }

    /// The open constructs of the waiting function whose handles have this owner.
    pub(super) fn control_of(&self, owner: Owner) -> Option<&Control> {
        Some(&self.enclosing[*self.depths.get(&owner)?].control)
    }

    /// Adds the undefined reads of the closures to those of the outermost function.
    pub(super) fn with_nested_reads(&self, mut reads: Vec<UndefinedRead>) -> Vec<UndefinedRead> {
        self.scope.qualify(&mut reads);
        if !self.undefined_reads.is_empty() {
            reads.splice(..0, self.undefined_reads.iter().cloned());
            reads.sort_by_key(|read| read.span().map(|span| span.start));
        }
        reads
    }

    pub(super) fn check_outermost(&self) -> Result<(), Error> {
        self.enclosing.last().map_or(Ok(()), |outer| {
            let error = Error::new(ErrorKind::Misuse, "this closure is never ended");
            Err(error.at(Some(outer.left_at)))
        })
    }
}

impl<D: Dialect> Builder<D> {
    /// Puts the current function aside and begins the function `name` inside it. No other function
    /// of the module may have that name.
    ///
    /// The variables of the functions around it can be read and written there, and become
    /// captures. A capture is a snapshot, and writes to it stay inside, unless the variable is
    /// [shared](Self::shared_var). Outer values, blocks and tokens are foreign.
    ///
    /// ```
    /// use sealant::basic::{Basic, Op, Type};
    /// use sealant::{Builder, Module};
    ///
    /// // step = n; add = |x| x + step; return add(n)
    /// let (mut b, mut module) = (Builder::new(Basic, "main"), Module::new(Basic));
    /// let (n, step) = (b.param("n", Type::Int), b.var("step", Type::Int));
    /// b.write(step, n);
    ///
    /// let nested = b.begin_closure("add");
    /// let operands = [b.param("x", Type::Int), b.read(step)];
    /// let sum = b.op(Op::Add, operands);
    /// b.ret([sum]);
    /// let add = b.end_closure(nested, &mut module);
    /// assert_eq!(add.captures, [n]);
    ///
    /// let results: Vec<_> = b.call(&add.signature, [n, add.captures[0]]).collect();
    /// b.ret(results);
    /// module.add(b.finish()?)?;
    /// assert!(module.verify().is_ok());
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn begin_closure(&mut self, name: &str) -> Nested {
        let token = self.attempt(|b| {
            b.with_bodies(|closures, bodies| closures.check_begin(bodies))?;
            b.closures.suspend(&mut b.body.draft, &mut b.control);
            let inner = b.body.nested(name);
            b.enclosing.push(replace(&mut b.body, inner));
            Ok(Token { owner: b.draft().function().owner(), depth: 0, serial: 0 })
        });
        Nested(token.unwrap_or(Token::PLACEHOLDER))
    }

    /// Finishes a nested function, adds it to `module`, and goes on with the one around it.
    ///
    /// Only the variables whose outer values it uses are captured. Its undefined reads are reported
    /// by the outermost function's [`finish`](Self::finish). It fails in the other ways that
    /// `finish` does, and the closure then stays open.
    #[track_caller]
    pub fn end_closure(&mut self, nested: Nested, module: &mut Module<D>) -> Closure<D::Type> {
        let closure = self.attempt(|b| {
            let is_name_taken = module.signature(b.draft().function().name()).is_some();
            b.closures.check_end(&b.body.draft, nested.0, is_name_taken)?;
            // It is finished in spite of undefined reads, since only that shows what it captures,
            // and the captured variables may be undefined too.
            let mut reads = finish::solve(&mut b.body, (&mut b.control, &mut b.closures), &[])?;
            b.closures.scope.finish(&mut b.body)?;
            b.draft().hide_removed_blocks(&mut reads);
            let function = b.body.draft.take_function();
            let signature = function.signature();

            let outer = b.enclosing.pop().expect("the token is a closure's");
            let inner = replace(&mut b.body, outer);
            let scope = b.closures.resume((&inner, reads), &mut b.body, &mut b.control);
            if !scope.is_faulty {
                module.add(function)?;
            }
            let captures = b.with_bodies(|it, bodies| it.read_captures(bodies, &scope.captures))?;
            Ok(Closure { signature, captures })
        });
        closure.unwrap_or_else(|| {
            let function = self.body.draft.typed();
            let returns = function.return_types().iter().map(|&ty| function.terms.ty(ty));
            Closure { signature: Signature::new("", [], returns), captures: Vec::new() }
        })
    }
}

/// Beginning and ending a closure.
impl Closures {
    fn check_begin(&mut self, bodies: &mut dyn Bodies) -> Result<(), Error> {
        bodies.current().draft.check_open()?;
        self.charge(bodies, limit::WAITING_SIZE)
    }

    /// Sets the state of the current function aside.
    fn suspend(&mut self, draft: &mut Draft<'_>, control: &mut Control) {
        draft.open();
        self.depths.insert(draft.function().owner(), self.enclosing.len());
        self.enclosing.push(Enclosing {
            left_at: draft.line(),
            control: replace(control, Control::new()),
            scope: replace(&mut self.scope, Scope::new()),
        });
    }

    fn check_end(&self, draft: &Draft<'_>, token: Token, is_name_taken: bool) -> Result<(), Error> {
        let name = draft.function().name();
        if token.owner != draft.function().owner() {
            return Err(match self.control_of(token.owner) {
                Some(_) => {
                    Error::new(ErrorKind::Misuse, format!("the closure `{name}` must end first"))
                }
                None => Error::new(
                    ErrorKind::ForeignHandle,
                    "this closure has ended, or another builder began it",
                ),
            });
        }
        if is_name_taken {
            let message = format!("the module already has a function named `{name}`");
            let error = Error::new(ErrorKind::DuplicateDefinition, message);
            return Err(
                error.note("give `begin_closure` a new name each time, such as one with a count")
            );
        }
        Ok(())
    }

    /// Goes on with `outer`, after the closure `inner` with its undefined `reads`. Returns the
    /// closure's scope.
    fn resume(
        &mut self,
        (inner, mut reads): (&Body<'_>, Vec<UndefinedRead>),
        outer: &mut Body<'_>,
        control: &mut Control,
    ) -> Scope {
        let waiting = self.enclosing.pop().expect("the token is a closure's");
        *control = waiting.control;
        self.size -= limit::WAITING_SIZE;
        self.depths.remove(&outer.draft.function().owner());
        outer.draft.set_line(inner.draft.line());
        outer.draft.set_size_limit(inner.draft.settings().size_limit);

        let mut scope = replace(&mut self.scope, waiting.scope);
        scope.is_faulty |= reads.iter().any(|it| !it.is_warning);
        self.scope.is_faulty |= scope.is_faulty;
        scope.qualify(&mut reads);
        self.size += limit::size_of_reports(&inner.draft, &reads);
        self.undefined_reads.append(&mut reads);
        scope
    }
}
