//! Variables whose reads and writes are ops: shared ones, which live in cells, and external names.

use alloc::format;
use core::fmt;

use crate::builder::{Builder, Caller, Var};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{CellOps, Dialect, Origin, Value};
use crate::verify::types;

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
        let declared = self.attempt(|b, at| {
            let ops = b.dialect().cell_ops(ty).ok_or_else(|| {
                let message = format!("the dialect has no cells for {}", b.function.show_type(ty));
                Error::new(ErrorKind::Misuse, message).note("implement `Dialect::cell_ops`")
            })?;
            b.check_stored(initial, ty, format_args!("variable `{name}`"))?;
            let cell = b.try_value(ops.new.clone(), &[initial], at)?;
            let var = b.make_var(name, b.function.ty(cell));
            b.write_directly(var, cell, at)?;
            b.note_write(var, ty, initial, at);
            b.set_indirect(var, Some(Indirect::Shared { ty, ops }));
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
        self.attempt(|b, at| {
            let var = b.local(var, at)?;
            let Some(Indirect::Shared { ops, .. }) = b.closures.indirect.get(&var) else {
                return Ok(());
            };
            let (new, value) = (ops.new.clone(), b.read_indirectly(var, at)?);
            let cell = b.try_value(new, &[value], at)?;
            b.write_directly(var, cell, at)
        });
    }

    /// Makes reads of `var` run `op`, which has been checked, unless it has been written already.
    pub(in crate::builder) fn set_external(&mut self, var: Var, op: D::Op) {
        if self.variables[var].first_write.is_none() {
            self.set_indirect(
                var,
                Some(Indirect::External {
                    op,
                    first_read: None,
                }),
            );
        }
    }

    /// Reads a variable that is shared, external or another function's.
    #[inline(never)]
    pub(in crate::builder) fn read_indirectly(
        &mut self,
        var: Var,
        at: Caller,
    ) -> Result<Value, Error> {
        let local = self.local(var, at)?;
        match self.closures.indirect.get(&local).cloned() {
            None => self.read_local(local, at),
            Some(Indirect::Shared { ops, .. }) => {
                let cell = self.read_directly(local, at)?;
                self.try_value(ops.load, &[cell], at)
            }
            Some(Indirect::External { op, .. }) => {
                let value = self.try_value(op, &[], at)?;
                self.note_external_read(var, at);
                Ok(value)
            }
        }
    }

    /// Writes a variable that is shared, external or another function's.
    #[inline(never)]
    pub(in crate::builder) fn write_indirectly(
        &mut self,
        var: Var,
        value: Value,
        at: Caller,
    ) -> Result<(), Error> {
        let var = self.local(var, at)?;
        match self.closures.indirect.get(&var).cloned() {
            None => self.write_directly(var, value, at),
            Some(Indirect::Shared { ty, ops }) => {
                self.check_stored(value, ty, format_args!("variable `{}`", self.show_var(var)))?;
                let cell = self.read_directly(var, at)?;
                self.try_op(ops.store, &[cell, value], None, at)?;
                self.note_write(var, ty, value, at);
                Ok(())
            }
            Some(Indirect::External {
                first_read: Some(read),
                ..
            }) => {
                let message = format!("`{}` is used before it is defined", self.show_var(var));
                let note = format!("it was read as an external name at {}", show_location(read));
                let advice = "calls count in the order they are made, so lower in source order";
                Err(Error::new(ErrorKind::UseBeforeDefinition, message)
                    .note(advice)
                    .note(note))
            }
            Some(Indirect::External { .. }) => {
                self.write_directly(var, value, at)?;
                self.set_indirect(var, None);
                Ok(())
            }
        }
    }

    /// Marks `var` as read in this function and those around it, as far as one that knows already.
    fn note_external_read(&mut self, var: Var, at: Caller) {
        let mark = |b: &mut Self| {
            let local = b.own_or_twin(var);
            match local.and_then(|local| b.closures.indirect.get_mut(&local)) {
                Some(Indirect::External {
                    first_read: Some(_),
                    ..
                }) => return false,
                Some(Indirect::External { first_read, .. }) => *first_read = Some(at),
                _ => {}
            }
            !b.owns(var)
        };
        if mark(self) {
            _ = self.closures.enclosing.iter_mut().rev().all(mark);
        }
    }

    pub(super) fn set_indirect(&mut self, var: Var, indirect: Option<Indirect<D::Op, D::Type>>) {
        self.variables.set_indirect(var, indirect.is_some());
        match indirect {
            Some(indirect) => self.closures.indirect.insert(var, indirect),
            None => self.closures.indirect.remove(&var),
        };
    }

    /// Checks that `value` is this function's, and may go into `destination`, which has type `ty`.
    pub(in crate::builder) fn check_stored(
        &self,
        value: Value,
        ty: D::Type,
        destination: impl fmt::Display,
    ) -> Result<(), Error> {
        self.locate(value)?;
        match self.is_checking && !self.any_provisional(&[value]) {
            true => types::check_assignment(&self.function, value, ty, destination),
            false => Ok(()),
        }
    }
}
