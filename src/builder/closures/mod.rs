//! Nested functions.
//!
//! While a nested function is built, the builders of those around it wait on a stack.

mod captures;
mod indirect;

use alloc::{format, vec::Vec};
use core::mem::{replace, take};

use hashbrown::HashMap;

use super::control::tokens::{Nested, Token};
use super::{Builder, Caller, Var};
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
    /// The builders of the functions around this one, the outermost first.
    enclosing: Vec<Builder<D>>,
    begun_at: Option<Caller>,
    /// The local twin of each outer variable that has been used.
    twins: HashMap<(Owner, u32), Var>,
    captures: Vec<Capture>,
    indirect: HashMap<Var, Indirect<D::Op, D::Type>>,
    /// The undefined reads of nested functions, which are reported with this one's.
    undefined_reads: Vec<UndefinedRead>,
    /// Whether this is a closure that is being finished, and keeps its undefined reads in that list.
    defers_reads: bool,
}

impl<D: Dialect> Closures<D> {
    pub(super) fn new() -> Self {
        Self {
            enclosing: Vec::new(),
            begun_at: None,
            twins: HashMap::new(),
            captures: Vec::new(),
            indirect: HashMap::new(),
            undefined_reads: Vec::new(),
            defers_reads: false,
        }
    }

    pub(super) fn reset(&mut self) {
        self.enclosing.clear();
        self.begun_at = None;
        self.twins.clear();
        self.captures.clear();
        self.indirect.clear();
        self.undefined_reads.clear();
    }

    pub(super) fn is_inside_one(&self) -> bool {
        self.begun_at.is_some()
    }

    /// The waiting builder of the function whose handles have this owner.
    pub(super) fn enclosing_with(&self, owner: Owner) -> Option<&Builder<D>> {
        self.enclosing
            .iter()
            .find(|it| it.function.owner() == owner)
    }

    /// Fails with a function's undefined `reads` and those of its closures, if there are any.
    ///
    /// A closure is finished in spite of them, since only that shows what it captures, and the
    /// captured variables may be undefined too.
    pub(super) fn report_undefined(&mut self, mut reads: Vec<UndefinedRead>) -> Result<(), Error> {
        if self.defers_reads {
            self.undefined_reads.append(&mut reads);
            return Ok(());
        }
        if !self.undefined_reads.is_empty() {
            reads.splice(..0, self.undefined_reads.drain(..));
            reads.sort_by_key(|read| read.span().map(|span| span.start));
        }
        match reads.is_empty() {
            true => Ok(()),
            false => Err(Error::from_undefined_reads(reads)),
        }
    }

    pub(super) fn check_outermost(&self) -> Result<(), Error> {
        self.begun_at.map_or(Ok(()), |line| {
            Err(Error::new(ErrorKind::Misuse, "this closure is never ended").at(Some(line)))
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
        let token = self.attempt(|b, at| {
            b.open(at)?;
            let mut inner = Self::new(b.dialect().clone(), name);
            inner.set_checks(b.wants_checks);
            inner.set_panic_on_error(b.panics_on_error);
            inner.type_like(b);
            inner.replace_span(b.function.current_span());
            inner.closures.enclosing = take(&mut b.closures.enclosing);
            inner.closures.begun_at = Some(at);
            let outer = replace(b, inner);
            b.closures.enclosing.push(outer);
            Ok(Token {
                owner: b.function.owner(),
                depth: 0,
                serial: 0,
            })
        });
        Nested(token.unwrap_or(Token::PLACEHOLDER))
    }

    /// Finishes a nested function, adds it to `module`, and goes on with the one around it.
    ///
    /// Only the variables whose outer values it uses are captured. Its undefined reads are reported
    /// by the outermost function's [`finish`](Self::finish).
    #[track_caller]
    pub fn end_closure(&mut self, nested: Nested, module: &mut Module<D>) -> Closure<D::Type> {
        let closure = self.attempt(|b, at| {
            b.check_innermost_closure(nested.0)?;
            b.check_ended()?;
            b.check_name_is_free(module)?;
            let mut enclosing = take(&mut b.closures.enclosing);
            let mut inner = replace(b, enclosing.pop().expect("the token is a closure's"));
            b.closures.enclosing = enclosing;

            let (function, captures) = inner.finish_nested(at)?;
            let (signature, reads) = (function.signature(), &mut inner.closures.undefined_reads);
            if reads.is_empty() {
                module.add(function)?;
            }
            b.closures.undefined_reads.append(reads);
            let captures = b.read_captures(&captures)?;
            Ok(Closure {
                signature,
                captures,
            })
        });
        closure.unwrap_or_else(|| {
            let returns = self.function.return_types().iter().copied();
            Closure {
                signature: Signature::new("", [], returns),
                captures: Vec::new(),
            }
        })
    }

    fn check_name_is_free(&self, module: &Module<D>) -> Result<(), Error> {
        let name = self.function.name();
        if module.signature(name).is_none() {
            return Ok(());
        }
        let message = format!("the module already has a function named `{name}`");
        let error = Error::new(ErrorKind::DuplicateDefinition, message);
        Err(error.note("give `begin_closure` a new name each time, such as one with a count"))
    }

    fn check_innermost_closure(&self, token: Token) -> Result<(), Error> {
        if token.owner == self.function.owner() {
            return Ok(());
        }
        if self.closures.enclosing_with(token.owner).is_some() {
            let message = format!("the closure `{}` must end first", self.function.name());
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        let message = "this closure has ended, or another builder began it";
        Err(Error::new(ErrorKind::ForeignHandle, message))
    }
}
