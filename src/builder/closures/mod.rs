//! Nested functions, and variables whose reads and writes are not plain.
//!
//! While a nested function is built, those around it wait on a stack.

mod captures;
mod cells;
mod indirect;
mod limit;

use alloc::{format, vec::Vec};
use core::mem::{replace, take};

use hashbrown::HashMap;

use super::control::tokens::{Nested, Token};
use super::{Body, Builder, Control, Var, finish};
use crate::draft::Caller;
use crate::ir::error::{Error, ErrorKind, UndefinedRead};
use crate::ir::{Dialect, Module, Owner, Signature, Value};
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

pub(super) struct Closures<D: Dialect> {
    /// The functions around this one, the outermost first.
    enclosing: Vec<Enclosing<D>>,
    /// The position of each among them.
    depths: HashMap<Owner, usize>,
    /// What they and all captures so far count for in the [size limit](limit).
    size: usize,
    scope: Scope<D>,
    /// The undefined reads of nested functions, which are reported with the outermost one's.
    undefined_reads: Vec<UndefinedRead>,
}

struct Enclosing<D: Dialect> {
    body: Body<D>,
    control: Control,
    scope: Scope<D>,
    /// The line that began the function inside it.
    left_at: Caller,
}

/// What one function knows of variables that are not plain.
struct Scope<D: Dialect> {
    /// The local twin of each outer variable that has been used.
    twins: HashMap<(Owner, u32), Var>,
    captures: Vec<Capture>,
    indirect: HashMap<Var, Indirect<D::Op, D::Type>>,
    /// The positions of the reads that capture a variable for a closure that may write it first.
    overwritten_reads: Vec<usize>,
    /// Whether a closure inside has an undefined read that is an error.
    has_faulty_closure: bool,
}

impl<D: Dialect> Scope<D> {
    fn new() -> Self {
        Self {
            twins: HashMap::new(),
            captures: Vec::new(),
            indirect: HashMap::new(),
            overwritten_reads: Vec::new(),
            has_faulty_closure: false,
        }
    }
}

impl<D: Dialect> Closures<D> {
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
        self.scope.has_faulty_closure = false;
        self.undefined_reads.clear();
    }

    /// Adds advice to the error for an outer value that is used in a closure.
    pub(super) fn advise(&self, error: Error) -> Error {
        let is_foreign_value =
            error.kind() == ErrorKind::ForeignHandle && error.message().starts_with("value");
        match is_foreign_value && !self.enclosing.is_empty() {
            true => error.note("a closure captures only variables, so write the value to one"),
            false => error,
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
            b.body.draft.check_open()?;
            b.closures.charge(&b.body.draft, limit::WAITING_SIZE)?;
            b.body.draft.open();
            let inner = b.body.nested(name);
            let (outer, depth) = (b.body.draft.function().owner(), b.closures.enclosing.len());
            b.closures.depths.insert(outer, depth);
            b.closures.enclosing.push(Enclosing {
                left_at: inner.draft.line(),
                body: replace(&mut b.body, inner),
                control: take(&mut b.control),
                scope: replace(&mut b.closures.scope, Scope::new()),
            });
            let (owner, depth, serial) = (b.body.draft.function().owner(), 0, 0);
            Ok(Token { owner, depth, serial })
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
            b.check_innermost_closure(nested.0)?;
            b.check_name_is_free(module)?;
            // It is finished in spite of undefined reads, since only that shows what it captures,
            // and the captured variables may be undefined too.
            let mut reads = finish::solve(&mut b.body, &b.control, &[])?;
            let function = b.closures.scope.finish(&mut b.body)?;

            let outer = b.closures.enclosing.pop().expect("the token is a closure's");
            let (line, limit) = (b.body.draft.line(), b.body.draft.settings().size_limit);
            (b.body, b.control) = (outer.body, outer.control);
            b.closures.size -= limit::WAITING_SIZE;
            b.closures.depths.remove(&b.body.draft.function().owner());
            b.body.draft.set_line(line);
            b.body.draft.set_size_limit(limit);
            let inner = replace(&mut b.closures.scope, outer.scope);
            let signature = function.signature();
            let is_faulty = inner.has_faulty_closure || reads.iter().any(|it| !it.is_warning);
            b.closures.scope.has_faulty_closure |= is_faulty;
            inner.qualify(&mut reads);
            b.closures.undefined_reads.append(&mut reads);
            if !is_faulty {
                module.add(function)?;
            }
            let captures = b.closures.read_captures(&mut b.body, &inner.captures)?;
            Ok(Closure { signature, captures })
        });
        closure.unwrap_or_else(|| {
            let returns = self.body.draft.function().return_types().iter().copied();
            Closure { signature: Signature::new("", [], returns), captures: Vec::new() }
        })
    }

    fn check_name_is_free(&self, module: &Module<D>) -> Result<(), Error> {
        let name = self.body.draft.function().name();
        if module.signature(name).is_none() {
            return Ok(());
        }
        let message = format!("the module already has a function named `{name}`");
        let error = Error::new(ErrorKind::DuplicateDefinition, message);
        Err(error.note("give `begin_closure` a new name each time, such as one with a count"))
    }

    fn check_innermost_closure(&self, token: Token) -> Result<(), Error> {
        if token.owner == self.body.draft.function().owner() {
            return Ok(());
        }
        if self.closures.control_of(token.owner).is_some() {
            let message =
                format!("the closure `{}` must end first", self.body.draft.function().name());
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        let message = "this closure has ended, or another builder began it";
        Err(Error::new(ErrorKind::ForeignHandle, message))
    }
}
