//! Variables whose reads and writes are ops: shared ones, which live in cells, and external names.

use alloc::format;

use super::{Closures, Scope};
use crate::builder::{Body, Builder, Var};
use crate::draft::Draft;
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{CellOps, Dialect, Origin, Value};

#[derive(Clone)]
pub(super) enum Indirect<Op, Type> {
    /// The variable holds a cell, and the cell holds a value of type `ty`.
    Shared { ty: Type, ops: CellOps<Op> },
    /// The variable has not been written, so a read is this op.
    External { op: Op, first_read: Origin },
}

impl<D: Dialect> Builder<D> {
    /// Declares a variable that [closures](Self::begin_closure) share with this function, so that
    /// each sees the others' writes. It lives in a [cell](Dialect::cell_ops), which is made here.
    ///
    /// ```
    /// use sealant::basic::{Basic, Datum::Int, Machine, Op, Type};
    /// use sealant::interpret::{Interpreter, Outcome};
    /// use sealant::{Builder, Module};
    ///
    /// // x = 1; get = || x; x = 2; return get()
    /// let (mut b, mut module) = (Builder::new(Basic, "main"), Module::new(Basic));
    /// let (one, two) = (b.op(Op::Int(1), []), b.op(Op::Int(2), []));
    /// let x = b.shared_var("x", Type::Int, one);
    /// let nested = b.begin_closure("get");
    /// let now = b.read(x);
    /// b.ret([now]);
    /// let get = b.end_closure(nested, &mut module);
    /// b.write(x, two);
    /// let results: Vec<_> = b.call(&get.signature, get.captures).collect();
    /// b.ret(results);
    /// module.add(b.finish()?)?;
    ///
    /// let outcome = Interpreter::new(Machine::default()).call(&module, "main", &[])?;
    /// assert_eq!(outcome, Outcome::Returned(vec![Int(2)]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn shared_var(&mut self, name: &str, ty: D::Type, initial: Value) -> Var {
        let declared = self.attempt(|b| {
            let body = &mut b.body;
            let function = body.draft.function();
            let ops = function.dialect().cell_ops(ty).ok_or_else(|| {
                let message = format!("the dialect has no cells for {}", function.show_type(ty));
                Error::new(ErrorKind::Misuse, message).note("implement `Dialect::cell_ops`")
            })?;
            body.draft
                .check_stored(initial, ty, format_args!("variable `{name}`"))?;
            let cell = body.value(ops.new.clone(), &[initial])?;
            let var = body.draft.make_var(name, body.draft.function().ty(cell));
            body.write(var, cell)?;
            body.note_stored(var, ty, initial);
            let shared = Some(Indirect::Shared { ty, ops });
            b.closures.scope.set_indirect(&mut body.draft, var, shared);
            Ok(var)
        });
        declared.unwrap_or(Var::PLACEHOLDER)
    }

    /// Moves a [shared](Self::shared_var) variable to a new cell with the same value, and leaves the
    /// old one to the closures that were made so far. For any other variable this does nothing.
    ///
    /// Call it in a loop's [update](Self::begin_update) to give each iteration its own variable.
    #[track_caller]
    pub fn fresh_cell(&mut self, var: Var) {
        self.attempt(|b| {
            let var = b.closures.local(&mut b.body.draft, var)?;
            let Some(Indirect::Shared { ops, .. }) = b.closures.scope.indirect.get(&var) else {
                return Ok(());
            };
            let (new, value) = (ops.new.clone(), b.closures.read(&mut b.body, var)?);
            let cell = b.body.value(new, &[value])?;
            b.body.write(var, cell)
        });
    }
}

impl<D: Dialect> Closures<D> {
    /// Makes reads of `var` run `op`, which has been checked, unless it has been written already.
    pub(in crate::builder) fn set_external(&mut self, draft: &mut Draft<D>, var: Var, op: D::Op) {
        if draft.first_write(var).is_none() {
            let first_read = None;
            (self.scope).set_indirect(draft, var, Some(Indirect::External { op, first_read }));
        }
    }

    /// Reads any variable: plain, shared, external or an enclosing function's.
    pub(in crate::builder) fn read(
        &mut self,
        body: &mut Body<D>,
        var: Var,
    ) -> Result<Value, Error> {
        if body.draft.is_plain(var) {
            return Ok(body.read(var));
        }
        let local = self.local(&mut body.draft, var)?;
        match self.scope.indirect.get(&local).cloned() {
            None => Ok(self.scope.read_local(body, local, false)),
            Some(Indirect::Shared { ops, .. }) => {
                body.draft.check_open()?;
                let cell = body.read(local);
                body.value(ops.load, &[cell])
            }
            Some(Indirect::External { op, .. }) => {
                let value = body.value(op, &[])?;
                self.note_external_read(&body.draft, var);
                Ok(value)
            }
        }
    }

    /// Writes any variable.
    pub(in crate::builder) fn write(
        &mut self,
        body: &mut Body<D>,
        var: Var,
        value: Value,
    ) -> Result<(), Error> {
        if body.draft.is_plain(var) {
            return body.write(var, value);
        }
        let var = self.local(&mut body.draft, var)?;
        match self.scope.indirect.get(&var).cloned() {
            None => body.write(var, value),
            Some(Indirect::Shared { ty, ops }) => {
                let draft = &mut body.draft;
                draft.check_stored(
                    value,
                    ty,
                    format_args!("variable `{}`", draft.show_var(var)),
                )?;
                draft.check_open()?;
                draft.check_operands(&[value])?;
                let cell = body.read(var);
                body.op(ops.store, &[cell, value], None)?;
                body.note_stored(var, ty, value);
                Ok(())
            }
            Some(Indirect::External {
                first_read: Some(read),
                ..
            }) => {
                let message = format!(
                    "`{}` is used before it is defined",
                    body.draft.show_var(var)
                );
                let note = format!("it was read as an external name at {}", show_location(read));
                let advice = "calls count in the order they are made, so lower in source order";
                Err(Error::new(ErrorKind::UseBeforeDefinition, message)
                    .note(advice)
                    .note(note))
            }
            Some(Indirect::External { .. }) => {
                body.write(var, value)?;
                self.scope.set_indirect(&mut body.draft, var, None);
                Ok(())
            }
        }
    }

    /// Marks `var` as read in this function and those around it, as far as one that knows already.
    fn note_external_read(&mut self, draft: &Draft<D>, var: Var) {
        let line = draft.line();
        let mark = |scope: &mut Scope<D>, draft: &Draft<D>| {
            let local = scope.own_or_twin(draft, var);
            match local.and_then(|local| scope.indirect.get_mut(&local)) {
                Some(Indirect::External {
                    first_read: Some(_),
                    ..
                }) => return false,
                Some(Indirect::External { first_read, .. }) => *first_read = Some(line),
                _ => {}
            }
            !draft.owns(var)
        };
        if mark(&mut self.scope, draft) {
            let mut enclosing = self.enclosing.iter_mut().rev();
            enclosing.all(|outer| mark(&mut outer.scope, &outer.body.draft));
        }
    }
}

impl<D: Dialect> Scope<D> {
    pub(super) fn set_indirect(
        &mut self,
        draft: &mut Draft<D>,
        var: Var,
        indirect: Option<Indirect<D::Op, D::Type>>,
    ) {
        draft.set_diverted(var, indirect.is_some());
        match indirect {
            Some(indirect) => self.indirect.insert(var, indirect),
            None => self.indirect.remove(&var),
        };
    }
}
