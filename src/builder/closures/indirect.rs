//! Reading and writing variables that are not plain: shared, external or an enclosing function's.
//!
//! The function that declares a variable knows what it is, so a call can be checked in full before
//! the variable is [captured](super::captures).

use alloc::{format, string::String};

use super::cells::{Cell, check_op};
use super::{Bodies, Closures, Scope};
use crate::builder::Var;
use crate::draft::{Caller, Draft};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{OpId, Origin, Value};

#[derive(Clone, Copy)]
pub(super) enum Indirect {
    /// The variable holds a cell.
    Shared(Cell),
    /// The variable has not been written, so a read is this op. It has no twins.
    External { op: OpId, first_read: Origin },
}

impl Closures {
    /// Makes reads of `var` run `op`, which has been checked, unless it has been written already.
    pub(in crate::builder) fn set_external(&mut self, draft: &mut Draft<'_>, var: Var, op: OpId) {
        if draft.first_write(var).is_none() {
            let first_read = None;
            self.scope.set_indirect(draft, var, Some(Indirect::External { op, first_read }));
        }
    }

    /// The depth of the function that declares `var`, and what the variable is, in the numbers of
    /// the current function.
    pub(super) fn indirect(
        &self,
        bodies: &mut dyn Bodies,
        var: Var,
    ) -> Result<(usize, Option<Indirect>), Error> {
        let draft = &bodies.current().draft;
        let home = self.home(draft, var)?;
        if let Some(local) = self.scope.own_or_twin(draft, var) {
            return Ok((home, self.scope.indirect.get(&local).copied()));
        }
        // Carrying the cell's ops or the external op into the closure adds to its terms, and so to
        // its size, without making an instruction.
        bodies.current().draft.hasten_audit(1);
        let from_to = [home, self.enclosing.len()];
        let carried = self.scope_at(home).indirect.get(&var).map(|&indirect| match indirect {
            Indirect::Shared(cell) => Indirect::Shared(cell.carry(bodies, from_to)),
            Indirect::External { op, first_read } => {
                Indirect::External { op: bodies.carry_op(op, from_to), first_read }
            }
        });
        Ok((home, carried))
    }

    /// The name of a variable that is not plain, and what it is instead, for an error.
    pub(in crate::builder) fn describe_indirect(
        &self,
        bodies: &mut dyn Bodies,
        var: Var,
    ) -> Result<(String, &'static str), Error> {
        let home = self.home(&bodies.current().draft, var)?;
        let kind = match self.scope_at(home).indirect.get(&var) {
            Some(Indirect::Shared(_)) => "is shared",
            Some(Indirect::External { .. }) => "is external",
            None => "belongs to an enclosing function",
        };
        Ok((format!("{}", bodies.at(home).draft.show_var(var)), kind))
    }

    /// Reads any variable.
    pub(in crate::builder) fn read(
        &mut self,
        bodies: &mut dyn Bodies,
        var: Var,
    ) -> Result<Value, Error> {
        let body = bodies.current();
        if body.draft.is_plain(var) {
            return Ok(body.read(var));
        }
        match self.indirect(bodies, var)? {
            (_, None) => {
                let twin = self.local(bodies, var)?;
                Ok(bodies.current().read(twin))
            }
            (_, Some(Indirect::Shared(cell))) => {
                cell.check_load(bodies.current())?;
                let local = self.local(bodies, var)?;
                cell.load(bodies.current(), local)
            }
            (home, Some(Indirect::External { op, .. })) => {
                let body = bodies.current();
                let value = body.value(op, &[])?;
                if let Some(Indirect::External { first_read, .. }) =
                    self.scope_at_mut(home).indirect.get_mut(&var)
                {
                    first_read.get_or_insert(body.draft.line());
                }
                Ok(value)
            }
        }
    }

    /// Checks that any variable can be read, for a call that reads several.
    pub(in crate::builder) fn check_read(
        &self,
        bodies: &mut dyn Bodies,
        var: Var,
    ) -> Result<(), Error> {
        if bodies.current().draft.is_plain(var) {
            return Ok(());
        }
        match self.indirect(bodies, var)?.1 {
            None => Ok(()),
            Some(Indirect::Shared(cell)) => cell.check_load(bodies.current()).map(drop),
            Some(Indirect::External { op, .. }) => {
                check_op(bodies.current(), op, &[], Some(1)).map(drop)
            }
        }
    }

    /// Writes any variable.
    pub(in crate::builder) fn write(
        &mut self,
        bodies: &mut dyn Bodies,
        var: Var,
        value: Value,
    ) -> Result<(), Error> {
        let body = bodies.current();
        if body.draft.is_plain(var) {
            return body.write(var, value);
        }
        let (home, indirect) = self.indirect(bodies, var)?;
        let ty = match indirect {
            Some(Indirect::Shared(cell)) => cell.content,
            Some(Indirect::External { first_read: Some(read), .. }) => {
                return Err(used_before_definition(&bodies.at(home).draft, var, read));
            }
            _ => {
                let declared = bodies.at(home).draft.var_type(var);
                bodies.carry_type(declared, [home, self.enclosing.len()])
            }
        };
        let [body, declarer] = bodies.current_and(home);
        body.draft.check_open()?;
        body.check_stored(value, ty, &format_args!("variable `{}`", declarer.draft.show_var(var)))?;
        bodies.current().draft.check_operands(&[value])?;
        if let Some(Indirect::Shared(cell)) = indirect {
            cell.check_store(bodies.current(), value)?;
        }

        let local = self.local(bodies, var)?;
        match indirect {
            Some(Indirect::Shared(cell)) => return cell.store(bodies.current(), local, value),
            Some(Indirect::External { .. }) => {
                self.scope_at_mut(home).set_indirect(&mut bodies.at(home).draft, var, None);
            }
            None => {}
        }
        bodies.current().write(local, value)
    }
}

#[cold]
fn used_before_definition(draft: &Draft<'_>, var: Var, read: Caller) -> Error {
    let message = format!("`{}` is used before it is defined", draft.show_var(var));
    Error::new(ErrorKind::UseBeforeDefinition, message)
        .note("calls count in the order they are made, so lower in source order")
        .note(format!("it was read as an external name at {}", show_location(read)))
}

impl Scope {
    pub(super) fn set_indirect(
        &mut self,
        draft: &mut Draft<'_>,
        var: Var,
        indirect: Option<Indirect>,
    ) {
        draft.set_diverted(var, indirect.is_some());
        match indirect {
            Some(indirect) => self.indirect.insert(var, indirect),
            None => self.indirect.remove(&var),
        };
    }
}
