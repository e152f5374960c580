//! Nested functions, and the captures that bring outer variables into them.
//!
//! While a nested function is built, the builders of those around it wait on a stack. An outer
//! variable gets a local twin at its first use, which starts out as a new parameter.

mod indirect;

use alloc::{format, string::String, vec::Vec};
use core::mem::{replace, take};

use hashbrown::{HashMap, HashSet};

use super::control::tokens::{Nested, Token};
use super::{Builder, Caller, Var};
use crate::error::{Error, ErrorKind, UndefinedRead};
use crate::ir::{Dialect, Function, Module, Owner, Signature, Span, Value};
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
    pub(super) undefined_reads: Vec<UndefinedRead>,
}

/// A variable of an enclosing function, and its first use in a closure.
struct OuterVariable<D: Dialect> {
    var: Var,
    name: String,
    ty: D::Type,
    indirect: Option<Indirect<D::Op, D::Type>>,
    used_at: Caller,
    span: Option<Span>,
}

struct Capture {
    outer: Var,
    param: Value,
    used_at: Caller,
    span: Option<Span>,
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

    pub(super) fn check_outermost(&self) -> Result<(), Error> {
        self.begun_at.map_or(Ok(()), |line| {
            Err(Error::new(ErrorKind::Misuse, "this closure is never ended").at(Some(line)))
        })
    }
}

impl<D: Dialect> Builder<D> {
    /// Puts the current function aside and begins the function `name` inside it.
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
            inner.fold_like(b);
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
            let mut enclosing = take(&mut b.closures.enclosing);
            let mut inner = replace(b, enclosing.pop().expect("the token is a closure's"));
            b.closures.enclosing = enclosing;

            let declared = inner.function.signature();
            match inner.finish_nested(at) {
                Ok((function, captures)) => {
                    let signature = function.signature();
                    module
                        .add(function)
                        .map_err(|it| Error::new(it.kind(), it.message()))?;
                    Ok(Closure {
                        signature,
                        captures: b.read_captures(&captures)?,
                    })
                }
                Err(error) if error.kind() == ErrorKind::UndefinedRead => {
                    b.closures
                        .undefined_reads
                        .extend_from_slice(error.undefined_reads());
                    Ok(Closure {
                        signature: declared,
                        captures: Vec::new(),
                    })
                }
                Err(error) => Err(error),
            }
        });
        closure.unwrap_or_else(|| {
            let returns = self.function.return_types().iter().copied();
            Closure {
                signature: Signature::new("", [], returns),
                captures: Vec::new(),
            }
        })
    }

    fn check_innermost_closure(&self, token: Token) -> Result<(), Error> {
        if token.owner == self.function.owner() {
            return Ok(());
        }
        if self
            .closures
            .enclosing
            .iter()
            .any(|outer| outer.function.owner() == token.owner)
        {
            let message = format!("the closure `{}` must end first", self.function.name());
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        let message = "this closure has ended, or another builder began it";
        Err(Error::new(ErrorKind::ForeignHandle, message))
    }

    /// The finished function, and the captures that it turns out to use.
    fn finish_nested(&mut self, at: Caller) -> Result<(Function<D>, Vec<Capture>), Error> {
        let mut captures = take(&mut self.closures.captures);
        let entry = self.function.entry();
        let declared = self.function.params(entry).len();
        self.function
            .append_params(entry, captures.iter().map(|it| it.param));
        self.closures.begun_at = None;
        let mut function = self.try_finish(at)?;

        for position in (declared..declared + captures.len()).rev() {
            function.remove_param(entry, position);
        }
        let mut unused: HashSet<Value> = captures.iter().map(|it| it.param).collect();
        for value in function.use_slots() {
            unused.remove(value);
        }
        captures.retain(|it| !unused.contains(&it.param));
        function.append_params(entry, captures.iter().map(|it| it.param));
        Ok((function, captures))
    }

    /// Reads each variable as if at its first use in the closure, where an error should point.
    fn read_captures(&mut self, captures: &[Capture]) -> Result<Vec<Value>, Error> {
        let own_span = self.function.current_span();
        let values = captures.iter().map(|capture| {
            self.replace_span(capture.span);
            let var = self.local(capture.outer, capture.used_at)?;
            self.read_directly(var, capture.used_at)
        });
        let values = values.collect();
        self.replace_span(own_span);
        values
    }

    /// `var` itself if it is this function's, and otherwise its twin.
    fn local(&mut self, var: Var, used_at: Caller) -> Result<Var, Error> {
        if let Some(local) = self.own_or_twin(var) {
            return Ok(local);
        }
        let mut enclosing = self.closures.enclosing.iter().enumerate().rev();
        let nearest = enclosing.find_map(|(depth, outer)| Some((depth, outer.own_or_twin(var)?)));
        let Some((depth, original)) = nearest else {
            return Err(self.foreign("variable", var.index, &{ var }));
        };
        let outer = &self.closures.enclosing[depth];
        let variable = &outer.variables[original];
        let outer = OuterVariable {
            var,
            name: outer
                .function
                .symbol_name(variable.name)
                .unwrap_or("")
                .into(),
            ty: variable.ty,
            indirect: outer.closures.indirect.get(&original).cloned(),
            used_at,
            span: self.function.current_span(),
        };
        // The functions between get their twins now, so that none of them has to search again.
        for between in &mut self.closures.enclosing[depth + 1..] {
            between.make_twin(&outer);
        }
        Ok(self.make_twin(&outer))
    }

    fn make_twin(&mut self, outer: &OuterVariable<D>) -> Var {
        let OuterVariable {
            var,
            ty,
            used_at,
            span,
            ..
        } = *outer;
        let twin = self.make_var(&outer.name, ty);
        self.closures.twins.insert((var.owner, var.index), twin);
        if !matches!(outer.indirect, Some(Indirect::External { .. })) {
            let (entry, name) = (self.function.entry(), self.variables[twin].name);
            let param = self.function.make_pending_phi(entry, ty, name);
            // The entry may have branched, but nothing has looked for this variable there yet.
            self.engine.write(entry.index, twin.index, param.index);
            self.closures.captures.push(Capture {
                outer: var,
                param,
                used_at,
                span,
            });
        }
        self.set_indirect(twin, outer.indirect.clone());
        twin
    }

    fn own_or_twin(&self, var: Var) -> Option<Var> {
        match self.owns(var) {
            true => Some(var),
            false => self.closures.twins.get(&(var.owner, var.index)).copied(),
        }
    }
}
