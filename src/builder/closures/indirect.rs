//! Reading and writing variables that are not plain: shared, external or an enclosing function's.
//!
//! The function that declares a variable knows what it is, so a call can be checked in full before
//! the variable is [captured](super::captures).

use alloc::format;

use super::cells::{Cell, check_op};
use super::{Closures, Scope};
use crate::builder::{Body, Var};
use crate::draft::{Caller, Draft};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Dialect, Origin, Value};

#[derive(Clone)]
pub(super) enum Indirect<Op, Type> {
    /// The variable holds a cell.
    Shared(Cell<Op, Type>),
    /// The variable has not been written, so a read is this op. It has no twins.
    External { op: Op, first_read: Origin },
}

impl<D: Dialect> Closures<D> {
    /// Makes reads of `var` run `op`, which has been checked, unless it has been written already.
    pub(in crate::builder) fn set_external(&mut self, draft: &mut Draft<D>, var: Var, op: D::Op) {
        if draft.first_write(var).is_none() {
            let first_read = None;
            (self.scope).set_indirect(draft, var, Some(Indirect::External { op, first_read }));
        }
    }

    pub(super) fn indirect(
        &self,
        home: usize,
        draft: &Draft<D>,
        var: Var,
    ) -> Option<Indirect<D::Op, D::Type>> {
        self.at(home, draft).0.indirect.get(&var).cloned()
    }

    /// Reads any variable.
    pub(in crate::builder) fn read(
        &mut self,
        body: &mut Body<D>,
        var: Var,
    ) -> Result<Value, Error> {
        if body.draft.is_plain(var) {
            return Ok(body.read(var));
        }
        let home = self.home(&body.draft, var)?;
        match self.indirect(home, &body.draft, var) {
            None => {
                let twin = self.local(&mut body.draft, var)?;
                Ok(self.scope.read_local(body, twin, false))
            }
            Some(Indirect::Shared(cell)) => {
                cell.check_load(body)?;
                let local = self.local(&mut body.draft, var)?;
                cell.load(body, local)
            }
            Some(Indirect::External { op, first_read }) => {
                let value = body.value(op.clone(), &[])?;
                let first_read = first_read.or(Some(body.draft.line()));
                let (scope, draft) = self.at_mut(home, &mut body.draft);
                scope.set_indirect(draft, var, Some(Indirect::External { op, first_read }));
                Ok(value)
            }
        }
    }

    /// Checks that any variable can be read, for a call that reads several.
    pub(in crate::builder) fn check_read(&self, body: &mut Body<D>, var: Var) -> Result<(), Error> {
        match self.indirect(self.home(&body.draft, var)?, &body.draft, var) {
            None => Ok(()),
            Some(Indirect::Shared(cell)) => cell.check_load(body).map(drop),
            Some(Indirect::External { op, .. }) => check_op(body, &op, &[], Some(1)).map(drop),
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
        let home = self.home(&body.draft, var)?;
        let (indirect, declarer) =
            (self.indirect(home, &body.draft, var), self.at(home, &body.draft).1);
        let ty = match &indirect {
            Some(Indirect::Shared(cell)) => cell.content,
            Some(Indirect::External { first_read: Some(read), .. }) => {
                return Err(used_before_definition(declarer, var, read));
            }
            _ => declarer.var_type(var),
        };
        body.draft.check_open()?;
        (body.draft).check_stored(
            value,
            ty,
            format_args!("variable `{}`", declarer.show_var(var)),
        )?;
        body.draft.check_operands(&[value])?;
        if let Some(Indirect::Shared(cell)) = &indirect {
            cell.check_store(body, value)?;
        }

        let local = self.local(&mut body.draft, var)?;
        match indirect {
            Some(Indirect::Shared(cell)) => return cell.store(body, local, value),
            Some(Indirect::External { .. }) => {
                let (scope, draft) = self.at_mut(home, &mut body.draft);
                scope.set_indirect(draft, var, None);
            }
            None => {}
        }
        body.write(local, value)
    }
}

#[cold]
fn used_before_definition<D: Dialect>(draft: &Draft<D>, var: Var, read: Caller) -> Error {
    let message = format!("`{}` is used before it is defined", draft.show_var(var));
    Error::new(ErrorKind::UseBeforeDefinition, message)
        .note("calls count in the order they are made, so lower in source order")
        .note(format!("it was read as an external name at {}", show_location(read)))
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
